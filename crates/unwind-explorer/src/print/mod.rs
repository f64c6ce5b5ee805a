//! Prints entries as text, Markdown or JSON, for the terminal and for exports.
//!
//! A whole table can have millions of rows, so text is written straight from the decoder's one
//! scratch row, with no allocation for each row.

mod bytes;
mod cells;
mod grid;
pub(crate) mod job;
mod json;
pub(crate) mod look;
mod stream;
mod text;
