//! How a throw ends.

use unwind_protocol::{Style, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Caught,
    Terminate(Reason),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    NoHandler,
    /// Or an exception specification.
    Noexcept,
    NoUnwindData,
    /// The program's own code ends it, in a cleanup or a handler.
    OwnCall,
}

impl Outcome {
    pub fn key(self) -> &'static str {
        match self {
            Self::Caught => "caught",
            Self::Terminate(_) => "terminate",
            Self::Unknown => "unknown",
        }
    }

    pub fn reason(self) -> Option<&'static str> {
        let Self::Terminate(reason) = self else { return None };
        match reason {
            Reason::NoHandler => Some("no-handler"),
            Reason::Noexcept => Some("noexcept"),
            Reason::NoUnwindData => Some("no-unwind-data"),
            Reason::OwnCall => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub outcome: Outcome,
    /// The frame that decided. There is none if the search ran out of frames.
    pub frame: Option<usize>,
    /// A clause, with no capital and no full stop.
    pub message: Text,
    /// Whole sentences.
    pub advice: Text,
}

/// Why something cannot be known, and what would make it known.
#[derive(Clone, Debug)]
pub(crate) struct Doubt {
    pub message: Text,
    pub advice: Text,
}

impl Doubt {
    pub fn not_in_link(what: &str) -> Self {
        Self {
            message: format!("this link does not say {what}").into(),
            advice: "Open the files that the link was made from.".into(),
        }
    }
}

impl From<Doubt> for Verdict {
    fn from(Doubt { message, advice }: Doubt) -> Self {
        Self { outcome: Outcome::Unknown, frame: None, message, advice }
    }
}

pub(crate) fn no_unwind_advice() -> Text {
    Text::from("An ")
        .code("extern \"C\"")
        .plain(" function aborts, and so does a drop during a panic. Use ")
        .code("extern \"C-unwind\"")
        .plain(" or ")
        .code("catch_unwind")
        .plain(".")
}

pub(crate) fn noexcept_advice() -> Text {
    Text::from("Catch the exception inside it, or take away its ")
        .code("noexcept")
        .plain(". A destructor is noexcept unless it says otherwise.")
}

/// A clause as a sentence.
pub(crate) fn sentence(clause: &Text) -> Text {
    let mut text = clause.clone();
    if let Some(first) = text.0.first_mut().filter(|token| token.style == Style::Plain)
        && let Some(letter) = first.text.get_mut(..1)
    {
        letter.make_ascii_uppercase();
    }
    text.plain(".")
}
