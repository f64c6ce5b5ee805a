//! Decodes EHABI's unwinding opcodes.
//!
//! Source: Exception Handling ABI for the Arm Architecture, "Frame unwinding instructions".

use unwind_isa::Target;
use unwind_protocol::{Place, Register};

use crate::formats::record::Meaning;

/// The DWARF numbers at which each bank of registers starts.
const D0: u16 = 256;
const WR0: u16 = 112;
const WCGR0: u16 = 104;
pub(super) const RA_AUTH_CODE: u16 = 143;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Op {
    Adjust(i64),
    SetFrom(Register),
    Pop(Pop),
    /// The authentication code's modifier is the current virtual stack pointer.
    AuthModifier,
    Finish,
    Refuse,
    Invalid(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pop {
    /// The DWARF number of the register that bit 0 stands for.
    first: u16,
    mask: u32,
    pub size: u8,
    /// The old FSTMX form leaves four more bytes after the registers.
    pub extra: u8,
}

impl Pop {
    /// Lowest first, which is the order in which they lie on the stack.
    pub fn registers(self) -> impl Iterator<Item = Register> {
        (0..32)
            .filter(move |bit| self.mask >> bit & 1 == 1)
            .map(move |bit| Register(self.first + bit))
    }
}

pub(super) struct Opcode<'a> {
    /// Never empty.
    pub bytes: &'a [(Place, u8)],
    pub op: Op,
}

pub(super) fn decode(mut bytes: &[(Place, u8)]) -> impl Iterator<Item = Opcode<'_>> {
    std::iter::from_fn(move || {
        let mut rest = bytes.iter().map(|&(_, byte)| byte);
        let op = operation(rest.next()?, &mut rest).unwrap_or(Op::Invalid("is cut short"));
        let (own, later) = bytes.split_at(bytes.len() - rest.len());
        bytes = later;
        Some(Opcode { bytes: own, op })
    })
}

fn operation(byte: u8, rest: &mut impl Iterator<Item = u8>) -> Option<Op> {
    const SPARE: Op = Op::Invalid("is spare or reserved, so unwinding fails here");
    let pop = |first, mask, size, extra| Op::Pop(Pop { first, mask, size, extra });
    // `count` + 1 registers from number `start` on.
    let run = |start: u8, count: u8| ((2u32 << count) - 1) << start;
    let ranged =
        |first, operand: u8, extra| pop(first, run(operand >> 4, operand & 0x0f), 8, extra);
    let masked = |first, operand: u8| {
        if (1..0x10).contains(&operand) { pop(first, operand.into(), 4, 0) } else { SPARE }
    };
    Some(match byte {
        0x00..=0x3f => Op::Adjust(4 * (i64::from(byte) + 1)),
        0x40..=0x7f => Op::Adjust(-4 * (i64::from(byte & 0x3f) + 1)),
        0x80..=0x8f => match u32::from(byte & 0x0f) << 8 | u32::from(rest.next()?) {
            0 => Op::Refuse,
            mask => pop(4, mask, 4, 0),
        },
        0x9d | 0x9f => SPARE,
        0x90..=0x9f => Op::SetFrom(Register((byte & 0x0f).into())),
        0xa0..=0xaf => pop(0, run(4, byte & 7) | u32::from(byte >> 3 & 1) << 14, 4, 0),
        0xb0 => Op::Finish,
        0xb1 => masked(0, rest.next()?),
        0xb2 => {
            let mut value = 0;
            for shift in (0..35).step_by(7) {
                let part = rest.next()?;
                value |= i64::from(part & 0x7f) << shift;
                if part & 0x80 == 0 {
                    return Some(Op::Adjust(0x204 + 4 * value));
                }
            }
            Op::Invalid("has an operand of more than 32 bits")
        }
        0xb3 => ranged(D0, rest.next()?, 4),
        0xb4 => pop(RA_AUTH_CODE, 1, 4, 0),
        0xb5 => Op::AuthModifier,
        0xb8..=0xbf => pop(D0, run(8, byte & 7), 8, 4),
        0xc0..=0xc5 => pop(WR0, run(10, byte & 7), 8, 0),
        0xc6 => ranged(WR0, rest.next()?, 0),
        0xc7 => masked(WCGR0, rest.next()?),
        0xc8 => ranged(D0 + 16, rest.next()?, 0),
        0xc9 => ranged(D0, rest.next()?, 0),
        0xd0..=0xd7 => pop(D0, run(8, byte & 7), 8, 0),
        _ => SPARE,
    })
}

impl Opcode<'_> {
    pub fn blame(&self, cause: &str) -> String {
        format!("opcode {:#04x} {cause}", self.bytes[0].1)
    }

    pub fn name(&self) -> &'static str {
        match self.op {
            Op::Adjust(_) => "adjust vsp",
            Op::SetFrom(_) => "set vsp",
            Op::Pop(_) => "pop",
            Op::AuthModifier => "authentication modifier",
            Op::Finish => "finish",
            Op::Refuse => "refuse",
            Op::Invalid(_) => "not decoded",
        }
    }

    pub fn meaning(&self, target: Target) -> Meaning {
        match self.op {
            Op::Adjust(bytes) => {
                let size = bytes.abs();
                let arithmetic = match self.bytes[0].1 {
                    0xb2 => format!("0x204 + {} × 4 = {size}", (size - 0x204) / 4),
                    byte => format!("({} + 1) × 4 = {size}", byte & 0x3f),
                };
                Meaning::worked(
                    format!("vsp {}= {size}", if bytes < 0 { '-' } else { '+' }),
                    arithmetic,
                )
            }
            Op::SetFrom(register) => Meaning::worked(
                format!("vsp = {}", target.register_name(register)),
                format!("register {}", register.0),
            ),
            Op::Pop(pop) => {
                let names: Vec<_> =
                    pop.registers().map(|r| target.register_name(r).to_string()).collect();
                let (count, extra) = (names.len(), if pop.extra > 0 { " + 4" } else { "" });
                let bytes = count * usize::from(pop.size) + usize::from(pop.extra);
                Meaning::worked(
                    format!("pop {{{}}}", names.join(", ")),
                    format!("{count} × {}{extra} = {bytes} bytes", pop.size),
                )
            }
            Op::AuthModifier => "the return address was signed with this vsp".into(),
            Op::Finish => "finish".into(),
            Op::Refuse => "refuse to unwind".into(),
            Op::Invalid(cause) => self.blame(cause).into(),
        }
    }
}
