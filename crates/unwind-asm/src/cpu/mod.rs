//! Turns one instruction into bytes, or failing that into an opaque one of the right size.
//!
//! Each CPU's module answers `None` for what it cannot encode. That is never an error, as the
//! unwind rows need only the size.

mod aarch64;
pub(crate) mod arm;
mod context;
mod filler;
mod ppc64;
mod riscv;
mod s390x;
mod x86;

use asm_rs::{Arch, Statement};
use unwind_isa::Cpu;

pub(crate) use context::{Context, Mode};
pub(crate) use filler::{Filler, opaque_bytes};

use crate::error::{Problem, Result};
use crate::object::Piece;
use crate::syntax::{operands, split_word};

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
    fn opaque(size: usize) -> Self {
        Self::Opaque { size, size_is_assumed: false }
    }

    fn assumed(size: usize) -> Self {
        Self::Opaque { size, size_is_assumed: true }
    }
}

impl From<Piece> for Encoding {
    fn from(piece: Piece) -> Self {
        Self::Fixed(piece)
    }
}

impl Context {
    pub(crate) fn encode(&mut self, text: &str) -> Result<Encoding> {
        let (mnemonic, rest) = split_word(text);
        let (mnemonic, operands) = (&mnemonic.to_ascii_lowercase(), &operands(rest));
        self.fault = None;
        let encoding = match self.object.target.cpu {
            Cpu::Aarch64 => aarch64::encode(mnemonic, operands, self)
                .map_or(Encoding::opaque(4), Encoding::Fixed),
            Cpu::Arm => arm::encode(mnemonic, operands, self),
            Cpu::Ppc64 => ppc64::encode(mnemonic, operands, self),
            Cpu::Riscv64 => riscv::encode(mnemonic, operands, self).unwrap_or(Encoding::assumed(4)),
            Cpu::S390x => s390x::encode(mnemonic, operands, self),
            Cpu::I386 => x86::encode(text, self).unwrap_or(Encoding::assumed(2)),
            _ => x86::encode(text, self).unwrap_or(Encoding::assumed(1)),
        };
        self.fault.take().map_or(Ok(encoding), Err::<_, Problem>)
    }
}

/// `.insn`, which gives an instruction's format and fields, or on RISC-V just its bits.
pub(crate) fn described_instruction(text: &str, context: &mut Context) -> Encoding {
    let target = context.object.target;
    let operands = operands(text);
    match (target.cpu, &operands[..]) {
        (Cpu::Riscv64, [.., last]) if operands.len() <= 2 => match context.constant(last) {
            Ok(word) => Piece::word(target, if word & 3 == 3 { 4 } else { 2 }, word as u64).into(),
            Err(_) => Encoding::assumed(4),
        },
        (Cpu::S390x, [_, opcode, ..]) => match context.constant(opcode) {
            Ok(opcode) => Encoding::opaque((opcode.max(1).ilog2() as usize / 16 + 1).min(3) * 2),
            Err(_) => Encoding::assumed(4),
        },
        (Cpu::I386, _) => Encoding::assumed(2),
        _ => Encoding::assumed(4),
    }
}

/// One four-byte instruction from `asm-rs`, given with plain numbers and no labels.
fn library_word(arch: Arch, mnemonic: &str, operands: &[String]) -> Option<u32> {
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
fn bits(value: i64, high: u32, low: u32, to: u32) -> u64 {
    (value as u64 >> low & ((2 << (high - low)) - 1)) << to
}

/// `value` divided by `step`, if that is exact and between `least` and `most`.
fn scaled(value: i64, step: i64, least: i64, most: i64) -> Option<i64> {
    Some(value / step).filter(|scaled| value % step == 0 && (least..=most).contains(scaled))
}

/// The place of `word` among words that are separated by spaces.
fn position(words: &str, word: &str) -> Option<u32> {
    words.split(' ').position(|known| known == word).map(|index| index as u32)
}

/// Splits `offset(base)` at its last bracketed part.
fn split_base(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_suffix(')')?;
    let mut depth = 0;
    let open = inside.rfind(|c| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth < 0
    })?;
    Some((inside[..open].trim(), inside[open + 1..].trim()))
}

/// The number in a register's name, such as 19 for `x19`, if it is below `count`.
fn numbered(text: &str, prefix: &str, count: u32) -> Option<u32> {
    let (start, digits) = text.split_at_checked(prefix.len())?;
    let is_register =
        start.eq_ignore_ascii_case(prefix) && digits.bytes().all(|b| b.is_ascii_digit());
    digits.parse().ok().filter(|&number| is_register && number < count)
}

/// ARM's and AArch64's condition codes.
fn condition(name: &str) -> Option<u32> {
    position("eq ne cs cc mi pl vs vc hi ls ge lt gt le al", name)
        .or(position("hs lo", name).map(|n| n + 2))
}
