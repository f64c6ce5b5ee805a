//! What ARM instructions do to registers and the stack.
//!
//! Source: ARM Architecture Reference Manual, ARMv7-A and ARMv7-R edition, chapter A5.

use super::decode::rotated;
use super::effects::{Access, Operand, Operation, arithmetic, clobber, general, multiple};
use super::float;
use crate::effects::{Effect, Effects, field};
use crate::instruction::Code;

pub(super) fn add(code: &Code, w: u32, out: &mut Effects) {
    let (n, d, m, bit) = (field(w, 16, 4), field(w, 12, 4), w & 15, |at| field(w, at, 1) == 1);
    let shifted = || Operand::shifted(m, field(w, 5, 2), field(w, 7, 5));
    let access = |offset, size, is_load| Access {
        base: n,
        offset,
        adds: bit(23),
        is_indexed: bit(24),
        updates: bit(21) || !bit(24),
        is_load,
        size,
    };
    let is_special = field(w, 20, 5) & 0x19 == 0x10;
    let effect = match (w >> 28, field(w, 25, 3)) {
        (15, 1) => return float::vector_results(w, bit(24), out),
        (15, 2) if !bit(24) && !bit(20) => return float::structures(w, out),
        (15, ..=5) => None,
        (_, 0) if w & 0xf0 == 0x90 => match (bit(24), field(w, 21, 3)) {
            (true, kind) => {
                return out.extend(
                    [Some(d), (kind == 5 && bit(20)).then_some(d | 1)]
                        .into_iter()
                        .flatten()
                        .filter_map(clobber),
                );
            }
            (_, 0 | 1 | 3) => clobber(n),
            _ => return out.extend([n, d].into_iter().filter_map(clobber)),
        },
        (_, 0) if w & 0x90 == 0x90 => {
            let offset = if bit(22) {
                Operand::Constant((field(w, 8, 4) << 4 | m).into())
            } else {
                Operand::Shifted(m, 0)
            };
            return match !bit(20) && bit(6) {
                true => access(offset, 4, !bit(5)).of(code, &[d, d | 1], out),
                false => access(offset, if bit(5) { 2 } else { 1 }, bit(20)).of(code, &[d], out),
            };
        }
        (_, 0) if is_special && bit(7) => {
            return out.extend(
                [Some(n), (field(w, 21, 2) == 2).then_some(d)]
                    .into_iter()
                    .flatten()
                    .filter_map(clobber),
            );
        }
        // Those that write no register have the PC's number there, but for `bkpt`.
        (_, 0) if is_special => clobber(d).filter(|_| field(w, 4, 3) != 7),
        (_, 1) if is_special => general(d).filter(|_| !bit(21)).map(|to| {
            match (bit(22), (n << 12 | w & 0xfff) as u16) {
                (true, bits) => Effect::Insert { to, bits, shift: 16 },
                (false, bits) => Effect::constant(to, bits.into()),
            }
        }),
        (_, kind @ (0 | 1)) => {
            let operand = match (kind, bit(4)) {
                (1, _) => Operand::Constant(rotated(w.into())),
                (_, false) => shifted(),
                (_, true) => Operand::Other,
            };
            let operation = match field(w, 21, 4) {
                0 => Operation::And,
                2 => Operation::Subtract,
                4 => Operation::Add,
                8 | 9 | 11 => return,
                10 => Operation::Compare,
                13 => Operation::Move,
                14 => Operation::Clear,
                15 => Operation::MoveNot,
                _ => Operation::Other,
            };
            arithmetic(code, operation, d, n, operand)
        }
        (_, 3) if bit(4) => match field(w, 20, 5) {
            0x14 => return out.extend([n, d].into_iter().filter_map(clobber)),
            0x10..=0x18 => clobber(n),
            0x1c | 0x1d if w & 0xfff == 0x01f => {
                general(d).map(|to| Effect::Align { to, from: to, bits: field(w, 16, 5) as u8 + 1 })
            }
            0x1f if field(w, 5, 3) == 7 => None,
            _ => clobber(d),
        },
        (_, kind @ (2 | 3)) => {
            let offset = if kind == 2 { Operand::Constant((w & 0xfff).into()) } else { shifted() };
            return access(offset, if bit(22) { 1 } else { 4 }, bit(20)).of(code, &[d], out);
        }
        (_, 4) => return multiple(n, w & 0xffff, [23, 24, 21, 20].map(bit), out),
        (_, 5) => None,
        (_, 7) if bit(24) => clobber(0),
        _ => return float::coprocessor(code, w, out),
    };
    out.extend(effect);
}
