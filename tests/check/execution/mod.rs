//! The judge: single-steps a program, and unwinds one frame at every step with gimli.
//!
//! The right answer at each step is what the registers held when the function was called. A change
//! to a directive leaves the code alone, so one recording serves for every changed table.

mod recording;
mod unwinding;

pub use recording::Recording;
pub use unwind_test_support::Cpu;
pub use unwinding::Wrong;
