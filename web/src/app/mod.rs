//! Joins the state to the browser: intents go in, and its effects are carried out.

mod chosen;
mod effects;
mod file_button;
mod launch;
mod store;

pub use chosen::{FILE_INPUT, dropped_files, take_chosen_files};
pub use file_button::{FileButton, Wanted};
pub use launch::launch;
pub use store::{Revision, on, on_key, on_replaced_text, page, send, use_app, use_revision};
