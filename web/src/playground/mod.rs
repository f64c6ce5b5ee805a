//! The directive playground: an editor whose text is assembled at each keystroke, and opened as
//! any other file is.

mod editor;
mod fixes;
mod highlight;
mod toolbar;
mod view;
mod workbench;

pub use toolbar::{DraftTools, TargetChoice};
pub use view::Playground;
pub use workbench::Workbench;
