//! Parts that every view is built from. None of them knows of the state.

mod boxes;
mod copy;
mod divider;
mod menu;
mod problem;
mod row_heights;
mod size;
mod virtual_list;
mod window;
mod words;

pub use boxes::{put_text, use_chosen, use_text};
pub use copy::use_copier;
pub use divider::{Divider, Side};
pub use menu::{Menu, close_menu};
pub use problem::{ProblemNote, message};
pub use row_heights::RowHeights;
pub use size::use_size;
pub use virtual_list::VirtualList;
pub use window::{SPARE_ROWS, use_window, with_margin};
pub use words::{Ink, Words, scoped, shortened, shown, use_ink};
