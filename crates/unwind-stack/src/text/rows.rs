//! One line of a memory dump.
//!
//! | Tool | Line |
//! |---|---|
//! | gdb `x/gx`, lldb `-fx` | `0x7ffc10 <buffer>: 0x0000000000401136 0x0000000000000000` |
//! | lldb `memory read` | `0x7ffc10: 36 11 40 00 6.@.` |
//! | `xxd` | `00000010: 3611 4000 6.@.` |
//! | `hexdump -C` | `00000010 36 11 40 00 \|6.@.\|` |
//!
//! The column of characters can itself look like hex, so it is recognised by what it must say.

use super::annotations::without_annotations;
use super::clean::Line;
use crate::hex::{after_prefix, is_hex, parse_bytes, parse_hex};

pub(super) struct Row {
    pub address: u64,
    /// The address had no `0x`, so it may be an offset into a file.
    pub is_bare: bool,
    pub content: Content,
}

pub(super) enum Content {
    /// Numbers, each with its count of digits, and any text after them that is not one.
    Values(Vec<(u64, usize)>, Option<String>),
    Bytes(Groups),
    /// An offset alone, as ends a `hexdump`.
    End,
    Doubtful(&'static str),
}

pub(super) struct Groups {
    pub groups: Vec<Vec<u8>>,
    /// Whether each group is backwards, as from `xxd -e`, if the characters tell.
    pub is_reversed: Option<bool>,
    /// Text after the bytes that is neither bytes nor their characters.
    pub stray: Option<String>,
}

pub(super) fn is_row(line: &Line) -> bool {
    row(&line.text).is_some()
}

pub(super) fn row(text: &str) -> Option<Row> {
    let is_bare = after_prefix(text).is_none();
    let text = if is_bare { text.to_owned() } else { without_annotations(text) };
    let (first, rest) = text.split_once(' ').unwrap_or((&text, ""));
    let (digits, has_colon) =
        first.strip_suffix(':').map_or((first, false), |digits| (digits, true));
    let address =
        parse_hex(digits).filter(|_| if is_bare { digits.len() >= 7 } else { has_colon })?;
    let word = rest.split(' ').next().unwrap_or_default();
    let content = match word {
        "" if is_bare && !has_colon => Content::End,
        _ if after_prefix(word).is_some() => values(rest),
        _ if !is_hex(word.trim_start_matches('-')) => return None,
        _ if is_bare && !has_colon && word.len() != 2 => {
            Content::Doubtful("the byte order of these groups is not shown; use `hexdump -C`")
        }
        _ if !is_bare && !word.contains(|c: char| c.is_ascii_digit()) && word.len() != 2 => {
            return None;
        }
        _ => match groups(rest) {
            // gdb prints decimal in this shape too, but never with lldb's characters or padding.
            Some(groups) if is_bare || is_lldb(&groups, rest) => Content::Bytes(groups),
            _ => Content::Doubtful("these values are not plainly hex; in gdb, use `x/gx`"),
        },
    };
    Some(Row { address, is_bare, content })
}

fn is_lldb(row: &Groups, text: &str) -> bool {
    let has_characters = text.split(' ').count() > row.groups.len();
    let is_plainly_hex = text
        .split(' ')
        .any(|word| word.starts_with('0') || !word.bytes().all(|byte| byte.is_ascii_digit()));
    row.groups[0].len() == 1 && row.stray.is_none() && (has_characters || is_plainly_hex)
}

fn values(text: &str) -> Content {
    let mut values = Vec::new();
    for word in text.split(' ') {
        match after_prefix(word).and_then(|digits| Some((parse_hex(word)?, digits.len()))) {
            Some(value) => values.push(value),
            None if word.eq_ignore_ascii_case("cannot") => break,
            None => return Content::Values(values, Some(word.to_owned())),
        }
    }
    Content::Values(values, None)
}

fn groups(text: &str) -> Option<Groups> {
    /// `xxd -c` allows no more.
    const MAX_GROUPS: usize = 256;
    let words: Vec<_> = text.split(' ').take(2 * MAX_GROUPS).collect();
    let mut row = Groups { groups: Vec::new(), is_reversed: None, stray: None };
    for (index, word) in words.iter().enumerate() {
        if index > 0 {
            let rest = words[index..].concat();
            let (forwards, backwards) =
                (spells(&rest, &row.groups, false), spells(&rest, &row.groups, true));
            if forwards || backwards {
                row.is_reversed = (forwards != backwards).then_some(backwards);
                break;
            }
        }
        match parse_bytes(word).filter(|_| word.len() <= words[0].len()) {
            Some(group) => row.groups.push(group),
            None => {
                // Characters that were edited or mangled do no harm; a broken byte does.
                let count: usize = row.groups.iter().map(Vec::len).sum();
                let is_characters = count.is_multiple_of(8) && word.len() != words[0].len();
                row.stray = (!is_characters).then(|| (*word).to_owned());
                break;
            }
        }
    }
    (!row.groups.is_empty()).then_some(row)
}

/// Whether `text`, which has no spaces, is the column of characters for these bytes.
fn spells(text: &str, groups: &[Vec<u8>], is_reversed: bool) -> bool {
    let bytes = groups.iter().flat_map(|group| {
        (0..group.len()).map(move |at| group[if is_reversed { group.len() - 1 - at } else { at }])
    });
    let shown = bytes
        .filter(|&byte| byte != b' ')
        .map(|byte| if byte.is_ascii_graphic() { byte.to_ascii_lowercase() } else { b'.' });
    let is_it = |text: &str| text.bytes().map(|byte| byte.to_ascii_lowercase()).eq(shown.clone());
    is_it(text) || text.strip_prefix('|').and_then(|text| text.strip_suffix('|')).is_some_and(is_it)
}
