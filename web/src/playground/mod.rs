//! The directive playground: an editor whose text is assembled at each keystroke, and opened as
//! any other file is.

mod editor;
mod fixes;
mod highlight;
mod source;
mod toolbar;
mod verdicts;
mod view;
mod workbench;

pub use source::SourcePane;
pub use toolbar::{DraftTools, EditorChoice, TargetChoice};
pub use view::Playground;
pub use workbench::{Assembling, Workbench};
