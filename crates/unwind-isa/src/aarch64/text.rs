//! AArch64 instructions as text, through yaxpeax-arm and a table of what it lacks.
//!
//! Source: Arm Architecture Reference Manual for A-profile, "A64 instruction set encoding".
//! Instructions are little-endian in big-endian files too.

use std::sync::LazyLock;

use unwind_protocol::Address;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode};

use crate::Endian;
use crate::text::table::Table;
use crate::text::{Code, Flow, Reference, Step, bits, signed};

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::parse(&[include_str!("text.table")], 32));

pub(crate) fn step(code: &Code) -> Option<Step> {
    let word = code.read(0, 4, Endian::Little)?;
    Some(Step { reference: reference(code, word), ..Step::new(4, flow(code, word)) })
}

pub(crate) fn spell(code: &Code, step: &Step) -> Option<String> {
    let word = code.read(0, 4, Endian::Little)?;
    if let Some(line) = TABLE.spell(word, &|_| Some(step.mentioned()?.to_string())) {
        return Some(line);
    }
    let instruction = InstDecoder::default().decode(&mut U8Reader::new(code.bytes)).ok()?;
    if instruction.opcode == Opcode::Invalid {
        return None;
    }
    let mut line = instruction.to_string();
    if [", lsr", ", asr", ", ror"].iter().any(|shift| line.ends_with(shift)) {
        line += " #0";
    }
    // Offsets in memory are decimal, as they are in the unwind table beside them.
    Some(match line.split_once(", [") {
        Some((head, memory)) => {
            format!("{head}, [{}", decimal_immediates(&memory.replace("xtw #0]", "xtw]")))
        }
        None => {
            with_address(line, step.mentioned()).replace(", hs", ", cs").replace(", lo", ", cc")
        }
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
            Reference::Page(Address(code.relative(distance << 12).0 & !0xfff))
        }
        0x18 | 0x1c | 0x98 => literal(4),
        0x58 | 0x5c => literal(8),
        0x9c => literal(16),
        0xd8 => Reference::Address(code.relative(words * 4)),
        _ => return None,
    })
}

/// Replaces yaxpeax's `$+0x10`, always the last operand, with the address that it stands for.
fn with_address(line: String, address: Option<Address>) -> String {
    match (line.split_once('$'), address) {
        (Some((head, _)), Some(address)) => format!("{head}{address}"),
        _ => line,
    }
}

/// Rewrites every hexadecimal number in decimal.
fn decimal_immediates(operands: &str) -> String {
    let mut parts = operands.split("0x");
    let mut line = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        match u64::from_str_radix(&part[..part.len() - rest.len()], 16) {
            Ok(value) => line += &format!("{value}{rest}"),
            Err(_) => line += &format!("0x{part}"),
        }
    }
    line
}
