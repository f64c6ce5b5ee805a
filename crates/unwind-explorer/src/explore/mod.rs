//! The views of a file and of one function.

mod census;
mod fields;
mod function;
pub(crate) mod index;
mod lines;
mod list;
mod names;
mod overview;
pub(crate) mod sentence;
pub(crate) mod sheet;
mod timeline;
