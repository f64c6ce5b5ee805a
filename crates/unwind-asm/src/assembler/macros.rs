//! `.macro`, `.rept`, `.irp` and `.irpc`.
//!
//! Source: "Using as", ".macro".
//!
//! Arguments are separated by commas or by spaces, but the spaces in `a + b` separate nothing.

use std::rc::Rc;

use super::Assembler;
use crate::error::{Limit, Problem, Result};
use crate::limits;
use crate::syntax::{self, Statement, is_name_char, quoted_length, split_name, unquote};

const REPEATS: [&str; 4] = [".rept", ".rep", ".irp", ".irpc"];

pub(super) struct Macro {
    parameters: Vec<Parameter>,
    body: Vec<Statement>,
}

struct Parameter {
    name: String,
    default: String,
    is_required: bool,
    takes_rest: bool,
}

impl Assembler {
    /// `None` if `name` has nothing to do with macros.
    pub(super) fn macro_directive(&mut self, name: &str, rest: &str) -> Option<Result<()>> {
        let unopened = |opener| Problem::NotOpened(name.to_owned(), opener);
        Some(match name {
            ".macro" => self.define_macro(rest),
            ".purgem" => {
                self.macros.remove(&rest.to_ascii_lowercase());
                Ok(())
            }
            ".exitm" => {
                let conditions = self.input.exit_macro().ok_or_else(|| unopened(".macro"));
                conditions.map(|open| self.conditions.truncate(open))
            }
            ".rept" | ".rep" => self.repeat(rest),
            ".irp" | ".irpc" => self.iterate(rest, name == ".irpc"),
            ".endm" => Err(unopened(".macro")),
            ".endr" => Err(unopened(".rept")),
            _ => return None,
        })
    }

    fn define_macro(&mut self, header: &str) -> Result<()> {
        let body = self.input.body(&[".macro"], ".endm")?;
        let (name, rest) = split_name(header);
        if name.is_empty() {
            return Err(Problem::expected("the macro's name", header));
        }
        let parameters = arguments(after_separator(rest)).map(|(text, _)| parameter(text));
        let definition = Macro { parameters: parameters.collect::<Result<_>>()?, body };
        match self.macros.insert(name.to_ascii_lowercase(), Rc::new(definition)) {
            Some(_) => Err(Problem::Redefined(name.to_owned())),
            None => Ok(()),
        }
    }

    pub(super) fn call_macro(&mut self, definition: &Macro, text: &str) -> Result<()> {
        let number = self.macro_calls.to_string();
        self.macro_calls += 1;
        let mut values = definition.bind(text)?;
        values.push(("@", &number));
        let caller = &self.context.object.statement;
        let call = caller.call.clone().unwrap_or_else(|| Rc::new(caller.clone()));
        let mut statements = self.expand(&definition.body, &values)?;
        statements.iter_mut().for_each(|statement| statement.call = Some(call.clone()));
        self.input.push(statements, 1, Some(self.conditions.len()))
    }

    fn repeat(&mut self, count: &str) -> Result<()> {
        let body = self.input.body(&REPEATS, ".endr")?;
        let rounds = u64::try_from(self.context.constant(count)?);
        let negative = || Problem::OutOfRange(count.to_owned(), "a count cannot be negative");
        self.input.push(body, rounds.map_err(|_| negative())?, None)
    }

    fn iterate(&mut self, header: &str, by_character: bool) -> Result<()> {
        let body = self.input.body(&REPEATS, ".endr")?;
        let (name, rest) = split_name(header);
        let list = after_separator(rest);
        let mut values: Vec<&str> = if by_character {
            unquote(list).matches(|c| c != ' ').collect()
        } else {
            arguments(list).map(|(value, _)| unquote(value)).collect()
        };
        if values.is_empty() {
            values.push("");
        }
        let mut statements = Vec::new();
        for value in values {
            statements.extend(self.expand(&body, &[(name, value)])?);
        }
        self.input.push(statements, 1, None)
    }

    fn expand(&mut self, body: &[Statement], values: &[(&str, &str)]) -> Result<Vec<Statement>> {
        let mut expanded = Vec::new();
        for statement in body {
            let text = substitute(&statement.text, values)?;
            self.input.count(text.len())?;
            // An argument may hold several statements.
            let parts = syntax::statements(&text, &self.context.object).into_iter();
            expanded.extend(parts.map(|part| Statement { text: part.text, ..statement.clone() }));
        }
        Ok(expanded)
    }
}

impl Macro {
    fn bind<'a>(&'a self, text: &'a str) -> Result<Vec<(&'a str, &'a str)>> {
        let mut values = vec![""; self.parameters.len()];
        let mut unnamed = 0..values.len();
        for (argument, to_end) in arguments(text) {
            let named = argument.split_once('=').and_then(|(name, value)| {
                Some((self.parameters.iter().position(|p| p.name == name.trim())?, value.trim()))
            });
            let (index, value) = named
                .or_else(|| Some((unnamed.next()?, argument)))
                .ok_or_else(|| Problem::expected("no more arguments", argument))?;
            if self.parameters[index].takes_rest && named.is_none() {
                values[index] = to_end;
                break;
            }
            values[index] = unquote(value);
        }
        let pairs = self.parameters.iter().zip(values).map(|(parameter, value)| match value {
            "" if parameter.is_required => Err(Problem::MissingArgument(parameter.name.clone())),
            "" => Ok((parameter.name.as_str(), parameter.default.as_str())),
            _ => Ok((parameter.name.as_str(), value)),
        });
        pairs.collect()
    }
}

fn parameter(text: &str) -> Result<Parameter> {
    let (head, default) = text.split_once('=').unwrap_or((text, ""));
    let (name, qualifier) = split_name(head);
    let qualifier = qualifier.trim_matches([' ', ':']);
    if name.is_empty() || !["", "req", "vararg"].contains(&qualifier) {
        return Err(Problem::expected("a parameter, such as `size=8` or `name:req`", text));
    }
    Ok(Parameter {
        name: name.to_owned(),
        default: unquote(default.trim()).to_owned(),
        is_required: qualifier == "req",
        takes_rest: qualifier == "vararg",
    })
}

fn after_separator(text: &str) -> &str {
    let text = text.trim_start();
    text.strip_prefix(',').unwrap_or(text).trim_start()
}

/// Each argument, and the text from its start to the end of the list.
fn arguments(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let to_end = Some(text).filter(|text| !text.is_empty())?;
        let (argument, rest) = text.split_at(argument_length(text));
        text = after_separator(rest);
        Some((argument.trim_end(), to_end))
    })
}

fn argument_length(text: &str) -> usize {
    let ends_term = |c| is_name_char(c) || matches!(c, ')' | ']' | '"');
    let starts_term = |c| is_name_char(c) || matches!(c, '"' | '%' | '#' | '\\');
    let (mut offset, mut depth) = (0, 0);
    while let Some(c) = text[offset..].chars().next() {
        let (before, rest) = text.split_at(offset);
        match c {
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            ',' if depth <= 0 => break,
            ' ' if depth <= 0
                && before.ends_with(ends_term)
                && rest.trim_start().starts_with(starts_term) =>
            {
                break;
            }
            _ => {}
        }
        offset += quoted_length(rest).unwrap_or(c.len_utf8());
    }
    offset
}

fn substitute(mut text: &str, values: &[(&str, &str)]) -> Result<String> {
    let mut result = String::new();
    while let Some((before, after)) = text.split_once('\\') {
        result.push_str(before);
        let (name, rest) =
            if after.starts_with('@') { after.split_at(1) } else { split_name(after) };
        text = if let Some((_, value)) = values.iter().find(|(known, _)| *known == name) {
            result.push_str(value);
            rest
        } else if let Some(rest) = after.strip_prefix("()") {
            rest
        } else {
            result.push('\\');
            after
        };
        if result.len() > limits::SOURCE_BYTES {
            return Err(Limit::Text.into());
        }
    }
    Ok(result + text)
}
