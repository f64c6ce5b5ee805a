//! ppc64 instructions as text, from tables.

use std::sync::LazyLock;

use crate::encoding::{Table, reverse};
use crate::instruction::{Code, Decoded, Syntax, bits};

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::parse(&[include_str!("text.table")], 32));
static PREFIXED: LazyLock<Table> =
    LazyLock::new(|| Table::parse(&[include_str!("text_prefixed.table")], 64));

/// The word of an instruction whose operands are bare numbers.
pub fn encode(mnemonic: &str, operands: &str) -> Option<u64> {
    reverse::encode(&TABLE, mnemonic, operands)
}

pub(super) fn spell(code: &Code, decoded: &Decoded, _: Syntax) -> Option<String> {
    if let Some((_, line)) = prefixed(code) {
        return Some(line);
    }
    let word = code.read(0, 4)?;
    rotation(word).or_else(|| {
        TABLE.spell(word, &|name| match name {
            "TARGET" => Some(decoded.mentioned()?.to_string()),
            _ => same_registers(name, word)?.then(String::new),
        })
    })
}

pub(super) fn prefixed(code: &Code) -> Option<(u64, String)> {
    let prefix = code.read(0, 4).filter(|word| word >> 26 == 1)?;
    let pair = prefix << 32 | code.read(4, 4)?;
    Some((pair, PREFIXED.spell(pair, &|_| None)?))
}

/// The conditions under which the table gives a shorter name, such as `mr` for `or`.
fn same_registers(condition: &str, word: u64) -> Option<bool> {
    let (t, a, b) = (bits(word, 25, 21), bits(word, 20, 16), bits(word, 15, 11));
    Some(match condition {
        "IF_T_IS_B" => t == b,
        "IF_A_IS_B" => a == b,
        "IF_ALL_SAME" => t == a && a == b,
        "IF_XA_IS_XB" => a == b && bits(word, 2, 2) == bits(word, 1, 1),
        _ => return None,
    })
}

/// The shifts and masks that are special cases of rotate-and-mask.
fn rotation(word: u64) -> Option<String> {
    let (name, count) = match word >> 26 {
        21 => match (bits(word, 15, 11), bits(word, 10, 6), bits(word, 5, 1)) {
            (shift, 0, 31) => ("rotlwi", shift),
            (0, begin, 31) => ("clrlwi", begin),
            (0, 0, end) => ("clrrwi", 31 - end),
            (shift, 0, end) if shift + end == 31 => ("slwi", shift),
            (shift, begin, 31) if shift + begin == 32 => ("srwi", begin),
            _ => return None,
        },
        30 => {
            let shift = bits(word, 1, 1) << 5 | bits(word, 15, 11);
            match (bits(word, 4, 2), shift, bits(word, 5, 5) << 5 | bits(word, 10, 6)) {
                (0, _, 0) => ("rotldi", shift),
                (0, 0, begin) => ("clrldi", begin),
                (0, _, begin) if shift + begin == 64 => ("srdi", begin),
                (1, 0, end) => ("clrrdi", 63 - end),
                (1, _, end) if shift + end == 63 => ("sldi", shift),
                _ => return None,
            }
        }
        _ => return None,
    };
    let record = if word & 1 == 1 { "." } else { "" };
    Some(format!("{name}{record} r{},r{},{count}", bits(word, 20, 16), bits(word, 25, 21)))
}
