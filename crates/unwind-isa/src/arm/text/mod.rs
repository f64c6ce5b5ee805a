mod flow;
use crate::text::{Code, Step};
use crate::{Endian, Target};
use unwind_protocol::Address;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv7::InstDecoder;

pub(crate) use flow::step;

/// The condition code of an instruction that has no condition.
const ALWAYS: u64 = 14;

pub(crate) fn spell(code: &Code, step: &Step) -> Option<String> {
    let decoder = InstDecoder::default().with_thumb_mode(code.state.thumb);
    let line = decoder.decode(&mut U8Reader::new(code.bytes)).ok()?.to_string();
    Some(with_address(line, step.mentioned()))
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

/// Replaces yaxpeax's `$+0x10`, always the last operand, with the address that it stands for.
pub(crate) fn with_address(line: String, address: Option<Address>) -> String {
    match (line.split_once('$'), address) {
        (Some((head, _)), Some(address)) => format!("{head}{address}"),
        _ => line,
    }
}

/// Rewrites every hexadecimal number in decimal.
pub(crate) fn decimal_immediates(operands: &str) -> String {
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
