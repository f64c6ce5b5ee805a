//! The glossary: the general terms of `glossary.txt`, and then every format's fields and opcodes.

use unwind_protocol::explore::Term;

/// Paragraphs of `# Topic`, or of `key key: Title` above an explanation.
const GENERAL: &str = include_str!("glossary.txt");

pub(super) fn terms() -> Vec<Term> {
    let mut terms = Vec::new();
    let mut topic = "";
    for paragraph in GENERAL.split("\n\n") {
        if let Some(heading) = paragraph.strip_prefix("# ") {
            topic = heading;
        } else if let Some((head, explanation)) = paragraph.split_once('\n')
            && let Some((keys, title)) = head.split_once(": ")
        {
            terms.push(Term {
                keys: keys.split(' ').map(str::to_owned).collect(),
                title: title.to_owned(),
                topic: topic.to_owned(),
                explanation: explanation.trim().replace('\n', " "),
            });
        }
    }
    for &(topic, fields) in unwind_core::TERMS {
        terms.extend(fields.iter().map(|&(name, explanation)| Term {
            keys: vec![name.to_owned()],
            title: name.to_owned(),
            topic: topic.to_owned(),
            explanation: explanation.to_owned(),
        }));
    }
    terms
}
