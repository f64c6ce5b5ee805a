//! The names under which things are kept in the browser. What was stored once must always open.

use unwind_protocol::TargetName;

use super::mode::{Editor, Mode};

pub const PREFIX: &str = "unwind-explorer.v1.";
pub const SOURCE: &str = "unwind-explorer.v1.source";
pub const SYNTAX: &str = "unwind-explorer.v1.syntax";
pub const WELCOME: &str = "unwind-explorer.v1.welcome";
/// What the keys of the lessons' records start with.
pub const LESSONS: &str = "unwind-explorer.v1.lessons";
/// In session storage: what a teacher has typed into the form for an exercise.
pub const EXERCISE_FORM: &str = "unwind-explorer.v1.tab.exercise-form";
/// In session storage: the number of the step of the history that is on show.
pub const STEP: &str = "unwind-explorer.v1.step";
/// In session storage. Earlier releases kept typed text here, as names and texts between NULs.
pub const UNSAVED: &str = "unwind-explorer.v1.unsaved";

/// The target that was last chosen.
pub fn last_target(editor: Editor) -> &'static str {
    match editor {
        Editor::Playground | Editor::Exercise => "unwind-explorer.v1.playground.target",
        Editor::Designer => "unwind-explorer.v1.designer.last",
    }
}

/// What the keys of all an editor's drafts start with.
pub fn drafts(editor: Editor) -> String {
    format!("{PREFIX}{}.draft.", editor.mode().key())
}

/// One version of one draft.
///
/// Each save takes a key that was never used, and then removes the key of the version before. So
/// when two tabs go on from the same draft, neither writes over the other.
pub fn draft(editor: Editor, target: TargetName, time: u64, tab: u32, serial: u32) -> String {
    format!("{}{}.{time}.{tab}.{serial}", drafts(editor), target.key())
}

/// A draft's target, and when it was saved. Earlier releases had one for each target, with no time.
pub fn read_draft(editor: Editor, key: &str) -> Option<(TargetName, u64)> {
    let mut parts = key.strip_prefix(&drafts(editor))?.split('.');
    let target = TargetName::from_key(parts.next()?)?;
    let time = parts.next().and_then(|time| time.parse().ok());
    Some((target, time.unwrap_or(0)))
}

/// What one tab keeps about a view, so that a reload loses nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TabRecord {
    /// The key of the draft on show.
    Draft,
    /// The text in the paste box.
    Pasted,
    /// The stack's edits, and the step of the history that they were made at.
    Edits,
    /// The step, and its whole link if the address bar cannot hold that.
    Link,
}

impl TabRecord {
    pub const PREFIX: &str = "unwind-explorer.v1.tab.";

    pub fn key(self, mode: Mode) -> String {
        let name = ["draft", "pasted", "edits", "link"][self as usize];
        let view = mode.desk().editor().map_or(Mode::Explore, Editor::mode);
        format!("{}{}.{name}", Self::PREFIX, view.key())
    }
}
