//! Where Thumb instructions have their fields.

use super::operations::operation::*;
use super::operations::{Access, Shifted, constant};
use super::{Arm, PC, SP};
use crate::arm::thumb::expanded;
use crate::effects::{Flow, field};
use crate::exact::{Halt, Value, nzcv};

impl Arm<'_, '_> {
    /// Outside an IT block, most of these `set` the flags.
    pub(super) fn narrow(&mut self, h: u32, sets: bool) -> Option<()> {
        let (low, middle, third, high) = (h & 7, field(h, 3, 3), field(h, 6, 3), field(h, 8, 3));
        let (byte, is_load) = (h & 0xff, h & 0x800 != 0);
        let scaled = |size| Access::at(middle, constant(field(h, 6, 5) * size), size, is_load);
        let plain = |value| self.unshifted(constant(value));
        match h >> 8 {
            0x00..=0x17 => {
                let shifted = self.by_constant(middle, field(h, 11, 2), field(h, 6, 5));
                self.compute(MOVE, low, Value::ZERO, shifted, sets);
            }
            0x18..=0x1f => {
                let operand =
                    if h & 0x400 != 0 { plain(third) } else { self.unshifted(self.get(third)) };
                let kind = if h & 0x200 != 0 { SUBTRACT } else { ADD };
                self.compute(kind, low, self.get(middle), operand, sets);
            }
            0x20..=0x3f => {
                let kind = [MOVE, COMPARE, ADD, SUBTRACT][field(h, 11, 2) as usize];
                self.compute(kind, high, self.get(high), plain(byte), sets || kind == COMPARE);
            }
            0x40..=0x43 => self.on_low_registers(field(h, 6, 4), low, middle, sets),
            kind @ 0x44..=0x46 => {
                let (to, kind) = (h >> 4 & 8 | low, [ADD, COMPARE, MOVE][kind as usize & 3]);
                let operand = self.unshifted(self.get(field(h, 3, 4)));
                self.compute(kind, to, self.get(to), operand, kind == COMPARE);
            }
            0x47 => self.jump_to(self.get(field(h, 3, 4)), 2)?,
            0x48..=0x4f => self.access(Access::at(PC, constant(4 * byte), 4, true), &[high]),
            0x50..=0x5f => {
                let kind = field(h, 9, 3) as usize;
                let how =
                    Access::at(middle, self.get(third), [4, 2, 1, 1, 4, 2, 1, 2][kind], kind >= 3);
                self.access(Access { is_signed: kind & 3 == 3, ..how }, &[low]);
            }
            0x60..=0x6f => self.access(scaled(4), &[low]),
            0x70..=0x7f => self.access(scaled(1), &[low]),
            0x80..=0x8f => self.access(scaled(2), &[low]),
            0x90..=0x9f => self.access(Access::at(SP, constant(4 * byte), 4, is_load), &[high]),
            0xa0..=0xb0 => self.core.follow_effects(),
            0xb1 | 0xb3 | 0xb9 | 0xbb => {
                let truth = self.get(low).is_zero() ^ u64::from(is_load);
                self.core.branch(truth, self.flow.destination()?.0 | 1);
            }
            0xb2 => self.set(low, self.get(middle).extended(16 >> (third & 1), third & 2 == 0)),
            0xb4 | 0xb5 => self.multiple(SP, byte | (h & 0x100) << 6, [false, true, true, false]),
            0xbc | 0xbd => self.multiple(SP, byte | (h & 0x100) << 7, [true, false, true, true]),
            0xba => self.set(low, self.reversed(third & 3, middle)),
            0xbe => self.core.stop(Halt::Trap),
            0xbf => {}
            0xc0..=0xcf => self.multiple(high, byte, [true, false, true, is_load]),
            0xdf => self.core.stop(Halt::SystemCall),
            0xd0..=0xe7 => self.jump(2, true)?,
            _ => return None,
        }
        Some(())
    }

    fn on_low_registers(&mut self, kind: u32, to: u32, from: u32, sets: bool) {
        let (a, b) = (self.get(to), self.unshifted(self.get(from)));
        match kind {
            2..=4 | 7 => {
                self.compute(MOVE, to, a, self.by_register(to, (kind - 2).min(3), from), sets)
            }
            9 => self.compute(SUBTRACT, to, Value::ZERO, b, sets),
            13 => self.compute(MOVE, to, a, self.unshifted(a * b.0), sets),
            // The others have ARM's numbers.
            _ => self.compute(kind, to, a, b, sets || (TEST..=COMPARE_NEGATIVE).contains(&kind)),
        }
    }

    pub(super) fn wide(&mut self, w: u32) -> Option<()> {
        let [n, t, d, m] = [16, 12, 8, 0].map(|low| field(w, low, 4));
        let bit = |at| field(w, at, 1) == 1;
        let twelve = field(w, 26, 1) << 11 | field(w, 12, 3) << 8 | w & 0xff;
        let count = field(w, 12, 3) << 2 | field(w, 6, 2);
        match w >> 24 {
            0xe8 | 0xe9 if !bit(22) => self.multiple(n, w & 0xffff, [23, 24, 21, 20].map(bit)),
            0xe8 | 0xe9 if bit(24) || bit(21) => {
                let how = Access::at(n, constant(4 * (w & 0xff)), 4, bit(20));
                self.access(
                    Access { adds: bit(23), is_indexed: bit(24), updates: bit(21), ..how },
                    &[t, d],
                );
            }
            0xe8 => self.exclusive_or_table(w),
            0xea | 0xeb if field(w, 21, 4) == 6 => self.set(d, self.packed(n, m, bit(5), count)),
            0xea | 0xeb => self.process(w, self.by_constant(m, field(w, 4, 2), count))?,
            0xef | 0xff => self.vector_move(w, bit(28))?,
            0xec..=0xee | 0xfc..=0xfe => self.coprocessor(w)?,
            0xf0..=0xf7 if bit(15) => match self.flow {
                Flow::Next | Flow::Padding if matches!(w >> 20, 0xf3a | 0xf3b) => {}
                Flow::Next | Flow::Padding => {
                    self.core.forget(nzcv::ALL);
                    return None;
                }
                _ => self.jump(4, w & 0x5000 != 0x4000)?,
            },
            0xf0..=0xf7 if !bit(25) => {
                let value = constant(expanded(twelve));
                self.process(
                    w,
                    if twelve < 0x400 { self.unshifted(value) } else { (value, value.bit(31)) },
                )?;
            }
            0xf0..=0xf7 => match field(w, 20, 5) {
                0 | 4 | 10 => self.core.follow_effects(),
                12 => self.set(d, self.get(d).with_field(16, 16, constant(n << 12 | twelve))),
                kind @ (16 | 18 | 24 | 26) if count != 0 || !bit(21) => {
                    let (value, _) = self.by_constant(n, kind & 2, count);
                    self.set(d, Self::saturated(value, w & 31, kind < 24));
                }
                kind @ (20 | 28) => {
                    self.set(d, (self.get(n) >> count).extended((w & 31) + 1, kind == 20))
                }
                22 => self.insert(d, n, count, w & 31)?,
                _ => return None,
            },
            0xf9 if !bit(20) => self.structures(w)?,
            0xf8 | 0xf9 => self.single(w),
            0xfa => self.on_registers(w)?,
            _ => self.multiply_wide(w)?,
        }
        Some(())
    }

    fn process(&mut self, w: u32, operand: Shifted) -> Option<()> {
        let (n, d) = (field(w, 16, 4), field(w, 8, 4));
        let kind = match (field(w, 21, 4), n, d) {
            (0, _, PC) => TEST,
            (4, _, PC) => TEST_EQUAL,
            (8, _, PC) => COMPARE_NEGATIVE,
            (13, _, PC) => COMPARE,
            (2, PC, _) => MOVE,
            (3, PC, _) => MOVE_NOT,
            (kind @ ..5, ..) => [AND, CLEAR, OR, OR_NOT, XOR][kind as usize],
            (8, ..) => ADD,
            (10, ..) => ADD_CARRY,
            (11, ..) => SUBTRACT_CARRY,
            (13, ..) => SUBTRACT,
            (14, ..) => REVERSE,
            _ => return None,
        };
        self.compute(kind, d, self.get(n), operand, field(w, 20, 1) == 1);
        Some(())
    }

    fn exclusive_or_table(&mut self, w: u32) {
        let [n, t, d, kind, m] = [16, 12, 8, 4, 0].map(|low| field(w, low, 4));
        let is_load = field(w, 20, 1) == 1;
        if field(w, 23, 1) == 0 {
            let how = Access::at(n, constant(4 * (w & 0xff)), 4, is_load);
            self.exclusive(how, &[t], (!is_load).then_some(d));
        } else if kind < 2 {
            let entry = self.core.load(self.get(n) + (self.get(m) << kind), 1 << kind);
            self.core.go((self.get(PC) + (entry << 1)) | 1);
        } else {
            let how = Access::at(n, Value::ZERO, (1 << (kind & 3)).min(4), is_load);
            let status = (!is_load && kind & 4 != 0).then_some(m);
            self.exclusive(how, &[t, d][..1 + usize::from(kind & 3 == 3)], status);
        }
    }

    fn single(&mut self, w: u32) {
        let (n, t, bit) = (field(w, 16, 4), field(w, 12, 4), |at| field(w, at, 1) == 1);
        let size = 1 << field(w, 21, 2).min(2);
        let at = |offset| Access { is_signed: bit(24), ..Access::at(n, offset, size, bit(20)) };
        let how = match (bit(23) || n == PC, bit(11)) {
            (true, _) => Access { adds: bit(23), ..at(constant(w & 0xfff)) },
            (_, true) => Access {
                adds: bit(9),
                is_indexed: bit(10),
                updates: bit(8),
                ..at(constant(w & 0xff))
            },
            _ => at(self.get(w & 15) << field(w, 4, 2)),
        };
        let is_preload = t == PC && size < 4;
        if !is_preload {
            self.access(how, &[t]);
        }
    }

    fn on_registers(&mut self, w: u32) -> Option<()> {
        let [group, n, d, kind, m] = [20, 16, 8, 4, 0].map(|low| field(w, low, 4));
        match (group, kind) {
            (..=7, 0) => self.compute(
                MOVE,
                d,
                Value::ZERO,
                self.by_register(n, group >> 1, m),
                group & 1 == 1,
            ),
            (0 | 1 | 4 | 5, 8..) => {
                let rotated = self.get(m).rotated_right(8 * (kind & 3), 32);
                self.set(d, rotated.extended(16 >> (group / 4), group & 1 == 0) + self.addend(n));
            }
            (9, 8..=11) => self.set(d, self.reversed(kind & 3, m)),
            (11, 8) => self.set(d, self.get(m).leading_zeros(32)),
            _ => return None,
        }
        Some(())
    }

    fn multiply_wide(&mut self, w: u32) -> Option<()> {
        let [group, n, t, d, kind, m] = [20, 16, 12, 8, 4, 0].map(|low| field(w, low, 4));
        let result = match (group, kind) {
            (0, 0) => self.addend(t) + self.get(n) * self.get(m),
            (0, 1) => self.get(t) - self.get(n) * self.get(m),
            (1, ..4) => {
                self.addend(t) + self.product_of_halves([(n, kind & 2 != 0), (m, kind & 1 != 0)])
            }
            (5, ..2) => self.top_of_product(n, m, t, kind == 1),
            (9 | 11, 15) => self.quotient(n, m, group == 9),
            (8 | 10 | 12 | 14, 0) => {
                self.long_product((!group & 2) | group >> 2 & 1, [t, d], n, m) >> 32
            }
            (14, 6) => self.long_product(4, [t, d], n, m) >> 32,
            _ => return None,
        };
        self.set(d, result);
        Some(())
    }
}
