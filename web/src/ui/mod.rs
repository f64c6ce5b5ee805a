//! Parts that every view is built from.

pub mod browser;
mod problem;
mod virtual_list;
mod window;
mod words;

pub use problem::{ProblemNote, message};
pub use virtual_list::VirtualList;
pub use window::{SPARE_ROWS, use_window, with_margin};
pub use words::{Ink, Words, scoped, shortened, use_ink};
