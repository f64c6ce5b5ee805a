//! Code that no table describes, but whose instructions tell the way.

use unwind_check::{Checker, Derived};
use unwind_core::code::{follows, follows_call};
use unwind_isa::effects::Flow;

use crate::basis::{Basis, Rules};
use crate::frame::Frame;
use crate::process::Process;
use crate::step::Callee;

pub(super) fn derive(process: &Process, frame: &Frame) -> Option<Derived> {
    let (program, pc) = process.program_at(frame.lookup_pc())?;
    Checker::new(program).derive_at(pc, !frame.is_interrupted)
}

/// Where the function's start is only inferred, the rules must lead to a call.
pub(super) fn rules(process: &Process, frame: &Frame, derived: &Derived) -> Option<Rules> {
    let basis = Basis::Code { parts: derived.code.clone(), is_on_chain: derived.is_on_chain };
    let rules = Rules::derived(basis, derived.row.clone()?, frame.abi);
    let leads_to_call = || {
        let mut callee = Callee { process, frame, rules: &rules, inner: &[], work: 0 };
        let cfa = callee.cfa().ok()?;
        let pc = callee.caller(cfa).ok()?.pc;
        match process.program_at(pc.wrapping_sub(1)) {
            Some((program, last)) => follows_call(&program.image, last + 1),
            None => Some(process.is_code(pc)),
        }
    };
    (!derived.is_stripped || leads_to_call()?).then_some(rules)
}

/// Whether `frame` would return to where no call precedes: the start of a function or, if it
/// `is_bare` of a table, the code after a return.
pub(super) fn was_never_called(process: &Process, frame: &Frame, is_bare: bool) -> bool {
    process.program_at(frame.pc).is_some_and(|(program, pc)| {
        let image = &program.image;
        let starts_function = program.function_at(pc).is_some_and(|function| function.start == pc);
        // Go's run-time makes any instruction a return address, to pre-empt it.
        let starts_afresh = || {
            image.go_section().is_none()
                && follows(image, pc, |flow| matches!(flow, Flow::Return { .. })) == Some(true)
        };
        (starts_function || is_bare && starts_afresh()) && follows_call(image, pc) == Some(false)
    })
}
