//! The frame pointer chain, and the back chain of ppc64 and s390x.
//!
//! Source: each target's ABI, and what GCC and clang emit where it leaves a choice.
//!
//! No chain holds in a prologue, an epilogue or a function that makes no frame. On ARM, RISC-V
//! and s390x compilers lay the record out in more than one way, so the layout is the first one
//! whose return address lies in code.

use unwind_core::{Cfa, Expression, Rule};
use unwind_isa::{Abi, BackLink, Chain, FrameRecord};
use unwind_protocol::Register;

use crate::basis::{Basis, Rules};
use crate::frame::Frame;
use crate::process::Process;
use crate::stop::{End, Stop};

pub(super) fn follow(process: &Process, abi: &Abi, frame: &Frame) -> Result<Rules, Stop> {
    if process.starts_in(frame) {
        return Err(Stop::Outermost(End::EntryFunction));
    }
    if !frame.is_interrupted && process.cannot_run(frame.lookup_pc()) {
        return Err(Stop::OutsideCode);
    }
    let records = match process.target().arch.chain {
        Chain::Records(records) => records.iter().filter(|it| it.is_thumb == frame.is_thumb),
        Chain::Back { links, .. } => return Ok(back_chain(process, abi, frame, links)),
    };
    let mut in_turn = records.clone().filter(|it| it.holds_pc).chain(records.clone());
    let record = in_turn.find(|record| fits(record, process, frame)).or(records.clone().next());
    Ok(record_rules(record.ok_or(Stop::UnknownMachine)?, abi))
}

fn fits(record: &FrameRecord, process: &Process, frame: &Frame) -> bool {
    let Some(pointer) = frame.register(Register(record.register)).value() else { return false };
    let word = |offset| process.word(pointer.wrapping_add_signed(offset));
    match record.return_address {
        Some(offset) => {
            word(offset).is_some_and(|word| process.is_code(process.code_address(word)))
        }
        None => frame.is_interrupted && word(record.link).is_some_and(|link| link > pointer),
    }
}

fn record_rules(record: &FrameRecord, abi: &Abi) -> Rules {
    let register = Register(record.register);
    let offset = record.cfa.unwrap_or(0);
    let saved = |at: i64| Rule::Offset(at - offset);
    let mut rules = vec![
        (register, saved(record.link)),
        (abi.return_address, record.return_address.map_or(Rule::SameValue, saved)),
    ];
    rules.extend(record.cfa.is_none().then_some((abi.stack_pointer, Rule::Undefined)));
    let basis = Basis::FramePointer { register, is_fallback: false };
    let mut rules =
        Rules::implied(basis, Cfa::Register { register, offset }, abi.return_address, rules);
    // A record does not say whether its return address is signed, and stripping does no harm.
    rules.row.signed = abi.sign_state.is_some();
    rules
}

/// Each frame holds its caller's stack pointer, and the return address is in the caller's.
fn back_chain(process: &Process, abi: &Abi, frame: &Frame, links: &[BackLink]) -> Rules {
    let sp = frame.register(abi.stack_pointer).value();
    let saved_by = |layout: &BackLink| {
        let caller_sp = process.word(sp?.wrapping_add_signed(layout.link))?;
        process.word(caller_sp.wrapping_add_signed(layout.return_address))
    };
    let fitting =
        links.iter().find(|layout| saved_by(layout).is_some_and(|word| process.is_code(word)));
    let layout = fitting.unwrap_or(&links[0]);
    let basis = Basis::FramePointer { register: abi.stack_pointer, is_fallback: false };
    // A leaf may make a frame and yet leave its return address in the link register.
    let is_unsaved = frame.is_interrupted
        && saved_by(layout) == Some(0)
        && frame.register(abi.return_address).value().is_some_and(|lr| process.is_code(lr));
    let saved = Rule::Offset(layout.return_address + abi.caller_sp_offset);
    let rules = [(abi.return_address, if is_unsaved { Rule::SameValue } else { saved })];
    let caller_sp = Expression::register_offset(abi.stack_pointer, layout.link).load();
    let cfa = Cfa::Expression(caller_sp.plus(-abi.caller_sp_offset));
    Rules::implied(basis, cfa, abi.return_address, rules)
}

/// The chain's rules, if `frame` has made a call, and the ABI or its code asks for a `record` first.
pub(super) fn fall_back(
    process: &Process,
    frame: &Frame,
    record: Option<FrameRecord>,
) -> Option<Rules> {
    let mut rules = match process.target().arch.chain {
        _ if frame.is_interrupted => return None,
        Chain::Back { is_required, .. } => {
            follow(process, frame.abi, frame).ok().filter(|_| is_required)?
        }
        Chain::Records(_) => {
            record_rules(&record.filter(|it| it.return_address.is_some())?, frame.abi)
        }
    };
    if let Basis::FramePointer { is_fallback, .. } = &mut rules.basis {
        *is_fallback = true;
    }
    Some(rules)
}
