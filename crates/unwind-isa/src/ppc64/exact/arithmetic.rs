//! ppc64's arithmetic, logic and comparisons, and its moves to and from special registers.

use super::{CARRY, CONDITIONS, COUNT, LINK, Power, SUMMARY};
use crate::effects::field;
use crate::exact::Value;
use crate::exact::value::{Addition, ones};
use crate::instruction::signed;

/// Ones from the manual's bit `first` to its bit `last`, wrapping around.
fn mask(first: u32, last: u32) -> u64 {
    let (from_first, to_last) = (u64::MAX >> first, u64::MAX << (63 - last));
    if first <= last { from_first & to_last } else { from_first | to_last }
}

impl Power<'_, '_> {
    fn compare(&mut self, to: u32, a: Value, b: Value, width: u32, is_signed: bool) {
        let (less, greater) = (a.is_less(b, width, is_signed), b.is_less(a, width, is_signed));
        let equal = (a ^ b).low(width).is_zero();
        self.set_field(to, less << 3 | greater << 2 | equal << 1 | self.core.flag(SUMMARY));
    }

    fn compare_with(&mut self, b: Value, is_signed: bool) -> Option<()> {
        let width = 32 << field(self.w, 21, 1);
        self.compare(field(self.w, 23, 3), self.get(16), b, width, is_signed);
        Some(())
    }

    /// Writes the register in the field from `low`, and perhaps compares it with zero.
    fn result(&mut self, low: u32, value: Value, records: bool) -> Option<()> {
        self.set(low, value);
        if records {
            self.compare(0, value, Value::ZERO, 64, true);
        }
        Some(())
    }

    fn carrying(&mut self, a: Value, b: Value, carry: Value) -> Value {
        let added = Addition::of(a, b, carry, 64);
        self.core.set(CARRY, added.carry);
        added.sum
    }

    fn trap(&mut self, b: Value, width: u32) -> Option<()> {
        let a = self.get(16);
        let truths = [
            b.is_less(a, width, false),
            a.is_less(b, width, false),
            (a ^ b).low(width).is_zero(),
            b.is_less(a, width, true),
            a.is_less(b, width, true),
        ];
        let chosen = truths.into_iter().zip(0..).filter(|(_, at)| self.number(21) >> at & 1 == 1);
        let any = chosen.fold(Value::ZERO, |any, (truth, _)| any | truth);
        self.core.trap_if(any);
        Some(())
    }

    pub(super) fn with_immediate(&mut self) -> Option<()> {
        let (w, s, a) = (self.w, self.get(21), self.get(16));
        let (opcode, constant) = (w >> 26, Value::from(signed(w & 0xffff, 16) as u64));
        let unsigned = constant.low(16) << (16 * (opcode & 1));
        let value = match opcode {
            2 | 3 => return self.trap(constant, 64 >> (opcode - 2)),
            7 => a * constant,
            8 => self.carrying(!a, constant, Value::ONE),
            10 => return self.compare_with(unsigned, false),
            11 => return self.compare_with(constant, true),
            12 | 13 => self.carrying(a, constant, Value::ZERO),
            14 | 15 => {
                self.core.follow_effects();
                return Some(());
            }
            20 | 21 | 23 | 30 => return self.result(16, self.rotated()?, w & 1 == 1),
            24 | 25 => return self.result(16, s | unsigned, false),
            26 | 27 => return self.result(16, s ^ unsigned, false),
            28 | 29 => return self.result(16, s & unsigned, true),
            _ => return None,
        };
        self.result(21, value, opcode == 13)
    }

    fn rotated(&self) -> Option<Value> {
        let (w, s) = (self.w, self.get(21));
        let count = field(w, 1, 1) << 5 | self.number(11);
        let by_register = |value: Value, bits| {
            self.get(11).low(bits).then(|by| value.rotated_left(by as u32, 64))
        };
        if w >> 26 != 30 {
            let mask = mask(32 + self.number(6), 32 + self.number(1));
            let rotated = s.repeated(32).rotated_left(self.number(11), 64);
            return Some(match w >> 26 {
                20 => self.get(16).merged(rotated, mask),
                21 => rotated & mask,
                _ => by_register(s.repeated(32), 5) & mask,
            });
        }
        let (edge, rotated) = (w & 32 | self.number(6), s.rotated_left(count, 64));
        Some(match field(w, 1, 4) {
            0 | 1 => rotated & mask(edge, 63),
            2 | 3 => rotated & mask(0, edge),
            4 | 5 => rotated & mask(edge, 63 - count),
            6 | 7 => self.get(16).merged(rotated, mask(edge, 63 - count)),
            8 => by_register(s, 6) & mask(edge, 63),
            9 => by_register(s, 6) & mask(0, edge),
            _ => return None,
        })
    }

    /// `maddld`, and `maddhd` as unknown.
    pub(super) fn multiply_and_add(&mut self) -> Option<()> {
        (self.w & 3 == 3).then(|| self.set(21, self.get(16) * self.get(11) + self.get(6)))
    }

    /// Primary opcode 31, but for memory and vectors.
    pub(super) fn extended(&mut self) -> Option<()> {
        let (w, kind, s) = (self.w, field(self.w, 1, 10), self.get(21));
        let special = [(8, LINK), (9, COUNT)].into_iter().find(|it| it.0 << 5 == field(w, 11, 10));
        let fields = (0..8).map(|at| u64::from(field(w, 12 + at, 1) * 15) << (4 * at)).sum();
        let conditions = self.core.get(CONDITIONS).low(32);
        match kind {
            0 | 32 => self.compare_with(self.get(11), kind == 0)?,
            4 | 68 => self.trap(self.get(11), 32 << (kind / 64))?,
            19 if field(w, 20, 1) == 0 => self.set(21, conditions),
            19 => self.set(21, Value::UNKNOWN.merged(conditions, fields)),
            144 => self.core.set(CONDITIONS, conditions.merged(s, fields)),
            128 => {
                let first = 4 * field(w, 18, 3);
                self.set(
                    21,
                    self.condition(first).select(u64::MAX.into(), self.condition(first + 1)),
                );
            }
            384 | 416 | 448 | 480 => {
                let truth = self.condition(self.number(16)) ^ u64::from(kind & 32 != 0);
                self.set(21, if kind < 448 { truth } else { -truth });
            }
            339 => self.set(21, special.map_or(Value::UNKNOWN, |it| self.core.get(it.1))),
            467 if let Some((_, cell)) = special => self.core.set(cell, s),
            467 => self.core.forget([CARRY, SUMMARY]),
            // Barriers, and hints to the cache.
            598 | 854 | 246 | 278 | 54 | 86 | 982 | 30 => {}
            _ if kind & 31 == 15 => {
                self.set(21, self.condition(self.number(6)).select(self.base(), self.get(11)));
            }
            _ if let Some(value) = self.logic(kind) => self.result(16, value, w & 1 == 1)?,
            _ => {
                let value = self.arithmetic(kind)?;
                self.result(21, value, w & 1 == 1)?;
            }
        }
        Some(())
    }

    fn arithmetic(&mut self, kind: u32) -> Option<Value> {
        let (a, b, carry) = (self.get(16), self.get(11), self.core.flag(CARRY));
        let narrow = |low: Value| Value::UNKNOWN.with_field(0, 32, low);
        // The one signed quotient that does not fit is undefined.
        let divided = |width: u32, is_signed: bool| {
            let overflows =
                a.low(width).equals(Value::ONE << (width - 1)) & (!b).low(width).is_zero();
            let results = a.divided(b, width, is_signed);
            results.map(|it| (overflows & u64::from(is_signed)).select(Value::UNKNOWN, it))
        };
        match kind {
            265 | 777 => return Some(divided(64, kind == 777)[1]),
            267 | 779 => return Some(narrow(divided(32, kind == 779)[1])),
            _ => {}
        }
        let is_same = self.number(16) == self.number(11);
        let value = match kind & 511 {
            266 => a + b,
            40 => b - a,
            104 => -a,
            10 => self.carrying(a, b, Value::ZERO),
            138 => self.carrying(a, b, carry),
            202 => self.carrying(a, Value::ZERO, carry),
            234 => self.carrying(a, u64::MAX.into(), carry),
            8 => self.carrying(!a, b, Value::ONE),
            136 if is_same => self.carrying(u64::MAX.into(), Value::ZERO, carry),
            136 => self.carrying(!a, b, carry),
            200 => self.carrying(!a, Value::ZERO, carry),
            232 => self.carrying(!a, u64::MAX.into(), carry),
            233 => a * b,
            235 => a.signed(32) * b.signed(32),
            9 | 73 => a.high_product(b, 64, kind & 64 != 0),
            11 | 75 => narrow(a.high_product(b, 32, kind & 64 != 0)),
            457 | 489 => divided(64, kind & 32 != 0)[0],
            459 | 491 => narrow(divided(32, kind & 32 != 0)[0]),
            _ => return None,
        };
        if kind >= 512 {
            self.core.forget([SUMMARY]);
        }
        Some(value)
    }

    fn logic(&mut self, kind: u32) -> Option<Value> {
        let (s, b) = (self.get(21), self.get(11));
        let count = Value::from(u64::from(field(self.w, 1, 1) << 5 | self.number(11)));
        Some(match kind {
            28 => s & b,
            60 => s & !b,
            124 => !(s | b),
            284 => !(s ^ b),
            316 => s ^ b,
            412 => s | !b,
            444 => s | b,
            476 => !(s & b),
            954 => s.signed(8),
            922 => s.signed(16),
            986 => s.signed(32),
            26 => s.leading_zeros(32),
            58 => s.leading_zeros(64),
            538 => s.trailing_zeros(32),
            570 => s.trailing_zeros(64),
            122 => s.by_lanes(8, Value::population),
            378 => s.by_lanes(32, Value::population),
            219 => s.by_lanes(16, |lane| lane.bytes_reversed(16)),
            155 => s.by_lanes(32, |lane| lane.bytes_reversed(32)),
            187 => s.bytes_reversed(64),
            154 | 186 => {
                let lowest_bits = s & Value::ONE.repeated(8);
                lowest_bits.by_lanes(if kind == 154 { 32 } else { 64 }, |it| it.population() & 1)
            }
            506 => s.population(),
            508 => (s ^ b).by_lanes(8, |byte| -byte.is_zero()),
            24 => b.low(6).then(|by| s << by as u32).low(32),
            536 => b.low(6).then(|by| s.low(32) >> by as u32).low(32),
            27 => b.low(7).then(|by| s << by as u32),
            539 => b.low(7).then(|by| s >> by as u32),
            792 => self.shift_signed(s.signed(32), b.low(6)),
            824 => self.shift_signed(s.signed(32), count),
            794 => self.shift_signed(s, b.low(7)),
            826 | 827 => self.shift_signed(s, count),
            890 | 891 => count.then(|by| s.signed(32) << by as u32),
            _ => return None,
        })
    }

    /// The carry says that a negative number lost a one.
    fn shift_signed(&mut self, value: Value, count: Value) -> Value {
        let lost = value & count.map(|by| ones(by.min(64) as u32));
        self.core.set(CARRY, value.bit(63) & (lost.is_zero() ^ 1));
        count.then(|by| value.shift_signed(by as u32))
    }
}
