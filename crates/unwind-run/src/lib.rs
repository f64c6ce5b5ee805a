//! Runs code, and holds the unwind tables against the calls really made.
//!
//! A [`Runner`] takes one step at a time, and a [`Timeline`] goes to any step of a run. A bare `u64`
//! address here is one of the running program, with any load bias in it.
#![doc(hidden)]

mod arguments;
mod calls;
mod cause;
mod code;
mod ending;
mod memory;
mod outside;
mod runner;
mod signal;
mod start;
mod state;
mod step;
mod timeline;
mod verdict;
mod world;

pub use ending::Ending;
pub use runner::Runner;
pub use start::{Origin, StartError};
pub use state::Changes;
pub use timeline::Timeline;
pub use verdict::Verdict;
