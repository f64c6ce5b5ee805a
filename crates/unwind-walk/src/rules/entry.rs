//! Code that no table describes, but where the stack is still as the call left it.

use unwind_check::Checker;
use unwind_core::code::straight_from;
use unwind_core::{Precision, Row};
use unwind_isa::Abi;
use unwind_isa::effects::Flow;
use unwind_protocol::Address;

use crate::basis::{Basis, Rules, TableEntry};
use crate::frame::Frame;
use crate::process::Process;

/// The rules of a function's first instruction.
pub(super) fn rules(basis: Basis, abi: &Abi) -> Rules {
    Rules::derived(basis, Row::at_entry(abi), abi)
}

/// Sets EHABI's row aside at a function's first instruction, unless it is the table on show.
pub(super) fn before_prologue(process: &Process, frame: &Frame, listed: Rules) -> Rules {
    match &listed.basis {
        Basis::Table(entry)
            if entry.info.precision == Precision::FinishedFrame
                && frame.is_interrupted
                && !listed.is_signal()
                && process.preferred.is_none()
                && is_at_start(process, frame) =>
        {
            rules(Basis::Table(TableEntry { is_premature: true, ..entry.clone() }), frame.abi)
        }
        _ => listed,
    }
}

/// With no symbol to say so, it is if the link register follows a call to the PC.
fn is_at_start(process: &Process, frame: &Frame) -> bool {
    const CALL_SIZE: u64 = 4;
    let was_just_called = || {
        let raw = frame.register(frame.abi.return_address).value()?;
        let link = process.code_address(raw);
        let (program, after) = process.program_at(link)?;
        let call = Address(after.0.checked_sub(CALL_SIZE)?);
        let flow = straight_from(&program.image, call, raw != link).next()?.flow;
        Some(
            matches!(flow, Flow::Call(_))
                && link.wrapping_add(flow.destination()? - after) == frame.pc,
        )
    };
    match process.function_start(frame.pc) {
        Some(start) => start == frame.pc,
        None => was_just_called() == Some(true),
    }
}

pub(super) fn in_plt_stub(process: &Process, abi: &Abi, frame: &Frame) -> Option<Rules> {
    let (program, pc) = process.program_at(frame.pc).filter(|_| frame.is_interrupted)?;
    let (row, code) = Checker::new(program).derive_stub_row(pc)?;
    Some(Rules::derived(Basis::PltStub { code }, row, abi))
}
