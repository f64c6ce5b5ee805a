//! AArch64 instructions as text, through yaxpeax-arm and a table of what it lacks.
//!
//! Source: Arm Architecture Reference Manual for A-profile, "A64 instruction set encoding".
//! Instructions are little-endian in big-endian files too.

use std::sync::LazyLock;

use unwind_protocol::Address;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode};

use crate::encoding::Table;
use crate::instruction::{Code, Decoded, Syntax};

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::parse(&[include_str!("text.table")], 32));

pub(super) fn spell(code: &Code, decoded: &Decoded, _: Syntax) -> Option<String> {
    let word = code.read(0, 4)?;
    if let Some(line) = TABLE.spell(word, &|_| Some(decoded.mentioned()?.to_string())) {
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
            with_address(line, decoded.mentioned()).replace(", hs", ", cs").replace(", lo", ", cc")
        }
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
