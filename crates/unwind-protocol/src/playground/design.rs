//! A frame as the user lays it out, and its form in links and in the browser's storage.
//!
//! That form is text, one item a line, and must stay readable for ever:
//!
//! ```text
//! frame 1 arm
//! * incoming 4 static link
//! - local 12 locals
//! - frame-pointer
//! - return-address
//! - saved r4
//! ```
//!
//! Slots go from high addresses to low, and `*` marks the one that the frame pointer points at.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::source::Source;
use crate::TargetName;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Design {
    pub target: TargetName,
    /// From high addresses to low.
    pub slots: Vec<Slot>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    pub kind: SlotKind,
    /// For a saved register, which one.
    pub name: String,
    /// In bytes, where the kind leaves it open.
    pub size: u32,
    /// Whether the frame pointer points at its lowest byte.
    pub is_pointed_at: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SlotKind {
    /// Put there by the caller, so at or above the CFA.
    Incoming,
    ReturnAddress,
    FramePointer,
    Saved,
    Local,
    /// For the next callee, so at the stack pointer.
    Outgoing,
}

impl SlotKind {
    pub const ALL: [Self; 6] = [
        Self::Incoming,
        Self::ReturnAddress,
        Self::FramePointer,
        Self::Saved,
        Self::Local,
        Self::Outgoing,
    ];

    pub fn key(self) -> &'static str {
        ["incoming", "return-address", "frame-pointer", "saved", "local", "outgoing"][self as usize]
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.key() == key)
    }

    pub fn title(self) -> &'static str {
        [
            "From the caller",
            "Return address",
            "Caller's frame pointer",
            "Saved register",
            "Local",
            "For the callee",
        ][self as usize]
    }

    /// Whether the user chooses its name and size.
    pub fn is_data(self) -> bool {
        matches!(self, Self::Incoming | Self::Local | Self::Outgoing)
    }
}

impl Design {
    pub const TARGETS: [TargetName; 4] =
        [TargetName::Arm, TargetName::Aarch64, TargetName::X86_64, TargetName::Riscv64];

    /// `None` if the text is damaged, or from a later version.
    pub fn parse(text: &str) -> Option<Self> {
        let mut lines = text.lines();
        let target = TargetName::from_key(lines.next()?.strip_prefix("frame 1 ")?)?;
        Some(Self { target, slots: lines.map(Slot::parse).collect::<Option<_>>()? })
    }
}

impl Slot {
    fn parse(line: &str) -> Option<Self> {
        let first_word = |text| str::split_once(text, ' ').unwrap_or((text, ""));
        let (mark, rest) = first_word(line);
        let (kind, rest) = first_word(rest);
        let kind = SlotKind::from_key(kind)?;
        let (size, name) = if kind.is_data() { first_word(rest) } else { ("0", rest) };
        Some(Self {
            kind,
            name: name.to_owned(),
            size: size.parse().ok()?,
            is_pointed_at: mark == "*",
        })
    }
}

impl fmt::Display for Design {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "frame 1 {}", self.target.key())?;
        self.slots.iter().try_for_each(|slot| {
            write!(f, "{} {}", if slot.is_pointed_at { '*' } else { '-' }, slot.kind.key())?;
            if slot.kind.is_data() {
                write!(f, " {}", slot.size)?;
            }
            writeln!(f, "{}{}", if slot.name.is_empty() { "" } else { " " }, slot.name)
        })
    }
}

/// What a design comes to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Designed {
    /// One for each of the design's slots.
    pub slots: Vec<PlacedSlot>,
    /// The size and the padding, in words.
    pub summary: String,
    /// One function with an empty body, ready to paste.
    pub function: String,
    /// A program in which three such functions call one another.
    pub program: Source,
    pub elf: Vec<u8>,
    /// Where the program is three frames deep, as `name+offset`.
    pub deepest: String,
}

/// A slot's lowest byte, as the body of the function would address it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlacedSlot {
    pub size: u32,
    pub from_cfa: i64,
    pub from_stack_pointer: i64,
    pub from_frame_pointer: Option<i64>,
}
