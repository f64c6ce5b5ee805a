//! Machines with no known ABI, whose names are known, or the relocations in whose tables are.

use object::elf::*;

use crate::linking::Linking;
use crate::linking::Patch::{self, Absolute, Add, Relative, Subtract};
use crate::{Arch, ppc64, s390x};

pub(crate) static ALL: &[Arch] = &[
    sparc(EM_SPARC),
    sparc(EM_SPARC32PLUS),
    sparc(EM_SPARCV9),
    other(EM_68K, "m68k", m68k),
    Arch {
        linking: Linking { patch: mips, has_split_info: true, ..Linking::UNKNOWN },
        ..other(EM_MIPS, "MIPS", mips)
    },
    other(EM_PPC, "PowerPC 32", ppc64::patch),
    other(EM_S390, "s390", s390x::patch),
    other(EM_SH, "SuperH", |_| None),
    other(EM_AVR, "AVR", |_| None),
    other(EM_XTENSA, "Xtensa", |_| None),
    other(EM_LOONGARCH, "LoongArch", loongarch),
];

const fn other(
    machine: Machine,
    title: &'static str,
    patch: fn(RelocationType) -> Option<Patch>,
) -> Arch {
    let linking = Linking { patch, ..Linking::UNKNOWN };
    Arch { machine, title: Some(title), linking, ..Arch::UNKNOWN }
}

const fn sparc(machine: Machine) -> Arch {
    let patch = |kind| match kind {
        R_SPARC_32 | R_SPARC_UA32 => Some(Absolute(32)),
        R_SPARC_64 | R_SPARC_UA64 => Some(Absolute(64)),
        R_SPARC_DISP32 => Some(Relative(32)),
        R_SPARC_DISP64 => Some(Relative(64)),
        _ => None,
    };
    Arch { has_register_windows: true, ..other(machine, "SPARC", patch) }
}

fn m68k(kind: RelocationType) -> Option<Patch> {
    (kind == R_68K_32).then_some(Absolute(32)).or((kind == R_68K_PC32).then_some(Relative(32)))
}

fn mips(kind: RelocationType) -> Option<Patch> {
    const R_MIPS_PC32: RelocationType = RelocationType(248);
    match kind {
        R_MIPS_32 => Some(Absolute(32)),
        R_MIPS_64 => Some(Absolute(64)),
        R_MIPS_PC32 => Some(Relative(32)),
        _ => None,
    }
}

fn loongarch(kind: RelocationType) -> Option<Patch> {
    let width_from = |first: RelocationType| [8, 16, 24, 32, 64][(kind.0 - first.0) as usize];
    Some(match kind {
        R_LARCH_RELAX => Patch::Nothing,
        R_LARCH_32 => Absolute(32),
        R_LARCH_64 => Absolute(64),
        R_LARCH_32_PCREL => Relative(32),
        R_LARCH_64_PCREL => Relative(64),
        R_LARCH_ADD6 => Add(6),
        R_LARCH_SUB6 => Subtract(6),
        R_LARCH_ADD_ULEB128 => Patch::AddLeb,
        R_LARCH_SUB_ULEB128 => Patch::SubtractLeb,
        _ if (R_LARCH_ADD8.0..=R_LARCH_ADD64.0).contains(&kind.0) => Add(width_from(R_LARCH_ADD8)),
        _ if (R_LARCH_SUB8.0..=R_LARCH_SUB64.0).contains(&kind.0) => {
            Subtract(width_from(R_LARCH_SUB8))
        }
        _ => return None,
    })
}
