//! s390x's shifts, rotations and conditional loads, and what works on a part of a register.

use super::Z;
use super::operations::{Operation, order};
use crate::exact::Value;
use crate::exact::value::ones;

impl Z<'_, '_> {
    pub(super) fn on_bits(&mut self, opcode: u32) -> Option<()> {
        let wide_if = |is_wide: bool| if is_wide { 64 } else { 32 };
        let holds = |at| self.selects(at, self.condition());
        match opcode {
            0xa50..=0xa5f => {
                self.on_part(opcode >> 2 & 3, 48 - 16 * (opcode & 3), 16, self.short())
            }
            0xc08 | 0xc0a | 0xc0c | 0xc0e => {
                self.on_part((opcode - 0xc08) / 2, 32, 32, self.long())
            }
            0xc06 => self.on_part(4, 32, 32, self.long()),
            0xa70..=0xa73 => {
                let low = [16, 0, 48, 32][opcode as usize & 3];
                self.test_under_mask(self.get(2) >> low, self.short().bits & 0xffff, true);
            }
            0x88..=0x8b => self.shift(opcode & 3, 32, self.get(2), self.based(false)),
            0xebdc..=0xebdf => self.shift((opcode & 3) ^ 2, 32, self.get(3), self.based(true)),
            0xeb0a..=0xeb0d => self.shift(opcode & 3, 64, self.get(3), self.based(true)),
            0x8c..=0x8e => {
                let (even, count) = (u32::from(self.w.nibble(2)), self.based(false));
                let pair = self.core.get(even) << 32 | self.core.get(even | 1).low(32);
                let result = self.shifted(opcode & 3, 64, pair, count);
                self.set_numbered(even, 32, result >> 32);
                self.set_numbered(even | 1, 32, result);
            }
            0xeb1c | 0xeb1d => {
                let width = wide_if(opcode == 0xeb1c);
                let count = self.based(true).low(6);
                self.set(
                    2,
                    width,
                    count.then(|count| self.get(3).rotated_left(count as u32, width)),
                );
            }
            0xec51 | 0xec54..=0xec57 | 0xec59 | 0xec5d => self.rotate_and_select(opcode),
            0xb9e2 | 0xb9f2 => {
                self.set(6, wide_if(opcode == 0xb9e2), holds(4).select(self.get(7), self.get(6)))
            }
            0xb9e3 | 0xb9f0 => {
                self.set(6, wide_if(opcode == 0xb9e3), holds(5).select(self.get(7), self.get(4)))
            }
            0xec42 | 0xec46 => {
                self.set(2, wide_if(opcode == 0xec46), holds(3).select(self.short(), self.get(2)))
            }
            0xb9e0 => self.set_high(6, holds(4).select(self.get(7), self.get(6)) >> 32),
            0xb9c0 => self.set_high(6, holds(5).select(self.get(7), self.get(4)) >> 32),
            0xec4e => self.set_high(2, holds(3).select(self.short(), self.get(2) >> 32)),
            0xb9ec => {
                let (even, a, b) = (u32::from(self.w.nibble(6)), self.get(7), self.get(4));
                self.core.set(even, a.high_product(b, 64, true));
                self.core.set(even | 1, a * b);
            }
            0xb983 => {
                let (even, value) = (u32::from(self.w.nibble(6)), self.get(7));
                let zeros = value.leading_zeros(64);
                self.core.set(even, zeros);
                self.core
                    .set(even | 1, value & zeros.map(|it| ones(63_u32.saturating_sub(it as u32))));
                self.set_condition((value.is_zero() ^ 1) << 1);
            }
            0xb9e1 => {
                let (value, is_whole) = (self.get(7), self.w.nibble(4) & 8 != 0);
                self.set(6, 64, value.by_lanes(if is_whole { 64 } else { 8 }, Value::population));
                self.set_condition(value.is_zero() ^ 1);
            }
            _ => return None,
        }
        Some(())
    }

    fn set_high(&mut self, at: u32, value: Value) {
        self.set(at, 64, self.get(at).with_field(32, 32, value));
    }

    /// `kind` counts insert, and, or, load and exclusive or.
    fn on_part(&mut self, kind: u32, low: u32, width: u32, constant: Value) {
        let operation = match kind {
            0 => Operation::Load,
            1 => Operation::And,
            2 => Operation::Or,
            3 => return self.set(2, 64, constant.low(width) << low),
            _ => Operation::Xor,
        };
        let part = self.operate(operation, self.get(2) >> low, constant, width);
        self.set(2, 64, self.get(2).with_field(low, width, part.unwrap_or(Value::UNKNOWN)));
    }

    /// With `tells_leftmost`, a mixed result also says what the highest chosen bit is.
    pub(super) fn test_under_mask(&mut self, value: Value, mask: u64, tells_leftmost: bool) {
        let leftmost = mask.checked_ilog2().filter(|_| tells_leftmost);
        let mixed = leftmost.map_or(Value::ONE, |at| value.bit(at) + 1);
        let some = (!value & mask).is_zero().select(3.into(), mixed);
        self.set_condition((value & mask).is_zero().select(Value::ZERO, some));
    }

    fn shift(&mut self, kind: u32, width: u32, value: Value, count: Value) {
        let result = self.shifted(kind, width, value, count);
        self.set(2, width, result);
    }

    /// `kind` counts right, left, and then the same for a signed number.
    fn shifted(&mut self, kind: u32, width: u32, value: Value, count: Value) -> Value {
        let result = count.low(6).then(|count| match kind {
            0 => value.low(width) >> count as u32,
            1 => value << count as u32,
            2 => value.signed(width).shift_signed(count as u32),
            _ => value.merged(value << count as u32, ones(width - 1)),
        });
        match kind {
            2 => self.set_condition(order(result, Value::ZERO, width, true)),
            3 => self.set_condition(Value::UNKNOWN),
            _ => {}
        }
        result
    }

    /// `risbg` and its kin.
    fn rotate_and_select(&mut self, opcode: u32) {
        let (w, old) = (self.w, self.get(2));
        let rotated = self.get(3).rotated_left((w.byte(4) & 63).into(), 64);
        // Two of them work within one half.
        let (reach, skipped) = match opcode {
            0xec51 => (ones(32), Some(32)),
            0xec5d => (!ones(32), Some(0)),
            _ => (u64::MAX, None),
        };
        let [first, last] =
            [2, 3].map(|at| skipped.map_or(w.byte(at) & 63, |by| by + (w.byte(at) & 31)));
        let (from_first, to_last) = (u64::MAX >> first, u64::MAX << (63 - last));
        let mask = reach & if first <= last { from_first & to_last } else { from_first | to_last };

        let combined = match opcode {
            0xec54 => old & rotated,
            0xec56 => old | rotated,
            0xec57 => old ^ rotated,
            _ => {
                let rest = if w.byte(3) >= 128 { old & !reach } else { old };
                self.set(2, 64, rest.merged(rotated, mask));
                if opcode == 0xec55 {
                    self.set_condition(order(self.get(2), Value::ZERO, 64, true));
                }
                return;
            }
        };
        self.set_condition((combined & mask).is_zero() ^ 1);
        if w.byte(2) < 128 {
            self.set(2, 64, old.merged(combined, mask));
        }
    }
}
