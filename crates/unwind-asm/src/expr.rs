//! Expressions, and their values.
//!
//! Source: "Using as", chapter 6.
//!
//! A value is a number plus one base and minus another. Bases cancel, which is how the distance
//! between two labels becomes a constant: before layout if nothing of varying size lies between
//! them, and after layout if they share a section.

use crate::error::{Problem, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct SectionId(pub usize);

/// A section and one of its subsections.
pub(crate) type Stream = (SectionId, i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Position {
    pub section: SectionId,
    pub fragment: usize,
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SymbolId(pub usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Expr {
    Number(i64),
    Symbol(SymbolId),
    At(Position),
    Binary(Operator, Box<[Expr; 2]>),
    /// `name@PLT`, which is called as `name` is.
    Plt(SymbolId),
    /// `name@GOT` and the like, which have no value before linking.
    Linked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Or,
    OrNot,
    And,
    Xor,
    Add,
    Subtract,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Both,
    Either,
}

/// Something whose address is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Base {
    Fragment(SectionId, usize),
    Section(SectionId),
    Undefined(SymbolId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Value {
    pub number: i64,
    pub plus: Option<Base>,
    pub minus: Option<Base>,
}

impl Value {
    pub fn constant(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.number)
    }

    fn negated(self) -> Self {
        Self { number: self.number.wrapping_neg(), plus: self.minus, minus: self.plus }
    }

    pub fn subtract(self, other: Self) -> Result<Self> {
        self.add(other.negated())
    }

    fn add(mut self, mut other: Self) -> Result<Self> {
        if self.plus == other.minus {
            (self.plus, other.minus) = (None, None);
        }
        if self.minus == other.plus {
            (self.minus, other.plus) = (None, None);
        }
        if self.plus.and(other.plus).or(self.minus.and(other.minus)).is_some() {
            return Err(Problem::NeedsLinker);
        }
        let number = self.number.wrapping_add(other.number);
        Ok(Self { number, plus: self.plus.or(other.plus), minus: self.minus.or(other.minus) })
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self { number, ..Self::default() }
    }
}

impl Expr {
    pub fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Self::Binary(operator, Box::new([left, right]))
    }

    pub fn plus(self, number: i64) -> Self {
        Self::binary(Operator::Add, self, Self::Number(number))
    }

    /// The symbol that this is an offset from.
    pub fn symbol(&self) -> Option<SymbolId> {
        match self {
            Self::Symbol(symbol) | Self::Plt(symbol) => Some(*symbol),
            Self::Binary(Operator::Add | Operator::Subtract, sides) => sides[0].symbol(),
            _ => None,
        }
    }
}

impl Operator {
    pub fn apply(self, left: Value, right: Value) -> Result<Value> {
        let known = |value: Value| value.constant().ok_or(Problem::NeedsLinker);
        // A true comparison is -1, but a true `&&` or `||` is 1.
        let compare = |holds: fn(&i64, &i64) -> bool| {
            let same_base = (left.plus, left.minus) == (right.plus, right.minus);
            let truth = -i64::from(holds(&left.number, &right.number));
            same_base.then_some(truth).ok_or(Problem::NeedsLinker)
        };
        let number = match self {
            Self::Add => return left.add(right),
            Self::Subtract => return left.subtract(right),
            Self::Equal => compare(i64::eq),
            Self::NotEqual => compare(i64::ne),
            Self::Less => compare(i64::lt),
            Self::LessOrEqual => compare(i64::le),
            Self::Greater => compare(i64::gt),
            Self::GreaterOrEqual => compare(i64::ge),
            _ => self.calculate(known(left)?, known(right)?),
        };
        number.map(Value::from)
    }

    fn calculate(self, left: i64, right: i64) -> Result<i64> {
        let distance = u32::try_from(right).unwrap_or(u32::MAX);
        Ok(match self {
            Self::Divide | Self::Remainder if right == 0 => return Err(Problem::DivisionByZero),
            Self::Divide => left.wrapping_div(right),
            Self::Remainder => left.wrapping_rem(right),
            Self::ShiftLeft => left.checked_shl(distance).unwrap_or(0),
            Self::ShiftRight => (left as u64).checked_shr(distance).unwrap_or(0) as i64,
            Self::Or => left | right,
            Self::OrNot => left | !right,
            Self::And => left & right,
            Self::Xor => left ^ right,
            Self::Both => i64::from(left != 0 && right != 0),
            Self::Either => i64::from(left != 0 || right != 0),
            _ => left.wrapping_mul(right),
        })
    }
}
