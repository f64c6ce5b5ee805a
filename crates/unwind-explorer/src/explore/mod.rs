//! The views of a file and of one function.

mod census;
mod depth;
mod fields;
mod function;
pub(crate) mod index;
mod item;
mod lines;
mod list;
mod names;
mod order;
mod overview;
pub(crate) mod sentence;
pub(crate) mod sheet;
pub(crate) mod stubs;
mod timeline;
