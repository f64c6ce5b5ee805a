//! Splits text into lines, and removes what terminals, mail, logs and prompts put around them.

use super::margin;

#[derive(Clone)]
pub(crate) struct Line {
    /// From 1.
    pub number: usize,
    /// Without quoting, and with words one space apart.
    pub text: String,
    /// It followed a prompt, which has been removed.
    pub is_command: bool,
}

const PROMPTS: [&str; 9] =
    ["(gdb)", "(lldb)", "(rr)", "(cuda-gdb)", "pwndbg>", "gef➤", "gef>", "gdb-peda$", "$ "];

/// The lines that hold anything.
pub(crate) fn lines(text: &str) -> Vec<Line> {
    let separator = if text.contains('\n') { '\n' } else { '\r' };
    let plain = |raw| {
        let text = Vec::from_iter(without_escapes(raw).split_whitespace()).join(" ");
        margin::after_known(&text).to_owned()
    };
    let texts = Vec::from_iter(text.split(separator).map(plain));
    let shared = margin::Shared::of(&texts);
    let lines = texts.iter().zip(1..).map(|(text, number)| line(shared.after(text), number));
    lines.filter(|line| !line.text.is_empty()).collect()
}

fn line(joined: &str, number: usize) -> Line {
    let mut text = joined.trim_start_matches(['>', ' ']);
    // gdb's pager leaves its question in front of the next line of output.
    if let Some((_, rest)) = text.split_once("without paging--") {
        text = rest.strip_prefix("c ").unwrap_or(rest).trim_start();
    }
    let mut is_command = false;
    while let Some(rest) = PROMPTS.iter().find_map(|prompt| after(text, prompt)) {
        (text, is_command) = (rest.trim_start(), true);
    }
    Line { number, text: text.to_owned(), is_command }
}

fn after<'a>(text: &'a str, prompt: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prompt.len())?;
    start.eq_ignore_ascii_case(prompt).then_some(rest)
}

/// Drops colour codes, byte order marks and zero-width spaces.
fn without_escapes(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '\x1b' => drop(chars.find(char::is_ascii_alphabetic)),
            '\u{feff}' | '\u{200b}' => {}
            _ if c.is_control() && !c.is_whitespace() => {}
            _ => plain.push(c),
        }
    }
    plain
}

pub(crate) fn line_span(first: usize, last: usize) -> String {
    if first == last { format!("line {first}") } else { format!("lines {first} to {last}") }
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
