//! Tables of encodings, for the instructions that no crate decodes.
//!
//! A table is text. The first row whose pattern fits the word, and whose template does not
//! refuse it, gives the spelling.
//!
//! ```text
//! # A comment.
//! let RT = r{25:21}
//! 011111 ..... ..... ..... kkkkkkkkkk 0 = @ {RT},r{20:16},r{15:11}
//!     ldx 21, stdx 149
//! ```
//!
//! A pattern starts at the word's top bit, with one character a bit, or one a nibble after `0x`.
//! `.` is any value. The `k`s together form a key: the indented lines list each name with its key,
//! in hex if the pattern is, and `@` in the template stands for that name.
//!
//! | In a template | Gives |
//! |---|---|
//! | `{22,15:12}` | bit 22 followed by bits 15 to 12, in decimal |
//! | `{s15:2*4}`, `{7:0+1}` | a signed field times 4; a field plus 1 |
//! | `{9:8\|a\|b\|?}` | `a` for 0, `b` for 1; the last choice takes the rest, and `?` refuses |
//! | `{4:0+-31\|sp\|x{4:0}}` | `sp` for 31, else `x` and the field: negatives take the last choice |
//! | `{NAME}` | the template that `let` named, or else what the CPU's code computes |
//! | `<`, `>` | `{`, `}` |

pub(crate) mod reverse;

use crate::instruction::{bits, signed};

/// Computes a named operand, or refuses the row.
pub(crate) type Computed<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(crate) struct Table {
    rows: Vec<Row>,
    named: Vec<(&'static str, &'static str)>,
}

struct Row {
    /// The fixed bits and the key's.
    mask: u64,
    fixed: u64,
    key_mask: u64,
    key_radix: u32,
    template: &'static str,
    /// Each name with the value that its words have under `mask`.
    members: Vec<(u64, &'static str)>,
}

impl Table {
    /// Reads a table for words of `width` bits. Tables are constants, so a slip in one panics.
    pub fn parse(sources: &[&'static str], width: u32) -> Self {
        let mut table = Self { rows: Vec::new(), named: Vec::new() };
        let lines = sources.iter().flat_map(|source| source.lines());
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            assert!(table.add(line, width).is_some(), "bad line in an encoding table: {line}");
        }
        table
    }

    fn add(&mut self, line: &'static str, width: u32) -> Option<()> {
        if line.starts_with(' ') {
            let row = self.rows.last_mut()?;
            return line.split_terminator(',').try_for_each(|member| row.add_member(member));
        }
        let (left, template) = line.split_once(" = ")?;
        match left.strip_prefix("let ") {
            Some(name) => self.named.push((name, template)),
            None => self.rows.push(Row::parse(left, template, width)?),
        }
        Some(())
    }

    pub fn spell(&self, word: u64, computed: Computed) -> Option<String> {
        self.rows.iter().find_map(|row| {
            let name = row.name_of(word)?;
            let mut line = String::new();
            Expansion { table: self, word, name, computed }.write(row.template, &mut line)?;
            Some(if line.contains('<') { line.replace('<', "{").replace('>', "}") } else { line })
        })
    }
}

impl Row {
    fn parse(pattern: &str, template: &'static str, width: u32) -> Option<Self> {
        let (digits, digit_bits) = pattern.strip_prefix("0x").map_or((pattern, 1), |hex| (hex, 4));
        let (mut mask, mut fixed, mut key_mask) = (0, 0, 0);
        let mut shift = width;
        for digit in digits.chars().filter(|&c| c != ' ') {
            shift = shift.checked_sub(digit_bits)?;
            let place = ((1 << digit_bits) - 1) << shift;
            match digit {
                '.' => continue,
                'k' => key_mask |= place,
                _ => fixed |= u64::from(digit.to_digit(1 << digit_bits)?) << shift,
            }
            mask |= place;
        }
        let key_radix = if digit_bits == 4 { 16 } else { 10 };
        let members = if key_mask == 0 { vec![(fixed, "")] } else { Vec::new() };
        shift.is_multiple_of(16).then_some(Self {
            mask,
            fixed,
            key_mask,
            key_radix,
            template,
            members,
        })
    }

    fn add_member(&mut self, member: &'static str) -> Option<()> {
        let (name, key) = member.trim().split_once(' ')?;
        let mut key = u64::from_str_radix(key, self.key_radix).ok()?;
        let mut value = self.fixed;
        for bit in (0..64).filter(|bit| self.key_mask >> bit & 1 == 1) {
            value |= (key & 1) << bit;
            key >>= 1;
        }
        let place = self.members.binary_search_by_key(&value, |member| member.0).err()?;
        self.members.insert(place, (value, name));
        (key == 0).then_some(())
    }

    fn name_of(&self, word: u64) -> Option<&'static str> {
        if word & self.mask & !self.key_mask != self.fixed {
            return None;
        }
        let found = self.members.binary_search_by_key(&(word & self.mask), |member| member.0);
        Some(self.members[found.ok()?].1)
    }
}

/// Fills in templates for one word.
struct Expansion<'a> {
    table: &'a Table,
    word: u64,
    name: &'a str,
    computed: Computed<'a>,
}

impl Expansion<'_> {
    fn write(&self, template: &str, line: &mut String) -> Option<()> {
        let mut rest = template;
        while let Some(at) = rest.find(['{', '@']) {
            line.push_str(&rest[..at]);
            let after = &rest[at + 1..];
            rest = if rest[at..].starts_with('@') {
                line.push_str(self.name);
                after
            } else {
                let (inside, later) = split_outside_braces(after, b'}')?;
                self.write_operand(inside, line)?;
                later
            };
        }
        line.push_str(rest);
        (template != "?").then_some(())
    }

    fn write_operand(&self, operand: &str, line: &mut String) -> Option<()> {
        if let Some((field, choices)) = operand.split_once('|') {
            return self.write(choose(choices, self.field(field)?), line);
        }
        if !operand.starts_with(|c: char| c.is_ascii_uppercase()) {
            line.push_str(&self.field(operand)?.to_string());
        } else if let Some((_, template)) = self.table.named.iter().find(|it| it.0 == operand) {
            self.write(template, line)?;
        } else {
            line.push_str(&(self.computed)(operand)?);
        }
        Some(())
    }

    fn field(&self, field: &str) -> Option<i64> {
        let (field, addend) = field.split_once('+').unwrap_or((field, "0"));
        let (field, factor) = field.split_once('*').unwrap_or((field, "1"));
        let (mut value, mut width) = (0_u64, 0);
        for range in field.trim_start_matches('s').split(',') {
            let (high, low) = range.split_once(':').unwrap_or((range, range));
            let (high, low) = (high.parse().ok()?, low.parse().ok()?);
            value = value << (high - low + 1) | bits(self.word, high, low);
            width += high - low + 1;
        }
        let value = if field.starts_with('s') { signed(value, width) } else { value as i64 };
        Some(value * factor.parse::<i64>().ok()? + addend.parse::<i64>().ok()?)
    }
}

fn choose(mut choices: &str, mut index: i64) -> &str {
    while let Some((choice, later)) = split_outside_braces(choices, b'|') {
        if index == 0 {
            return choice;
        }
        (choices, index) = (later, index - 1);
    }
    choices
}

fn split_outside_braces(text: &str, separator: u8) -> Option<(&str, &str)> {
    let mut depth = 0;
    let at = text.bytes().position(|byte| {
        let found = depth == 0 && byte == separator;
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        found
    })?;
    Some((&text[..at], &text[at + 1..]))
}
