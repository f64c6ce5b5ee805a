//! Recognises the code that a signal handler returns to, and reads the kernel's signal context.
//!
//! Source: `struct sigcontext` and the signal frames of each architecture in Linux.
//!
//! Most trampolines have no unwind entry, so they are known by their instructions, as in gdb and
//! libgcc. AArch64's and RISC-V's may have one that is marked as a signal frame but does not
//! lead to the context, so there the instructions win.

use unwind_core::{Cfa, RowKind, Rule};
use unwind_isa::{Abi, Cpu, Endian, Target};
use unwind_protocol::Register;

use super::{Basis, INTERRUPTED_PC, Rules};
use crate::{Frame, Process, Stop};

/// One way to call `sigreturn` or `rt_sigreturn`.
struct Trampoline {
    /// Instructions, or on ARM and x86 pieces of them, as integers of `unit` bytes.
    code: &'static [u32],
    unit: u8,
    /// For each offset at which the PC can be, the first saved register's offset from SP.
    stops: &'static [(u64, i64)],
}

const fn trampoline(unit: u8, code: &'static [u32], stops: &'static [(u64, i64)]) -> Trampoline {
    Trampoline { code, unit, stops }
}

const X86_64: &[Trampoline] = &[
    trampoline(1, &[0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05], &[(0, 40), (7, 40)]),
    trampoline(1, &[0xb8, 15, 0, 0, 0, 0x0f, 0x05], &[(0, 40), (5, 40)]),
];

const I386: &[Trampoline] = &[
    trampoline(1, &[0x58, 0xb8, 119, 0, 0, 0, 0xcd, 0x80], &[(0, 20), (1, 16), (6, 16)]),
    trampoline(1, &[0xb8, 173, 0, 0, 0, 0xcd, 0x80], &[(0, 176), (5, 176)]),
    // qemu 7.2 returns to eight bytes before its trampoline.
    trampoline(1, &[0, 0, 0, 0, 0, 0, 0, 0, 0xb8, 173, 0, 0, 0, 0xcd, 0x80], &[(0, 176)]),
];

const AARCH64: &[Trampoline] = &[trampoline(4, &[0xd280_1168, 0xd400_0001], &[(0, 312), (4, 312)])];

const ARM: &[Trampoline] = &[
    trampoline(4, &[0xe3a0_7077, 0xef00_0000], &[(0, 32), (4, 32)]),
    trampoline(4, &[0xe3a0_70ad, 0xef00_0000], &[(0, 160), (4, 160)]),
    trampoline(4, &[0xe3a0_7077, 0xef90_0077], &[(0, 32), (4, 32)]),
    trampoline(4, &[0xe3a0_70ad, 0xef90_00ad], &[(0, 160), (4, 160)]),
    trampoline(2, &[0x2777, 0xdf00], &[(0, 32), (2, 32)]),
    trampoline(2, &[0x27ad, 0xdf00], &[(0, 160), (2, 160)]),
    trampoline(2, &[0xf04f, 0x0777, 0xdf00], &[(0, 32), (4, 32)]),
    trampoline(2, &[0xf04f, 0x07ad, 0xdf00], &[(0, 160), (4, 160)]),
];

/// The kernel's trampoline first pops a frame of 128 bytes. qemu-user's leaves one of 144.
const PPC64: &[Trampoline] = &[
    trampoline(4, &[0x3821_0080, 0x3800_00ac, 0x4400_0002], &[(0, 360), (4, 232), (8, 232)]),
    trampoline(4, &[0x3800_00ac, 0x4400_0002], &[(0, 376), (4, 376)]),
];

const RISCV64: &[Trampoline] = &[trampoline(4, &[0x08b0_0893, 0x0000_0073], &[(0, 304), (4, 304)])];

const S390X: &[Trampoline] =
    &[trampoline(2, &[0x0a77], &[(0, 184)]), trampoline(2, &[0x0aad], &[(0, 344)])];

fn trampolines(cpu: Cpu) -> &'static [Trampoline] {
    match cpu {
        Cpu::X86_64 => X86_64,
        Cpu::I386 => I386,
        Cpu::Aarch64 => AARCH64,
        Cpu::Arm => ARM,
        Cpu::Ppc64 => PPC64,
        Cpu::Riscv64 => RISCV64,
        Cpu::S390x => S390X,
        Cpu::Other => &[],
    }
}

/// The registers in a signal context, each with the number of its word.
fn context(cpu: Cpu) -> Vec<(u16, i64)> {
    let pc = INTERRUPTED_PC.0;
    match cpu {
        Cpu::X86_64 => (8..16).chain([5, 4, 6, 3, 1, 0, 2, 7, 16]).zip(0..).collect(),
        Cpu::I386 => (0..8).rev().zip(0..).chain([(8, 10)]).collect(),
        Cpu::Aarch64 => (0..=32).zip(0..).collect(),
        Cpu::Arm => (0..=15).zip(0..).collect(),
        Cpu::Ppc64 => (0..32).zip(0..).chain([(pc, 32), (66, 35), (65, 36)]).collect(),
        Cpu::Riscv64 => [pc].into_iter().chain(1..32).zip(0..).collect(),
        Cpu::S390x => [65].into_iter().chain(0..16).zip(0..).collect(),
        Cpu::Other => Vec::new(),
    }
}

/// The rules of the signal context, if `frame` is in a trampoline that `listed` does not describe.
pub(super) fn recognise(
    process: &Process,
    abi: &Abi,
    frame: &Frame,
    listed: &Result<Rules, Stop>,
) -> Option<Rules> {
    let target = process.target();
    if listed.as_ref().is_ok_and(|rules| settles(rules, frame, target.cpu)) {
        return None;
    }
    let (code, offset) = trampolines(target.cpu).iter().find_map(|trampoline| {
        trampoline.stops.iter().find_map(|&(distance, offset)| {
            let start = frame.pc.checked_sub(distance)?;
            let is_possible = distance == 0 || frame.is_interrupted;
            let end = is_possible.then(|| trampoline.end_if_at(process, start))??;
            Some((start..end, offset))
        })
    })?;
    let size = if target.cpu == Cpu::X86_64 { 8 } else { i64::from(target.address_size) };
    let saved = context(target.cpu).into_iter();
    let saved = saved.map(|(register, word)| (Register(register), Rule::Offset(word * size)));
    let cfa = Cfa::Register { register: abi.stack_pointer, offset };
    let pc = abi.program_counter.unwrap_or(INTERRUPTED_PC);
    let mut rules = Rules::implied(Basis::Trampoline { code }, cfa, pc, saved);
    rules.row.kind = RowKind::Signal;
    Some(rules)
}

/// Whether a table's rules make it needless to read the code, which most frames never do.
fn settles(rules: &Rules, frame: &Frame, cpu: Cpu) -> bool {
    if rules.is_signal() {
        return !matches!(cpu, Cpu::Aarch64 | Cpu::Riscv64);
    }
    let ends_at_pc =
        |entry: &super::TableEntry| entry.range.end.0.wrapping_add(entry.bias) == frame.pc;
    !frame.is_interrupted && !rules.entry().is_some_and(ends_at_pc)
}

impl Trampoline {
    fn end_if_at(&self, process: &Process, start: u64) -> Option<u64> {
        let endian = code_endian(process.target());
        self.code.iter().try_fold(start, |address, &expected| {
            let bytes = &mut [0; 4][..usize::from(self.unit)];
            process.read(address, bytes)?;
            let is_same = endian.read(bytes) == u64::from(expected);
            address.checked_add(self.unit.into()).filter(|_| is_same)
        })
    }
}

fn code_endian(target: Target) -> Endian {
    if matches!(target.cpu, Cpu::Ppc64 | Cpu::S390x) { target.endian } else { Endian::Little }
}
