//! Records: a format's own fields and opcodes, with the bytes that encode them.

use unwind_protocol::{Address, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    /// Used by many entries: a CIE, or the header of a table.
    Shared,
    /// The entry itself, or one of its parts.
    Entry,
    /// Exception-handling data that the entry points to.
    Handler,
}

/// A run of fields that belong together, such as one CIE or one FRE.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub kind: RecordKind,
    /// As in `FDE`.
    pub title: &'static str,
    /// They cover the record with no gap and no overlap.
    pub fields: Vec<Field>,
    /// Other bytes that its pointers are read by. A length of 0 asks only for the section.
    pub(crate) dependencies: Vec<(Place, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldRole {
    Header,
    /// One step of a program that builds rows. `Table::step` gives the state after it.
    Opcode,
    Padding,
    /// Bytes that could not be decoded.
    Damaged,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its first byte. A rule's `Origin` is one of these.
    pub place: Place,
    /// In the order in which they are read.
    pub bytes: Vec<u8>,
    /// Each byte's offset in the section. They are consecutive, except in EHABI opcodes.
    pub offsets: Vec<u64>,
    pub role: FieldRole,
    /// Its name, which is also its key in the glossary.
    pub name: &'static str,
    /// Its meaning in a few words, such as `rbp at CFA-16`.
    pub value: String,
    /// How the bytes give the value, such as `register 6, 2 × −8 = CFA−16`. May be empty.
    pub arithmetic: String,
    /// The first address at which it has effect.
    pub pc: Option<Address>,
    /// What to call it, if it is one of the things that set a row, such as `offset rbp`.
    pub cause: Option<String>,
}

impl Record {
    /// Makes the whole record the cause of its row, in a format that stores rows.
    pub(crate) fn into_cause(mut self) -> Self {
        if let Some(first) = self.fields.first_mut() {
            first.cause = Some(format!("{} at +{:#x}", self.title, first.place.offset));
        }
        self
    }
}

/// What a decoder says about the bytes that it has just read.
#[derive(Default)]
pub(crate) struct Meaning {
    pub value: String,
    pub arithmetic: String,
    pub cause: Option<String>,
}

impl Meaning {
    pub fn worked(value: impl Into<String>, arithmetic: impl AsRef<str>) -> Self {
        Self {
            value: value.into(), arithmetic: arithmetic.as_ref().replace('-', "−"), cause: None
        }
    }
}

impl From<String> for Meaning {
    fn from(value: String) -> Self {
        Self { value, ..Self::default() }
    }
}

impl From<&str> for Meaning {
    fn from(value: &str) -> Self {
        value.to_owned().into()
    }
}

/// As in `1 byte` and `2 bytes`.
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// As in `0x2010 - 0xfe4 = 0x102c`.
pub(crate) fn sum(base: u64, distance: i64, result: u64) -> String {
    let sign = if distance < 0 { '-' } else { '+' };
    format!("{base:#x} {sign} {:#x} = {result:#x}", distance.unsigned_abs())
}
