//! Answers requests with display-ready views, for the page and the terminal alike.
#![doc(hidden)]

pub mod code;
