//! Where ARM instructions have their fields.

use super::operations::{Access, constant};
use super::{Arm, PC};
use crate::arm::decode::rotated;
use crate::effects::field;
use crate::exact::{Halt, Value, nzcv};

impl Arm<'_, '_> {
    pub(super) fn classic(&mut self, w: u32) -> Option<()> {
        let (n, d, m, bit) = (field(w, 16, 4), field(w, 12, 4), w & 15, |at| field(w, at, 1) == 1);
        let indexed = |offset, size, is_load| Access {
            adds: bit(23),
            is_indexed: bit(24),
            updates: bit(21) || !bit(24),
            ..Access::at(n, offset, size, is_load)
        };
        let is_special = field(w, 20, 5) & 0x19 == 0x10;
        match (w >> 28, field(w, 25, 3)) {
            (15, 1) => self.vector_move(w, bit(24))?,
            (15, 2) if !bit(24) && !bit(20) => self.structures(w)?,
            // Preloads and barriers.
            (15, 2 | 3) => {}
            (15, 5) => self.jump(4, true)?,
            (15, 0 | 4) => return None,
            (_, 0) if w & 0xf0 == 0x90 && bit(24) => {
                let (kind, is_load) = (field(w, 21, 2), bit(20));
                let (data, how) = (
                    if is_load { d } else { m },
                    Access::at(n, Value::ZERO, [4, 4, 1, 2][kind as usize], is_load),
                );
                let status = (!is_load && bit(8)).then_some(d);
                match bit(23) {
                    true => {
                        self.exclusive(how, &[data, data | 1][..1 + usize::from(kind == 1)], status)
                    }
                    false => self.core.stop(Halt::Unsupported),
                }
            }
            (_, 0) if w & 0xf0 == 0x90 => self.multiply(w),
            (_, 0) if w & 0x90 == 0x90 => {
                let offset = if bit(22) { constant(field(w, 8, 4) << 4 | m) } else { self.get(m) };
                if !bit(20) && bit(6) {
                    self.access(indexed(offset, 4, !bit(5)), &[d, d | 1]);
                } else {
                    let how = indexed(offset, 1 + field(w, 5, 1), bit(20));
                    self.access(Access { is_signed: bit(6), ..how }, &[d]);
                }
            }
            (_, 0) if is_special => self.miscellaneous(w)?,
            (_, 1) if is_special && !bit(21) => {
                let half = constant(n << 12 | w & 0xfff);
                self.set(d, if bit(22) { self.get(d).with_field(16, 16, half) } else { half });
            }
            (_, 1) if is_special && n == 0 => {}
            (_, 1) if is_special => self.core.forget(nzcv::ALL),
            (_, 0 | 1) if d == PC && bit(20) => self.core.stop(Halt::Unsupported),
            (_, kind @ (0 | 1)) => {
                let value = Value::from(rotated(w.into()) as u64);
                let operand = match (kind, bit(4)) {
                    (1, _) if w & 0xf00 == 0 => self.unshifted(value),
                    (1, _) => (value, value.bit(31)),
                    (_, false) => self.by_constant(m, field(w, 5, 2), field(w, 7, 5)),
                    (_, true) => self.by_register(m, field(w, 5, 2), field(w, 8, 4)),
                };
                self.compute(field(w, 21, 4), d, self.get(n), operand, bit(20));
            }
            (_, 3) if bit(4) => self.media(w)?,
            (_, kind @ (2 | 3)) => {
                let (shifted, _) = self.by_constant(m, field(w, 5, 2), field(w, 7, 5));
                let offset = if kind == 2 { constant(w & 0xfff) } else { shifted };
                self.access(indexed(offset, if bit(22) { 1 } else { 4 }, bit(20)), &[d]);
            }
            (_, 4) => self.multiple(n, w & 0xffff, [23, 24, 21, 20].map(bit)),
            (_, 5) => self.jump(4, false)?,
            (_, 7) if bit(24) => self.core.stop(Halt::SystemCall),
            _ => self.coprocessor(w)?,
        }
        Some(())
    }

    fn multiply(&mut self, w: u32) {
        let [to, addend, b, a] = [16, 12, 8, 0].map(|low| field(w, low, 4));
        let (product, kind) = (self.get(a) * self.get(b), field(w, 21, 3));
        let result = match kind {
            0 => product,
            1 => self.get(addend) + product,
            3 => self.get(addend) - product,
            2 => self.long_product(4, [addend, to], a, b),
            _ => self.long_product(kind & 3, [addend, to], a, b),
        };
        let is_long = kind == 2 || kind > 3;
        if !is_long {
            self.set(to, result);
        }
        if field(w, 20, 1) == 1 {
            nzcv::describe(self.core, result, if is_long { 64 } else { 32 });
        }
    }

    fn miscellaneous(&mut self, w: u32) -> Option<()> {
        let [n, d, s, m] = [16, 12, 8, 0].map(|low| field(w, low, 4));
        match (field(w, 21, 2), field(w, 4, 4)) {
            (1, 1 | 3) => self.jump_to(self.get(m), 4)?,
            (3, 1) => self.set(d, self.get(m).leading_zeros(32)),
            (1, 7) => self.core.stop(Halt::Trap),
            (1 | 3, 0) => self.core.forget(nzcv::ALL),
            (kind @ (0 | 3), 8..) => {
                let product = self.product_of_halves([(m, w & 0x20 != 0), (s, w & 0x40 != 0)]);
                self.set(n, product + self.addend(if kind == 0 { d } else { PC }));
            }
            _ => return None,
        }
        Some(())
    }

    fn media(&mut self, w: u32) -> Option<()> {
        let [n, d, s, m] = [16, 12, 8, 0].map(|low| field(w, low, 4));
        let (kind, low, high) = (field(w, 20, 5), field(w, 7, 5), field(w, 16, 5));
        let result = match (kind, field(w, 5, 3)) {
            (0x08, 0 | 2 | 4 | 6) => self.packed(n, m, w & 0x40 != 0, low),
            (0x0a | 0x0b | 0x0e | 0x0f, 3) => {
                let rotated = self.get(m).rotated_right(8 * field(w, 10, 2), 32);
                rotated.extended(8 << (kind & 1), kind < 0x0e) + self.addend(n)
            }
            (0x0a | 0x0b | 0x0e | 0x0f, 0 | 2 | 4 | 6) => {
                Self::saturated(self.by_constant(m, field(w, 5, 2), low).0, high, kind < 0x0e)
            }
            (0x0b | 0x0f, 1 | 5) => self.reversed(kind >> 1 & 2 | field(w, 7, 1), m),
            (0x11 | 0x13, 0) => {
                self.set(n, self.quotient(m, s, kind == 0x11));
                return Some(());
            }
            (0x15, 0 | 1) => {
                self.set(n, self.top_of_product(m, s, d, w & 0x20 != 0));
                return Some(());
            }
            (0x1a | 0x1b | 0x1e | 0x1f, 2 | 6) => {
                (self.get(m) >> low).extended(high + 1, kind < 0x1e)
            }
            (0x1c | 0x1d, 0 | 4) => return self.insert(d, m, low, high),
            _ => return None,
        };
        self.set(d, result);
        Some(())
    }
}
