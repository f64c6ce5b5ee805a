//! Finds the FDEs of code that the linker discarded.
//!
//! Linkers leave them in `.debug_frame` with their size and a start of 0, or of all ones.
//! Firmware has live code at 0 too, and then only symbols and neighbours tell the two apart.

use unwind_protocol::Address;

use super::decoder::{Entry, Found};
use crate::image::{Image, SymbolKind};
use crate::problem::{Problem, ProblemKind};

pub(super) fn find(image: &Image, found: &mut Found) {
    if image.is_relocatable() {
        return;
    }
    let zero = Address(0);
    let is_suspect = |start: Address| start == zero || start.0 >= image.target.address_mask() - 1;
    if !found.entries.iter().any(|entry| is_suspect(entry.start)) {
        return;
    }
    let live = live_at_zero(image, found);
    mark(found, |index, entry| is_suspect(entry.start) && Some(index) != live);
}

pub(super) fn mark(found: &mut Found, is_leftover: impl Fn(usize, &Entry) -> bool) {
    for index in 0..found.entries.len() {
        let entry = &mut found.entries[index];
        if is_leftover(index, entry) {
            entry.leftover = true;
            let message = format!(
                "this FDE ({}..{}) is left over from code that the linker discarded, and is ignored",
                entry.start, entry.end
            );
            let problem = Problem::new(ProblemKind::LeftoverEntry, message).at(entry.place);
            found.report(problem);
        }
    }
}

/// The position of the FDE that really describes address 0.
fn live_at_zero(image: &Image, found: &Found) -> Option<usize> {
    let zero = Address(0);
    image.code_section_at(zero)?;
    let at_zero = || found.entries.iter().enumerate().filter(|(_, entry)| entry.start == zero);
    let size = match image.symbols.at(zero).first().filter(|symbol| symbol.size > 0) {
        Some(symbol) if symbol.kind == SymbolKind::Data => return None,
        symbol => symbol.map(|symbol| symbol.size),
    };
    let next = found.entries.iter().map(|entry| entry.start).filter(|&start| start > zero).min();
    let room = size.map(Address).or(next).unwrap_or(Address(u64::MAX));
    let fitting = at_zero().filter(|(_, entry)| entry.end <= room);
    fitting.max_by_key(|(_, entry)| entry.end).map(|(index, _)| index)
}
