//! The frame pointer chain, and the back chain of ppc64 and s390x.
//!
//! Source: each target's ABI, and what GCC and clang emit where it leaves a choice.
//!
//! No chain holds in a prologue, an epilogue or a function that makes no frame. On ARM, RISC-V
//! and s390x compilers lay the record out in more than one way, so the layout is the first one
//! whose return address lies in code.

use unwind_core::{Cfa, Expression, Rule};
use unwind_isa::{Abi, Cpu, Endian};
use unwind_protocol::Register;

use super::{Basis, Rules};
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
        Cpu::Aarch64 => &[record(29, 0, Some(8), None)],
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
    let link_at = |offset| process.word(sp?.wrapping_add(offset));
    let returns_to_code = |link: u64, offset| {
        process.word(link.wrapping_add(offset)).is_some_and(|word| process.is_code(word))
    };
    let is_packed = !link_at(0).is_some_and(|link| returns_to_code(link, 112))
        && link_at(152).is_some_and(|link| returns_to_code(link, 136));
    let (link, return_address) = match process.target().cpu {
        Cpu::Ppc64 => (0, 16),
        // `-mpacked-stack` moves the link to the top of the register save area.
        _ if is_packed => (152, 136),
        _ => (0, 112),
    };
    let basis = Basis::FramePointer { register: abi.stack_pointer, is_fallback: false };
    let rules = [(abi.return_address, Rule::Offset(return_address + abi.caller_sp_offset))];
    let caller_sp = Expression::register_offset(abi.stack_pointer, link).load();
    let cfa = Cfa::Expression(caller_sp.plus(-abi.caller_sp_offset));
    Ok(Rules::implied(basis, cfa, abi.return_address, rules))
}

/// The chain's rules, if the ABI or the function's prologue shows that `frame` is on the chain.
pub(super) fn fall_back(process: &Process, abi: &Abi, frame: &Frame) -> Option<Rules> {
    let is_on_chain = match process.target().cpu {
        Cpu::Ppc64 => !frame.is_interrupted,
        cpu => prologue(process, frame).is_some_and(|code| sets_frame_pointer(cpu, &code)),
    };
    let mut rules = follow(process, abi, frame).ok().filter(|_| is_on_chain)?;
    if let Basis::FramePointer { is_fallback, .. } = &mut rules.basis {
        *is_fallback = true;
    }
    Some(rules)
}

/// The first instructions of the function, as far as it has run them.
fn prologue(process: &Process, frame: &Frame) -> Option<Vec<u8>> {
    const RETURNS: [&[u8]; 3] = [&[0xc3], &[0xc0, 0x03, 0x5f, 0xd6], &[0x82, 0x80]];
    let is_at = |code: &[u8]| {
        let bytes = &mut [0; 4][..code.len()];
        process.read(frame.pc, bytes).is_some() && bytes == code
    };
    if frame.is_interrupted && RETURNS.into_iter().any(is_at) {
        return None;
    }
    let start = process.function_start(frame.lookup_pc())?;
    let mut code = vec![0; frame.pc.checked_sub(start)?.min(32) as usize];
    process.read(start, &mut code).and(Some(code))
}

fn sets_frame_pointer(cpu: Cpu, code: &[u8]) -> bool {
    let after_endbr = match code {
        [0xf3, 0x0f, 0x1e, _, rest @ ..] => rest,
        _ => code,
    };
    match cpu {
        // push rbp; mov rbp, rsp
        Cpu::X86_64 => after_endbr.starts_with(&[0x55, 0x48, 0x89, 0xe5]),
        Cpu::I386 => after_endbr.starts_with(&[0x55, 0x89, 0xe5]),
        // add x29, sp, #n
        Cpu::Aarch64 => {
            code.chunks_exact(4).any(|word| Endian::Little.read(word) & 0xffc0_03ff == 0x9100_03fd)
        }
        Cpu::Riscv64 => riscv_sets_frame_pointer(code),
        _ => false,
    }
}

/// Looks for `addi sp, sp, -n` and then `addi s0, sp, n`, in any of their encodings.
fn riscv_sets_frame_pointer(mut code: &[u8]) -> bool {
    let mut size = None;
    while let Some(&first) = code.first() {
        let Some((bytes, rest)) = code.split_at_checked(if first & 3 == 3 { 4 } else { 2 }) else {
            break;
        };
        let word = Endian::Little.read(bytes) as i32;
        let bits = |from: u32, count: u32, to: u32| (word >> from & ((1 << count) - 1)) << to;
        let s0_offset = match (word & 0xf_ffff, word & 0xef83, word & 0xe01f) {
            (0x1_0413, ..) => Some(word >> 20),
            (_, _, 0) => Some(bits(11, 2, 4) | bits(7, 4, 6) | bits(6, 1, 2) | bits(5, 1, 3)),
            _ => None,
        };
        let sp_change = match (word & 0xf_ffff, word & 0xef83) {
            (0x1_0113, _) => Some(word >> 20),
            (_, 0x0101) => Some(bits(2, 5, 0) - bits(12, 1, 5)),
            (_, 0x6101) => Some(
                (bits(6, 1, 4) | bits(2, 1, 5) | bits(5, 1, 6) | bits(3, 2, 7)) - bits(12, 1, 9),
            ),
            _ => None,
        };
        if s0_offset.is_some() {
            return s0_offset == size;
        }
        size = size.or(sp_change.map(|change| -change));
        code = rest;
    }
    false
}
