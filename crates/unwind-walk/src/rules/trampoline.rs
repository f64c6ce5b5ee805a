//! Recognises the code that a signal handler returns to, and reads the kernel's signal context.
//!
//! Most trampolines have no unwind entry, so they are known by their instructions, as in gdb and
//! libgcc. AArch64's and RISC-V's may have one that is marked as a signal frame but does not
//! lead to the context, so there the instructions win.

use std::ops::Range;

use unwind_core::{Cfa, RowKind, Rule};
use unwind_isa::kernel::Trampoline;
use unwind_isa::{Abi, Endian};

use crate::basis::{Basis, INTERRUPTED_PC, Rules};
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
    let (_, code, offset) = trampoline_at(process, frame)?;
    let pc = abi.program_counter.unwrap_or(INTERRUPTED_PC);
    let saved = kernel.signal_context.registers().chain([(pc, kernel.signal_context.pc)]);
    let slot = |register, word: usize| {
        let padding = abi.word.saturating_sub(abi.slot_size(register))
            * u8::from(target.endian == Endian::Big);
        Rule::Offset(word as i64 * i64::from(abi.word) + i64::from(padding))
    };
    let saved = saved.map(|(register, word)| (register, slot(register, word)));
    let cfa = Cfa::Register { register: abi.stack_pointer, offset };
    let mut rules = Rules::implied(Basis::Trampoline { code }, cfa, pc, saved);
    rules.row.kind = RowKind::Signal;
    Some(rules)
}

/// The trampoline that `frame` is in, its addresses, and the context's offset from SP.
fn trampoline_at(
    process: &Process,
    frame: &Frame,
) -> Option<(&'static Trampoline, Range<u64>, i64)> {
    let target = process.target();
    target.arch.kernel.trampolines.iter().find_map(|trampoline| {
        trampoline.stops.iter().find_map(|&(distance, offset)| {
            let start = frame.pc.checked_sub(distance)?;
            let bytes = &mut [0; 16][..trampoline.size()];
            (distance == 0 || frame.is_interrupted).then(|| process.read(start, bytes))??;
            let end = start.checked_add(bytes.len() as u64)?;
            trampoline.starts(bytes, target.code_endian()).then_some((
                trampoline,
                start..end,
                offset,
            ))
        })
    })
}

/// Whether the signal that `frame` returns from gives the address after its instruction.
pub(crate) fn reports_late(process: &Process, frame: &Frame) -> bool {
    let late = process.target().arch.kernel.late_signals;
    let number = || {
        let at = frame.sp()?.wrapping_add_signed(trampoline_at(process, frame)?.0.signal?);
        u8::try_from(process.integer(at, 4)?).ok()
    };
    !late.is_empty() && number().is_some_and(|number| late.contains(&number))
}

/// Whether a table's rules make it needless to read the code, which most frames never do.
fn settles(rules: &Rules, frame: &Frame, may_be_hollow: bool) -> bool {
    if rules.is_signal() {
        return !may_be_hollow;
    }
    !frame.is_interrupted && !rules.ends_at(frame.pc)
}
