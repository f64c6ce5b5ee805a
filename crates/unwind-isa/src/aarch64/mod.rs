//! AArch64.
//!
//! Source: `aapcs64`, `aadwarf64` and `aaelf64`. Calls preserve only the low 64 bits of v8 to v15.

mod decode;
pub(crate) mod exact;
mod text;

use object::elf::*;
use unwind_protocol::{Register, TargetName};

use crate::abi::Names::{Indexed, Listed};
use crate::instruction::InstructionSet;
use crate::kernel::{FloatNote, Kernel, MinidumpContext, Trampoline, VectorLength, Words};
use crate::linking::{Dynamic, Linking, Patch, Plt};
use crate::{Abi, Arch, Chain, Endian, FrameRecord, Sframe};

pub(crate) static ARCH: Arch = Arch {
    machine: EM_AARCH64,
    targets: &[(TargetName::Aarch64, Endian::Little, 0)],
    abi: Some(&ABI),
    sframe: Some(Sframe {
        abi_ids: &[1, 2],
        first_version: 1,
        cfa_factor: None,
        has_register_rules: false,
    }),
    chain: Chain::Records(&[FrameRecord::new(29, 0, Some(8), None)]),
    linking: Linking {
        patch,
        operand_bits: |kind| match kind {
            R_AARCH64_ADR_PREL_PG_HI21 => Some(!0xfff),
            R_AARCH64_ADD_ABS_LO12_NC => Some(0xfff),
            _ => None,
        },
        dynamic: Dynamic::new([
            R_AARCH64_RELATIVE,
            R_AARCH64_IRELATIVE,
            R_AARCH64_ABS64,
            R_AARCH64_GLOB_DAT,
            R_AARCH64_JUMP_SLOT,
            R_AARCH64_COPY,
        ]),
        plt: Plt::Stubs { alignment: 4, usual_size: 16, got: None },
        ..Linking::UNKNOWN
    },
    kernel: Kernel {
        trampolines: &[
            Trampoline::new(4, &[0xd280_1168, 0xd400_0001], &[(0, 312), (4, 312)]),
            // After `bti c`.
            Trampoline::new(4, &[0xd503_245f, 0xd280_1168, 0xd400_0001], &[(0, 312)]),
        ],
        has_hollow_signal_entries: true,
        signal_context: Words { pc: 32, runs: &[(0, 0, 31)] },
        perf_sample: Words { pc: 32, runs: &[(0, 0, 31)] },
        // Windows' layout, and Breakpad's older one.
        minidump: &[
            MinidumpContext::new(12, 8, 33, &[(1, 0, 31)]),
            MinidumpContext::new(0x8003, 8, 33, &[(1, 0, 31)]),
        ],
        other_names: &["arm64"],
        thread_status: Words { pc: 32, runs: &[(0, 0, 31)] },
        float_notes: &[FloatNote::new(NT_FPREGSET, 0, 16, &[(0, 64, 95)])],
        thread_status_size: 34,
        // The second is for streaming mode, and counts only while that is on.
        vector_length: &[SVE, VectorLength { kind: NoteType(0x40b), active: Some(12), ..SVE }],
        telling_names: &["x19", "x29"],
        ..Kernel::UNKNOWN
    },
    ..Arch::UNKNOWN
};

/// `vl` of `struct user_sve_header`.
const SVE: VectorLength = VectorLength {
    kind: NoteType(0x405),
    offset: 8,
    size: 2,
    active: None,
    unit: 8,
    register: Register(46),
};

pub(crate) static CODE: InstructionSet = InstructionSet {
    alignment: 4,
    decode: decode::decode,
    spell: text::spell,
    call_opcode: None,
    millicode: None,
    whole_register: |part| match part.split_at_checked(1)? {
        ("w", number) => Some(format!("x{number}")),
        ("b" | "h" | "s" | "d" | "q", number) => Some(format!("v{number}")),
        _ => None,
    },
};

static ABI: Abi = Abi {
    program_counter: Some(Register(32)),
    general: &[
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
        25, 26, 27, 28, 29, 30, 31,
    ],
    callee_saved: &[19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29],
    other_callee_saved: &[(72, 79)],
    has_go_frame_pointer: true,
    size_holders: &[12, 13],
    fixed: &[46],
    sign_state: Some(Register(34)),
    vector_length: Some(Register(46)),
    tracked: &[(0, 31), (64, 95), (46, 46)],
    names: &[
        Indexed(0, "x", 0, 30),
        Listed(31, &["sp", "pc", "elr_mode", "ra_sign_state"]),
        Listed(46, &["vg", "ffr"]),
        Indexed(48, "p", 0, 15),
        Indexed(64, "v", 0, 31),
        Indexed(96, "z", 0, 31),
    ],
    aliases: &[("fp", 29), ("lr", 30), ("ip0", 16), ("ip1", 17)],
    assembler_names: &[Indexed(64, "d", 0, 31)],
    ..Abi::new(8, 31, 29, 30)
};

fn patch(kind: RelocationType) -> Option<Patch> {
    const WITHDRAWN_NONE: RelocationType = RelocationType(256);
    const R_AARCH64_P32_PREL32: RelocationType = RelocationType(3);
    Some(match kind {
        WITHDRAWN_NONE => Patch::Nothing,
        R_AARCH64_ABS16 => Patch::Absolute(16),
        R_AARCH64_ABS32 | R_AARCH64_P32_ABS32 => Patch::Absolute(32),
        R_AARCH64_ABS64 => Patch::Absolute(64),
        R_AARCH64_PREL16 => Patch::Relative(16),
        R_AARCH64_PREL32 | R_AARCH64_PLT32 | R_AARCH64_P32_PREL32 => Patch::Relative(32),
        R_AARCH64_PREL64 => Patch::Relative(64),
        _ => return None,
    })
}
