//! The unwind formats.

use serde::{Deserialize, Serialize};

/// A kind of unwind table. The order is the order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Format {
    EhFrame,
    DebugFrame,
    Sframe,
    Ehabi,
    Orc,
}

impl Format {
    pub const ALL: [Self; 5] =
        [Self::EhFrame, Self::DebugFrame, Self::Sframe, Self::Ehabi, Self::Orc];

    /// The name in flags, JSON and links.
    pub fn key(self) -> &'static str {
        match self {
            Self::EhFrame => "eh_frame",
            Self::DebugFrame => "debug_frame",
            Self::Sframe => "sframe",
            Self::Ehabi => "ehabi",
            Self::Orc => "orc",
        }
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.key() == key)
    }

    /// The section that people know the format by.
    pub fn section_name(self) -> &'static str {
        match self {
            Self::EhFrame => ".eh_frame",
            Self::DebugFrame => ".debug_frame",
            Self::Sframe => ".sframe",
            Self::Ehabi => ".ARM.exidx",
            Self::Orc => ".orc_unwind",
        }
    }

    pub fn is_dwarf(self) -> bool {
        matches!(self, Self::EhFrame | Self::DebugFrame)
    }
}
