//! The frame pointer chain, and the back chain of ppc64 and s390x.
//!
//! Source: each target's ABI, and what GCC and clang emit where it leaves a choice.
//!
//! No chain holds in a prologue, an epilogue or a function that makes no frame. On ARM, RISC-V
//! and s390x compilers lay the record out in more than one way, so the layout is the first one
//! whose return address lies in code.

use unwind_core::{Cfa, Expression, Rule};
use unwind_isa::{Abi, Cpu};
use unwind_protocol::Register;

use super::{Basis, Rules, prologue};
use crate::{End, Frame, Process, Stop};

/// A frame record. Offsets are from the register that points at it.
#[derive(Clone, Copy)]
struct Record {
    register: u16,
    link: i64,
    /// Absent in a leaf that keeps its return address in the link register.
    return_address: Option<i64>,
    /// Absent if the compiler may put the record anywhere in the frame.
    cfa: Option<i64>,
}

const fn record(register: u16, link: i64, return_address: Option<i64>, cfa: Option<i64>) -> Record {
    Record { register, link, return_address, cfa }
}

const AARCH64: Record = record(29, 0, Some(8), None);
const THUMB_CLANG: Record = record(7, 0, Some(4), None);
const ARM_CLANG: Record = record(11, 0, Some(4), None);
const ARM_GCC: Record = record(11, -4, Some(0), Some(4));
const ARM_GCC_LEAF: Record = record(11, 0, None, Some(4));
/// `-mapcs-frame` also saves the PC, where GCC otherwise has the return address.
const ARM_APCS: Record = record(11, -12, Some(-4), Some(4));
const RISCV: Record = record(8, -16, Some(-8), Some(0));
const RISCV_GCC_LEAF: Record = record(8, -8, None, Some(0));

pub(super) fn follow(process: &Process, abi: &Abi, frame: &Frame) -> Result<Rules, Stop> {
    if process.starts_in(frame) {
        return Err(Stop::Outermost(End::EntryFunction));
    }
    if !frame.is_interrupted && process.cannot_run(frame.lookup_pc()) {
        return Err(Stop::OutsideCode);
    }
    let target = process.target();
    let records: &[Record] = match target.cpu {
        Cpu::X86_64 => &[record(6, 0, Some(8), Some(16))],
        Cpu::I386 => &[record(5, 0, Some(4), Some(8))],
        Cpu::Aarch64 => &[AARCH64],
        Cpu::Arm if frame.is_thumb => &[THUMB_CLANG],
        Cpu::Arm => &[ARM_APCS, ARM_GCC, ARM_CLANG, ARM_GCC_LEAF],
        Cpu::Riscv64 => &[RISCV, RISCV_GCC_LEAF],
        Cpu::Ppc64 | Cpu::S390x | Cpu::Other => return back_chain(process, abi, frame),
    };
    let usual = if records.len() > 2 { ARM_GCC } else { records[0] };
    let fitting = records.iter().copied().find(|record| record.fits(process, frame));
    let mut rules = fitting.unwrap_or(usual).rules(abi);
    // A record does not say whether its return address is signed, and stripping does no harm.
    rules.row.signed = target.cpu == Cpu::Aarch64;
    Ok(rules)
}

impl Record {
    fn fits(self, process: &Process, frame: &Frame) -> bool {
        let Some(pointer) = frame.register(Register(self.register)).value() else { return false };
        let word = |offset| process.word(pointer.wrapping_add_signed(offset));
        match self.return_address {
            Some(offset) => {
                word(offset).is_some_and(|word| process.is_code(process.code_address(word)))
            }
            None => frame.is_interrupted && word(self.link).is_some_and(|link| link > pointer),
        }
    }

    fn rules(self, abi: &Abi) -> Rules {
        let register = Register(self.register);
        let offset = self.cfa.unwrap_or(0);
        let saved = |at: i64| Rule::Offset(at - offset);
        let mut rules = vec![
            (register, saved(self.link)),
            (abi.return_address, self.return_address.map_or(Rule::SameValue, saved)),
        ];
        rules.extend(self.cfa.is_none().then_some((abi.stack_pointer, Rule::Undefined)));
        let basis = Basis::FramePointer { register, is_fallback: false };
        Rules::implied(basis, Cfa::Register { register, offset }, abi.return_address, rules)
    }
}

/// Each frame begins with its caller's stack pointer, and the return address is in the caller's.
fn back_chain(process: &Process, abi: &Abi, frame: &Frame) -> Result<Rules, Stop> {
    let sp = frame.register(abi.stack_pointer).value();
    let link_at = |offset: u64| process.word(sp?.wrapping_add(offset));
    let returns_to_code = |link: u64, offset| {
        process.word(link.wrapping_add(offset)).is_some_and(|word| process.is_code(word))
    };
    let is_packed = !link_at(0).is_some_and(|link| returns_to_code(link, 112))
        && link_at(152).is_some_and(|link| returns_to_code(link, 136));
    let (link, return_address): (i64, i64) = match process.target().cpu {
        Cpu::Ppc64 => (0, 16),
        // `-mpacked-stack` moves the link to the top of the register save area.
        _ if is_packed => (152, 136),
        _ => (0, 112),
    };
    let basis = Basis::FramePointer { register: abi.stack_pointer, is_fallback: false };
    // A leaf may make a frame and yet leave its return address in the link register.
    let is_unsaved = frame.is_interrupted
        && link_at(link as u64)
            .and_then(|link| process.word(link.wrapping_add_signed(return_address)))
            == Some(0)
        && frame.register(abi.return_address).value().is_some_and(|lr| process.is_code(lr));
    let saved = Rule::Offset(return_address + abi.caller_sp_offset);
    let rules = [(abi.return_address, if is_unsaved { Rule::SameValue } else { saved })];
    let caller_sp = Expression::register_offset(abi.stack_pointer, link).load();
    let cfa = Cfa::Expression(caller_sp.plus(-abi.caller_sp_offset));
    Ok(Rules::implied(basis, cfa, abi.return_address, rules))
}

/// The chain's rules, if the ABI or the function's prologue shows that `frame` is on the chain.
pub(super) fn fall_back(process: &Process, abi: &Abi, frame: &Frame) -> Option<Rules> {
    let cpu = process.target().cpu;
    let code = prologue::read(process, frame).unwrap_or_default();
    let is_on_chain = match cpu {
        Cpu::Ppc64 => !frame.is_interrupted,
        _ => prologue::sets_frame_pointer(cpu, &code),
    };
    let mut rules = follow(process, abi, frame).ok().filter(|_| is_on_chain)?;
    if let Some(size) = prologue::aarch64_frame_size(&code).filter(|_| cpu == Cpu::Aarch64) {
        rules = Record { cfa: Some(size), ..AARCH64 }.rules(abi);
        rules.row.signed = true;
    }
    if let Basis::FramePointer { is_fallback, .. } = &mut rules.basis {
        *is_fallback = true;
    }
    Some(rules)
}
