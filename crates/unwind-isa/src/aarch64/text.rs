//! AArch64 instructions as text, through yaxpeax-arm and a table of what it lacks.
//!
//! Source: Arm Architecture Reference Manual for A-profile, "A64 instruction set encoding".
//! Instructions are little-endian in big-endian files too.

use std::sync::LazyLock;

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::InstDecoder;

use crate::Endian;
use crate::arm::text::{decimal_immediates, with_address};
use crate::text::table::Table;
use crate::text::{Code, Flow, Reference, Step, bits, signed};
use unwind_protocol::Address;

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("text.table"), 32));

pub(crate) fn step(code: &Code) -> Option<Step> {
    let word = code.read(0, 4, Endian::Little)?;
    Some(Step { reference: reference(code, word), ..Step::new(4, flow(code, word)) })
}

pub(crate) fn spell(code: &Code, step: &Step) -> Option<String> {
    let word = code.read(0, 4, Endian::Little)?;
    if let Some(line) = TABLE.spell(word, &|_| Some(step.mentioned()?.to_string())) {
        return Some(line);
    }
    let line = InstDecoder::default().decode(&mut U8Reader::new(code.bytes)).ok()?.to_string();
    // Offsets in memory are decimal, as they are in the unwind table beside them.
    Some(match line.split_once(", [") {
        Some((head, memory)) => format!("{head}, [{}", decimal_immediates(memory)),
        None => with_address(line, step.mentioned()),
    })
}

fn flow(code: &Code, word: u64) -> Flow {
    let to = |high, low| Some(code.relative(signed(bits(word, high, low), high - low + 1) * 4));
    match word >> 24 {
        0x14..=0x17 => Flow::Jump(to(25, 0)),
        0x94..=0x97 => Flow::Call(to(25, 0)),
        0x54 | 0x34 | 0x35 | 0xb4 | 0xb5 => Flow::Branch(to(23, 5)),
        0x36 | 0x37 | 0xb6 | 0xb7 => Flow::Branch(to(18, 5)),
        0xd6 | 0xd7 if bits(word, 20, 12) == 0x1f0 => match bits(word, 23, 21) {
            0 => Flow::Jump(None),
            1 => Flow::Call(None),
            2 | 4 => Flow::Return,
            _ => Flow::Next,
        },
        _ => Flow::Next,
    }
}

fn reference(code: &Code, word: u64) -> Option<Reference> {
    let words = signed(bits(word, 23, 5), 19);
    let distance = words * 4 + bits(word, 30, 29) as i64;
    let literal = |size| Reference::Literal(code.relative(words * 4), size);
    Some(match word >> 24 {
        0x10 | 0x30 | 0x50 | 0x70 => Reference::Address(code.relative(distance)),
        0x90 | 0xb0 | 0xd0 | 0xf0 => {
            Reference::Address(Address(code.relative(distance << 12).0 & !0xfff))
        }
        0x18 | 0x1c | 0x98 => literal(4),
        0x58 | 0x5c => literal(8),
        0x9c => literal(16),
        0xd8 => Reference::Address(code.relative(words * 4)),
        _ => return None,
    })
}
