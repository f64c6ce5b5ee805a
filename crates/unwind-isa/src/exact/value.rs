//! Sixty-four bits, each of which is known or unknown.
//!
//! A result's bit is known only if it would be the same whatever the unknown bits were.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Shl, Shr, Sub};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    /// Zero where unknown.
    pub bits: u64,
    pub unknown: u64,
    /// The runner's number for why some bits are unknown. Zero if none is, or none was given.
    pub why: u32,
}

pub(crate) fn ones(width: u32) -> u64 {
    u64::MAX.unbounded_shr(64 - width)
}

impl From<u64> for Value {
    #[inline]
    fn from(bits: u64) -> Self {
        Self { bits, unknown: 0, why: 0 }
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(truth: bool) -> Self {
        u64::from(truth).into()
    }
}

impl Value {
    pub const ZERO: Self = Self { bits: 0, unknown: 0, why: 0 };
    pub(crate) const ONE: Self = Self { bits: 1, unknown: 0, why: 0 };
    pub const UNKNOWN: Self = Self::because(0);
    /// A truth that is not known.
    pub(crate) const EITHER: Self = Self { bits: 0, unknown: 1, why: 0 };

    pub const fn because(why: u32) -> Self {
        Self { bits: 0, unknown: u64::MAX, why }
    }

    #[inline]
    pub fn new(bits: u64, unknown: u64, why: u32) -> Self {
        Self { bits: bits & !unknown, unknown, why: if unknown == 0 { 0 } else { why } }
    }

    #[inline]
    pub fn get(self) -> Option<u64> {
        (self.unknown == 0).then_some(self.bits)
    }

    /// For a change that only moves bits about, or fills with zeros.
    #[inline]
    pub(crate) fn permuted(self, change: impl Fn(u64) -> u64) -> Self {
        Self::new(change(self.bits), change(self.unknown), self.why)
    }

    #[inline]
    pub fn low(self, width: u32) -> Self {
        self.permuted(|bits| bits & ones(width))
    }

    /// The low `width` bits, with their sign extended.
    #[inline]
    pub(crate) fn signed(self, width: u32) -> Self {
        (self << (64 - width)).shift_signed(64 - width)
    }

    #[inline]
    pub(crate) fn extended(self, width: u32, is_signed: bool) -> Self {
        if is_signed { self.signed(width) } else { self.low(width) }
    }

    #[inline]
    pub(crate) fn field(self, low: u32, width: u32) -> Self {
        (self >> low).low(width)
    }

    #[inline]
    pub(crate) fn bit(self, at: u32) -> Self {
        self.field(at, 1)
    }

    /// Takes the bits under `mask` from `other`.
    #[inline]
    pub fn merged(self, other: Self, mask: u64) -> Self {
        self & !mask | other & mask
    }

    #[inline]
    pub(crate) fn with_field(self, low: u32, width: u32, field: Self) -> Self {
        self.merged(field << low, ones(width) << low)
    }

    #[inline]
    pub(crate) fn shift_signed(self, count: u32) -> Self {
        self.permuted(|bits| (bits as i64 >> count.min(63)) as u64)
    }

    pub(crate) fn rotated_left(self, count: u32, width: u32) -> Self {
        let (own, count) = (self.low(width), count % width);
        (own << count | own >> (width - count)).low(width)
    }

    pub(crate) fn rotated_right(self, count: u32, width: u32) -> Self {
        self.rotated_left(width - count % width, width)
    }

    pub fn bytes_reversed(self, width: u32) -> Self {
        self.permuted(u64::swap_bytes) >> (64 - width)
    }

    /// The low `width` bits, over and over.
    pub(crate) fn repeated(self, width: u32) -> Self {
        self.low(width).permuted(|bits| bits.wrapping_mul(u64::MAX / ones(width)))
    }

    /// Applies `change` to each run of `width` bits.
    pub(crate) fn by_lanes(self, width: u32, change: impl Fn(Self) -> Self) -> Self {
        let lane = |low| change(self.field(low, width)).low(width) << low;
        (0..64).step_by(width as usize).map(lane).fold(Self::ZERO, BitOr::bitor)
    }

    #[inline]
    pub(crate) fn then(self, compute: impl FnOnce(u64) -> Self) -> Self {
        self.get().map_or(Self::because(self.why), compute)
    }

    #[inline]
    pub(crate) fn map(self, compute: impl FnOnce(u64) -> u64) -> Self {
        self.then(|bits| compute(bits).into())
    }

    #[inline]
    pub(crate) fn with(self, other: Self, compute: impl FnOnce(u64, u64) -> u64) -> Self {
        self.then(|own| other.map(|other| compute(own, other)))
    }

    #[inline]
    pub(crate) fn is_zero(self) -> Self {
        if self.bits != 0 { Self::ZERO } else { Self::new(1, self.unknown.min(1), self.why) }
    }

    #[inline]
    pub(crate) fn equals(self, other: Self) -> Self {
        (self ^ other).is_zero()
    }

    /// Whether the low `width` bits are less than the other's.
    #[inline]
    pub(crate) fn is_less(self, other: Self, width: u32, is_signed: bool) -> Self {
        let flip = u64::from(is_signed) << (width - 1);
        let (a, b) = ((self ^ flip).low(width), (other ^ flip).low(width));
        let is_certain = (a.bits | a.unknown) < b.bits;
        let is_open = !is_certain && a.bits < (b.bits | b.unknown);
        Self::new(is_certain.into(), is_open.into(), a.why.max(b.why))
    }

    /// Chooses by a truth. If that is unknown, what both choices agree on is still known.
    #[inline]
    pub(crate) fn select(self, yes: Self, no: Self) -> Self {
        match self.get() {
            Some(0) => no,
            Some(_) => yes,
            None => Self::new(yes.bits, yes.unknown | no.unknown | yes.bits ^ no.bits, self.why),
        }
    }

    pub(crate) fn leading_zeros(self, width: u32) -> Self {
        self.low(width).map(|bits| (bits.leading_zeros() + width - 64).into()).low(7)
    }

    pub(crate) fn trailing_zeros(self, width: u32) -> Self {
        self.low(width).map(|bits| bits.trailing_zeros().min(width).into()).low(7)
    }

    pub(crate) fn population(self) -> Self {
        self.map(|bits| bits.count_ones().into()).low(7)
    }

    /// The upper half of the product of two numbers of `width` bits.
    pub(crate) fn high_product(self, other: Self, width: u32, is_signed: bool) -> Self {
        let wide = |bits: u64| if is_signed { i128::from(bits as i64) } else { bits.into() };
        let (a, b) = (self.extended(width, is_signed), other.extended(width, is_signed));
        a.with(b, |a, b| (wide(a).wrapping_mul(wide(b)) >> width) as u64).low(width)
    }

    /// The quotient and the remainder. Division by zero gives unknowns, and an overflow wraps.
    pub(crate) fn divided(self, by: Self, width: u32, is_signed: bool) -> [Self; 2] {
        let (a, b) = (self.extended(width, is_signed), by.extended(width, is_signed));
        let quotient = match b.get() {
            Some(0) => Self::UNKNOWN,
            _ if is_signed => a.with(b, |a, b| (a as i64).wrapping_div(b as i64) as u64),
            _ => a.with(b, |a, b| a / b),
        };
        [quotient.low(width), (a - quotient * b).low(width)]
    }

    /// The same for a dividend of twice the width. `None` if the quotient does not fit, or the
    /// divisor is zero.
    pub(crate) fn long_division(
        [high, low]: [Self; 2],
        by: Self,
        width: u32,
        is_signed: bool,
    ) -> Option<[Self; 2]> {
        let parts =
            [high.extended(width, is_signed), low.low(width), by.extended(width, is_signed)];
        let [Some(high), Some(low), Some(by)] = parts.map(Self::get) else {
            let why = parts.iter().map(|part| part.why).max()?;
            return (parts[2] != Self::ZERO).then_some([Self::because(why).low(width); 2]);
        };
        let (quotient, fits) = if is_signed {
            let dividend = i128::from(high as i64) << width | i128::from(low);
            let quotient = dividend.checked_div((by as i64).into())?;
            (quotient as u64, matches!(quotient >> (width - 1), 0 | -1))
        } else {
            let quotient = (u128::from(high) << width | u128::from(low)).checked_div(by.into())?;
            (quotient as u64, quotient >> width == 0)
        };
        let remainder = low.wrapping_sub(quotient.wrapping_mul(by));
        fits.then(|| [quotient, remainder].map(|bits| Self::from(bits).low(width)))
    }

    /// Carries only go upwards, so the bits below the lowest unknown one stay known.
    #[inline]
    fn carried(self, other: Self, bits: u64) -> Self {
        let unknown = self.unknown | other.unknown;
        Self::new(bits, unknown | unknown.wrapping_neg(), self.why.max(other.why))
    }
}

/// A sum of some width, and the truths that flags are made of.
#[derive(Clone, Copy)]
pub(crate) struct Addition {
    pub sum: Value,
    pub carry: Value,
    pub overflow: Value,
}

impl Addition {
    /// To subtract, give `!b` and a carry of one. The carry then says that nothing was borrowed.
    #[inline]
    pub fn of(a: Value, b: Value, carry: Value, width: u32) -> Self {
        let sum = (a + b + carry).low(width);
        let carries = a & b | (a | b) & !sum;
        Self {
            sum,
            carry: carries.bit(width - 1),
            overflow: ((a ^ sum) & (b ^ sum)).bit(width - 1),
        }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $result:expr;)*) => {$(
        impl $trait for Value {
            type Output = Self;

            #[inline]
            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $result
            }
        }

        impl $trait<u64> for Value {
            type Output = Self;

            #[inline]
            fn $method(self, other: u64) -> Self {
                self.$method(Self::from(other))
            }
        }
    )*};
}

operators! {
    Add add |a, b| a.carried(b, a.bits.wrapping_add(b.bits));
    Sub sub |a, b| a.carried(b, a.bits.wrapping_sub(b.bits));
    Mul mul |a, b| a.carried(b, a.bits.wrapping_mul(b.bits));
    BitXor bitxor |a, b| Self::new(a.bits ^ b.bits, a.unknown | b.unknown, a.why.max(b.why));
    BitOr bitor |a, b| {
        let set = a.bits | b.bits;
        Self::new(set, (a.unknown | b.unknown) & !set, a.why.max(b.why))
    };
    BitAnd bitand |a, b| {
        let (set, possible) = (a.bits & b.bits, (a.bits | a.unknown) & (b.bits | b.unknown));
        Self::new(set, possible & !set, a.why.max(b.why))
    };
}

impl Not for Value {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        self ^ u64::MAX
    }
}

impl Neg for Value {
    type Output = Self;

    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

/// A count of 64 or more leaves nothing.
impl Shl<u32> for Value {
    type Output = Self;

    #[inline]
    fn shl(self, count: u32) -> Self {
        self.permuted(|bits| bits.unbounded_shl(count))
    }
}

impl Shr<u32> for Value {
    type Output = Self;

    #[inline]
    fn shr(self, count: u32) -> Self {
        self.permuted(|bits| bits.unbounded_shr(count))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn hiding_bits_never_changes_a_known_one(
            a: u64, b: u64, masks: [u64; 6], count in 0..70_u32, is_signed: bool,
            width in prop::sample::select(vec![8_u32, 16, 32, 64]),
        ) {
            let results = |a: Value, b: Value| {
                let added = Addition::of(a, b, a.bit(3), width);
                [
                    a + b, a - b, a * b, a & b, a | b, a ^ b, !a, -a, a << count, a >> count,
                    a.shift_signed(count), a.signed(width), a.rotated_left(count, width),
                    a.repeated(width), a.low(3).equals(b.low(3)), a.is_less(b, width, is_signed),
                    a.bit(0).select(a, b), a.leading_zeros(width), a.high_product(b, width, is_signed),
                    a.divided(b, width, is_signed)[1], added.sum, added.carry, added.overflow,
                ]
            };
            let hide = |bits, masks: &[u64]| Value::new(bits, masks[0] & masks[1] & masks[2], 1);
            let partial = results(hide(a, &masks[..3]), hide(b, &masks[3..]));
            for (index, (whole, part)) in results(a.into(), b.into()).into_iter().zip(partial).enumerate() {
                prop_assert_eq!((whole.bits ^ part.bits) & !part.unknown, 0, "result {}", index);
            }
        }
    }
}
