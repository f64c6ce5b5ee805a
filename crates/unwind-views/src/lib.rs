//! Answers the page's requests, and keeps what is worth keeping between them.
#![doc(hidden)]

mod engine;
mod pictures;

pub use engine::Engine;
pub use unwind_explorer::door::Source;
