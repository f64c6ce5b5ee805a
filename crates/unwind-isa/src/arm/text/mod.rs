//! ARM and Thumb instructions as text, from tables.
//!
//! Source: ARM Architecture Reference Manual, ARMv7-A and ARMv7-R edition, chapters A5 to A8.
//!
//! A Thumb instruction does not hold its condition: the `it` before it does, and in that block a
//! 16-bit `adds` is an `add` that leaves the flags alone.

mod operands;

use std::sync::LazyLock;

use super::decode::{ALWAYS, condition, fetch};
use crate::encoding::Table;
use crate::instruction::{Code, Decoded, Syntax, bits};

macro_rules! table {
    ($file:literal, $width:literal) => {
        LazyLock::new(|| {
            Table::parse(&[include_str!("operands.table"), include_str!($file)], $width)
        })
    };
}

static ARM: LazyLock<Table> = table!("arm.table", 32);
static NARROW: LazyLock<Table> = table!("narrow.table", 16);
static WIDE: LazyLock<Table> = table!("wide.table", 32);
static COPROCESSOR: LazyLock<Table> = table!("coprocessor.table", 32);
static SIMD: LazyLock<Table> = table!("simd.table", 32);

pub(super) fn spell(code: &Code, decoded: &Decoded, _: Syntax) -> Option<String> {
    let (word, length) = fetch(code)?;
    let is_conditional = condition(code, word) != ALWAYS;
    let (table, word) = match (code.state.is_thumb, word >> 24) {
        (false, 0xf2..=0xf4) => (&SIMD, word),
        (false, top) if top & 0xc == 0xc && top & 0xf != 0xf => (&COPROCESSOR, word),
        (false, _) => (&ARM, word),
        (true, _) if length == 2 => (&NARROW, word),
        (true, 0xec..=0xee) => (&COPROCESSOR, word),
        (true, 0xef | 0xff) if !is_conditional => {
            (&SIMD, 0xf200_0000 | bits(word, 28, 28) << 24 | bits(word, 23, 0))
        }
        (true, 0xf9) if bits(word, 20, 20) == 0 && !is_conditional => {
            (&SIMD, 0xf400_0000 | bits(word, 23, 0))
        }
        (true, _) => (&WIDE, word),
    };
    table.spell(word, &|name| operands::compute(name, code, decoded, word))
}
