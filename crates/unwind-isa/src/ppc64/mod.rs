//! 64-bit PowerPC, in both ABIs.
//!
//! Source: the 64-bit PowerPC ELF ABI 1.9 and the OpenPOWER ELF V2 ABI.

mod decode;
mod effects;
pub(crate) mod exact;
pub(crate) mod text;

use object::elf::*;
use unwind_protocol::{Register, TargetName};

use crate::abi::Fields;
use crate::abi::Names::{Indexed, Listed};
use crate::instruction::InstructionSet;
use crate::kernel::{FloatNote, Kernel, MinidumpContext, Trampoline, Words};
use crate::linking::{Dynamic, Linking, Patch, Plt};
use crate::{Abi, Arch, BackLink, Chain, Endian, FloatLayout};

pub(crate) static ARCH: Arch = Arch {
    machine: EM_PPC64,
    address_sizes: &[8],
    targets: &[(TargetName::Ppc64, Endian::Big, 1), (TargetName::Ppc64le, Endian::Little, 2)],
    abi: Some(&ABI),
    code_endian: |endian, _| endian,
    chain: Chain::Back { links: &[BackLink { link: 0, return_address: 16 }], is_required: true },
    linking: Linking {
        patch,
        dynamic: Dynamic::new([
            R_PPC64_RELATIVE,
            R_PPC64_IRELATIVE,
            R_PPC64_ADDR64,
            R_PPC64_GLOB_DAT,
            R_PPC64_JMP_SLOT,
            R_PPC64_COPY,
        ]),
        plt: Plt::Listed {
            tag: DT_PPC64_GLINK,
            offset: 32,
            size: |has_descriptors, index| match (has_descriptors, index) {
                (false, _) => 4,
                (true, ..0x8000) => 8,
                (true, _) => 12,
            },
        },
        // Assemblers, gdb and qemu may leave the ABI unnamed.
        has_descriptors: |endian, flags| match flags & EF_PPC64_ABI {
            0 => endian == Endian::Big,
            version => version != 2,
        },
        // The two instructions that set up the TOC.
        local_entry: 8,
        ..Linking::UNKNOWN
    },
    kernel: Kernel {
        // The kernel's trampoline first pops a frame of 128 bytes. qemu-user's leaves one of 144.
        trampolines: &[
            Trampoline::new(
                4,
                &[0x3821_0080, 0x3800_00ac, 0x4400_0002],
                &[(0, 360), (4, 232), (8, 232)],
            ),
            Trampoline::new(4, &[0x3800_00ac, 0x4400_0002], &[(0, 376), (4, 376)]),
        ],
        signal_context: Words { pc: 32, runs: &[(0, 0, 31), (35, 66, 65), (38, 64, 64)] },
        perf_sample: Words { pc: 32, runs: &[(0, 0, 31), (36, 65, 65)] },
        minidump: &[MinidumpContext::new(0x8002, 8, 1, &[(3, 0, 31), (37, 65, 65)])],
        thread_status: Words {
            pc: 32,
            runs: &[(0, 0, 31), (35, 66, 65), (37, 76, 76), (38, 64, 64)],
        },
        thread_status_size: 48,
        float_notes: &[FloatNote::new(NT_FPREGSET, 0, 8, &[(0, 32, 63)])],
        telling_names: &["ctr", "xer"],
        ..Kernel::UNKNOWN
    },
    ..Arch::UNKNOWN
};

pub(crate) static CODE: InstructionSet = InstructionSet {
    alignment: 4,
    decode: decode::decode,
    spell: text::spell,
    call_opcode: None,
    millicode: Some(effects::millicode),
    whole_register: |_| None,
};

static ABI: Abi = Abi {
    general: &[
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
        25, 26, 27, 28, 29, 30, 31, 65,
    ],
    callee_saved: &[14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31],
    other_callee_saved: &[(46, 64), (70, 72), (97, 108)],
    red_zone: 288,
    fixed: &[13],
    fields: Some(Fields {
        whole: Register(64),
        preserved: &[70, 71, 72],
        mask: |target, Register(number)| match number {
            // In ELFv1, cr2 stands for all the fields.
            70 if target.has_function_descriptors() => Some(0xffff_ffff),
            68..=75 => Some(0xf << (4 * (75 - number))),
            _ => None,
        },
    }),
    odd_sizes: &[(64, 64, 4), (68, 75, 4)],
    odd_floats: Some((32, 63, FloatLayout::Doubles)),
    long_double: Some(FloatLayout::Doubles),
    tracked: &[(0, 66), (97, 108), (70, 72)],
    names: &[
        Indexed(0, "r", 0, 31),
        Indexed(32, "f", 0, 31),
        Listed(64, &["cr", "lr", "ctr"]),
        Indexed(68, "cr", 0, 7),
        Listed(76, &["xer"]),
        Indexed(77, "v", 0, 31),
        Listed(109, &["vrsave", "vscr"]),
        Listed(114, &["tfhar", "tfiar", "texasr"]),
    ],
    aliases: &[("sp", 1), ("toc", 2)],
    register_prefix: None,
    older_numbering: Some((
        Register(108),
        &[Listed(108, &["lr", "ctr"]), Indexed(1124, "v", 0, 31)],
    )),
    landing_registers: [3, 4],
    ..Abi::new(8, 1, 31, 65)
};

/// The 32-bit ones are numbered as on 32-bit PowerPC.
pub(crate) fn patch(kind: RelocationType) -> Option<Patch> {
    Some(match kind {
        R_PPC_ADDR32 | R_PPC_UADDR32 => Patch::Absolute(32),
        R_PPC64_ADDR64 | R_PPC64_UADDR64 | R_PPC64_TOC => Patch::Absolute(64),
        R_PPC_REL32 => Patch::Relative(32),
        R_PPC64_REL64 => Patch::Relative(64),
        _ => return None,
    })
}
