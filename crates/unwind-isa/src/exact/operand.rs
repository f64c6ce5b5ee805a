//! How a linker fills in an instruction's operand, for running code that has not been linked.
//!
//! The GOT and the TOC are taken to start at address 0. A branch's destination needs no filling in.

/// What a relocation in code puts where.
#[derive(Clone, Copy)]
pub struct Operand {
    /// It refers to a slot of the GOT that holds the symbol's address.
    pub is_slot: bool,
    pub origin: Origin,
    /// The bytes of its word, which are in the order of the code.
    pub size: u8,
    /// Puts a value into the word.
    pub place: fn(u64, u64) -> u64,
    /// The addend in a word, where relocations have none of their own.
    pub stored: fn(u64) -> u64,
}

/// What the value counts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Zero,
    Place,
    /// From the place's 4 KiB page to the symbol's.
    Page,
    /// The symbol is an earlier instruction, and the value is that one's.
    Partner,
}

impl Operand {
    pub(crate) const fn new(origin: Origin, size: u8, place: fn(u64, u64) -> u64) -> Self {
        Self { is_slot: false, origin, size, place, stored: |word| word }
    }

    /// A field that is all of its word.
    pub const fn whole(origin: Origin, size: u8) -> Self {
        Self::new(origin, size, |_, value| value)
    }

    pub(crate) const fn of_slot(self) -> Self {
        Self { is_slot: true, ..self }
    }
}

/// Replaces `width` bits of a word, from bit `low` up.
pub(crate) fn put(word: u64, low: u32, width: u32, value: u64) -> u64 {
    let mask = super::value::ones(width) << low;
    word & !mask | value << low & mask
}
