//! Checks unwind tables against machine code and against each other.
//!
//! [`machine`] computes what is true of a frame and judges a row by it. [`code`] carries that along
//! every path of a function. [`tables`] compares formats. A [`Checker`] puts them together.
#![doc(hidden)]

mod bare;
mod checker;
mod code;
mod depth;
mod derived;
mod finding;
mod machine;
mod sample;
mod tables;
mod toolchain;

pub use checker::{Checker, Outcome};
pub use code::{Adjustments, FrameFacts, never_returns};
pub use depth::{Followed, Moment, TrueFrame};
pub use derived::Derived;
pub use sample::Sample;
pub use tables::structural_findings;
