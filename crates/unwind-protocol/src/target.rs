//! The names of the supported targets.

use serde::{Deserialize, Serialize};

/// One of the targets whose ABI is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TargetName {
    X86_64,
    I386,
    Aarch64,
    Arm,
    Ppc64,
    Ppc64le,
    Riscv64,
    S390x,
}

impl TargetName {
    pub const ALL: [Self; 8] = [
        Self::X86_64,
        Self::I386,
        Self::Aarch64,
        Self::Arm,
        Self::Ppc64,
        Self::Ppc64le,
        Self::Riscv64,
        Self::S390x,
    ];

    /// The name in flags, JSON and links.
    pub fn key(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64",
            Self::I386 => "i386",
            Self::Aarch64 => "aarch64",
            Self::Arm => "arm",
            Self::Ppc64 => "ppc64",
            Self::Ppc64le => "ppc64le",
            Self::Riscv64 => "riscv64",
            Self::S390x => "s390x",
        }
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|name| name.key() == key)
    }

    /// The name in prose.
    pub fn title(self) -> &'static str {
        match self {
            Self::X86_64 => "x86-64",
            Self::Aarch64 => "AArch64",
            Self::Arm => "ARM",
            Self::Riscv64 => "RISC-V 64",
            Self::I386 | Self::Ppc64 | Self::Ppc64le | Self::S390x => self.key(),
        }
    }
}
