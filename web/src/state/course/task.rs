//! What an exercise asks for.

use super::edit::Edit;
use super::lesson::LessonStep;
use super::probe::Probe;

#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    /// Say what the probe will read once the edits are made.
    Predict { probe: Probe, edits: Vec<Edit> },
    /// Make the probe read the answer. The edits are one way to.
    Goal { probe: Probe, edits: Vec<Edit>, answer: String },
    /// Add directives until the checker agrees.
    Write,
}

impl Task {
    pub fn of(step: &LessonStep) -> Option<Self> {
        if step.field("target").is_some() {
            return Some(Self::Write);
        }
        let probe = Probe::parse(step.field("ask")?)?;
        let edits = step.fields("edit").map(Edit::parse).collect::<Option<_>>()?;
        Some(match step.choices().is_empty() {
            true => Self::Goal { probe, edits, answer: step.field("answer")?.to_owned() },
            false => Self::Predict { probe, edits },
        })
    }

    /// Whether keys can pass the answer on their way to something else, so that it must be offered.
    pub fn needs_offer(&self) -> bool {
        match self {
            Self::Predict { .. } => false,
            Self::Goal { probe, edits, .. } => {
                let is_passed =
                    |edit: &Edit| matches!(edit, Edit::Select(_) | Edit::Method(_) | Edit::Run(_));
                *probe == Probe::Selection || edits.iter().any(is_passed)
            }
            Self::Write => true,
        }
    }
}
