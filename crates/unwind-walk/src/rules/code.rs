//! Code that no table describes, but whose instructions tell the way.

use unwind_check::{Checker, Derived};
use unwind_core::code::follows_call;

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

/// Whether `frame` would return to the start of a function that no call precedes.
pub(super) fn was_never_called(process: &Process, frame: &Frame) -> bool {
    process.program_at(frame.pc).is_some_and(|(program, pc)| {
        program.function_at(pc).is_some_and(|function| function.start == pc)
            && follows_call(&program.image, pc) == Some(false)
    })
}
