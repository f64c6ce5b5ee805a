//! Finds fixtures and outside tools for the tests.
//!
//! Everything here panics on failure, with a message that says what is missing:
//! a test must never pass because its oracle was absent.
#![doc(hidden)]

mod cpu;
mod each;
mod paths;
mod run;
mod scratch;
mod stub;
mod target;
mod tools;

pub use cpu::Cpu;
pub use each::check_each;
pub use paths::{files_in, fixture, fixture_bytes, fixture_text, repository};
pub use run::{Outcome, Run, capped, hex};
pub use scratch::Scratch;
pub use stub::Stub;
pub use target::{TARGETS, Target, all_targets, target};
pub use tools::{Binutils, kernels, llvm, tool_cache};
