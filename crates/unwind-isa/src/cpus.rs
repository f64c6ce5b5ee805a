//! The list of CPUs, and the target that an ELF header or a name stands for.

use unwind_protocol::TargetName;

use crate::exact::Semantics;
use crate::instruction::InstructionSet;
use crate::{Arch, Endian, Target, aarch64, arm, others, ppc64, riscv, s390x, x86};

/// Separate lists, so that a program which decodes nothing, as the assembler, links no decoder.
macro_rules! cpus {
    ($($arch:path, $code:path, $semantics:path;)*) => {
        static ARCHES: &[&Arch] = &[$(&$arch),*];
        static INSTRUCTION_SETS: &[&InstructionSet] = &[$(&$code),*];
        static SEMANTICS: &[&Semantics] = &[$(&$semantics),*];
    };
}

// Pasted registers are taken to be from the first CPU whose telling names they have.
cpus! {
    x86::X86_64, x86::CODE_64, x86::exact::RUN_64;
    x86::I386, x86::CODE_32, x86::exact::RUN_32;
    s390x::ARCH, s390x::CODE, s390x::exact::RUN;
    ppc64::ARCH, ppc64::CODE, ppc64::exact::RUN;
    riscv::RV64, riscv::CODE, riscv::exact::RUN;
    riscv::RV32, riscv::CODE, riscv::exact::RUN;
    aarch64::ARCH, aarch64::CODE, aarch64::exact::RUN;
    arm::ARCH, arm::CODE, arm::exact::RUN;
}

impl Target {
    pub fn from_elf(machine: u16, is_64: bool, endian: Endian, flags: u32) -> Self {
        let address_size = if is_64 { 8 } else { 4 };
        let mut known = ARCHES.iter().copied().chain(others::ALL);
        let fits =
            |arch: &&Arch| arch.machine.0 == machine && arch.address_sizes.contains(&address_size);
        let arch = known.find(fits).unwrap_or(&Arch::UNKNOWN);
        Self { arch, endian, address_size, machine, flags }
    }

    /// The usual form of every target that has a name.
    pub fn all() -> impl Iterator<Item = Self> {
        ARCHES.iter().flat_map(|&arch| {
            let (address_size, machine) = (arch.address_sizes[0], arch.machine.0);
            let target =
                move |&(_, endian, flags)| Self { arch, endian, address_size, machine, flags };
            arch.targets.iter().map(target)
        })
    }

    pub(crate) fn instruction_set(self) -> Option<&'static InstructionSet> {
        Some(INSTRUCTION_SETS[self.position()?])
    }

    pub fn semantics(self) -> Option<&'static Semantics> {
        Some(SEMANTICS[self.position()?])
    }

    fn position(self) -> Option<usize> {
        ARCHES.iter().position(|&arch| std::ptr::eq(arch, self.arch))
    }
}

impl From<TargetName> for Target {
    fn from(name: TargetName) -> Self {
        Self::all().find(|target| target.name() == Some(name)).expect("every name has its CPU")
    }
}
