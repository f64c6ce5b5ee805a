//! x86-64 and i386.
//!
//! Source: the System V psABIs. The two number their registers differently.

mod decode;
pub(crate) mod exact;
mod text;

use object::elf::*;
use unwind_protocol::{Format, Register, TargetName};

use crate::abi::Names::{Indexed, Listed};
use crate::effects::Reg;
use crate::instruction::InstructionSet;
use crate::kernel::{FloatNote, Kernel, MinidumpContext, Trampoline, Words};
use crate::linking::{CountsFrom, Dynamic, Linking, Patch, Plt};
use crate::{Abi, Arch, Chain, Endian, EntryReturnAddress, FloatLayout, FrameRecord, Sframe};

pub(crate) static X86_64: Arch = Arch {
    machine: EM_X86_64,
    targets: &[(TargetName::X86_64, Endian::Little, 0)],
    abi: Some(&ABI_64),
    own_format: Some(Format::Orc),
    sframe: Some(Sframe {
        abi_ids: &[3],
        first_version: 1,
        cfa_factor: None,
        has_register_rules: false,
    }),
    chain: Chain::Records(&[FrameRecord::new(6, 0, Some(8), Some(16))]),
    linking: Linking {
        patch: |kind| match kind {
            R_X86_64_16 => Some(Patch::Absolute(16)),
            R_X86_64_32 | R_X86_64_32S | R_X86_64_DTPOFF32 => Some(Patch::Absolute(32)),
            R_X86_64_64 | R_X86_64_DTPOFF64 => Some(Patch::Absolute(64)),
            R_X86_64_PC16 => Some(Patch::Relative(16)),
            R_X86_64_PC32 | R_X86_64_PLT32 => Some(Patch::Relative(32)),
            R_X86_64_PC64 => Some(Patch::Relative(64)),
            _ => None,
        },
        operand_bits: |kind| {
            matches!(kind, R_X86_64_PC32 | R_X86_64_32 | R_X86_64_32S).then_some(!0)
        },
        counts_from: CountsFrom::InstructionEnd,
        dynamic: Dynamic::new([
            R_X86_64_RELATIVE,
            R_X86_64_IRELATIVE,
            R_X86_64_64,
            R_X86_64_GLOB_DAT,
            R_X86_64_JUMP_SLOT,
            R_X86_64_COPY,
        ]),
        plt: Plt::Stubs { alignment: 8, usual_size: 16, got: None },
        ..Linking::UNKNOWN
    },
    kernel: Kernel {
        trampolines: &[
            Trampoline::new(1, &[0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05], &[(0, 40), (7, 40)]),
            Trampoline::new(1, &[0xb8, 15, 0, 0, 0, 0x0f, 0x05], &[(0, 40), (5, 40)]),
        ],
        signal_context: Words {
            pc: 16,
            runs: &[
                (0, 8, 15),
                (8, 5, 4),
                (10, 6, 6),
                (11, 3, 3),
                (12, 1, 0),
                (14, 2, 2),
                (15, 7, 7),
            ],
        },
        #[rustfmt::skip]
        perf_sample: Words { pc: 8, runs: &[(0, 0, 0), (1, 3, 1), (4, 4, 7), (16, 8, 15)] },
        minidump: &[MinidumpContext::new(
            9,
            8,
            31,
            &[(15, 0, 0), (16, 2, 1), (18, 3, 3), (19, 7, 6), (21, 4, 5), (23, 8, 15)],
        )],
        thread_status: Words {
            pc: 16,
            runs: &[
                (0, 15, 12),
                (4, 6, 6),
                (5, 3, 3),
                (6, 11, 8),
                (10, 0, 0),
                (11, 2, 1),
                (13, 4, 5),
                (18, 49, 49),
                (19, 7, 7),
                (21, 58, 59),
            ],
        },
        thread_status_size: 27,
        float_notes: &[FloatNote::new(NT_FPREGSET, 32, 16, &[(0, 33, 40), (8, 17, 32)])],
        telling_names: &["rip", "rsp"],
        ..Kernel::UNKNOWN
    },
    ..Arch::UNKNOWN
};

pub(crate) static I386: Arch = Arch {
    machine: EM_386,
    address_sizes: &[4],
    targets: &[(TargetName::I386, Endian::Little, 0)],
    abi: Some(&ABI_32),
    chain: Chain::Records(&[FrameRecord::new(5, 0, Some(4), Some(8))]),
    linking: Linking {
        patch: |kind| match kind {
            R_386_16 => Some(Patch::Absolute(16)),
            // An object is run with its GOT at address 0.
            R_386_32 | R_386_TLS_LDO_32 | R_386_GOTOFF => Some(Patch::Absolute(32)),
            R_386_PC16 => Some(Patch::Relative(16)),
            R_386_PC32 | R_386_PLT32 => Some(Patch::Relative(32)),
            _ => None,
        },
        counts_from: CountsFrom::InstructionEnd,
        dynamic: Dynamic::new([
            R_386_RELATIVE,
            R_386_IRELATIVE,
            R_386_32,
            R_386_GLOB_DAT,
            R_386_JMP_SLOT,
            R_386_COPY,
        ]),
        plt: Plt::Stubs { alignment: 8, usual_size: 16, got: Some(Reg(3)) },
        ..Linking::UNKNOWN
    },
    kernel: Kernel {
        trampolines: &[
            Trampoline::new(
                1,
                &[0x58, 0xb8, 119, 0, 0, 0, 0xcd, 0x80],
                &[(0, 20), (1, 16), (6, 16)],
            ),
            Trampoline::new(1, &[0xb8, 173, 0, 0, 0, 0xcd, 0x80], &[(0, 176), (5, 176)]),
            // qemu 7.2 returns to eight bytes before its trampoline.
            Trampoline::new(
                1,
                &[0, 0, 0, 0, 0, 0, 0, 0, 0xb8, 173, 0, 0, 0, 0xcd, 0x80],
                &[(0, 176)],
            ),
        ],
        signal_context: Words { pc: 10, runs: &[(0, 7, 0)] },
        perf_sample: Words {
            pc: 8,
            runs: &[(0, 0, 0), (1, 3, 3), (2, 1, 2), (4, 6, 7), (6, 5, 4)],
        },
        minidump: &[MinidumpContext::new(
            0,
            4,
            46,
            &[(39, 7, 6), (41, 3, 0), (45, 5, 5), (49, 4, 4)],
        )],
        other_names: &["x86", "i586", "i686"],
        thread_status: Words {
            pc: 12,
            runs: &[(0, 3, 3), (1, 1, 2), (3, 6, 7), (5, 5, 5), (6, 0, 0), (14, 9, 9), (15, 4, 4)],
        },
        thread_status_size: 17,
        float_notes: &[FloatNote::new(NT_PRXFPREG, 32, 16, &[(0, 11, 18), (8, 21, 28)])],
        telling_names: &["eip", "esp"],
        ..Kernel::UNKNOWN
    },
    ..Arch::UNKNOWN
};

pub(crate) static CODE_64: InstructionSet = InstructionSet {
    alignment: 1,
    decode: decode::decode::<8>,
    spell: text::spell::<8>,
    call_opcode: Some(0xe8),
    millicode: None,
    whole_register: |part| match part.split_at_checked(1)? {
        ("e", rest) => Some(format!("r{rest}")),
        ("r", _) => Some(part.trim_end_matches(['d', 'w', 'b']).to_owned()),
        _ => None,
    },
};

pub(crate) static CODE_32: InstructionSet = InstructionSet {
    decode: decode::decode::<4>,
    spell: text::spell::<4>,
    whole_register: |_| None,
    ..CODE_64
};

static ABI_64: Abi = Abi {
    program_counter: Some(Register(16)),
    entry_return_address: EntryReturnAddress::OnStack(-8),
    entry_cfa_offset: 8,
    general: &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
    callee_saved: &[3, 6, 12, 13, 14, 15],
    red_zone: 128,
    has_go_frame_pointer: true,
    fixed: &[58, 59],
    long_double: Some(FloatLayout::Extended),
    tracked: &[(0, 15)],
    names: &[
        Listed(
            0,
            &[
                "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8", "r9", "r10", "r11",
                "r12", "r13", "r14", "r15", "rip",
            ],
        ),
        Indexed(17, "xmm", 0, 15),
        Indexed(33, "st", 0, 7),
        Indexed(41, "mm", 0, 7),
        Listed(49, &["rflags", "es", "cs", "ss", "ds", "fs", "gs"]),
        Listed(58, &["fs.base", "gs.base"]),
        Listed(62, &["tr", "ldtr", "mxcsr", "fcw", "fsw"]),
        Indexed(67, "xmm", 16, 31),
        Indexed(118, "k", 0, 7),
        Indexed(130, "r", 16, 31),
    ],
    aliases: &[("eflags", 49), ("fs_base", 58), ("gs_base", 59), ("sp", 7), ("fp", 6), ("pc", 16)],
    register_prefix: Some("%"),
    landing_registers: [0, 1],
    ..Abi::new(8, 7, 6, 16)
};

static ABI_32: Abi = Abi {
    program_counter: Some(Register(8)),
    entry_return_address: EntryReturnAddress::OnStack(-4),
    entry_cfa_offset: 4,
    general: &[0, 1, 2, 3, 4, 5, 6, 7],
    callee_saved: &[3, 5, 6, 7],
    callees_pop: true,
    odd_floats: Some((11, 18, FloatLayout::Extended)),
    long_double: Some(FloatLayout::Extended),
    tracked: &[(0, 7)],
    names: &[
        Listed(0, &["eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "eip", "eflags"]),
        Indexed(11, "st", 0, 7),
        Indexed(21, "xmm", 0, 7),
        Indexed(29, "mm", 0, 7),
        Listed(37, &["fcw", "fsw", "mxcsr", "es", "cs", "ss", "ds", "fs", "gs"]),
        Indexed(93, "k", 0, 7),
    ],
    aliases: &[("sp", 4), ("fp", 5), ("pc", 8)],
    register_prefix: Some("%"),
    landing_registers: [0, 2],
    ..Abi::new(4, 4, 5, 8)
};
