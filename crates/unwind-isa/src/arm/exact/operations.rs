//! The operations that ARM and Thumb share.

use super::{Arm, PC};
use crate::exact::value::{Addition, ones};
use crate::exact::{Value, nzcv};

/// A second operand, with the carry that its shift gives.
pub(super) type Shifted = (Value, Value);

/// ARM's numbers for its data-processing operations, and one more for Thumb's `orn`.
pub(super) mod operation {
    pub const AND: u32 = 0;
    pub const XOR: u32 = 1;
    pub const SUBTRACT: u32 = 2;
    pub const REVERSE: u32 = 3;
    pub const ADD: u32 = 4;
    pub const ADD_CARRY: u32 = 5;
    pub const SUBTRACT_CARRY: u32 = 6;
    pub const REVERSE_CARRY: u32 = 7;
    pub const TEST: u32 = 8;
    pub const TEST_EQUAL: u32 = 9;
    pub const COMPARE: u32 = 10;
    pub const COMPARE_NEGATIVE: u32 = 11;
    pub const OR: u32 = 12;
    pub const MOVE: u32 = 13;
    pub const CLEAR: u32 = 14;
    pub const MOVE_NOT: u32 = 15;
    pub const OR_NOT: u32 = 16;
}

/// A load or a store of one register or two.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub base: u32,
    pub offset: Value,
    pub adds: bool,
    /// The offset applies before the access.
    pub is_indexed: bool,
    pub updates: bool,
    pub is_load: bool,
    pub is_signed: bool,
    pub size: u32,
}

impl Access {
    pub fn at(base: u32, offset: Value, size: u32, is_load: bool) -> Self {
        let (adds, is_indexed, updates, is_signed) = (true, true, false, false);
        Self { base, offset, adds, is_indexed, updates, is_load, is_signed, size }
    }
}

pub(super) fn constant(value: u32) -> Value {
    u64::from(value).into()
}

impl Arm<'_, '_> {
    pub(super) fn unshifted(&self, value: Value) -> Shifted {
        (value, self.core.flag(nzcv::CARRY))
    }

    fn shifted(&self, value: Value, kind: u32, count: u32) -> Shifted {
        match (kind, count) {
            (_, 0) => self.unshifted(value),
            (0, _) => (value << count, (value << count).bit(32)),
            (1, _) => (value >> count, (value >> (count - 1)).low(1)),
            (2, _) => {
                let wide = value.signed(32).shift_signed(count - 1);
                (wide >> 1, wide.low(1))
            }
            _ => (value.rotated_right(count, 32), value.bit((count - 1) % 32)),
        }
    }

    /// A count of zero stands for 32, or for a rotation through the carry.
    pub(super) fn by_constant(&self, register: u32, kind: u32, count: u32) -> Shifted {
        let value = self.get(register);
        match (kind, count) {
            (1 | 2, 0) => self.shifted(value, kind, 32),
            (3, 0) => (self.core.flag(nzcv::CARRY) << 31 | value >> 1, value.low(1)),
            _ => self.shifted(value, kind, count),
        }
    }

    pub(super) fn by_register(&self, register: u32, kind: u32, counter: u32) -> Shifted {
        let count = self.get(counter).low(8);
        let unknown = Value::because(count.why);
        let shifted = |count| self.shifted(self.get(register), kind, count as u32);
        count.get().map_or((unknown, unknown.low(1)), shifted)
    }

    pub(super) fn compute(
        &mut self,
        kind: u32,
        to: u32,
        a: Value,
        (b, carry): Shifted,
        sets: bool,
    ) {
        use operation::*;
        let old_carry = self.core.flag(nzcv::CARRY);
        let added = match kind {
            SUBTRACT | COMPARE => Some((a, !b, Value::ONE)),
            REVERSE => Some((b, !a, Value::ONE)),
            ADD | COMPARE_NEGATIVE => Some((a, b, Value::ZERO)),
            ADD_CARRY => Some((a, b, old_carry)),
            SUBTRACT_CARRY => Some((a, !b, old_carry)),
            REVERSE_CARRY => Some((b, !a, old_carry)),
            _ => None,
        };
        let added = added.map(|(a, b, carry)| Addition::of(a, b, carry, 32));
        let result = match kind {
            _ if let Some(added) = added => added.sum,
            AND | TEST => a & b,
            XOR | TEST_EQUAL => a ^ b,
            OR => a | b,
            MOVE => b,
            CLEAR => a & !b,
            MOVE_NOT => !b,
            _ => a | !b,
        };
        match added {
            _ if !sets => {}
            Some(added) => nzcv::report(self.core, added, 32),
            None => {
                nzcv::describe(self.core, result, 32);
                self.core.set(nzcv::CARRY, carry);
            }
        }
        if !(TEST..=COMPARE_NEGATIVE).contains(&kind) {
            // Thumb's arithmetic stays in Thumb code.
            self.set(to, result | u64::from(to == PC && self.is_thumb));
        }
    }

    pub(super) fn access(&mut self, how: Access, data: &[u32]) {
        let base = self.base(how.base);
        let moved = if how.adds { base + how.offset } else { base - how.offset };
        let first = if how.is_indexed { moved } else { base };
        self.transfer(data.iter().copied(), first, how);
        if how.updates {
            self.set(how.base, moved);
        }
    }

    fn transfer(&mut self, data: impl Iterator<Item = u32>, first: Value, how: Access) {
        for (number, offset) in data.zip((0..).step_by(4)) {
            if how.is_load {
                let loaded = self.core.load(first + offset, how.size);
                self.set(number, loaded.extended(8 * how.size, how.is_signed));
            } else {
                self.core.store(first + offset, how.size, self.get(number));
            }
        }
    }

    /// `ldm` and `stm`. With `is_before`, the base moves before each word.
    pub(super) fn multiple(
        &mut self,
        base: u32,
        list: u32,
        [adds, is_before, updates, is_load]: [bool; 4],
    ) {
        let (start, size) = (self.get(base), 4 * u64::from(list.count_ones()));
        let moved = if adds { start + size } else { start - size };
        let first = if adds { start } else { moved } + if adds == is_before { 4 } else { 0 };
        let data = (0..16).filter(|number| list >> number & 1 == 1);
        self.transfer(data, first, Access::at(base, Value::ZERO, 4, is_load));
        if updates && !(is_load && list >> base & 1 == 1) {
            self.set(base, moved);
        }
    }

    /// No other thread runs, so an exclusive store, which has a `status`, succeeds.
    pub(super) fn exclusive(&mut self, how: Access, data: &[u32], status: Option<u32>) {
        self.access(how, data);
        status.into_iter().for_each(|status| self.set(status, Value::ZERO));
    }

    /// `kind` is 0 for `umull`, 1 for `umlal`, 2 for `smull`, 3 for `smlal` and 4 for `umaal`.
    pub(super) fn long_product(
        &mut self,
        kind: u32,
        [low, high]: [u32; 2],
        a: u32,
        b: u32,
    ) -> Value {
        let factor = |number| self.get(number).extended(32, kind & 2 != 0);
        let addend = match kind {
            1 | 3 => self.get(high) << 32 | self.get(low),
            4 => self.get(high) + self.get(low),
            _ => Value::ZERO,
        };
        let result = factor(a) * factor(b) + addend;
        self.set(low, result);
        self.set(high, result >> 32);
        result
    }

    /// The PC's number stands for no addend.
    pub(super) fn addend(&self, number: u32) -> Value {
        if number == PC { Value::ZERO } else { self.get(number) }
    }

    /// `smulbb` and its kin.
    pub(super) fn product_of_halves(&self, factors: [(u32, bool); 2]) -> Value {
        let [a, b] = factors
            .map(|(number, is_top)| (self.get(number) >> (16 * u32::from(is_top))).signed(16));
        a * b
    }

    /// `smmul` and `smmla`.
    pub(super) fn top_of_product(&self, a: u32, b: u32, addend: u32, rounds: bool) -> Value {
        let product = self.get(a).signed(32) * self.get(b).signed(32);
        ((self.addend(addend) << 32) + product + (u64::from(rounds) << 31)) >> 32
    }

    pub(super) fn quotient(&self, a: u32, b: u32, is_signed: bool) -> Value {
        self.get(b)
            .is_zero()
            .select(Value::ZERO, self.get(a).divided(self.get(b), 32, is_signed)[0])
    }

    /// `rev`, `rev16`, `rbit` and `revsh`.
    pub(super) fn reversed(&self, kind: u32, number: u32) -> Value {
        let value = self.get(number);
        match kind {
            0 => value.bytes_reversed(32),
            1 => value.by_lanes(16, |half| half.bytes_reversed(16)),
            2 => value.permuted(u64::reverse_bits) >> 32,
            _ => value.bytes_reversed(16).signed(16),
        }
    }

    /// `bfi`, or with the PC's number `bfc`.
    pub(super) fn insert(&mut self, to: u32, from: u32, low: u32, high: u32) -> Option<()> {
        let width = high.checked_sub(low)? + 1;
        self.set(to, self.get(to).with_field(low, width, self.addend(from)));
        Some(())
    }

    /// `ssat` and `usat`, to a number of bits besides any sign.
    pub(super) fn saturated(value: Value, width: u32, is_signed: bool) -> Value {
        let most = ones(width) as i64;
        let least = if is_signed { !most } else { 0 };
        value.signed(32).map(|value| (value as i64).clamp(least, most) as u64)
    }

    /// `pkhbt` and `pkhtb`.
    pub(super) fn packed(&self, a: u32, b: u32, is_top: bool, count: u32) -> Value {
        let (shifted, _) = self.by_constant(b, 2 * u32::from(is_top), count);
        self.get(a).merged(shifted, if is_top { 0xffff } else { 0xffff_0000 })
    }
}
