//! What can be wrong with a statement, and where to point.

use unwind_protocol::playground::Diagnostic;

use crate::limits;
use crate::statement::{Statement, is_name_char};

pub(crate) type Result<T, E = Problem> = std::result::Result<T, E>;

/// A fault of one statement. The text that a variant quotes is the place to point at.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Problem {
    #[error("expected {what}{}", found_instead(.found))]
    Expected { what: &'static str, found: String },
    #[error("`{0}` is not a directive{hint}", hint = suggestion(.1))]
    UnknownDirective(String, Option<&'static str>),
    #[error("`{0}` is not supported: {1}")]
    Unsupported(String, &'static str),
    #[error("`{0}` is not a register of {1}")]
    UnknownRegister(String, String),
    #[error("`{0}` is not a constant that is known at this line")]
    NotConstant(String),
    #[error("`{0}` is out of range: {1}")]
    OutOfRange(String, &'static str),
    #[error("`{0}` is already defined")]
    Redefined(String),
    #[error("`{0}` is not defined")]
    Undefined(String),
    #[error("`{0}` has no `{1}` before it")]
    NotOpened(String, &'static str),
    #[error("`{0}` has no `{1}` after it")]
    NotClosed(String, &'static str),
    #[error("the `{0}` of line {1} is still open")]
    StillOpen(&'static str, u32),
    #[error("an offset of {offset} cannot be encoded: it must be a multiple of {factor}")]
    Unfactorable { text: String, offset: i64, factor: u64 },
    #[error("the macro needs a value for `{0}`")]
    MissingArgument(String),
    #[error("division by zero")]
    DivisionByZero,
    #[error("only the linker could work out this value")]
    NeedsLinker,
    #[error("the value {0} does not fit in this instruction or field")]
    DoesNotFit(i64),
    #[error("this would move the location backwards")]
    MovesBackwards,
    #[error("{0}")]
    Raised(String),
    #[error("the C preprocessor is not run, so this line is a comment; use `gcc -E` first")]
    Preprocessor,
    #[error("`{0}` was not encoded, so its size in bytes is assumed to be {1}")]
    SizeAssumed(String, usize),
    #[error("this is a binary file, not assembly")]
    Binary,
    #[error(transparent)]
    Limit(#[from] Limit),
}

/// A limit that was passed. Assembly stops there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Limit {
    #[error("the source, or what its macros expand to, is over {} MiB", limits::SOURCE_BYTES >> 20)]
    Text,
    #[error("the source expands to more than {} statements", limits::STATEMENTS)]
    Statements,
    #[error("macros and repeats are nested more than {} deep", limits::NESTING)]
    Nesting,
    #[error("the expression is circular, or takes more than {} steps", limits::EXPRESSION_STEPS)]
    Expression,
    #[error("the output is over {} MiB", limits::OUTPUT_BYTES >> 20)]
    Output,
    #[error("sizes still depend on one another after {} passes", limits::LAYOUT_PASSES)]
    Layout,
    #[error("the table needs more than {} different CIEs", limits::CIES)]
    Cies,
}

fn found_instead(found: &str) -> String {
    if found.is_empty() { String::new() } else { format!(", but found `{found}`") }
}

fn suggestion(name: &Option<&str>) -> String {
    name.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

impl Problem {
    pub(crate) fn expected(what: &'static str, found: &str) -> Self {
        Self::Expected { what, found: found.trim().chars().take(60).collect() }
    }

    fn culprit(&self) -> Option<&str> {
        match self {
            Self::Expected { found: text, .. }
            | Self::Unfactorable { text, .. }
            | Self::UnknownDirective(text, _)
            | Self::Unsupported(text, _)
            | Self::UnknownRegister(text, _)
            | Self::NotConstant(text)
            | Self::OutOfRange(text, _)
            | Self::Redefined(text)
            | Self::Undefined(text)
            | Self::SizeAssumed(text, _) => Some(text),
            _ => None,
        }
    }

    /// Points at the quoted text, or else at the statement, or at the macro call that made it.
    pub(crate) fn at(&self, statement: &Statement, is_error: bool) -> Diagnostic {
        let mut message = self.to_string();
        let written = statement.written();
        let text = &*written.text;
        let mut marked = 0..text.len();
        if statement.call.is_some() {
            message += &format!(" (in a macro, at line {})", statement.line);
        } else if let Some(culprit) = self.culprit() {
            marked = locate(text, culprit).map_or(marked, |start| start..start + culprit.len());
        }
        let count = |text: &str| text.chars().count() as u32;
        let column = written.column + count(&text[..marked.start]);
        let length = count(&text[marked]).max(1);
        Diagnostic { is_error, line: written.line, column, length, message }
    }
}

/// Prefers a match that is a whole word. What is missing is missing at the end.
fn locate(text: &str, culprit: &str) -> Option<usize> {
    if culprit.is_empty() {
        return Some(text.len());
    }
    let is_word = is_name_char;
    let stands_alone = |&start: &usize| {
        !text[..start].ends_with(is_word) && !text[start + culprit.len()..].starts_with(is_word)
    };
    let mut starts = text.match_indices(culprit).map(|(start, _)| start);
    starts.find(stands_alone).or_else(|| text.rfind(culprit))
}
