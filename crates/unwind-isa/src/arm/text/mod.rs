//! ARM and Thumb instructions as text, from tables.
//!
//! Source: ARM Architecture Reference Manual, ARMv7-A and ARMv7-R edition, chapters A5 to A8.
//!
//! A Thumb instruction does not hold its condition: the `it` before it does, and in that block a
//! 16-bit `adds` is an `add` that leaves the flags alone.

mod flow;
mod operands;

use std::sync::LazyLock;

use unwind_protocol::Address;

use crate::text::table::Table;
use crate::text::{Code, Step, bits};
use crate::{Endian, Target};

pub(crate) use flow::step;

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

/// The condition code of an instruction that has no condition.
const ALWAYS: u64 = 14;

pub(crate) fn spell(code: &Code, step: &Step) -> Option<String> {
    let (word, length) = fetch(code)?;
    let is_conditional = condition(code, word) != ALWAYS;
    let (table, word) = match (code.state.thumb, word >> 24) {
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
    table.spell(word, &|name| operands::compute(name, code, step, word))
}

/// Guesses the instruction set of a function that no symbol describes.
///
/// Most ARM instructions have the condition "always" in their top four bits. Few pairs of Thumb
/// halfwords look like that.
pub fn looks_like_thumb(target: Target, address: Address, bytes: &[u8]) -> bool {
    let words = bytes.chunks_exact(4).take(16).map(|word| code_endian(target).read(word));
    let (count, unconditional) = (words.len(), words.filter(|word| word >> 28 == ALWAYS).count());
    !address.0.is_multiple_of(4) || unconditional * 2 <= count
}

/// A linked big-endian program has little-endian instructions if its header says BE8.
fn code_endian(target: Target) -> Endian {
    const EF_ARM_BE8: u32 = 0x0080_0000;
    if target.flags & EF_ARM_BE8 == 0 { target.endian } else { Endian::Little }
}

/// The instruction and its length. A wide Thumb instruction has its first halfword on top.
fn fetch(code: &Code) -> Option<(u64, usize)> {
    let endian = code_endian(code.target);
    if !code.state.thumb {
        return Some((code.read(0, 4, endian)?, 4));
    }
    let first = code.read(0, 2, endian)?;
    Some(if first < 0xe800 { (first, 2) } else { (first << 16 | code.read(2, 2, endian)?, 4) })
}

fn condition(code: &Code, word: u64) -> u64 {
    match code.state.if_then {
        _ if !code.state.thumb => word >> 28,
        0 => ALWAYS,
        if_then => u64::from(if_then >> 4),
    }
}
