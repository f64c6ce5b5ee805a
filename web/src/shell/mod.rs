//! The frame around every view: the top bar, files, problems and the glossary.

mod files;
mod glossary;
mod root;
mod tooltip;
mod top_bar;
mod welcome;

pub use root::Root;
