//! `.if` and its relatives.

use super::Assembler;
use crate::error::{Problem, Result};
use crate::object::LateProblem;
use crate::syntax::{Statement, operands, unquote};

pub(super) struct Condition {
    opener: Statement,
    is_active: bool,
    /// Whether the branches still to come are all ruled out.
    is_decided: bool,
}

impl Condition {
    pub fn unclosed(self) -> LateProblem {
        (self.opener, Problem::NotClosed(".if".into(), ".endif"))
    }
}

impl Assembler {
    pub(super) fn is_active(&self) -> bool {
        self.conditions.last().is_none_or(|condition| condition.is_active)
    }

    /// `None` if `name` is not a conditional directive.
    pub(super) fn conditional(&mut self, name: &str, rest: &str) -> Option<Result<()>> {
        let unopened = || Problem::NotOpened(name.to_owned(), ".if");
        Some(match name {
            ".endif" => self.conditions.pop().map(drop).ok_or_else(unopened),
            ".else" | ".elseif" if self.conditions.is_empty() => Err(unopened()),
            ".else" => self.branch("", "1"),
            ".elseif" => self.branch("", rest),
            _ => {
                let test = name.strip_prefix(".if").filter(|_| !rest.starts_with('='))?;
                let (opener, is_decided) = (self.object().statement.clone(), !self.is_active());
                self.conditions.push(Condition { opener, is_active: false, is_decided });
                self.branch(test, rest)
            }
        })
    }

    fn branch(&mut self, test: &str, rest: &str) -> Result<()> {
        let is_open = self.conditions.last().is_some_and(|condition| !condition.is_decided);
        let outcome = if is_open { self.holds(test, rest) } else { Ok(false) };
        if let Some(condition) = self.conditions.last_mut() {
            condition.is_active = outcome == Ok(true);
            condition.is_decided |= outcome != Ok(false);
        }
        outcome.map(drop)
    }

    fn holds(&mut self, test: &str, rest: &str) -> Result<bool> {
        let are_equal = || match operands(rest)[..] {
            [left, right] => Ok(unquote(left) == unquote(right)),
            _ => Err(Problem::expected("two strings, with a comma between them", rest)),
        };
        Ok(match test {
            "def" => self.object().symbols.is_defined(rest),
            "ndef" | "notdef" => !self.object().symbols.is_defined(rest),
            "b" => rest.is_empty(),
            "nb" => !rest.is_empty(),
            "c" | "eqs" => are_equal()?,
            "nc" | "nes" => !are_equal()?,
            "" | "ne" => self.context.constant(rest)? != 0,
            "eq" => self.context.constant(rest)? == 0,
            "lt" => self.context.constant(rest)? < 0,
            "le" => self.context.constant(rest)? <= 0,
            "gt" => self.context.constant(rest)? > 0,
            "ge" => self.context.constant(rest)? >= 0,
            _ => return Err(Problem::UnknownDirective(format!(".if{test}"), None)),
        })
    }
}
