//! A machine, its word size and its byte order.

use unwind_protocol::{Register, TargetName};

use crate::{Abi, RegisterName, aarch64, arm, ppc64, riscv, s390x, x86};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cpu {
    X86_64,
    I386,
    Aarch64,
    Arm,
    Ppc64,
    Riscv64,
    S390x,
    /// Any other machine: it has tables, with numbered registers.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Endian {
    Little,
    Big,
}

impl Endian {
    /// Reads an unsigned integer of at most eight bytes.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> u64 {
        let shift_in = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        match (self, bytes) {
            (Self::Little, &[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]).into(),
            (Self::Big, &[a, b, c, d]) => u32::from_be_bytes([a, b, c, d]).into(),
            (Self::Little, _) => bytes.iter().rev().fold(0, shift_in),
            (Self::Big, _) => bytes.iter().fold(0, shift_in),
        }
    }

    /// Fills at most eight bytes with the low bytes of `value`.
    pub fn write(self, value: u64, bytes: &mut [u8]) {
        let width = bytes.len();
        match self {
            Self::Little => bytes.copy_from_slice(&value.to_le_bytes()[..width]),
            Self::Big => bytes.copy_from_slice(&value.to_be_bytes()[8 - width..]),
        }
    }
}

/// What an ELF header says about the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub cpu: Cpu,
    pub endian: Endian,
    /// Bytes in an address: 4 or 8.
    pub address_size: u8,
    /// `e_machine`.
    pub machine: u16,
    /// `e_flags`, which tell ppc64's two ABIs apart and mark big-endian ARM's BE8 code.
    pub flags: u32,
}

impl Target {
    pub fn from_elf(machine: u16, is_64: bool, endian: Endian, flags: u32) -> Self {
        let cpu = match (machine, is_64) {
            (62, _) => Cpu::X86_64,
            (3, false) => Cpu::I386,
            (183, _) => Cpu::Aarch64,
            (40, false) => Cpu::Arm,
            (21, true) => Cpu::Ppc64,
            (243, true) => Cpu::Riscv64,
            (22, true) => Cpu::S390x,
            _ => Cpu::Other,
        };
        Self { cpu, endian, address_size: if is_64 { 8 } else { 4 }, machine, flags }
    }

    pub fn name(self) -> Option<TargetName> {
        Some(match (self.cpu, self.endian) {
            (Cpu::X86_64, _) => TargetName::X86_64,
            (Cpu::I386, _) => TargetName::I386,
            (Cpu::Aarch64, _) => TargetName::Aarch64,
            (Cpu::Arm, _) => TargetName::Arm,
            (Cpu::Ppc64, Endian::Big) => TargetName::Ppc64,
            (Cpu::Ppc64, Endian::Little) => TargetName::Ppc64le,
            (Cpu::Riscv64, _) => TargetName::Riscv64,
            (Cpu::S390x, _) => TargetName::S390x,
            (Cpu::Other, _) => return None,
        })
    }

    /// The name in prose.
    pub fn title(self) -> String {
        let known = self.name().map(TargetName::title).or(match self.machine {
            2 | 18 | 43 => Some("SPARC"),
            4 => Some("m68k"),
            8 => Some("MIPS"),
            20 => Some("PowerPC 32"),
            22 => Some("s390"),
            42 => Some("SuperH"),
            83 => Some("AVR"),
            94 => Some("Xtensa"),
            243 => Some("RISC-V 32"),
            258 => Some("LoongArch"),
            _ => None,
        });
        known.map_or_else(|| format!("machine {}", self.machine), str::to_owned)
    }

    pub fn abi(self) -> Option<&'static Abi> {
        Some(match self.cpu {
            Cpu::X86_64 => &x86::ABI_64,
            Cpu::I386 => &x86::ABI_32,
            Cpu::Aarch64 => &aarch64::ABI,
            Cpu::Arm => &arm::ABI,
            Cpu::Ppc64 => &ppc64::ABI,
            Cpu::Riscv64 => &riscv::ABI,
            Cpu::S390x => &s390x::ABI,
            Cpu::Other => return None,
        })
    }

    /// Whether function symbols point at descriptors in `.opd`, as in ppc64's ELFv1 ABI.
    pub fn has_function_descriptors(self) -> bool {
        self.cpu == Cpu::Ppc64 && self.flags & 3 != 2
    }

    /// The bits that an address can have.
    pub fn address_mask(self) -> u64 {
        if self.address_size == 4 { u64::from(u32::MAX) } else { u64::MAX }
    }

    /// The ABI's name for a register, or else `reg` and its number.
    pub fn register_name(self, register: Register) -> RegisterName {
        let numbered = RegisterName { prefix: "reg", index: Some(register.0) };
        self.abi().and_then(|abi| abi.name(register)).unwrap_or(numbered)
    }

    /// The register with this name or alias, in either case, with or without `%` or `$`.
    pub fn register(self, name: &str) -> Option<Register> {
        let name = name.trim_start_matches(['%', '$']).to_ascii_lowercase();
        let numbered = || name.strip_prefix("reg")?.parse().ok().map(Register);
        self.abi().and_then(|abi| abi.register(&name)).or_else(numbered)
    }
}

impl From<TargetName> for Target {
    fn from(name: TargetName) -> Self {
        let (machine, is_64, endian, flags) = match name {
            TargetName::X86_64 => (62, true, Endian::Little, 0),
            TargetName::I386 => (3, false, Endian::Little, 0),
            TargetName::Aarch64 => (183, true, Endian::Little, 0),
            TargetName::Arm => (40, false, Endian::Little, 0x0500_0000),
            TargetName::Ppc64 => (21, true, Endian::Big, 1),
            TargetName::Ppc64le => (21, true, Endian::Little, 2),
            TargetName::Riscv64 => (243, true, Endian::Little, 5),
            TargetName::S390x => (22, true, Endian::Big, 0),
        };
        Self::from_elf(machine, is_64, endian, flags)
    }
}
