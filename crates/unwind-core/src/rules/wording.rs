//! Rules as short text: `rsp+16`, `[CFA-8]`, `[rsp + rcx*8] + 8`. Brackets mean "the word at".

use gimli::Operation as Op;
use unwind_isa::{RegisterName, Target};
use unwind_protocol::{Register, Style, Text};

use super::infix::{self, number};
use super::{Cfa, Expression, Rule};

/// A longer list of operations is cut, and says so.
const MAX_OPERATIONS: usize = 200;

/// An offset with its sign, as in `+16` and `-8`.
pub fn signed(offset: i64) -> String {
    format!("{offset:+}")
}

/// Words the rules of one entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Wording {
    pub target: Target,
    pub return_address: Register,
}

impl Wording {
    pub fn new(target: Target, return_address: Register) -> Self {
        Self { target, return_address }
    }

    pub fn name(self, register: Register) -> RegisterName {
        let older = self.target.abi().and_then(|abi| abi.older_name(self.return_address, register));
        older.unwrap_or_else(|| self.target.register_name(register))
    }

    /// A register's name in its colour.
    pub fn register(self, register: Register) -> Text {
        let style = if register == self.return_address {
            Style::ReturnAddress
        } else {
            Style::Register(register)
        };
        Text::new().styled(style, self.name(register).to_string())
    }

    pub fn cfa(self, cfa: &Cfa) -> Text {
        match cfa {
            Cfa::Undefined => Text::new().styled(Style::Dim, "undefined"),
            Cfa::Register { register, offset } => self.register(*register).code(signed(*offset)),
            Cfa::Expression(expression) => self.expression(expression, false),
        }
    }

    /// What the caller's register equals.
    pub fn rule(self, rule: &Rule) -> Text {
        let from_cfa = |offset| Text::new().styled(Style::Cfa, "CFA").code(signed(offset));
        let at = |address| Text::new().code("[").then(address).code("]");
        match rule {
            Rule::Undefined => Text::new().styled(Style::Dim, "undefined"),
            Rule::SameValue => Text::new().styled(Style::Dim, "same"),
            Rule::Offset(offset) => at(from_cfa(*offset)),
            Rule::ValOffset(offset) => from_cfa(*offset),
            Rule::Register(source) => self.register(*source),
            Rule::Expression(expression) => at(self.expression(expression, true)),
            Rule::ValExpression(expression) => self.expression(expression, true),
        }
    }

    /// A formula where there is one, and else the operations in braces.
    pub fn expression(self, expression: &Expression, starts_with_cfa: bool) -> Text {
        infix::formula(
            self.target,
            &|register| self.register(register),
            expression,
            starts_with_cfa,
        )
        .unwrap_or_else(|| Text::new().code(format!("{{{}}}", self.operations(expression))))
    }

    /// As in `breg7 (rsp) 160; deref`.
    pub fn operations(self, expression: &Expression) -> String {
        let mut parts = Vec::new();
        let mut offset = 0;
        while let Some(&byte) = expression.0.get(offset) {
            let (text, next) = match self.operation(expression, offset) {
                Some(_) if parts.len() == MAX_OPERATIONS => {
                    (format!("and {} more bytes", expression.0.len() - offset), usize::MAX)
                }
                Some(read) => read,
                None => (format!("unreadable from byte {offset} ({byte:#04x})"), usize::MAX),
            };
            parts.push(text);
            offset = next;
        }
        if parts.is_empty() { "empty".to_owned() } else { parts.join("; ") }
    }

    /// The operation at `offset`, without `DW_OP_`, and the offset of the next.
    pub fn operation(self, expression: &Expression, offset: usize) -> Option<(String, usize)> {
        let (operation, next) = expression.operation_at(self.target, offset)?;
        let opcode = gimli::DwOp(expression.0[offset]);
        let name = opcode.static_string()?.trim_start_matches("DW_OP_");
        let has_operand = next > offset + 1;
        let operands = match operation {
            Op::UnsignedConstant { value } | Op::PlusConstant { value } if has_operand => {
                number(value as i64)
            }
            Op::SignedConstant { value } | Op::FrameOffset { offset: value } => number(value),
            Op::Address { address } => format!("{address:#x}"),
            Op::Register { register } => format!("({})", self.name(Register(register.0))),
            Op::RegisterOffset { register, offset, .. } => {
                format!("({}) {offset}", self.name(Register(register.0)))
            }
            Op::Deref { size: operand, .. } | Op::Pick { index: operand } if has_operand => {
                operand.to_string()
            }
            Op::Bra { target } | Op::Skip { target } => {
                format!("to byte {}", next as i64 + i64::from(target))
            }
            _ => return Some((name.to_owned(), next)),
        };
        Some((format!("{name} {operands}"), next))
    }
}
