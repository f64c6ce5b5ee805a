//! 32-bit ARM and Thumb.
//!
//! Source: `aapcs32`, `aadwarf32` and `aaelf32`. Thumb code keeps its frame pointer in r7, not r11.
//! GCC describes d8 to d15 as s16 to s31; clang uses the d numbers.

mod classic;
mod decode;
mod effects;
pub(crate) mod exact;
mod exception;
mod float;
mod text;
mod thumb;

use object::elf::*;
use unwind_protocol::{Format, Register, TargetName};

pub(crate) use self::decode::looks_like_thumb;
use self::exception::PSP;
use crate::abi::Names::{Indexed, Listed};
use crate::instruction::InstructionSet;
use crate::kernel::{FloatNote, Kernel, MinidumpContext, Trampoline, Words};
use crate::linking::{Dynamic, Linking, Patch, Plt};
use crate::{Abi, Arch, Chain, Endian, FrameRecord};

pub(crate) static ARCH: Arch = Arch {
    machine: EM_ARM,
    address_sizes: &[4],
    targets: &[(TargetName::Arm, Endian::Little, 0x0500_0000)],
    abi: Some(&ABI),
    // A linked big-endian program has little-endian instructions if its header says BE8.
    code_endian: |endian, flags| if flags & EF_ARM_BE8.0 == 0 { endian } else { Endian::Little },
    has_thumb: true,
    own_format: Some(Format::Ehabi),
    // GCC's, `-mapcs-frame`'s, clang's, that of GCC's leaves, and clang's for Thumb.
    chain: Chain::Records(&[
        FrameRecord::new(11, -4, Some(0), Some(4)),
        FrameRecord { holds_pc: true, ..FrameRecord::new(11, -12, Some(-4), Some(4)) },
        FrameRecord::new(11, 0, Some(4), None),
        FrameRecord::new(11, 0, None, Some(4)),
        FrameRecord { is_thumb: true, ..FrameRecord::new(7, 0, Some(4), None) },
    ]),
    exception_return: exception::decode,
    linking: Linking {
        patch: |kind| match kind {
            R_ARM_ABS32 | R_ARM_TARGET1 | R_ARM_TLS_LDO32 => Some(Patch::Absolute(32)),
            R_ARM_REL32 | R_ARM_TARGET2 => Some(Patch::Relative(32)),
            R_ARM_PREL31 => Some(Patch::Relative(31)),
            _ => None,
        },
        dynamic: Dynamic::new([
            R_ARM_RELATIVE,
            R_ARM_IRELATIVE,
            R_ARM_ABS32,
            R_ARM_GLOB_DAT,
            R_ARM_JUMP_SLOT,
            R_ARM_COPY,
        ]),
        plt: Plt::Stubs { alignment: 4, usual_size: 12, got: None },
        ..Linking::UNKNOWN
    },
    kernel: Kernel {
        trampolines: &[
            Trampoline::new(4, &[0xe3a0_7077, 0xef00_0000], &[(0, 32), (4, 32)]),
            Trampoline::new(4, &[0xe3a0_70ad, 0xef00_0000], &[(0, 160), (4, 160)]),
            Trampoline::new(4, &[0xe3a0_7077, 0xef90_0077], &[(0, 32), (4, 32)]),
            Trampoline::new(4, &[0xe3a0_70ad, 0xef90_00ad], &[(0, 160), (4, 160)]),
            Trampoline::new(2, &[0x2777, 0xdf00], &[(0, 32), (2, 32)]),
            Trampoline::new(2, &[0x27ad, 0xdf00], &[(0, 160), (2, 160)]),
            Trampoline::new(2, &[0xf04f, 0x0777, 0xdf00], &[(0, 32), (4, 32)]),
            Trampoline::new(2, &[0xf04f, 0x07ad, 0xdf00], &[(0, 160), (4, 160)]),
        ],

        signal_context: Words { pc: 15, runs: &[(0, 0, 14)] },
        perf_sample: Words { pc: 15, runs: &[(0, 0, 14)] },
        minidump: &[MinidumpContext::new(5, 4, 16, &[(1, 0, 14)])],
        other_names: &["armv6l", "armv7l", "armv8l"],
        thread_status: Words { pc: 15, runs: &[(0, 0, 14)] },
        thread_status_size: 18,
        float_notes: &[
            FloatNote::new(NT_ARM_VFP, 0, 8, &[(0, 256, 287)]),
            FloatNote::new(NT_ARM_VFP, 0, 4, &[(0, 64, 95)]),
        ],
        thumb_status: Some(("cpsr", 16)),
        telling_names: &["r4", "cpsr"],
        ..Kernel::UNKNOWN
    },
    ..Arch::UNKNOWN
};

pub(crate) static CODE: InstructionSet = InstructionSet {
    alignment: 4,
    decode: decode::decode,
    spell: text::spell,
    call_opcode: None,
    millicode: None,
    whole_register: |_| None,
};

static ABI: Abi = Abi {
    program_counter: Some(Register(15)),
    general: &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14],
    callee_saved: &[4, 5, 6, 7, 8, 9, 10, 11],
    other_callee_saved: &[(80, 95), (264, 271)],
    stack_alignment: 8,
    fixed: &[PSP, PSP + 1, PSP + 2, PSP + 3, PSP + 4],
    popping_hook: Some("__gnu_mcount_nc"),
    halves: Some((Register(256), Register(64))),
    odd_sizes: &[(256, 287, 8)],
    tracked: &[(0, 14), (256, 287)],
    names: &[
        Indexed(0, "r", 0, 12),
        Listed(13, &["sp", "lr", "pc"]),
        Indexed(64, "s", 0, 31),
        Indexed(104, "wcgr", 0, 7),
        Indexed(112, "wr", 0, 15),
        Listed(143, &["ra_auth_code"]),
        Indexed(256, "d", 0, 31),
        Listed(PSP, &exception::STACK_POINTERS),
        // Second names: the first match names a register, but every entry finds one.
        Listed(9, &["sb", "sl", "fp", "ip", "r13", "r14", "r15"]),
    ],
    ..Abi::new(4, 13, 11, 14)
};
