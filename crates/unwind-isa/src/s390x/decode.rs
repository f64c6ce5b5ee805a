//! The length and flow of s390x instructions.
//!
//! Source: z/Architecture Principles of Operation, "Instruction formats". The top two bits give
//! the length, and relative addresses count halfwords. Whether a branch is taken always, never or
//! sometimes depends on its mask, and a branch to register 0 is no branch.

use super::effects::{self, Word};
use crate::effects::{Condition, Destination, Effect, Effects, Flow, Reg, Sum};
use crate::instruction::{Code, Decoded, Reference, signed};

const LINK: u8 = 14;

pub(super) fn decode(code: &Code, out: &mut Effects) -> Option<Decoded> {
    let (word, length) = fetch(code)?;
    let w = Word(word);
    let (first, second, last) = (w.nibble(2), w.nibble(3), w.byte(5));
    let (near, far) = (code.relative(w.immediate() * 2), code.relative(signed(word, 32) * 2));
    let under = |mask: u8, flow: Flow| match mask {
        0 => Flow::Padding,
        15 => flow,
        _ => flow.conditional(condition(mask)),
    };
    let to_next = Effect::constant(Reg(first), code.relative(length as i64).0 as i64);
    let mut call = |to| {
        // With another link, code learns its address, steps over its constants, or calls a tracer.
        out.extend((first != LINK).then_some(to_next));
        match (first, to) {
            (LINK, _) => Flow::Call(to),
            (1.., Destination::Direct(_)) if length == 4 => Flow::Jump(to),
            _ => Flow::Next,
        }
    };
    let through = |sum: Sum| match sum == Sum::at(Reg(LINK), 0) {
        true => Flow::RETURN,
        false => Flow::Jump(Destination::Computed(sum)),
    };
    let flow = match (w.byte(0), second) {
        (0x00, _) => Flow::Trap,
        (0x0a, _) => Flow::Interrupt,
        (0x07, _) if first == 0 => Flow::Padding,
        (0x05 | 0x0d, 0) => {
            out.push(to_next);
            Flow::Next
        }
        (0x06 | 0x07, 0) => Flow::Next,
        (0x07, _) => under(first, through(Sum::at(Reg(second), 0))),
        (0x47, _) => under(first, through(w.indexed(false))),
        (0x05 | 0x0d | 0x45 | 0x4d, _) => call(Destination::Unknown),
        (0x06 | 0x46 | 0x86 | 0x87, _) => Flow::Branch(Destination::Unknown, Condition::Other),
        (0xa7, 4) => under(first, Flow::Jump(Destination::Direct(near))),
        (0xa7, 5) => call(Destination::Direct(near)),
        (0xa7, 6 | 7) | (0x84 | 0x85, _) => Flow::branch(near, Condition::Other),
        (0xc0, 4) => under(first, Flow::Jump(Destination::Direct(far))),
        (0xc0, 5) => call(Destination::Direct(far)),
        (0xcc, 6) => Flow::branch(far, Condition::Other),
        (0xe3, _) if last == 0x47 => under(first, Flow::Jump(Destination::Loaded(w.indexed(true)))),
        (0xec, _) => match last {
            0x64 | 0x65 => Flow::branch(near, condition(w.nibble(8))),
            0x44 | 0x45 | 0x76 | 0x77 | 0x7c..=0x7f => Flow::branch(near, Condition::Other),
            0xe4 | 0xe5 | 0xf6 | 0xf7 | 0xfc..=0xff => {
                through(w.based(false)).conditional(Condition::Other)
            }
            _ => Flow::Next,
        },
        _ => Flow::Next,
    };
    let reference = match (w.byte(0), second) {
        (0xc0, 0) | (0xc4 | 0xc6, _) => Some(far),
        (0xc0, 4 | 5) if flow.destination().is_none() => Some(far),
        (0xa7, 4) if first == 0 => Some(near),
        // A jump into its own second halfword, which is no instruction, is how compilers trap.
        (0xa7, 4) if w.immediate() == 1 => Some(near),
        _ => None,
    };
    let flow = match flow {
        Flow::Jump(_) if reference.is_some() => Flow::Trap,
        Flow::Branch(..) if reference.is_some() => Flow::Next,
        other => other,
    };
    if out.are_wanted() {
        effects::add(w, far.0 as i64, out);
    }
    Some(Decoded {
        reference: reference.map(Reference::Address),
        ..Decoded::new(length, flow, true)
    })
}

/// What a mask means after a comparison.
fn condition(mask: u8) -> Condition {
    match mask & 14 {
        8 => Condition::Equal,
        6 => Condition::NotEqual,
        _ => Condition::Other,
    }
}

/// The instruction, filled with zeros to 48 bits, and its length.
pub(super) fn fetch(code: &Code) -> Option<(u64, usize)> {
    let length = [2, 4, 4, 6][usize::from(code.bytes.first()? >> 6)];
    Some((code.read(0, length)? << (48 - 8 * length), length))
}
