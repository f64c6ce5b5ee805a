//! Names, strings and operand lists inside one statement.

use crate::error::{Problem, Result};
use crate::statement::is_name_char;

/// The name that starts `text`, which may be empty, and exactly what follows it.
pub(crate) fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_name_char(c)).unwrap_or(text.len()))
}

/// What comes before the first space, and what comes after it.
pub(crate) fn split_word(text: &str) -> (&str, &str) {
    text.split_once(' ').map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// The label that starts a statement, and what follows its colon.
pub(crate) fn split_label(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = quoted_length(text).map_or_else(|| split_name(text), |n| text.split_at(n));
    let rest = rest.trim_start().strip_prefix(':').filter(|_| !name.is_empty())?;
    Some((unquote(name), rest.trim_start()))
}

pub(crate) fn without_labels(mut text: &str) -> &str {
    while let Some((_, rest)) = split_label(text) {
        text = rest;
    }
    text
}

/// The length of the string or character constant that starts `text`.
pub(crate) fn quoted_length(text: &str) -> Option<usize> {
    let mut chars = text.chars();
    match chars.next()? {
        '"' => {
            while let Some(c) = chars.next().filter(|&c| c != '"') {
                if c == '\\' {
                    chars.next();
                }
            }
        }
        '\'' => {
            if chars.next() == Some('\\') {
                chars.next();
            }
            if chars.as_str().starts_with('\'') {
                chars.next();
            }
        }
        _ => return None,
    }
    Some(text.len() - chars.as_str().len())
}

pub(crate) fn unquote(text: &str) -> &str {
    text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text)
}

/// Each character outside quotes, with its offset and the depth of brackets after it.
fn unquoted(text: &str) -> impl Iterator<Item = (usize, char, i32)> {
    let (mut resume, mut depth) = (0, 0);
    text.char_indices().filter_map(move |(offset, c)| {
        if offset < resume {
            return None;
        }
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            '"' | '\'' => resume = offset + quoted_length(&text[offset..])?,
            _ => {}
        }
        Some((offset, c, depth))
    })
}

pub(crate) fn is_balanced(text: &str) -> bool {
    unquoted(text).last().is_none_or(|(_, _, depth)| depth == 0)
}

/// Splits at the commas that are outside brackets and quotes.
pub(crate) fn operands(text: &str) -> Vec<&str> {
    if text.trim().is_empty() {
        return Vec::new();
    }
    let commas = unquoted(text).filter(|&(_, c, depth)| c == ',' && depth <= 0);
    let mut start = 0;
    let ends = commas.map(|(offset, ..)| offset).chain([text.len()]);
    ends.map(|end| text[std::mem::replace(&mut start, end + 1)..end].trim()).collect()
}

/// Rewrites each name for which there is a replacement.
pub(crate) fn replace_names<'a>(
    mut text: &str,
    replacement: impl Fn(&str) -> Option<&'a str>,
) -> String {
    let mut replaced = String::new();
    while let Some(start) = text.find(is_name_char) {
        let (name, rest) = split_name(&text[start..]);
        // A vector register's arrangement follows its name: `acc.4s`.
        let (stem, suffix) =
            name.split_at(name.rfind('.').filter(|&n| n > 0).unwrap_or(name.len()));
        replaced.extend([&text[..start], replacement(stem).unwrap_or(stem), suffix]);
        text = rest;
    }
    replaced + text
}

/// The bytes of one or more strings that stand side by side.
pub(crate) fn string_bytes(mut text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        let (string, rest) = text.split_at(quoted_length(text).unwrap_or(0));
        let mut inside = unquote(string).as_bytes();
        if inside.len() == string.len() {
            return Err(Problem::expected("a string in double quotes", text));
        }
        while let Some((&byte, after)) = inside.split_first() {
            inside = after;
            bytes.push(if byte == b'\\' { escape(&mut inside) } else { byte });
        }
        text = rest.trim_start();
        if text.is_empty() {
            return Ok(bytes);
        }
    }
}

/// Reads what follows a backslash.
fn escape(text: &mut &[u8]) -> u8 {
    let Some((&letter, rest)) = text.split_first() else { return b'\\' };
    if matches!(letter, b'0'..=b'7') {
        return digits(text, 8, 3);
    }
    *text = rest;
    match letter {
        b'x' | b'X' => digits(text, 16, usize::MAX),
        b'b' => 8,
        b'f' => 12,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'v' => 11,
        other => other,
    }
}

fn digits(text: &mut &[u8], radix: u32, most: usize) -> u8 {
    let mut value = 0;
    for digit in text.iter().map_while(|&byte| char::from(byte).to_digit(radix)).take(most) {
        value = (value * radix + digit) & 0xff;
        *text = &text[1..];
    }
    value as u8
}
