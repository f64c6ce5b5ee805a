//! s390x instructions as text, from a table.
//!
//! Source: z/Architecture Principles of Operation, "Instruction formats". The top two bits give
//! the length, and relative addresses count halfwords. Whether a branch is taken always, never or
//! sometimes depends on its mask, and a branch to register 0 is no branch.

use std::sync::LazyLock;

use crate::Endian;
use crate::text::table::Table;
use crate::text::{Code, Flow, Reference, Step, bits, signed};

pub(crate) static TABLE: LazyLock<Table> =
    LazyLock::new(|| Table::parse(&[include_str!("text.table")], 48));

const LINK_REGISTER: u64 = 14;

pub(crate) fn step(code: &Code) -> Option<Step> {
    let (word, length) = fetch(code)?;
    let (first, second, last) = (bits(word, 39, 36), bits(word, 35, 32), word & 0xff);
    let near = Some(code.relative(signed(bits(word, 31, 16), 16) * 2));
    let far = code.relative(signed(word, 32) * 2);
    let under_mask = |flow: Flow| match first {
        0 => Flow::Next,
        15 => flow,
        _ => flow.conditional(),
    };
    let flow = match (word >> 40, second) {
        (0x05..=0x07 | 0x0d, 0) => Flow::Next,
        (0x07, LINK_REGISTER) => under_mask(Flow::Return),
        (0x07 | 0x47, _) => under_mask(Flow::Jump(None)),
        (0x05 | 0x0d | 0x45 | 0x4d, _) => Flow::Call(None),
        (0x06 | 0x46 | 0x86 | 0x87, _) => Flow::Branch(None),
        (0xa7, 4) => under_mask(Flow::Jump(near)),
        (0xa7, 5) => Flow::Call(near),
        (0xa7, 6 | 7) | (0x84 | 0x85, _) => Flow::Branch(near),
        (0xc0, 4) => under_mask(Flow::Jump(Some(far))),
        (0xc0, 5) => Flow::Call(Some(far)),
        (0xcc, 6) => Flow::Branch(Some(far)),
        (0xe3, _) if last == 0x47 => under_mask(Flow::Jump(None)),
        (0xec, _) => match last {
            0x44 | 0x45 | 0x64 | 0x65 | 0x76 | 0x77 | 0x7c..=0x7f => Flow::Branch(near),
            0xe4 | 0xe5 | 0xf6 | 0xf7 | 0xfc..=0xff => Flow::Branch(None),
            _ => Flow::Next,
        },
        _ => Flow::Next,
    };
    let reference = match (word >> 40, second, first) {
        (0xc0, 0, _) | (0xc0, 4, 0) | (0xc4 | 0xc6, ..) => Some(far),
        (0xa7, 4, 0) => near,
        _ => None,
    };
    Some(Step { reference: reference.map(Reference::Address), ..Step::new(length, flow) })
}

pub(crate) fn spell(code: &Code, step: &Step) -> Option<String> {
    TABLE.spell(fetch(code)?.0, &|_| Some(step.mentioned()?.to_string()))
}

/// The instruction, filled with zeros to 48 bits, and its length.
fn fetch(code: &Code) -> Option<(u64, usize)> {
    let length = [2, 4, 4, 6][usize::from(code.bytes.first()? >> 6)];
    Some((code.read(0, length, Endian::Big)? << (48 - 8 * length), length))
}
