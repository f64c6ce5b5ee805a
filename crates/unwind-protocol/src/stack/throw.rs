//! The view of a throw.

use serde::{Deserialize, Serialize};

use crate::Text;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThrowView {
    /// Empty if it is not known.
    pub type_name: String,
    /// As in the CLI's JSON.
    pub outcome: String,
    /// The outcome in a word or two.
    pub title: String,
    pub message: Text,
    /// The functions whose landing pads run, and then the outcome, as in `load → main → caught`.
    pub route: String,
    /// What to do about it, and what else to know.
    pub notes: Vec<Text>,
    /// Those around the step on show.
    pub stages: Vec<ThrowStage>,
    pub step_count: usize,
    pub step: Option<ThrowStep>,
}

/// One frame's part in one phase.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThrowStage {
    /// The phase's title, if this is the first stage listed of it.
    pub phase: Option<String>,
    pub at: ThrowPosition,
    pub function: String,
    /// What happens there, in a few words.
    pub summary: String,
    pub is_current: bool,
}

/// A step, and the frame that it is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThrowPosition {
    pub step: usize,
    pub frame: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThrowStep {
    pub number: usize,
    pub previous: Option<ThrowPosition>,
    pub next: Option<ThrowPosition>,
    pub title: String,
    pub text: Text,
    /// What a landing pad starts with.
    pub registers: Vec<Text>,
    /// The records of the frame's LSDA, or those near the ones that are read.
    pub records: Vec<LsdaRecord>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LsdaRecord {
    pub title: String,
    /// In hex.
    pub bytes: String,
    pub meaning: String,
    pub is_lit: bool,
    /// An earlier step has read it.
    pub was_read: bool,
}
