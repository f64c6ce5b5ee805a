//! RISC-V.
//!
//! Source: the RISC-V ELF psABI.

mod decode;
pub(crate) mod exact;
mod zcm;

use object::elf::*;
use unwind_protocol::{Register, TargetName};

use crate::abi::Names::{Indexed, Listed};
use crate::instruction::{Code, Decoded, InstructionSet, Syntax};
use crate::kernel::{FloatNote, Kernel, MinidumpContext, Trampoline, VectorLength, Words};
use crate::linking::{Dynamic, Linking, Patch, Plt};
use crate::{Abi, Arch, Chain, Endian, FrameRecord};

pub(crate) static RV64: Arch = Arch {
    machine: EM_RISCV,
    address_sizes: &[8],
    targets: &[(TargetName::Riscv64, Endian::Little, 5)],
    abi: Some(&abi(8)),
    // The second is that of GCC's leaves.
    chain: Chain::Records(&[
        FrameRecord::new(8, -16, Some(-8), Some(0)),
        FrameRecord::new(8, -8, None, Some(0)),
    ]),
    attribute_flags: Some(zcm::flags),
    linking: linking(R_RISCV_64),
    kernel: kernel(
        &[
            Trampoline::new(4, SIGRETURN, &[(0, 304), (4, 304)]),
            Trampoline::new(4, PADDED_SIGRETURN, &[(0, 304)]),
        ],
        &[vlenb(8)],
    ),
    ..Arch::UNKNOWN
};

pub(crate) static RV32: Arch = Arch {
    machine: EM_RISCV,
    address_sizes: &[4],
    targets: &[(TargetName::Riscv32, Endian::Little, 5)],
    abi: Some(&abi(4)),
    chain: Chain::Records(&[
        FrameRecord::new(8, -8, Some(-4), Some(0)),
        FrameRecord::new(8, -4, None, Some(0)),
    ]),
    attribute_flags: Some(zcm::flags),
    linking: linking(R_RISCV_32),
    kernel: kernel(
        &[
            Trampoline::new(4, SIGRETURN, &[(0, 288), (4, 288)]),
            Trampoline::new(4, PADDED_SIGRETURN, &[(0, 288)]),
        ],
        &[vlenb(4)],
    ),
    ..Arch::UNKNOWN
};

pub(crate) static CODE: InstructionSet = InstructionSet {
    alignment: 2,
    decode: decode::decode,
    spell,
    call_opcode: None,
    millicode: Some(decode::millicode),
    whole_register: |_| None,
};

/// `li a7, 139; ecall`.
const SIGRETURN: &[u32] = &[0x08b0_0893, 0x0000_0073];

/// The same after `lpad 0`.
const PADDED_SIGRETURN: &[u32] = &[0x0000_0017, SIGRETURN[0], SIGRETURN[1]];
/// The CSR that holds a vector's length in bytes.
const VLENB: u16 = 4096 + 0xc22;

const fn linking(word: RelocationType) -> Linking {
    Linking {
        patch,
        paired: &[R_RISCV_PCREL_LO12_I, R_RISCV_PCREL_LO12_S],
        dynamic: Dynamic::new([
            R_RISCV_RELATIVE,
            R_RISCV_IRELATIVE,
            word,
            word,
            R_RISCV_JUMP_SLOT,
            R_RISCV_COPY,
        ]),
        plt: Plt::Stubs { alignment: 4, usual_size: 16, got: None },
        ..Linking::UNKNOWN
    }
}

/// `vlenb` of `struct __riscv_v_regset_state`.
const fn vlenb(size: usize) -> VectorLength {
    let (kind, register) = (NoteType(0x901), Register(VLENB));
    VectorLength { kind, offset: 4 * size, size, active: None, unit: 1, register }
}

const fn kernel(
    trampolines: &'static [Trampoline],
    vector_length: &'static [VectorLength],
) -> Kernel {
    Kernel {
        trampolines,
        has_hollow_signal_entries: true,
        signal_context: Words { pc: 0, runs: &[(1, 1, 31)] },
        perf_sample: Words { pc: 0, runs: &[(1, 1, 31)] },
        minidump: MINIDUMP,
        thread_status: Words { pc: 0, runs: &[(1, 1, 31)] },
        float_notes: &const { [FloatNote::new(NT_FPREGSET, 0, 8, &[(0, 32, 63)])] },
        thread_status_size: 32,
        vector_length,
        telling_names: &["ra", "gp"],
        ..Kernel::UNKNOWN
    }
}

const fn abi(word: u8) -> Abi {
    Abi {
        general: &[
            1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
            25, 26, 27, 28, 29, 30, 31,
        ],
        callee_saved: &[8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27],
        other_callee_saved: &[(40, 41), (50, 59)],
        fixed: &[3, 4, VLENB],
        odd_sizes: &[(32, 63, 8)],
        tracked: &[(0, 63)],
        names: &[
            Listed(0, &["zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"]),
            Indexed(10, "a", 0, 7),
            Indexed(18, "s", 2, 11),
            Indexed(28, "t", 3, 6),
            Indexed(32, "ft", 0, 7),
            Indexed(40, "fs", 0, 1),
            Indexed(42, "fa", 0, 7),
            Indexed(50, "fs", 2, 11),
            Indexed(60, "ft", 8, 11),
            Indexed(96, "v", 0, 31),
            Listed(VLENB, &["vlenb"]),
            Indexed(4096, "csr", 0, 4095),
            // Second names: the first match names a register, but every entry finds one.
            Indexed(0, "x", 0, 31),
            Indexed(32, "f", 0, 31),
        ],
        aliases: &[("fp", 8)],
        landing_registers: [10, 11],
        ..Abi::new(word, 2, 8, 1)
    }
}

/// Ranges and `advance_loc` operands are left to the linker, as two relocations at one offset.
fn patch(kind: RelocationType) -> Option<Patch> {
    let width_from = |first: RelocationType| 8 << (kind.0 - first.0);
    Some(match kind {
        R_RISCV_ALIGN | R_RISCV_RELAX => Patch::Nothing,
        R_RISCV_SET6 => Patch::Absolute(6),
        R_RISCV_SET8 | R_RISCV_SET16 | R_RISCV_SET32 => Patch::Absolute(width_from(R_RISCV_SET8)),
        R_RISCV_32 => Patch::Absolute(32),
        R_RISCV_64 => Patch::Absolute(64),
        R_RISCV_32_PCREL | R_RISCV_PLT32 => Patch::Relative(32),
        R_RISCV_ADD8 | R_RISCV_ADD16 | R_RISCV_ADD32 | R_RISCV_ADD64 => {
            Patch::Add(width_from(R_RISCV_ADD8))
        }
        R_RISCV_SUB6 => Patch::Subtract(6),
        R_RISCV_SUB8 | R_RISCV_SUB16 | R_RISCV_SUB32 | R_RISCV_SUB64 => {
            Patch::Subtract(width_from(R_RISCV_SUB8))
        }
        R_RISCV_SET_ULEB128 => Patch::SetLeb,
        R_RISCV_SUB_ULEB128 => Patch::SubtractLeb,
        _ => return None,
    })
}

fn spell(code: &Code, _: &Decoded, _: Syntax) -> Option<String> {
    if code.bytes.starts_with(&[0, 0]) {
        return Some("unimp".to_owned());
    }
    if let Some(instruction) = zcm::Instruction::read(code) {
        return instruction.map(|it| it.to_string());
    }
    let isa = if code.is_wide() { disc_v::Isa::Rv64 } else { disc_v::Isa::Rv32 };
    let instruction = disc_v::decode_bytes(isa, code.address.0, code.bytes)?;
    (!instruction.is_illegal()).then(|| instruction.to_string())
}

const MINIDUMP: &[MinidumpContext] = &[
    MinidumpContext::new(0x8005, 4, 2, &[(3, 1, 31)]),
    MinidumpContext::new(0x8006, 8, 1, &[(2, 1, 31)]),
];
