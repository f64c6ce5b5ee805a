//! Recognises the code that a signal handler returns to, and reads the kernel's signal context.
//!

//! Most trampolines have no unwind entry, so they are known by their instructions, as in gdb and
//! libgcc. AArch64's and RISC-V's may have one that is marked as a signal frame but does not
//! lead to the context, so there the instructions win.

use unwind_core::{Cfa, RowKind, Rule};
use unwind_isa::Abi;

use crate::basis::{Basis, INTERRUPTED_PC, Rules, TableEntry};
use crate::frame::Frame;
use crate::process::Process;
use crate::stop::Stop;

/// The rules of the signal context, if `frame` is in a trampoline that `listed` does not describe.
pub(super) fn recognise(
    process: &Process,
    abi: &Abi,
    frame: &Frame,
    listed: &Result<Rules, Stop>,
) -> Option<Rules> {
    let target = process.target();
    let kernel = &target.arch.kernel;
    if listed.as_ref().is_ok_and(|rules| settles(rules, frame, kernel.has_hollow_signal_entries)) {
        return None;
    }
    let (code, offset) = kernel.trampolines.iter().find_map(|trampoline| {
        trampoline.stops.iter().find_map(|&(distance, offset)| {
            let start = frame.pc.checked_sub(distance)?;
            let bytes = &mut [0; 16][..trampoline.size()];
            (distance == 0 || frame.is_interrupted).then(|| process.read(start, bytes))??;
            let end = start.checked_add(bytes.len() as u64)?;
            trampoline.starts(bytes, target.code_endian()).then_some((start..end, offset))
        })
    })?;
    let pc = abi.program_counter.unwrap_or(INTERRUPTED_PC);
    let saved = kernel.signal_context.registers().chain([(pc, kernel.signal_context.pc)]);
    let saved =
        saved.map(|(register, word)| (register, Rule::Offset(word as i64 * i64::from(abi.word))));
    let cfa = Cfa::Register { register: abi.stack_pointer, offset };
    let mut rules = Rules::implied(Basis::Trampoline { code }, cfa, pc, saved);
    rules.row.kind = RowKind::Signal;
    Some(rules)
}

/// Whether a table's rules make it needless to read the code, which most frames never do.
fn settles(rules: &Rules, frame: &Frame, may_be_hollow: bool) -> bool {
    if rules.is_signal() {
        return !may_be_hollow;
    }
    let ends_at_pc = |entry: &TableEntry| entry.range.end.0.wrapping_add(entry.bias) == frame.pc;
    !frame.is_interrupted && !rules.entry().is_some_and(ends_at_pc)
}
