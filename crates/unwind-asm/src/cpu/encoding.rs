//! What an encoder gives, and what several of them use on the way.

use asm_rs::{Arch, Statement};

use crate::object::Piece;

pub(crate) enum Encoding {
    Fixed(Piece),
    /// From the shortest to the longest; layout chooses.
    Choice(Vec<Piece>),
    Opaque {
        size: usize,
        size_is_assumed: bool,
    },
}

impl Encoding {
    pub fn opaque(size: usize) -> Self {
        Self::Opaque { size, size_is_assumed: false }
    }

    pub fn assumed(size: usize) -> Self {
        Self::Opaque { size, size_is_assumed: true }
    }
}

impl From<Piece> for Encoding {
    fn from(piece: Piece) -> Self {
        Self::Fixed(piece)
    }
}

/// One four-byte instruction from `asm-rs`, given with plain numbers and no labels.
pub(super) fn library_word(arch: Arch, mnemonic: &str, operands: &[String]) -> Option<u32> {
    // Its fixed-size lists panic when they overflow.
    if mnemonic.len() > 16 || operands.len() > 5 || !mnemonic.is_ascii() {
        return None;
    }
    let line = format!("{mnemonic} {}", operands.join(", "));
    let tokens = asm_rs::lexer::tokenize(&line).ok()?;
    let statements = asm_rs::parser::parse_with_arch(&tokens, arch).ok()?;
    let [Statement::Instruction(instruction)] = &statements[..] else { return None };
    let encoded = asm_rs::encoder::encode_instruction(instruction, arch).ok()?;
    let bytes = encoded.bytes[..].try_into().ok().filter(|_| encoded.relocation.is_none());
    bytes.map(u32::from_le_bytes)
}

/// Bits `high` to `low` of `value`, moved so that the lowest is bit `to`.
pub(super) fn bits(value: i64, high: u32, low: u32, to: u32) -> u64 {
    (value as u64 >> low & ((2 << (high - low)) - 1)) << to
}

/// `value` divided by `step`, if that is exact and between `least` and `most`.
pub(super) fn scaled(value: i64, step: i64, least: i64, most: i64) -> Option<i64> {
    Some(value / step).filter(|scaled| value % step == 0 && (least..=most).contains(scaled))
}

/// The place of `word` among words that are separated by spaces.
pub(super) fn position(words: &str, word: &str) -> Option<u32> {
    words.split(' ').position(|known| known == word).map(|index| index as u32)
}

/// Splits `offset(base)` at its last bracketed part.
pub(super) fn split_base(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_suffix(')')?;
    let mut depth = 0;
    let open = inside.rfind(|c| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth < 0
    })?;
    Some((inside[..open].trim(), inside[open + 1..].trim()))
}

/// The number in a register's name, such as 19 for `x19`, if it is below `count`.
pub(super) fn numbered(text: &str, prefix: &str, count: u32) -> Option<u32> {
    let (start, digits) = text.split_at_checked(prefix.len())?;
    let is_register =
        start.eq_ignore_ascii_case(prefix) && digits.bytes().all(|b| b.is_ascii_digit());
    digits.parse().ok().filter(|&number| is_register && number < count)
}

/// ARM's and AArch64's condition codes.
pub(super) fn condition(name: &str) -> Option<u32> {
    position("eq ne cs cc mi pl vs vc hi ls ge lt gt le al", name)
        .or(position("hs lo", name).map(|n| n + 2))
}
