//! Cuts a source into statements, and a statement into words and operands.
//!
//! Source: "Using as", chapter 3 and each target's "Special Characters".
//!
//! What starts a comment depends on the target: `#` marks an immediate on ARM and AArch64, except
//! at the start of a statement, and `@` is a comment on ARM alone.

mod words;

use unwind_protocol::TargetName;

pub(crate) use words::{
    is_balanced, operands, quoted_length, replace_names, split_label, split_name, split_word,
    string_bytes, unquote, without_labels,
};

use crate::object::Object;
pub(crate) use crate::statement::{Statement, is_name_char};

/// The statements of a source. A `#define` or the like is kept, so that it can be warned of.
pub(crate) fn statements(source: &str, object: &Object) -> Vec<Statement> {
    let mark = object.target.name().map_or("#", TargetName::comment_mark);
    let mut cutter = Cutter {
        mark,
        has_slash_comments: object.dialect.has_slash_comments,
        in_comment: false,
        found: Vec::new(),
    };
    for (number, line) in (1..).zip(source.lines()) {
        cutter.line(number, line);
    }
    cutter.found
}

struct Cutter {
    /// What starts a comment after an instruction.
    mark: &'static str,
    has_slash_comments: bool,
    in_comment: bool,
    found: Vec<Statement>,
}

impl Cutter {
    fn line(&mut self, number: u32, mut rest: &str) {
        // A block comment becomes as many spaces, so that columns stay true.
        let mut text = String::new();
        let mut column = 1;
        let mut is_blank = true;
        while let Some(first) = rest.chars().next() {
            let mut length = first.len_utf8();
            if self.in_comment || rest.starts_with("/*") {
                let skip = if self.in_comment { 0 } else { 2 };
                let end = rest[skip..].find("*/");
                self.in_comment = end.is_none();
                length = end.map_or(rest.len(), |end| skip + end + 2);
                text.extend(rest[..length].chars().map(|_| ' '));
            } else if is_blank && is_preprocessor_line(rest) {
                text.push_str(rest);
                break;
            } else if self.starts_comment(rest, is_blank, &text) {
                break;
            } else if first == ';' {
                self.push(number, column, &text);
                column += text.chars().count() as u32 + 1;
                text.clear();
                is_blank = true;
            } else if first.is_whitespace() || first == '\u{feff}' {
                text.push(' ');
            } else {
                length = quoted_length(rest).unwrap_or(length);
                text.push_str(&rest[..length]);
                is_blank = false;
            }
            rest = &rest[length..];
        }
        self.push(number, column, &text);
    }

    fn starts_comment(&self, rest: &str, is_first: bool, before: &str) -> bool {
        match rest.as_bytes() {
            [b'#', ..] => self.mark == "#" || is_first,
            [b'/', b'/', ..] => true,
            [b'/', ..] => is_first && self.has_slash_comments,
            [b'@', ..] => self.mark == "@" && !before.ends_with('\\'),
            _ => false,
        }
    }

    fn push(&mut self, line: u32, column: u32, text: &str) {
        let trimmed = text.trim_start();
        if !trimmed.is_empty() {
            let column = column + (text.len() - trimmed.len()) as u32;
            self.found.push(Statement {
                text: trimmed.trim_end().into(),
                line,
                column,
                call: None,
            });
        }
    }
}

fn is_preprocessor_line(line: &str) -> bool {
    let word = line.strip_prefix('#').map(|rest| split_name(rest).0);
    matches!(word, Some("include" | "define" | "if" | "ifdef" | "ifndef"))
}
