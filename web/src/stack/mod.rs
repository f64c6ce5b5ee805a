//! The simulator: an editable stack, and the frames that it unwinds to.

mod compare;
mod drawers;
mod field;
mod frames;
mod inspect;
mod panel;
mod paste;
mod run;
mod source;
mod steps;
mod threads;
mod throw;
mod words;

pub use panel::StackPanel;
