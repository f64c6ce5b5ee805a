//! The ARM and Thumb operands that take more than a bit field to spell.

use crate::arm::decode::{ALWAYS, condition, is_in_block};
use crate::instruction::{Code, Decoded, bits};

const CONDITIONS: [&str; 15] =
    ["eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al"];

/// The operand that the tables call `name`, or `None` if the word cannot have it.
pub(super) fn compute(name: &str, code: &Code, decoded: &Decoded, word: u64) -> Option<String> {
    let field = |high, low| bits(word, high, low);
    let width = |top: u64, bottom| Some((top.checked_sub(bottom)? + 1).to_string());
    match name {
        "SC" if !is_in_block(code) => Some("s".to_owned()),
        "C" | "SC" => match condition(code, word) {
            ALWAYS => Some(String::new()),
            other => Some((*CONDITIONS.get(other as usize)?).to_owned()),
        },
        "BLOCK" => if_then_block(word),
        "TARGET" => Some(decoded.flow.destination()?.to_string()),
        "CONSTANT" => Some((field(7, 0) as i32).rotate_right(2 * field(11, 8) as u32).to_string()),
        "WIDE_CONSTANT" => Some(wide_constant(word).to_string()),
        "FLOAT" => Some(format!("{:?}", float_constant(field(19, 16) << 4 | field(3, 0)))),
        "WIDTH" => width(field(20, 16), field(11, 7)),
        "WIDE_WIDTH" => width(field(4, 0), field(14, 12) << 2 | field(7, 6)),
        "LIST" => register_list(field(15, 0)),
        "SEVERAL" => register_list(field(15, 0)).filter(|list| list.contains(',')),
        "NARROW_LIST" => register_list(match word >> 8 {
            0xb5 => 1 << 14 | field(7, 0),
            0xbd => 1 << 15 | field(7, 0),
            _ => field(7, 0),
        }),
        "UNLESS_LOADED" => Some(if word >> field(10, 8) & 1 == 0 { "!" } else { "" }.to_owned()),
        "FLOAT_LIST" => float_list(word),
        _ => None,
    }
}

/// What follows `it`: a `t` or an `e` for each further instruction, then the condition.
fn if_then_block(half: u64) -> Option<String> {
    let (first, mask) = (bits(half, 7, 4), bits(half, 3, 0));
    let letter = |bit| if mask >> bit & 1 == first & 1 { 't' } else { 'e' };
    let letters: String = (mask.trailing_zeros() + 1..4).rev().map(letter).collect();
    CONDITIONS.get(first as usize).filter(|_| mask != 0).map(|name| format!("{letters} {name}"))
}

/// The manual's `ThumbExpandImm`: a byte, repeated or rotated.
fn wide_constant(word: u64) -> u32 {
    let byte = bits(word, 7, 0) as u32;
    match (bits(word, 26, 26) << 3 | bits(word, 14, 12)) as u32 {
        0 => byte,
        1 => byte * 0x0001_0001,
        2 => byte * 0x0100_0100,
        3 => byte * 0x0101_0101,
        rotation => (byte | 0x80).rotate_right(rotation << 1 | byte >> 7),
    }
}

/// The manual's `VFPExpandImm`: a sign, three bits of exponent and four of fraction.
fn float_constant(byte: u64) -> f64 {
    let magnitude = ((16 + bits(byte, 3, 0)) << (bits(byte, 6, 4) ^ 4)) as f64 / 128.0;
    if byte & 0x80 == 0 { magnitude } else { -magnitude }
}

fn register_list(mask: u64) -> Option<String> {
    let name = |number: usize| match number {
        13.. => ["sp", "lr", "pc"][number - 13].to_owned(),
        _ => format!("r{number}"),
    };
    let names: Vec<_> = (0..16).filter(|number| mask >> number & 1 == 1).map(name).collect();
    (mask != 0).then(|| names.join(", "))
}

/// An odd count of double registers is the obsolete `fstmx` form, which moves one word more.
fn float_list(word: u64) -> Option<String> {
    let (extra, number, words) = (bits(word, 22, 22), bits(word, 15, 12), bits(word, 7, 0));
    let (bank, first, count) = match bits(word, 8, 8) {
        0 => ('s', number << 1 | extra, words),
        _ if words % 2 == 0 => ('d', extra << 4 | number, words / 2),
        _ => return None,
    };
    match count {
        1 => Some(format!("{bank}{first}")),
        2.. if first + count <= 32 => Some(format!("{bank}{first}-{bank}{}", first + count - 1)),
        _ => None,
    }
}
