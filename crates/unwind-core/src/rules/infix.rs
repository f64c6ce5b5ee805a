//! Turns an expression's stack operations into a formula, such as `[rsp + rcx*8] + 8`.

use gimli::Operation as Op;
use unwind_isa::Target;
use unwind_protocol::{Register, Style, Text};

use super::expression::{Expression, Operation};

/// `DW_OP_dup` can double a formula with each byte. Past this many tokens, the list reads better.
const MAX_TOKENS: usize = 256;

/// How tightly a formula holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    /// Shifts, bitwise operators and comparisons: few remember their precedence.
    Loose,
    Sum,
    Product,
    Atom,
}

#[derive(Clone)]
pub(super) struct Formula {
    pub text: Text,
    binding: Binding,
    constant: Option<i64>,
    is_register: bool,
}

impl Formula {
    fn atom(text: Text) -> Self {
        Self { text, binding: Binding::Atom, constant: None, is_register: false }
    }

    fn constant(value: i64) -> Self {
        Self { constant: Some(value), ..Self::atom(Text::new().code(number(value))) }
    }

    fn at_least(self, binding: Binding) -> Text {
        if self.binding >= binding {
            self.text
        } else {
            Text::new().code("(").then(self.text).code(")")
        }
    }

    fn wrapped(self, before: &str, after: &str) -> Self {
        Self::atom(Text::new().code(before).then(self.text).code(after))
    }

    fn prefixed(self, operator: &str) -> Self {
        Self::atom(Text::new().code(operator).then(self.at_least(Binding::Atom)))
    }

    fn join(self, operator: &str, binding: Binding, right: Self) -> Self {
        let (left_needs, right_needs) = match (binding, operator) {
            (Binding::Loose, _) => (Binding::Product, Binding::Product),
            (Binding::Sum, " + ") => (Binding::Sum, Binding::Sum),
            (Binding::Sum, _) => (Binding::Sum, Binding::Product),
            _ => (Binding::Product, Binding::Atom),
        };
        Self {
            binding,
            ..Self::atom(self.at_least(left_needs).code(operator).then(right.at_least(right_needs)))
        }
    }

    fn plus(self, right: Self) -> Self {
        match right.constant {
            Some(0) => self,
            Some(value @ ..0) if value != i64::MIN => {
                self.join(" - ", Binding::Sum, Self::constant(-value))
            }
            _ => self.join(" + ", Binding::Sum, right),
        }
    }

    fn binary(self, operation: &Operation, right: Self) -> Option<Self> {
        let (operator, binding) = match (operation, right.constant) {
            (Op::Plus, _) => return Some(self.plus(right)),
            (Op::Shl, Some(bits @ 1..=4)) if self.is_register => {
                return Some(self.join("*", Binding::Product, Self::constant(1 << bits)));
            }
            (Op::Minus, _) => (" - ", Binding::Sum),
            (Op::Mul, _) => ("*", Binding::Product),
            (Op::Div, _) => (" / ", Binding::Product),
            (Op::Mod, _) => (" % ", Binding::Product),
            (Op::And, _) => (" & ", Binding::Loose),
            (Op::Or, _) => (" | ", Binding::Loose),
            (Op::Xor, _) => (" ^ ", Binding::Loose),
            (Op::Shl, _) => (" << ", Binding::Loose),
            (Op::Shr, _) => (" >> ", Binding::Loose),
            (Op::Shra, _) => (" s>> ", Binding::Loose),
            (Op::Eq, _) => (" == ", Binding::Loose),
            (Op::Ne, _) => (" != ", Binding::Loose),
            (Op::Ge, _) => (" >= ", Binding::Loose),
            (Op::Gt, _) => (" > ", Binding::Loose),
            (Op::Le, _) => (" <= ", Binding::Loose),
            (Op::Lt, _) => (" < ", Binding::Loose),
            _ => return None,
        };
        Some(self.join(operator, binding, right))
    }
}

/// `None` if the expression branches, is damaged or is too long to read as one formula.
pub(super) fn formula(
    target: Target,
    name: &dyn Fn(Register) -> Text,
    expression: &Expression,
    starts_with_cfa: bool,
) -> Option<Text> {
    let cfa = || Formula::atom(Text::new().styled(Style::Cfa, "CFA"));
    let register = |number| Formula { is_register: true, ..Formula::atom(name(Register(number))) };
    let mut stack = Vec::from_iter(starts_with_cfa.then(cfa));
    let mut offset = 0;
    while offset < expression.0.len() {
        let (operation, next) = expression.operation_at(target, offset)?;
        offset = next;
        let result = match operation {
            Op::Nop => continue,
            Op::UnsignedConstant { value } => Formula::constant(value as i64),
            Op::SignedConstant { value } => Formula::constant(value),
            Op::Address { address } => Formula::atom(Text::new().code(format!("{address:#x}"))),
            Op::CallFrameCFA => cfa(),
            Op::Register { register: number } => register(number.0),
            Op::RegisterOffset { register: number, offset, .. } => {
                register(number.0).plus(Formula::constant(offset))
            }
            Op::Deref { size, .. } if size == target.address_size => stack.pop()?.wrapped("[", "]"),
            Op::Deref { size, .. } => {
                stack.pop()?.wrapped(&format!("u{}[", 8 * u32::from(size)), "]")
            }
            Op::PlusConstant { value } => stack.pop()?.plus(Formula::constant(value as i64)),
            Op::Abs => stack.pop()?.wrapped("abs(", ")"),
            Op::Neg => stack.pop()?.prefixed("-"),
            Op::Not => stack.pop()?.prefixed("~"),
            Op::Pick { index } => stack.iter().rev().nth(index.into())?.clone(),
            Op::Drop => {
                stack.pop()?;
                continue;
            }
            Op::Swap | Op::Rot => {
                let depth = stack.len().checked_sub(if operation == Op::Swap { 2 } else { 3 })?;
                stack[depth..].rotate_right(1);
                continue;
            }
            _ => {
                let right = stack.pop()?;
                stack.pop()?.binary(&operation, right)?
            }
        };
        let size: usize = result.text.0.iter().map(|token| token.text.len().div_ceil(8)).sum();
        if size > MAX_TOKENS || stack.len() > MAX_TOKENS {
            return None;
        }
        stack.push(result);
    }
    stack.pop().map(|formula| formula.text)
}

/// Small numbers read best in decimal, and masks in hex.
pub(super) fn number(value: i64) -> String {
    if value.unsigned_abs() <= 0xf_ffff { value.to_string() } else { format!("{value:#x}") }
}
