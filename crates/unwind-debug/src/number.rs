//! The values on a DWARF expression's stack: integers of any width, and floats.
//!
//! Source: DWARF 5, section 2.5.1. gimli's own evaluator knows only 1, 2, 4 and 8 bytes.

use num_bigint::{BigInt, BigUint, Sign};

use crate::unknown::Unknown;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// An untyped value of address size: signed, except for `DW_OP_mod`.
    Generic,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Type {
    pub kind: Kind,
    /// Never 0.
    pub bits: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Number {
    pub type_: Type,
    pub raw: BigUint,
}

pub(crate) fn low_bits(value: &BigUint, bits: u64) -> BigUint {
    value & ((BigUint::from(1u8) << bits) - 1u8)
}

pub(crate) fn low_word(value: &BigUint) -> u64 {
    value.iter_u64_digits().next().unwrap_or(0)
}

impl Type {
    /// The number with the low bits of `value`, in two's complement.
    pub fn wrap(self, value: impl Into<BigInt>) -> Number {
        let mask = (BigInt::from(1) << self.bits) - 1;
        let wrapped: BigInt = value.into() & mask;
        Number { type_: self, raw: wrapped.into_parts().1 }
    }

    pub fn float(self, value: f64) -> Result<Number, Unknown> {
        match self.bits {
            32 => Ok(self.wrap((value as f32).to_bits())),
            64 => Ok(self.wrap(value.to_bits())),
            bits => Err(Unknown::because(format!("it needs arithmetic on {bits}-bit floats"))),
        }
    }
}

impl Number {
    pub fn signed(&self) -> BigInt {
        let is_negative = self.raw.bit(self.type_.bits - 1);
        BigInt::from(self.raw.clone()) - (BigInt::from(u8::from(is_negative)) << self.type_.bits)
    }

    pub fn integer(&self) -> BigInt {
        match self.type_.kind {
            Kind::Generic | Kind::Signed => self.signed(),
            Kind::Unsigned | Kind::Float => self.raw.clone().into(),
        }
    }

    pub fn word(&self) -> u64 {
        low_word(&self.raw)
    }

    pub fn float(&self) -> Result<f64, Unknown> {
        match (self.type_.kind, self.type_.bits) {
            (Kind::Float, 32) => Ok(f32::from_bits(self.word() as u32).into()),
            (Kind::Float, 64) => Ok(f64::from_bits(self.word())),
            (Kind::Float, bits) => {
                Err(Unknown::because(format!("it needs arithmetic on {bits}-bit floats")))
            }
            _ => i128::try_from(self.integer())
                .map(|value| value as f64)
                .map_err(|_| Unknown::because("an integer is too large for a float")),
        }
    }

    /// `DW_OP_convert`: the same value in another type.
    pub fn convert(&self, to: Type) -> Result<Self, Unknown> {
        match (self.type_.kind, to.kind) {
            _ if self.type_ == to => Ok(self.clone()),
            (_, Kind::Float) => to.float(self.float()?),
            (Kind::Float, _) => Ok(to.wrap(self.float()? as i128)),
            _ => Ok(to.wrap(self.integer())),
        }
    }

    pub fn negated(&self) -> Result<Self, Unknown> {
        match self.type_.kind {
            Kind::Float => self.type_.float(-self.float()?),
            _ => Ok(self.type_.wrap(-self.integer())),
        }
    }

    pub fn absolute(&self) -> Result<Self, Unknown> {
        let is_negative = self.type_.kind != Kind::Unsigned && self.signed().sign() == Sign::Minus;
        if is_negative { self.negated() } else { Ok(self.clone()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Plus,
    Minus,
    Mul,
    Div,
    Mod,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Shra,
}

/// clang mixes typed and untyped operands. The untyped one takes the other's type.
fn unified(left: &Number, right: &Number) -> Result<(Number, Number), Unknown> {
    let type_ = if left.type_.kind == Kind::Generic { right.type_ } else { left.type_ };
    Ok((left.convert(type_)?, right.convert(type_)?))
}

pub(crate) fn compare(
    left: &Number,
    right: &Number,
) -> Result<Option<std::cmp::Ordering>, Unknown> {
    let (left, right) = unified(left, right)?;
    Ok(match left.type_.kind {
        Kind::Float => left.float()?.partial_cmp(&right.float()?),
        _ => Some(left.integer().cmp(&right.integer())),
    })
}

impl Binary {
    pub fn apply(self, left: &Number, right: &Number) -> Result<Number, Unknown> {
        let distance = u64::try_from(&right.raw).unwrap_or(u64::MAX).min(left.type_.bits);
        match self {
            Self::Shl => return Ok(left.type_.wrap(&left.raw << distance)),
            Self::Shr => return Ok(left.type_.wrap(&left.raw >> distance)),
            Self::Shra => return Ok(left.type_.wrap(left.signed() >> distance)),
            _ => {}
        }
        let (left, right) = unified(left, right)?;
        let type_ = left.type_;
        if type_.kind == Kind::Float {
            return type_.float(self.on_floats(left.float()?, right.float()?)?);
        }
        let (a, b) = (left.integer(), right.integer());
        Ok(type_.wrap(match self {
            Self::Div | Self::Mod if b == BigInt::ZERO => {
                return Err(Unknown::because("its expression divides by zero"));
            }
            Self::Mod if type_.kind == Kind::Generic => (left.raw % right.raw).into(),
            Self::Mod => a % b,
            Self::Div => a / b,
            Self::Plus => a + b,
            Self::Minus => a - b,
            Self::Mul => a * b,
            Self::And => a & b,
            Self::Or => a | b,
            _ => a ^ b,
        }))
    }

    fn on_floats(self, a: f64, b: f64) -> Result<f64, Unknown> {
        match self {
            Self::Plus => Ok(a + b),
            Self::Minus => Ok(a - b),
            Self::Mul => Ok(a * b),
            Self::Div => Ok(a / b),
            _ => Err(Unknown::because("its expression uses a float as an integer")),
        }
    }
}

/// The nearest `f64` to an x87 extended or an IEEE quadruple float, whose exponents are alike.
pub(crate) fn wide_float(raw: &BigUint, is_x87: bool) -> f64 {
    let (fraction_bits, point) = if is_x87 { (64, 63) } else { (112, 112) };
    let exponent = (low_word(&(raw >> fraction_bits)) & 0x7fff) as i32;
    let fraction = u128::try_from(low_bits(raw, point)).unwrap_or_default();
    let magnitude = match exponent {
        0 => 0.0,
        0x7fff if fraction == 0 => f64::INFINITY,
        0x7fff => f64::NAN,
        _ => (1.0 + fraction as f64 / (1u128 << point) as f64) * 2f64.powi(exponent - 0x3fff),
    };
    if raw.bit(fraction_bits + 15) { -magnitude } else { magnitude }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn arithmetic_is_that_of_native_integers(a: i32, b in prop_oneof![-40..40, any::<i32>()]) {
            let int = Type { kind: Kind::Signed, bits: 32 };
            let cases = [
                (Binary::Plus, Some(a.wrapping_add(b))),
                (Binary::Minus, Some(a.wrapping_sub(b))),
                (Binary::Mul, Some(a.wrapping_mul(b))),
                (Binary::Div, (b != 0).then(|| a.wrapping_div(b))),
                (Binary::Mod, (b != 0).then(|| a.wrapping_rem(b))),
                (Binary::Xor, Some(a ^ b)),
                (Binary::Shl, Some(a.unbounded_shl(b as u32))),
                (Binary::Shr, Some((a as u32).unbounded_shr(b as u32) as i32)),
                (Binary::Shra, Some(a.unbounded_shr(b as u32))),
            ];
            for (operation, expected) in cases {
                let found = operation.apply(&int.wrap(a), &int.wrap(b)).ok();
                prop_assert_eq!(found.map(|number| number.integer()), expected.map(BigInt::from));
            }
        }
    }
}
