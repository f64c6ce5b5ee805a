//! The ways to name a location: an address, a place in a section, a register.

use std::{fmt, ops};

use serde::{Deserialize, Serialize};

/// An address as the linker assigned it, before any load bias.
///
/// The sections of a relocatable file are given distinct addresses when it is opened.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Address(pub u64);

impl Address {
    /// The address `distance` bytes further on, or the last address if there is none.
    pub fn saturating_add(self, distance: u64) -> Self {
        Self(self.0.saturating_add(distance))
    }
}

/// Wraps, as addresses in a damaged file can be anything.
impl ops::Add<u64> for Address {
    type Output = Self;

    fn add(self, distance: u64) -> Self {
        Self(self.0.wrapping_add(distance))
    }
}

/// The distance in bytes. Wraps.
impl ops::Sub for Address {
    type Output = u64;

    fn sub(self, earlier: Self) -> u64 {
        self.0.wrapping_sub(earlier.0)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// An address as the user should see it: itself, or section + offset in a relocatable file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    pub section: Option<&'a str>,
    pub offset: u64,
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(section) = self.section {
            write!(f, "{section}+")?;
        }
        write!(f, "{:#x}", self.offset)
    }
}

/// A section's position in its image's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SectionId(pub u32);

/// One byte of a section, counted after decompression. A field or opcode is known by its first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub section: SectionId,
    pub offset: u64,
}

/// A DWARF register number, whatever the format of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Register(pub u16);
