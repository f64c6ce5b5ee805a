//! The start of a finding.

use unwind_protocol::check::{Finding, Kind};
use unwind_protocol::{Style, Text};

/// So many words tell apart the reasons for not checking a function.
const WORDS_IN_PATTERN: usize = 5;

/// A finding that has yet to be given its place.
pub(crate) fn finding(kind: Kind, message: Text) -> Finding {
    Finding {
        kind,
        impact: None,
        function: None,
        pc: None,
        blamed: None,
        entry: None,
        pattern: if kind == Kind::NotChecked { first_words(&message) } else { String::new() },
        message,
        resembles: None,
        habit: None,
        source: None,
        fix: Vec::new(),
        rewrite: Vec::new(),
    }
}

fn first_words(message: &Text) -> String {
    let opening = message.0.first().filter(|token| token.style == Style::Plain);
    let words =
        opening.into_iter().flat_map(|token| token.text.split(|c: char| !c.is_alphabetic()));
    Vec::from_iter(words.filter(|word| !word.is_empty()).take(WORDS_IN_PATTERN)).join("-")
}
