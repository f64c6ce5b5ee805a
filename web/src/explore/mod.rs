//! The views of a file: its functions or its findings, the overview or one function, and the stack.

mod bytes;
mod columns;
mod diff;
mod explorer;
mod findings;
mod function_item;
mod function_list;
mod function_pane;
mod list_heading;
mod overview;
mod pending;
mod pointer;
mod profile;
mod search_box;
mod search_table;
mod table;
mod timeline;

pub use columns::Columns;
pub use diff::DiffView;
pub use explorer::Explorer;
pub use findings::CheckView;
pub use function_pane::FunctionPane;
pub use pending::Pending;
