//! Reads a table backwards, from an instruction's text to its word, for the assembler.
//!
//! Operands are bare numbers with no spaces, such as `31,-8(1)`. A template's choices can look
//! alike, so each is tried in turn.

use super::{Row, Table, choose, split_outside_braces};

/// Stands for a label among the operands. Its field is left zero.
pub const TARGET_OPERAND: &str = "TARGET";

pub(crate) fn encode(table: &Table, mnemonic: &str, operands: &str) -> Option<u64> {
    let line = format!("{mnemonic} {operands}");
    table.rows.iter().find_map(|row| encode_row(table, row, &line))
}

fn encode_row(table: &Table, row: &Row, line: &str) -> Option<u64> {
    let starts_with_name = row.template.starts_with('@');
    let members =
        row.members.iter().filter(|(_, name)| !starts_with_name || line.starts_with(name));
    members.into_iter().find_map(|&(bits, name)| {
        Search { table, name }.solve(&[row.template], line, Partial { bits, known: row.mask })
    })
}

/// A word with only some of its bits decided.
#[derive(Clone, Copy)]
struct Partial {
    bits: u64,
    known: u64,
}

impl Partial {
    /// Takes a number of the field's width, whether signed or not, as gas does.
    fn with(mut self, field: &str, number: i64) -> Option<Self> {
        let (field, addend) = field.split_once('+').unwrap_or((field, "0"));
        let (field, factor) = field.split_once('*').unwrap_or((field, "1"));
        let (number, factor) =
            (number.checked_sub(addend.parse().ok()?)?, factor.parse::<i64>().ok()?);
        let mut value = (number % factor == 0).then_some(number / factor)?;
        for range in field.trim_start_matches('s').rsplit(',') {
            let (high, low) = range.split_once(':').unwrap_or((range, range));
            let (high, low): (u32, u32) = (high.parse().ok()?, low.parse().ok()?);
            let mask = ((2 << (high - low)) - 1) << low;
            let bits = (value as u64) << low & mask;
            if (bits ^ self.bits) & self.known & mask != 0 {
                return None;
            }
            self = Self { bits: self.bits | bits, known: self.known | mask };
            value >>= high - low + 1;
        }
        matches!(value, 0 | -1).then_some(self)
    }
}

struct Search<'a> {
    table: &'a Table,
    name: &'a str,
}

impl Search<'_> {
    /// Matches `line` against `templates`, one after another.
    fn solve(&self, templates: &[&str], line: &str, word: Partial) -> Option<u64> {
        let Some((template, later)) = templates.split_first() else {
            return line.trim().is_empty().then_some(word.bits);
        };
        let Some(at) = template.find(['{', '@']) else {
            return self.solve(later, line.strip_prefix(template)?, word);
        };
        let (literal, after) = (&template[..at], &template[at + 1..]);
        if template[at..].starts_with('@') {
            let line = line.strip_prefix(literal)?.strip_prefix(self.name)?;
            return self.solve(&[&[after], later].concat(), line, word);
        }
        let is_operand = literal.contains(' ') || !line.contains(' ');
        let is_register_prefix = |c: char| is_operand && (c == '%' || c.is_ascii_lowercase());
        let line = line.strip_prefix(literal.trim_end_matches(is_register_prefix))?;
        let (operand, after) = split_outside_braces(after, b'}')?;
        self.solve_operand(operand, &[&[after], later].concat(), line, word)
    }

    fn solve_operand(
        &self,
        operand: &str,
        later: &[&str],
        line: &str,
        word: Partial,
    ) -> Option<u64> {
        let first = |template, word| self.solve(&[&[template], later].concat(), line, word);
        if let Some((field, choices)) = operand.split_once('|') {
            let last = choose(choices, i64::MAX);
            return (0..=choices.matches('|').count() as i64).find_map(|index| {
                // A last choice that spells out the field stands for any of its values.
                let choice = choose(choices, index);
                let decided = word.with(field, index).and_then(|word| first(choice, word));
                decided.or_else(|| {
                    first(choice, word)
                        .filter(|_| choice == last && field.contains(':') && last.contains('{'))
                })
            });
        }
        if let Some((_, template)) = self.table.named.iter().find(|(name, _)| *name == operand) {
            return first(template, word);
        }
        if operand == TARGET_OPERAND {
            return first(TARGET_OPERAND, word);
        }
        let (number, line) = line.split_at(line.find([',', '(', ')']).unwrap_or(line.len()));
        self.solve(later, line, word.with(operand, number.parse().ok()?)?)
    }
}
