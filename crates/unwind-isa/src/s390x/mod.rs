//! s390x.
//!
//! Source: the s390x ELF ABI supplement. The CFA lies 160 bytes above the caller's stack
//! pointer, and the floating-point registers are numbered even ones first.

mod decode;
mod effects;
pub(crate) mod exact;
pub(crate) mod text;

use object::elf::*;
use unwind_protocol::{Register, TargetName};

use crate::abi::Names::{Indexed, Listed};
use crate::instruction::InstructionSet;
use crate::kernel::{FloatNote, Kernel, Trampoline, Words};
use crate::linking::{CountsFrom, Dynamic, Linking, Patch, Plt};
use crate::{Abi, Arch, BackLink, Chain, Endian, FloatLayout, Sframe};

pub(crate) static ARCH: Arch = Arch {
    machine: EM_S390,
    address_sizes: &[8],
    targets: &[(TargetName::S390x, Endian::Big, 0)],
    abi: Some(&ABI),
    code_endian: |_, _| Endian::Big,
    sframe: Some(Sframe {
        abi_ids: &[4],
        first_version: 2,
        cfa_factor: Some(8),
        has_register_rules: true,
    }),
    chain: Chain::Back {
        // `-mpacked-stack` moves the link to the top of the register save area.
        links: &[
            BackLink { link: 0, return_address: 112 },
            BackLink { link: 152, return_address: 136 },
        ],
        is_required: false,
    },
    linking: Linking {
        patch,
        operand_bits: |kind| (kind == R_390_PC32DBL).then_some(u64::MAX),
        counts_from: CountsFrom::InstructionStart,
        dynamic: Dynamic::new([
            R_390_RELATIVE,
            R_390_IRELATIVE,
            R_390_64,
            R_390_GLOB_DAT,
            R_390_JMP_SLOT,
            R_390_COPY,
        ]),
        plt: Plt::Stubs { alignment: 4, usual_size: 32, got: None },
        hash_word: 8,
        ..Linking::UNKNOWN
    },
    kernel: Kernel {
        trampolines: &[
            Trampoline { signal: Some(520), ..Trampoline::new(2, &[0x0a77], &[(0, 184)]) },
            Trampoline { signal: Some(168), ..Trampoline::new(2, &[0x0aad], &[(0, 344)]) },
        ],
        signal_context: Words { pc: 0, runs: &[(1, 0, 15)] },
        perf_sample: Words { pc: 33, runs: &[(0, 0, 15)] },
        thread_status: Words { pc: 1, runs: &[(0, 64, 64), (2, 0, 15)] },
        thread_status_size: 27,
        // SIGILL, SIGTRAP and SIGFPE.
        late_signals: &[4, 5, 8],
        // Every other register, four at a time.
        float_notes: &[
            FloatNote {
                stride: 16,
                ..FloatNote::new(NT_FPREGSET, 8, 8, &[(0, 16, 19), (4, 24, 27)])
            },
            FloatNote {
                stride: 16,
                ..FloatNote::new(NT_FPREGSET, 16, 8, &[(0, 20, 23), (4, 28, 31)])
            },
        ],
        telling_names: &["pswa", "pswm"],
        ..Kernel::UNKNOWN
    },
    ..Arch::UNKNOWN
};

pub(crate) static CODE: InstructionSet = InstructionSet {
    alignment: 2,
    decode: decode::decode,
    spell: text::spell,
    call_opcode: None,
    millicode: None,
    whole_register: |_| None,
};

static ABI: Abi = Abi {
    program_counter: Some(Register(65)),
    entry_cfa_offset: 160,
    caller_sp_offset: -160,
    cfa_gives_sp: true,
    general: &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
    callee_saved: &[6, 7, 8, 9, 10, 11, 12, 13],
    other_callee_saved: &[(24, 31)],
    stack_alignment: 8,
    // The control and access registers, and the status word.
    keep_no_word: Some((32, 64)),
    odd_floats: Some((16, 31, FloatLayout::LeftAligned)),
    tracked: &[(0, 31)],
    names: &[
        Indexed(0, "r", 0, 15),
        Listed(
            16,
            &[
                "f0", "f2", "f4", "f6", "f1", "f3", "f5", "f7", "f8", "f10", "f12", "f14", "f9",
                "f11", "f13", "f15",
            ],
        ),
        Indexed(32, "c", 0, 15),
        Indexed(48, "a", 0, 15),
        Listed(64, &["pswm", "pswa"]),
        Listed(
            68,
            &[
                "v16", "v18", "v20", "v22", "v17", "v19", "v21", "v23", "v24", "v26", "v28", "v30",
                "v25", "v27", "v29", "v31",
            ],
        ),
    ],
    aliases: &[("sp", 15), ("pc", 65)],
    misnumbered: Some((16, 83)),
    register_prefix: Some("%"),
    needs_prefix: true,
    landing_registers: [6, 7],
    ..Abi::new(8, 15, 11, 14)
};

pub(crate) fn patch(kind: RelocationType) -> Option<Patch> {
    Some(match kind {
        R_390_32 => Patch::Absolute(32),
        R_390_64 => Patch::Absolute(64),
        R_390_PC32 => Patch::Relative(32),
        R_390_PC64 => Patch::Relative(64),
        _ => return None,
    })
}
