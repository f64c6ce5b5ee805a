//! Reads an expression.
//!
//! gas's precedence is not C's: `|`, `&` and `^` bind tighter than `+`, and shifts as tightly
//! as `*`.

use crate::error::{Limit, Problem, Result};
use crate::expr::Operator::*;
use crate::expr::{Expr, Operator};
use crate::limits;
use crate::object::Object;
use crate::syntax::{quoted_length, split_name, string_bytes, unquote};

/// Longer spellings come before their prefixes.
const OPERATORS: [(&str, Operator, u8); 20] = [
    ("<<", ShiftLeft, 6),
    (">>", ShiftRight, 6),
    ("==", Equal, 3),
    ("!=", NotEqual, 3),
    ("<>", NotEqual, 3),
    ("<=", LessOrEqual, 3),
    (">=", GreaterOrEqual, 3),
    ("&&", Both, 2),
    ("||", Either, 1),
    ("*", Multiply, 6),
    ("/", Divide, 6),
    ("%", Remainder, 6),
    ("|", Or, 5),
    ("&", And, 5),
    ("^", Xor, 5),
    ("!", OrNot, 5),
    ("+", Add, 4),
    ("-", Subtract, 4),
    ("<", Less, 3),
    (">", Greater, 3),
];

/// Names are bound here, so a later `.set` of the same name does not change the result.
pub(crate) fn parse(text: &str, object: &mut Object) -> Result<Expr> {
    let mut parser = Parser { rest: text, object, steps: limits::EXPRESSION_STEPS };
    let expr = parser.binary(0)?;
    match parser.rest.trim() {
        "" => Ok(expr),
        rest => Err(Problem::expected("an operator or the end of the operand", rest)),
    }
}

struct Parser<'a> {
    rest: &'a str,
    object: &'a mut Object,
    steps: usize,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn binary(&mut self, weaker: u8) -> Result<Expr> {
        let mut left = self.unary()?;
        loop {
            let rest = self.rest.trim_start();
            match OPERATORS.iter().find(|(token, ..)| rest.starts_with(token)) {
                Some(&(token, operator, strength)) if strength > weaker => {
                    self.eat(token);
                    left = Expr::binary(operator, left, self.binary(strength)?);
                }
                _ => return Ok(left),
            }
        }
    }

    fn unary(&mut self) -> Result<Expr> {
        self.steps = self.steps.checked_sub(1).ok_or(Limit::Expression)?;
        let with =
            |operator, number, operand| Expr::binary(operator, Expr::Number(number), operand);
        if self.eat("-") {
            Ok(with(Subtract, 0, self.unary()?))
        } else if self.eat("~") {
            Ok(with(Xor, -1, self.unary()?))
        } else if self.eat("!") {
            Ok(with(And, 1, with(Equal, 0, self.unary()?)))
        } else if self.eat("+") {
            self.unary()
        } else {
            let primary = self.primary()?;
            Ok(self.modified(primary))
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        if self.eat("(") {
            let inside = self.binary(0)?;
            return self
                .eat(")")
                .then_some(inside)
                .ok_or_else(|| Problem::expected("`)`", self.rest));
        }
        let text = self.rest.trim_start();
        let (word, rest) =
            quoted_length(text).map_or_else(|| split_name(text), |n| text.split_at(n));
        self.rest = rest;
        match word.as_bytes() {
            [] => Err(Problem::expected("a number or a name", text)),
            [b'.'] => Ok(Expr::At(self.object.here())),
            [b'\'', ..] => character(word),
            [b'0'..=b'9', ..] => self.number_or_local_label(word),
            _ => Ok(Expr::Symbol(self.object.symbols.named(unquote(word)))),
        }
    }

    fn number_or_local_label(&mut self, word: &str) -> Result<Expr> {
        let label = |direction| word.strip_suffix(direction)?.parse().ok();
        if let Some(label) = label('f') {
            return Ok(Expr::Symbol(self.object.symbols.next_local(label)));
        }
        if let Some(label) = label('b') {
            let symbol = self.object.symbols.last_local(label);
            return symbol.map(Expr::Symbol).ok_or_else(|| Problem::Undefined(word.to_owned()));
        }
        number(word).map(Expr::Number).ok_or_else(|| Problem::expected("a 64-bit number", word))
    }

    /// Reads `@PLT`, `@toc@ha`, ARM's `(GOT)` and the like.
    fn modified(&mut self, mut expr: Expr) -> Expr {
        loop {
            let (name, rest) = match (self.rest.split_at_checked(1), &expr) {
                (Some(("@", rest)), _) => split_name(rest),
                (Some(("(", rest)), Expr::Symbol(_)) => match split_name(rest) {
                    (name, rest) if rest.starts_with(')') => (name, &rest[1..]),
                    _ => return expr,
                },
                _ => return expr,
            };
            self.rest = rest;
            let is_call = ["plt", "notoc", "local"].iter().any(|m| name.eq_ignore_ascii_case(m));
            expr = match expr {
                Expr::Symbol(symbol) if is_call => Expr::Plt(symbol),
                _ => Expr::Linked,
            };
        }
    }
}

fn number(word: &str) -> Option<i64> {
    let word = word.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', ..] => (word, 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(|number| number as i64)
}

fn character(word: &str) -> Result<Expr> {
    let byte = match word.as_bytes() {
        [_, b'\\', _, ..] => string_bytes(&format!("\"{}\"", &word[1..]))?.first().copied(),
        bytes => bytes.get(1).copied(),
    };
    byte.map(|byte| Expr::Number(byte.into())).ok_or_else(|| Problem::expected("a character", ""))
}
