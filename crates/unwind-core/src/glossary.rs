//! The glossary: the general terms, and then every format's fields and opcodes.
//!
//! A file of terms has paragraphs of `# Topic`, or of a heading above an explanation. The heading
//! is `key key: Title`, or just the name that a `Field` has.

use unwind_protocol::Format;
use unwind_protocol::explore::Term;

use crate::formats::traits;

const OPCODES: &str = "DWARF opcodes";

/// With names, it also has all that nothing on the page points at, and opcodes are spelled in full.
pub fn glossary(with_names: bool) -> Vec<Term> {
    let mut files = vec![include_str!("glossary.txt")];
    files.extend(Format::ALL.map(|format| traits(format).terms));
    files.push(include_str!("formats/terms.txt"));
    files.extend(with_names.then_some(include_str!("names.txt")));
    files.dedup();

    let (mut terms, mut topic) = (Vec::new(), "");
    for paragraph in files.into_iter().flat_map(|file| file.split("\n\n")) {
        if let Some(heading) = paragraph.strip_prefix("# ") {
            topic = heading;
        } else if let Some((head, explanation)) = paragraph.split_once('\n') {
            let (keys, title) = match head.split_once(": ") {
                Some((keys, title)) => (keys.split(' ').map(str::to_owned).collect(), title),
                None => (vec![head.to_owned()], head),
            };
            let prefix = if with_names && topic == OPCODES { "DW_CFA_" } else { "" };
            let explanation = explanation.trim().replace('\n', " ");
            terms.push(Term {
                keys,
                title: format!("{prefix}{title}"),
                topic: topic.to_owned(),
                explanation,
            });
        }
    }
    terms
}
