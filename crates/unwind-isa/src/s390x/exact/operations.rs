//! s390x's operations, and the condition codes that they set.

use super::Z;
use crate::exact::value::Addition;
use crate::exact::{Halt, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Load,
    Load31,
    LoadRounded,
    Reverse,
    Test,
    Negate,
    Positive,
    Negative,
    Store,
    StoreReversed,
    Add,
    Subtract,
    AddLogical,
    SubtractLogical,
    AddCarry,
    SubtractBorrow,
    And,
    AndNot,
    NotAnd,
    Or,
    OrNot,
    NotOr,
    Xor,
    NotXor,
    Compare,
    CompareLogical,
    Multiply,
    MultiplyAndTest,
    MultiplyPair,
    DividePair,
    DivideSingle,
}

impl Operation {
    /// Whether equal operands give one result, whatever they are.
    pub fn is_difference(self) -> bool {
        matches!(self, Self::Subtract | Self::SubtractLogical | Self::SubtractBorrow | Self::Xor)
    }
}

/// The code of a comparison: 0 for equal, 1 for less and 2 for greater.
pub(super) fn order(a: Value, b: Value, width: u32, is_signed: bool) -> Value {
    a.is_less(b, width, is_signed) | b.is_less(a, width, is_signed) << 1
}

impl Z<'_, '_> {
    /// Gives `None` for a comparison.
    pub(super) fn operate(
        &mut self,
        operation: Operation,
        a: Value,
        b: Value,
        width: u32,
    ) -> Option<Value> {
        use Operation::*;
        let sign = |value| order(value, Value::ZERO, width, true);
        let signed =
            |added: Addition| (added.sum, added.overflow.select(3.into(), sign(added.sum)));
        let logic = |value: Value| (value, value.low(width).is_zero() ^ 1);
        let logical = |added: Addition| (added.sum, logic(added.sum).1 | added.carry << 1);
        let add = |a, b, carry| Addition::of(a, b, carry, width);
        let (carry, is_negative) = (self.condition() >> 1, b.bit(width - 1));
        let negated = || signed(add(Value::ZERO, !b, Value::ONE));
        let (result, code) = match operation {
            Load31 => return Some(b.low(31)),
            LoadRounded => return Some(b & !0xff),
            Reverse => return Some(b.bytes_reversed(width)),
            Multiply => return Some(a * b),
            MultiplyAndTest => (a * b, Value::UNKNOWN),
            Test => (b, sign(b)),
            Negate => negated(),
            Positive => (is_negative.select(-b, b), is_negative.select(negated().1, sign(b))),
            Negative => (is_negative.select(b, -b), logic(b).1),
            Add => signed(add(a, b, Value::ZERO)),
            Subtract => signed(add(a, !b, Value::ONE)),
            AddLogical => logical(add(a, b, Value::ZERO)),
            SubtractLogical => logical(add(a, !b, Value::ONE)),
            AddCarry => logical(add(a, b, carry)),
            SubtractBorrow => logical(add(a, !b, carry)),
            And => logic(a & b),
            AndNot => logic(a & !b),
            NotAnd => logic(!(a & b)),
            OrNot => logic(a | !b),
            NotOr => logic(!(a | b)),
            NotXor => logic(!(a ^ b)),
            Or => logic(a | b),
            Xor => logic(a ^ b),
            Compare | CompareLogical => {
                self.set_condition(order(a, b, width, operation == Compare));
                return None;
            }
            _ => return Some(b),
        };
        self.set_condition(code);
        Some(result)
    }

    /// A product or a dividend fills an even register and the odd one after it.
    pub(super) fn on_pair(
        &mut self,
        operation: Operation,
        even: u32,
        by: Value,
        width: u32,
        is_signed: bool,
    ) {
        let (high, low) = (self.core.get(even), self.core.get(even | 1));
        let high = if operation == Operation::DivideSingle { low.shift_signed(63) } else { high };
        let results = match operation {
            Operation::MultiplyPair => Some([low * by, low.high_product(by, width, is_signed)]),
            _ => Value::long_division([high, low], by, width, is_signed),
        };
        let Some([odd_result, even_result]) = results else {
            return self.core.stop(Halt::Division);
        };
        self.set_numbered(even, width, even_result);
        self.set_numbered(even | 1, width, odd_result);
    }
}
