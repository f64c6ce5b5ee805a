//! The flow of s390x instructions, and their text, from a table.
//!
//! Source: z/Architecture Principles of Operation, "Instruction formats". The top two bits give
//! the length, and relative addresses count halfwords. Whether a branch is taken always, never or
//! sometimes depends on its mask, and a branch to register 0 is no branch.
//!
//! Only the instructions of a PLT entry have effects.

use std::sync::LazyLock;

use crate::effects::{Condition, Destination, Effect, Effects, Flow, Reg, Sum};
use crate::encoding::{Table, reverse};
use crate::instruction::{Code, Decoded, Reference, Syntax, bits, signed};

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::parse(&[include_str!("text.table")], 48));

const LINK_REGISTER: u64 = 14;

/// The word of an instruction whose operands are bare numbers, filled with zeros to 48 bits.
pub fn encode(mnemonic: &str, operands: &str) -> Option<u64> {
    reverse::encode(&TABLE, mnemonic, operands)
}

pub(super) fn decode(code: &Code, out: &mut Effects) -> Option<Decoded> {
    let (word, length) = fetch(code)?;
    let (first, second, last) = (bits(word, 39, 36), bits(word, 35, 32), word & 0xff);
    let near = code.relative(signed(bits(word, 31, 16), 16) * 2);
    let far = code.relative(signed(word, 32) * 2);
    let under_mask = |flow: Flow| match first {
        0 => Flow::Next,
        15 => flow,
        _ => flow.conditional(),
    };
    let flow = match (word >> 40, second) {
        (0x05..=0x07 | 0x0d, 0) => Flow::Next,
        (0x07, LINK_REGISTER) => under_mask(Flow::RETURN),
        (0x07, _) => under_mask(Flow::Jump(Destination::Computed(Sum::at(Reg(second as u8), 0)))),
        (0x47, _) => under_mask(Flow::Jump(Destination::Unknown)),
        (0x05 | 0x0d | 0x45 | 0x4d, _) => Flow::Call(Destination::Unknown),
        (0x06 | 0x46 | 0x86 | 0x87, _) => Flow::Branch(Destination::Unknown, Condition::Other),
        (0xa7, 4) => under_mask(Flow::Jump(Destination::Direct(near))),
        (0xa7, 5) => Flow::Call(Destination::Direct(near)),
        (0xa7, 6 | 7) | (0x84 | 0x85, _) => Flow::branch(near, Condition::Other),
        (0xc0, 4) => under_mask(Flow::Jump(Destination::Direct(far))),
        (0xc0, 5) => Flow::Call(Destination::Direct(far)),
        (0xcc, 6) => Flow::branch(far, Condition::Other),
        (0xe3, _) if last == 0x47 => under_mask(Flow::Jump(Destination::Unknown)),
        (0xec, _) => match last {
            0x44 | 0x45 | 0x64 | 0x65 | 0x76 | 0x77 | 0x7c..=0x7f => {
                Flow::branch(near, Condition::Other)
            }
            0xe4 | 0xe5 | 0xf6 | 0xf7 | 0xfc..=0xff => {
                Flow::Branch(Destination::Unknown, Condition::Other)
            }
            _ => Flow::Next,
        },
        _ => Flow::Next,
    };
    let reference = match (word >> 40, second, first) {
        (0xc0, 0, _) | (0xc0, 4, 0) | (0xc4 | 0xc6, ..) => Some(far),
        (0xa7, 4, 0) => Some(near),
        _ => None,
    };
    let (to, base) = (Reg(first as u8), bits(word, 31, 28));
    let effect = match (word >> 40, second) {
        (0xc0, 0) => Some(Effect::Set { to, sum: Sum::constant(far.0 as i64) }),
        (0xe3, 0) if last == 0x04 && base != 0 => {
            let offset = signed(bits(word, 15, 8) << 12 | bits(word, 27, 16), 20);
            Some(Effect::Load {
                to,
                address: Sum::at(Reg(base as u8), offset),
                size: 8,
                signed: false,
            })
        }
        _ => None,
    };
    out.extend(effect);
    Some(Decoded {
        reference: reference.map(Reference::Address),
        ..Decoded::new(length, flow, effect.is_some())
    })
}

pub(super) fn spell(code: &Code, decoded: &Decoded, _: Syntax) -> Option<String> {
    TABLE.spell(fetch(code)?.0, &|_| Some(decoded.mentioned()?.to_string()))
}

/// The instruction, filled with zeros to 48 bits, and its length.
fn fetch(code: &Code) -> Option<(u64, usize)> {
    let length = [2, 4, 4, 6][usize::from(code.bytes.first()? >> 6)];
    Some((code.read(0, length)? << (48 - 8 * length), length))
}
