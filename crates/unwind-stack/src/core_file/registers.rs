//! The register notes of a core file, renumbered as DWARF numbers them.
//!
//! Source: each target's `asm/ptrace.h` and glibc's `sys/procfs.h`.

use unwind_isa::{Cpu, Endian};
use unwind_protocol::Register;

use crate::elf::Fields;
use crate::{Registers, Thread};

const NT_FPREGSET: u32 = 2;
const NT_ARM_VFP: u32 = 0x400;
const NT_PRXFPREG: u32 = 0x46e6_2b7f;

/// A first slot, the DWARF number of its register, and how many follow in step.
type Run = (usize, u16, u16);

/// The slot of the PC, and the slots of the other registers.
fn slots(cpu: Cpu) -> (usize, &'static [Run]) {
    match cpu {
        #[rustfmt::skip]
        Cpu::X86_64 => (16, &[
            (0, 15, 1), (1, 14, 1), (2, 13, 1), (3, 12, 1), (4, 6, 1), (5, 3, 1), (6, 11, 1),
            (7, 10, 1), (8, 9, 1), (9, 8, 1), (10, 0, 1), (11, 2, 1), (12, 1, 1), (13, 4, 2),
            (18, 49, 1), (19, 7, 1), (21, 58, 2),
        ]),
        #[rustfmt::skip]
        Cpu::I386 => (12, &[
            (0, 3, 1), (1, 1, 2), (3, 6, 2), (5, 5, 1), (6, 0, 1), (14, 9, 1), (15, 4, 1),
        ]),
        Cpu::Aarch64 => (32, &[(0, 0, 32)]),
        Cpu::Arm => (15, &[(0, 0, 15)]),
        Cpu::Ppc64 => (32, &[(0, 0, 32), (35, 66, 1), (36, 65, 1), (37, 76, 1)]),
        Cpu::Riscv64 => (0, &[(1, 1, 31)]),
        Cpu::S390x => (1, &[(0, 64, 1), (2, 0, 16)]),
        Cpu::Other => (0, &[]),
    }
}

/// Reads `NT_PRSTATUS`.
pub(super) fn thread(status: Fields<'_>) -> Option<Thread> {
    let saved = Fields { bytes: status.bytes.get(status.by_class(72, 112)..)?, ..status };
    let (pc_slot, runs) = slots(status.target.cpu);
    let mut registers = Registers { pc: Some(saved.word(pc_slot)?), ..Registers::default() };
    for &(first_slot, first, count) in runs {
        for (slot, number) in (first_slot..).zip(first..first + count) {
            registers.values.insert(Register(number), saved.word(slot)?);
        }
    }
    if status.target.cpu == Cpu::Arm {
        registers.set_arm_status(saved.word(16)?);
    }
    let id = status.integer(status.by_class(24, 32), 4)? as u32;
    Some(Thread { id, signal: signal_name(status.integer(12, 2)?), registers })
}

fn signal_name(number: u64) -> Option<String> {
    const NAMES: [&str; 15] = [
        "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2",
        "PIPE", "ALRM", "TERM",
    ];
    Some(match NAMES.get(number.checked_sub(1)? as usize) {
        Some(name) => format!("SIG{name}"),
        None => format!("signal {number}"),
    })
}

/// Adds the registers of a floating-point note. Any other note adds nothing.
pub(super) fn add_floating_point(registers: &mut Registers, kind: u32, note: Fields<'_>) {
    const S390X_ORDER: [u16; 16] = [16, 20, 17, 21, 18, 22, 19, 23, 24, 28, 25, 29, 26, 30, 27, 31];
    let mut add = |numbers: &mut dyn Iterator<Item = u16>, start: usize, size: usize| {
        let half = |offset: usize| note.integer(offset, size.min(8));
        for (number, offset) in numbers.zip((start..).step_by(size)) {
            let (mut low, mut high) = (half(offset), half(offset + 8).filter(|_| size == 16));
            if size == 16 && note.target.endian == Endian::Big {
                (low, high) = (high, low);
            }
            registers.values.extend(low.map(|low| (Register(number), low)));
            registers.upper_halves.extend(high.map(|high| (Register(number), high)));
        }
    };
    match (note.target.cpu, kind) {
        (Cpu::X86_64, NT_FPREGSET) => {
            add(&mut (33..41), 32, 16);
            add(&mut (17..33), 160, 16);
        }
        (Cpu::I386, NT_PRXFPREG) => {
            add(&mut (11..19), 32, 16);
            add(&mut (21..29), 160, 16);
        }
        (Cpu::Aarch64, NT_FPREGSET) => add(&mut (64..96), 0, 16),
        (Cpu::Arm, NT_ARM_VFP) => {
            add(&mut (256..288), 0, 8);
            add(&mut (64..96), 0, 4);
        }
        (Cpu::Ppc64 | Cpu::Riscv64, NT_FPREGSET) => add(&mut (32..64), 0, 8),
        (Cpu::S390x, NT_FPREGSET) => add(&mut S390X_ORDER.into_iter(), 8, 8),
        _ => {}
    }
}
