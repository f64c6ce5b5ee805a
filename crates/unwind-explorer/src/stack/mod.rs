//! Stacks: from a setting to a walk, and the walk for the page, a terminal or a script.

mod backtrace;
pub(crate) mod report;
pub(crate) mod running;
pub(crate) mod trace;
pub(crate) mod unwinder;
pub(crate) mod unwound;
mod view;
mod words;
