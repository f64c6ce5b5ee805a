//! A machine, its word size and its byte order.

use std::fmt;

use unwind_protocol::{Register, TargetName};

use crate::{Abi, Arch, Endian, RegisterName};

/// What an ELF header says about the machine.
#[derive(Clone, Copy)]
pub struct Target {
    pub arch: &'static Arch,
    pub endian: Endian,
    /// Bytes in an address: 4 or 8.
    pub address_size: u8,
    /// `e_machine`.
    pub machine: u16,
    /// `e_flags`, which tell ppc64's two ABIs apart and mark big-endian ARM's BE8 code, and
    /// what build attributes add to them.
    pub flags: u32,
}

impl Target {
    /// Whether code for one can run beside code for the other.
    pub fn is_like(self, other: Self) -> bool {
        (self.machine, self.endian, self.address_size)
            == (other.machine, other.endian, other.address_size)
    }

    pub fn name(self) -> Option<TargetName> {
        let targets = self.arch.targets;
        let same_order = targets.iter().find(|(_, endian, _)| *endian == self.endian);
        same_order.or(targets.first()).map(|&(name, ..)| name)
    }

    /// The name in prose.
    pub fn title(self) -> String {
        let known = self.name().map(TargetName::title).or(self.arch.title);
        known.map_or_else(|| format!("machine {}", self.machine), str::to_owned)
    }

    pub fn abi(self) -> Option<&'static Abi> {
        self.arch.abi
    }

    /// Whether function symbols point at descriptors in `.opd`, as in ppc64's ELFv1 ABI.
    pub fn has_function_descriptors(self) -> bool {
        (self.arch.linking.has_descriptors)(self.endian, self.flags)
    }

    /// The byte order of instructions, which need not be that of data.
    pub fn code_endian(self) -> Endian {
        (self.arch.code_endian)(self.endian, self.flags)
    }

    /// The bits that an address can have.
    pub fn address_mask(self) -> u64 {
        if self.address_size == 4 { u64::from(u32::MAX) } else { u64::MAX }
    }

    /// A pointer to code, without the bit that marks Thumb.
    pub fn code_address(self, pointer: u64) -> u64 {
        pointer & !u64::from(self.arch.has_thumb)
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

    /// Whether a name stands for the program counter, which not every CPU has a number for.
    pub fn is_pc(self, name: &str) -> bool {
        let numbered = self.abi().and_then(|abi| abi.program_counter);
        name.eq_ignore_ascii_case("pc") || numbered.is_some() && self.register(name) == numbered
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.is_like(*other) && self.flags == other.flags
    }
}

impl Eq for Target {}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title())
    }
}
