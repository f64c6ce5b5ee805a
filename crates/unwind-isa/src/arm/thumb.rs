//! What Thumb instructions do to registers and the stack.
//!
//! Source: ARM Architecture Reference Manual, ARMv7-A and ARMv7-R edition, chapter A6.

use super::effects::Operand::{self, Constant, Shifted};
use super::effects::{Access, Operation, PC, SP, arithmetic, clobber, general, multiple};
use super::float;
use crate::effects::{Effect, Effects, field};
use crate::instruction::Code;

pub(super) fn add_narrow(code: &Code, h: u32, out: &mut Effects) {
    let (low, middle, third, high) = (h & 7, field(h, 3, 3), field(h, 6, 3), field(h, 8, 3));
    let (byte, is_load) = (i64::from(h & 0xff), h & 0x800 != 0);
    let compute = |operation, to, from, operand| arithmetic(code, operation, to, from, operand);
    let add_or_subtract =
        |bit: u32| if h >> bit & 1 == 0 { Operation::Add } else { Operation::Subtract };
    let mut access = |data, base, offset, size, is_load| {
        Access::at(base, offset, size, is_load).of(code, &[data], out)
    };
    let scaled = |size: u8| Constant(i64::from(field(h, 6, 5)) * i64::from(size));
    let effect = match h >> 8 {
        _ if h == 0 => None,
        0x00..=0x07 => {
            compute(Operation::Move, low, 0, Operand::shifted(middle, 0, field(h, 6, 5)))
        }
        0x18..=0x1b => compute(add_or_subtract(9), low, middle, Shifted(third, 0)),
        0x1c..=0x1f => compute(add_or_subtract(9), low, middle, Constant(third.into())),
        0x20..=0x27 => compute(Operation::Move, high, 0, Constant(byte)),
        0x30..=0x3f => compute(add_or_subtract(11), high, high, Constant(byte)),
        0x40..=0x43 if matches!(field(h, 6, 4), 8 | 10 | 11) => None,
        0x08..=0x17 | 0x40..=0x43 | 0xb2 | 0xba => clobber(low),
        kind @ 0x44..=0x46 => {
            let (to, operation) = (
                h >> 4 & 8 | low,
                [Operation::Add, Operation::Compare, Operation::Move][kind as usize & 3],
            );
            compute(operation, to, to, Shifted(field(h, 3, 4), 0))
        }
        0x48..=0x4f => return access(high, PC, Constant(byte * 4), 4, true),
        0x50..=0x5f => {
            let kind = field(h, 9, 3) as usize;
            return access(
                low,
                middle,
                Shifted(third, 0),
                [4, 2, 1, 1, 4, 2, 1, 2][kind],
                kind >= 3,
            );
        }
        0x60..=0x6f => return access(low, middle, scaled(4), 4, is_load),
        0x70..=0x7f => return access(low, middle, scaled(1), 1, is_load),
        0x80..=0x8f => return access(low, middle, scaled(2), 2, is_load),
        0x90..=0x9f => return access(high, SP, Constant(byte * 4), 4, is_load),
        0xa0..=0xaf => {
            compute(Operation::Add, high, if is_load { SP } else { PC }, Constant(byte * 4))
        }
        0xb0 => compute(add_or_subtract(7), SP, SP, Constant((byte & 0x7f) * 4)),
        0xb4 | 0xb5 => {
            return multiple(SP, h & 0xff | (h & 0x100) << 6, [false, true, true, false], out);
        }
        0xbc | 0xbd => {
            return multiple(SP, h & 0xff | (h & 0x100) << 7, [true, false, true, true], out);
        }
        0xc0..=0xcf => return multiple(high, h & 0xff, [true, false, true, is_load], out),
        0xdf => clobber(0),
        _ => None,
    };
    out.extend(effect);
}

pub(super) fn add_wide(code: &Code, w: u32, out: &mut Effects) {
    let (n, t, d, m) = (field(w, 16, 4), field(w, 12, 4), field(w, 8, 4), w & 15);
    let bit = |at| field(w, at, 1) == 1;
    let twelve = field(w, 26, 1) << 11 | field(w, 12, 3) << 8 | w & 0xff;
    let amount = field(w, 12, 3) << 2 | field(w, 6, 2);
    let compute = |operand| {
        let operation = match (field(w, 21, 4), n, d) {
            (13, _, PC) => Operation::Compare,
            (0, ..) => Operation::And,
            (1, ..) => Operation::Clear,
            (2, PC, _) => Operation::Move,
            (3, PC, _) => Operation::MoveNot,
            (8, ..) => Operation::Add,
            (13, ..) => Operation::Subtract,
            _ => Operation::Other,
        };
        arithmetic(code, operation, d, n, operand)
    };
    let effect = match w >> 24 {
        0xe8 | 0xe9 if !bit(22) => return multiple(n, w & 0xffff, [23, 24, 21, 20].map(bit), out),
        0xe8 | 0xe9 if bit(24) || bit(21) => {
            let access = Access::at(n, Constant(i64::from(w & 0xff) * 4), 4, bit(20));
            return Access { adds: bit(23), is_indexed: bit(24), updates: bit(21), ..access }.of(
                code,
                &[t, d],
                out,
            );
        }
        // The exclusive ones. A field that names no register holds the PC's number.
        0xe8 if bit(20) => {
            return out.extend([t, d].into_iter().filter(|_| t != PC).filter_map(clobber));
        }
        0xe8 => clobber(if bit(23) { m } else { d }),
        0xea | 0xeb => compute(Operand::shifted(m, field(w, 4, 2), amount)),
        0xef | 0xff => return float::vector_results(w, bit(28), out),
        0xec..=0xee | 0xfc..=0xfe => return float::coprocessor(code, w, out),
        0xf0..=0xf7 if bit(15) => match w & 0xffe0_d000 {
            0xf3e0_8000 => clobber(d),
            // `msr msp`.
            0xf380_8000 if w & 0xfff == 0x808 => clobber(SP),
            _ => None,
        },
        0xf0..=0xf7 if !bit(25) => compute(Constant(expanded(twelve).into())),
        0xf0..=0xf7 => match (field(w, 20, 5), general(d), (n << 12 | twelve) as u16) {
            (0, ..) => arithmetic(code, Operation::Add, d, n, Constant(twelve.into())),
            (10, ..) => arithmetic(code, Operation::Subtract, d, n, Constant(twelve.into())),
            (4, Some(to), bits) => Some(Effect::constant(to, bits.into())),
            (12, Some(to), bits) => Some(Effect::Insert { to, bits, shift: 16 }),
            (22, Some(to), _) if n == PC && amount == 0 => {
                Some(Effect::Align { to, from: to, bits: (w & 31) as u8 + 1 })
            }
            _ => clobber(d),
        },
        0xf9 if !bit(20) => return float::structures(w, out),
        0xf8 | 0xf9 => {
            let at = |offset| Access::at(n, offset, 1 << field(w, 21, 2), bit(20));
            let access = match (bit(23) || n == PC, bit(11)) {
                (true, _) => Access { adds: bit(23), ..at(Constant((w & 0xfff).into())) },
                (_, true) => Access {
                    adds: bit(9),
                    is_indexed: bit(10),
                    updates: bit(8),
                    ..at(Constant((w & 0xff).into()))
                },
                _ => at(Shifted(m, field(w, 4, 2))),
            };
            return access.of(code, &[t], out);
        }
        0xfb if bit(23) => return out.extend([t, d].into_iter().filter_map(clobber)),
        _ => clobber(d),
    };
    out.extend(effect);
}

/// The constant of a data-processing instruction: a byte, repeated or rotated.
pub(super) fn expanded(twelve: u32) -> u32 {
    match twelve >> 8 {
        kind @ ..4 => (twelve & 0xff) * [1, 0x0001_0001, 0x0100_0100, 0x0101_0101][kind as usize],
        _ => (twelve & 0x7f | 0x80).rotate_right(twelve >> 7),
    }
}
