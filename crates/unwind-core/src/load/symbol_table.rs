//! Reads `.symtab` and `.dynsym` into symbols at code addresses.
//!
//! A Thumb function's value has bit 0 set, and a ppc64 ELFv1 function's value is the address of
//! a descriptor in `.opd`. Neither is where the code is.

use std::sync::Arc;

use object::elf as consts;

use unwind_protocol::Address;

use super::near::{self, Listed};
use crate::image::both::both;
use crate::image::elf::{self, RawSymbol};
use crate::image::symbols::{Mapping, Symbol, SymbolKind, Symbols};
use crate::image::{Image, Section, SectionData, dynamic, relocate};
use crate::problem::Problem;

/// The most that the names from a string table of this size may add up to.
///
/// Linkers let a few names share their ends. In a damaged table thousands can share one long run.
pub(super) fn name_budget(strings: u64) -> u64 {
    strings.saturating_mul(4).saturating_add(16 << 20)
}

pub(super) fn read(image: &Image) -> (Symbols, Vec<Problem>) {
    let (mut symbols, mut problems) = (Symbols::default(), Vec::new());
    let table = |kind| image.section_of_kind(kind);
    // `sh_info` counts the local symbols, which come first.
    let globals = |table: &Section| {
        (table.size / elf::symbol_size(image.target)).saturating_sub(table.info.into())
    };
    let full = table(consts::SHT_SYMTAB);
    problems.extend(full.and_then(|table| read_table(image, table, &mut symbols)));
    // `.symtab` has the dynamic symbols too, unless `strip` has kept only some of it.
    let is_whole = |dynamic| {
        !symbols.all().is_empty() && full.is_some_and(|full| globals(full) >= globals(dynamic))
    };
    if let Some(dynamic) = table(consts::SHT_DYNSYM).filter(|&dynamic| !is_whole(dynamic)) {
        problems.extend(read_table(image, dynamic, &mut symbols));
    }
    (symbols, problems)
}

fn read_table(image: &Image, table: &Section, symbols: &mut Symbols) -> Option<Problem> {
    let entry_size = elf::symbol_size(image.target) as usize;
    let strings = image.sections.get(table.link as usize)?;
    let listed = || {
        image.symbols_of(table).enumerate().filter_map(|(index, (raw, home))| {
            classify(image, index, raw, home).map(|(address, kind)| (index, raw, address, kind))
        })
    };
    let Some(range) = &image.symbols_within else {
        let read_entries = || symbols.reserve(image.data(table).bytes().len() / entry_size);
        let strings = both(table.size, read_entries, || image.data(strings));
        return add_all(image, table, listed(), strings, symbols);
    };

    let mut picked = near::pick(listed(), range);
    let strings = near::names(image, strings, &mut picked, name_budget(0));
    add_all(image, table, picked.into_iter(), &Arc::new(strings), symbols)
}

fn add_all(
    image: &Image,
    table: &Section,
    listed: impl Iterator<Item = Listed>,
    strings: &Arc<SectionData>,
    symbols: &mut Symbols,
) -> Option<Problem> {
    let table_id = symbols.add_strings(Arc::clone(strings));
    let has_descriptors = image.target.has_function_descriptors();
    if let Some(descriptors) = image.section_named(".opd").filter(|_| has_descriptors) {
        image.data(descriptors);
    }
    let versions = image
        .section_of_kind(consts::SHT_GNU_VERSYM)
        .filter(|versions| versions.link == table.id.0);
    let is_hidden = |index| {
        versions.and_then(|versions| dynamic::version_of(image, versions, index)) >= Some(0x8000)
    };
    let (budget, mut spent) = (name_budget(strings.bytes().len() as u64), 0);
    for (index, raw, mut address, mut kind) in listed {
        let name = strings.string(raw.name.into());
        spent += name.len() as u64;
        if spent > budget {
            let message = format!(
                "the symbols' names overlap, and add up to more than the limit of {budget} bytes; those from here on are left out"
            );
            let place = table.place(index as u64 * elf::symbol_size(image.target));
            return Some(Problem::damage(message).at(place));
        } else if name.is_empty() {
            continue;
        }
        if kind == SymbolKind::Label {
            if let Some(mapping) = mapping(name) {
                symbols.add_mapping(address, mapping);
                continue;
            } else if name.starts_with(b".L") {
                continue;
            }
        }
        if kind == SymbolKind::Function && has_descriptors && !image.is_code(address) {
            match image.pointer_at(address) {
                Some(code) => address = code,
                None => kind = SymbolKind::Descriptor,
            }
        }
        let thumb =
            image.target.arch.has_thumb && kind == SymbolKind::Function && address.0 & 1 == 1;
        symbols.add(Symbol {
            address: Address(address.0 & !u64::from(thumb)),
            size: raw.size,
            kind,
            thumb,
            global: raw.is_global() && !is_hidden(index),
            strings: table_id,
            name: raw.name,
        });
    }
    None
}

fn classify(
    image: &Image,
    index: usize,
    raw: RawSymbol,
    home: Option<&Section>,
) -> Option<(Address, SymbolKind)> {
    let Some(home) = home else {
        let is_external = image.is_relocatable() && raw.section != consts::SHN_ABS;
        return is_external.then(|| (relocate::external_address(index), SymbolKind::External));
    };
    let kind = match raw.kind {
        _ if !home.is_loaded() => return None,
        consts::STT_FUNC | consts::STT_GNU_IFUNC => SymbolKind::Function,
        consts::STT_NOTYPE if home.is_code() => SymbolKind::Label,
        consts::STT_NOTYPE | consts::STT_OBJECT => SymbolKind::Data,
        _ => return None,
    };
    let base = if image.is_relocatable() { home.address } else { Address(0) };
    Some((base + raw.value, kind))
}

/// `$a`, `$t`, `$x` and `$d`, with any suffix, mark where a kind of code or data starts.
fn mapping(name: &[u8]) -> Option<Mapping> {
    match name {
        [b'$', b'a'] | [b'$', b'a', b'.', ..] | [b'$', b'x', ..] => Some(Mapping::Code),
        [b'$', b't'] | [b'$', b't', b'.', ..] => Some(Mapping::Thumb),
        [b'$', b'd'] | [b'$', b'd', b'.', ..] => Some(Mapping::Data),
        _ => None,
    }
}
