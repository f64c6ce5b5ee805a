//! Bytes on their way into a section, and the parts of them that must wait for layout.

use object::elf::RelocationType;
use unwind_isa::Target;

use crate::expr::Expr;

/// How a value is stored in an instruction or in data.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    /// The bytes of the word that holds it.
    pub size: usize,
    /// For a distance, how far past the word it is measured from.
    pub relative_to: Option<i64>,
    /// Whether that origin is rounded down to a multiple of 4, as Thumb's literals need.
    pub rounds_origin: bool,
    pub range: (i64, i64),
    /// What the value must be a multiple of.
    pub step: i64,
    /// The bits to set in the word.
    pub place: fn(i64) -> u64,
    pub relocation: Option<RelocationType>,
    /// It is a whole word, whose relocation the dialect gives.
    pub is_data: bool,
}

impl Field {
    /// A signed distance of `bits` bits from the start of the word.
    pub const fn distance(size: usize, bits: u32, step: i64, place: fn(i64) -> u64) -> Self {
        let range = (-(1 << (bits - 1)), (1 << (bits - 1)) - 1);
        Self {
            size,
            relative_to: Some(0),
            rounds_origin: false,
            range,
            step,
            place,
            relocation: None,
            is_data: false,
        }
    }

    /// A field that stays zero, with a relocation to say what it stands for.
    pub const fn linked(size: usize, relocation: RelocationType) -> Self {
        let field = Self::distance(size, 1, 1, |_| 0).within(i64::MIN, i64::MAX);
        Self { relative_to: None, ..field.relocated_by(relocation) }
    }

    /// A whole word, signed or not.
    pub fn data(size: usize) -> Self {
        let range = if size < 8 {
            (-(1 << (8 * size)), (1 << (8 * size)) - 1)
        } else {
            (i64::MIN, i64::MAX)
        };

        let place = |value| value as u64;
        Self {
            size,
            relative_to: None,
            rounds_origin: false,
            range,
            step: 1,
            place,
            relocation: None,
            is_data: true,
        }
    }

    /// A whole word that holds a distance from itself.
    pub fn relative_data(size: usize) -> Self {
        Self { relative_to: Some(0), ..Self::data(size) }
    }

    pub const fn from(self, origin: i64) -> Self {
        Self { relative_to: Some(origin), ..self }
    }

    pub const fn within(self, least: i64, most: i64) -> Self {
        Self { range: (least, most), ..self }
    }

    pub const fn relocated_by(self, relocation: RelocationType) -> Self {
        Self { relocation: Some(relocation), ..self }
    }

    pub(super) fn holds(&self, value: i64) -> bool {
        (self.range.0..=self.range.1).contains(&value) && value % self.step == 0
    }

    /// The address that a distance is measured from, for a word at `address`.
    pub(super) fn origin(&self, address: u64) -> Option<i64> {
        let origin = address as i64 + self.relative_to?;
        Some(if self.rounds_origin { origin & !3 } else { origin })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Fixup {
    pub offset: usize,
    pub field: Field,
    pub value: Expr,
}

/// Bytes, and the fields in them that are still zero.
#[derive(Clone, Debug, Default)]
pub(crate) struct Piece {
    pub bytes: Vec<u8>,
    pub fixups: Vec<Fixup>,
}

impl Piece {
    pub fn word(target: Target, size: usize, value: u64) -> Self {
        let mut bytes = vec![0; size];
        target.endian.write(value, &mut bytes);
        bytes.into()
    }

    /// A word that is all one field.
    pub fn field(field: Field, value: Expr) -> Self {
        Self::from(vec![0; field.size]).with(field, value)
    }

    /// Adds a field in the last word.
    pub fn with(mut self, field: Field, value: Expr) -> Self {
        self.fixups.push(Fixup { offset: self.bytes.len() - field.size, field, value });
        self
    }

    pub fn push(&mut self, next: impl Into<Self>) {
        let (next, start) = (next.into(), self.bytes.len());
        let moved = |fixup: Fixup| Fixup { offset: start + fixup.offset, ..fixup };
        self.fixups.extend(next.fixups.into_iter().map(moved));
        self.bytes.extend(next.bytes);
    }

    pub fn then(mut self, next: impl Into<Self>) -> Self {
        self.push(next);
        self
    }
}

impl From<Vec<u8>> for Piece {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, fixups: Vec::new() }
    }
}

impl<const N: usize> From<[u8; N]> for Piece {
    fn from(bytes: [u8; N]) -> Self {
        bytes.to_vec().into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Filler {
    Byte(u8),
    /// Instructions that do nothing.
    Code,
    Thumb,
}

/// The end of a fragment, whose size depends on addresses.
#[derive(Clone, Debug)]
pub(crate) enum Tail {
    /// Encodings from the shortest to the longest. The first that reaches its target is taken.
    Choice(Vec<Piece>),
    Align {
        boundary: u64,
        most: u64,
        filler: Filler,
    },
    Space {
        size: Expr,
        byte: u8,
    },
    Until {
        offset: Expr,
        byte: u8,
    },
    Leb128 {
        value: Expr,
        is_signed: bool,
    },
    /// ppc64's `nop` before a prefixed instruction that would cross a 64-byte boundary.
    PrefixGuard,
}

pub(crate) fn uleb128(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

pub(crate) fn sleb128(mut value: i64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while !(-0x40..0x40).contains(&value) {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8 & 0x7f);
    bytes
}
