//! What a student has done in one step, and its form in storage and in an answer's link.
//!
//! That form must stay readable for ever. It has an item a line, and then any source:
//!
//! ```text
//! choice 1
//! word 0x7fd0 = 0x2a
//! settled
//! source
//! …
//! ```

use std::fmt;
use std::rc::Rc;

use super::edit::Edit;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Work {
    pub changes: Changes,
    /// The prediction, by its position.
    pub choice: Option<usize>,
    pub help: Help,
    /// The student has asked for these changes to be marked.
    pub is_offered: bool,
    /// The prediction has been tested, or the goal has been reached at some time.
    pub is_settled: bool,
}

/// How a step differs from its start.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes {
    pub edits: Vec<Edit>,
    pub source: Option<Rc<str>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Help {
    #[default]
    None,
    Hint,
    Answer,
}

impl Work {
    /// Passes over lines that it does not know.
    pub fn parse(mut text: &str) -> Self {
        let mut work = Self::default();
        while let Some((line, rest)) = text.split_once('\n') {
            match (line, line.strip_prefix("choice ")) {
                (_, Some(position)) => work.choice = position.parse().ok(),
                ("hint", _) => work.help = Help::Hint,
                ("shown", _) => work.help = Help::Answer,
                ("offered", _) => work.is_offered = true,
                ("settled", _) => work.is_settled = true,
                ("source", _) => {
                    work.changes.source = Some(rest.into());
                    break;
                }
                _ => work.changes.edits.extend(Edit::parse(line)),
            }
            text = rest;
        }
        work
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.choice.iter().try_for_each(|position| writeln!(f, "choice {position}"))?;
        self.changes.edits.iter().try_for_each(|edit| writeln!(f, "{edit}"))?;

        let flags = [
            (self.help == Help::Hint, "hint"),
            (self.help == Help::Answer, "shown"),
            (self.is_offered, "offered"),
            (self.is_settled, "settled"),
        ];
        flags.iter().filter(|(is_so, _)| *is_so).try_for_each(|(_, word)| writeln!(f, "{word}"))?;
        self.changes.source.iter().try_for_each(|source| write!(f, "source\n{source}"))
    }
}

#[test]
fn the_published_form_is_read_and_written() {
    let text = "choice 2\nword 0x10 = 0x2a\nregister 3 = 0x1\npc = 0x40\nmethod sframe\n\
        callers 0x1 0x2\nwatches a = rbx\t[a]\nselect 0x44\nrun 9 from 0x40 call 1, \" from \"\n\
        at 2 taken\nat 3 word 0x8 = 0x1\nat 3 interrupt\nhint\noffered\nsettled\n\
        source\nf:\nsettled\n\tret";
    let work = Work::parse(text);
    assert_eq!((work.choice, work.changes.edits.len(), work.help), (Some(2), 11, Help::Hint));
    assert_eq!(work.changes.source.as_deref(), Some("f:\nsettled\n\tret"));
    assert_eq!(work.to_string(), text);
    assert_eq!(Work::parse("word nonsense\nlater 1\n"), Work::default());
}
