//! AArch64's data processing.

use super::A64;
use crate::aarch64::decode::bit_mask;
use crate::exact::value::{Addition, ones};
use crate::exact::{Value, nzcv};

impl A64<'_, '_> {
    fn result(&mut self, value: Value) -> Option<()> {
        self.set(self.w.bits(0, 5), value.low(self.width()));
        Some(())
    }

    /// An instruction that sets no flags may write `sp`.
    fn result_or_sp(&mut self, value: Value, sets_flags: bool) -> Option<()> {
        if sets_flags {
            return self.result(value);
        }
        self.core.set(self.w.bits(0, 5), value.low(self.width()));
        Some(())
    }

    /// Bit 30 says to subtract, and bit 29 to set the flags.
    fn add(&mut self, a: Value, b: Value, carry: Option<Value>) -> Value {
        let (subtracts, width) = (self.w.bit(30), self.width());
        let b = if subtracts { !b } else { b };
        let added = Addition::of(a, b, carry.unwrap_or(subtracts.into()), width);
        if self.w.bit(29) {
            nzcv::report(self.core, added, width);
        }
        added.sum
    }

    fn logic(&mut self, b: Value) -> Value {
        let a = self.or_zero(5);
        match self.w.bits(29, 2) {
            0 => a & b,
            1 => a | b,
            2 => a ^ b,
            _ => {
                let flags = Addition { sum: a & b, carry: Value::ZERO, overflow: Value::ZERO };
                nzcv::report(self.core, flags, self.width());
                a & b
            }
        }
    }

    fn shifted(&self, value: Value, kind: u32, count: u32) -> Value {
        let width = self.width();
        match kind {
            0 => value << count,
            1 => value.low(width) >> count,
            2 => value.signed(width).shift_signed(count),
            _ => value.rotated_right(count, width),
        }
    }

    /// The register from bit 16, extended as bits 15 to 13 say.
    pub(super) fn extended(&self) -> Value {
        self.or_zero(16).extended(8 << self.w.bits(13, 2), self.w.bit(15))
    }

    pub(super) fn with_immediate(&mut self) -> Option<()> {
        let (w, width) = (self.w, self.width());
        match w.bits(23, 3) {
            0b000 | 0b001 => {
                self.core.follow_effects();
                Some(())
            }
            0b010 => {
                let amount = u64::from(w.bits(10, 12)) << (12 * w.bits(22, 1));
                let sum = self.add(self.or_sp(5), amount.into(), None);
                self.result_or_sp(sum, w.bit(29))
            }
            0b100 => {
                let result = self.logic(bit_mask(w)?.into());
                self.result_or_sp(result, w.bits(29, 2) == 3)
            }
            0b101 if w.bits(29, 2) == 3 => {
                let half = u64::from(w.bits(5, 16)).into();
                self.result(self.or_zero(0).with_field(16 * w.bits(21, 2), 16, half))
            }
            0b101 => {
                self.core.follow_effects();
                Some(())
            }
            0b110 => self.result(self.bit_field()?),
            0b111 if w.bits(29, 2) == 0 => {
                let low = w.bits(10, 6) % width;
                self.result(self.or_zero(5) << (width - low) | self.or_zero(16).low(width) >> low)
            }
            0b111 => Some(()),
            _ => None,
        }
    }

    fn bit_field(&self) -> Option<Value> {
        let (w, width) = (self.w, self.width());
        let (rotation, top) = (w.bits(16, 6) % width, w.bits(10, 6) % width);
        let (from, count, to) = match top >= rotation {
            true => (rotation, top - rotation + 1, 0),
            false => (0, top + 1, width - rotation),
        };
        let field = self.or_zero(5).field(from, count);
        Some(match w.bits(29, 2) {
            0 => field.signed(count) << to,
            1 => self.or_zero(0).merged(field << to, ones(count) << to),
            2 => field << to,
            _ => return None,
        })
    }

    pub(super) fn with_registers(&mut self) -> Option<()> {
        let (w, a, b) = (self.w, self.or_zero(5), self.or_zero(16));
        let shifted = self.shifted(b, w.bits(22, 2), w.bits(10, 6));
        let holds = || nzcv::holds(self.core, w.bits(12, 4));
        let result = match (w.bit(28), w.bits(21, 4)) {
            (false, kind @ ..8) => self.logic(if kind & 1 == 1 { !shifted } else { shifted }),
            (false, kind) if kind & 1 == 0 => self.add(a, shifted, None),
            (false, _) => {
                let sum = self.add(self.or_sp(5), self.extended() << w.bits(10, 3), None);
                return self.result_or_sp(sum, w.bit(29));
            }
            (true, 0) if w.bits(10, 6) == 0 => self.add(a, b, Some(self.core.flag(nzcv::CARRY))),
            (true, 2) => {
                let holds = holds();
                self.add(a, if w.bit(11) { u64::from(w.bits(16, 5)).into() } else { b }, None);
                let flags = holds.select(nzcv::get(self.core), u64::from(w.bits(0, 4)).into());
                nzcv::set(self.core, flags);
                return Some(());
            }
            (true, 4) => holds().select(a, if w.bit(30) { !b } else { b } + u64::from(w.bit(10))),
            // Signing and authenticating.
            (true, 6) if w.bit(30) && w.bit(16) => return Some(()),
            (true, 6) if w.bit(30) => self.of_one(a)?,
            (true, 6) if !w.bit(29) => self.of_two(a, b)?,
            (true, kind @ 8..) => self.multiply(kind & 7, a, b)?,
            _ => {
                self.core.forget(nzcv::ALL);
                return None;
            }
        };
        self.result(result)
    }

    fn of_one(&self, a: Value) -> Option<Value> {
        let width = self.width();
        Some(match self.w.bits(10, 11) {
            0 => a.permuted(u64::reverse_bits) >> (64 - width),
            size @ 1..=3 => a.by_lanes(8 << size, |lane| lane.bytes_reversed(8 << size)),
            4 => a.leading_zeros(width),
            5 => (a ^ a >> 1).leading_zeros(width - 1),
            _ => return None,
        })
    }

    fn of_two(&self, a: Value, b: Value) -> Option<Value> {
        let (width, kind) = (self.width(), self.w.bits(10, 6));
        Some(match kind {
            2 | 3 => b.low(width).is_zero().select(Value::ZERO, a.divided(b, width, kind == 3)[0]),
            8..=11 => b.low(width.ilog2()).then(|count| self.shifted(a, kind & 3, count as u32)),
            _ => return None,
        })
    }

    fn multiply(&self, kind: u32, a: Value, b: Value) -> Option<Value> {
        let product = match kind {
            0 => a * b,
            1 | 5 => a.extended(32, kind == 1) * b.extended(32, kind == 1),
            2 | 6 => return Some(a.high_product(b, 64, kind == 2)),
            _ => return None,
        };
        Some(if self.w.bit(15) { self.or_zero(10) - product } else { self.or_zero(10) + product })
    }
}
