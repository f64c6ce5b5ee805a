//! Applies rules to symbolic values of any kind.
//!
//! Only straight-line DWARF expressions are followed. One that does more to a symbol than add a
//! constant to it, align it or load from it, has no result.

use gimli::Operation as Op;
use unwind_isa::Target;
use unwind_protocol::Register;

use super::expression::Operation;
use super::{Cfa, Expression, Rule};

/// A kind of symbolic value. `None` is a value that it cannot name.
pub trait Algebra {
    type Value: Clone;

    fn target(&self) -> Target;
    fn number(&self, number: i64) -> Self::Value;
    fn as_number(&self, value: &Self::Value) -> Option<i64>;
    fn register(&self, register: Register) -> Option<Self::Value>;
    fn add(&self, value: Self::Value, amount: i64) -> Self::Value;
    fn load(&self, address: Self::Value) -> Option<Self::Value>;

    /// `value` with its low `bits` cleared.
    fn align(&self, _value: Self::Value, _bits: u8) -> Option<Self::Value> {
        None
    }

    fn cfa(&self, cfa: &Cfa) -> Option<Self::Value> {
        match cfa {
            Cfa::Undefined => None,
            Cfa::Register { register, offset } => {
                Some(self.add(self.register(*register)?, *offset))
            }
            Cfa::Expression(expression) => self.evaluate(expression, None),
        }
    }

    /// What `rule` gives for the register in `column`.
    fn recover(&self, column: Register, rule: &Rule, cfa: Self::Value) -> Option<Self::Value> {
        match rule {
            Rule::Undefined => None,
            Rule::SameValue => self.register(column),
            Rule::Offset(offset) => self.load(self.add(cfa, *offset)),
            Rule::ValOffset(offset) => Some(self.add(cfa, *offset)),
            Rule::Register(holder) => self.register(*holder),
            Rule::Expression(address) => self.load(self.evaluate(address, Some(cfa))?),
            Rule::ValExpression(value) => self.evaluate(value, Some(cfa)),
        }
    }

    fn evaluate(&self, expression: &Expression, first: Option<Self::Value>) -> Option<Self::Value> {
        let (target, mut offset) = (self.target(), 0);
        let mut stack = Vec::from_iter(first);
        for _ in 0..MAX_OPERATIONS {
            if offset == expression.0.len() {
                return stack.pop();
            }
            let (operation, next) = expression.operation_at(target, offset)?;
            offset = next;
            let value = match operation {
                Op::Nop => continue,
                Op::Drop => {
                    stack.pop()?;
                    continue;
                }
                Op::Pick { index } => stack.iter().rev().nth(index.into())?.clone(),
                Op::UnsignedConstant { value } => self.number(value as i64),
                Op::SignedConstant { value } => self.number(value),
                Op::RegisterOffset { register, offset, .. } => {
                    self.add(self.register(Register(register.0))?, offset)
                }
                Op::PlusConstant { value } => self.add(stack.pop()?, value as i64),
                Op::Deref { size, .. } if size == target.address_size => self.load(stack.pop()?)?,
                operation => {
                    let right = stack.pop()?;
                    self.combine(&operation, stack.pop()?, right)?
                }
            };
            stack.push(value);
        }
        None
    }

    fn combine(
        &self,
        operation: &Operation,
        left: Self::Value,
        right: Self::Value,
    ) -> Option<Self::Value> {
        let number = match (operation, self.as_number(&left), self.as_number(&right)) {
            (Op::Plus, _, Some(b)) => return Some(self.add(left, b)),
            (Op::Plus, Some(a), _) => return Some(self.add(right, a)),
            (Op::Minus, _, Some(b)) => return Some(self.add(left, b.wrapping_neg())),
            (Op::And, Some(a), Some(b)) => a & b,
            (Op::And, _, Some(mask)) if (mask.wrapping_neg() as u64).is_power_of_two() => {
                return self.align(left, mask.trailing_zeros() as u8);
            }
            (Op::Mul, Some(a), Some(b)) => a.wrapping_mul(b),
            (Op::Shl, Some(a), Some(b @ 0..64)) => a << b,
            (Op::Ge, Some(a), Some(b)) => (a >= b).into(),
            (Op::Lt, Some(a), Some(b)) => (a < b).into(),
            _ => return None,
        };
        Some(self.number(number))
    }
}

/// An expression is evaluated at every instruction, and real ones have a dozen operations at most.
const MAX_OPERATIONS: usize = 64;
