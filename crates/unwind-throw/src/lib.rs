//! Follows an exception from its throw to its handler, as libgcc and libstdc++ would.
//!
//! Source: Itanium C++ ABI, "Exception Handling"; Exception Handling ABI for the Arm Architecture.
//!
//! A [`Thrower`] finds where a stack's throw starts, and then gives a [`Throw`] for any type.
//! A bare `u64` address in this crate is one of the running program, with any load bias in it.
#![doc(hidden)]

mod exception;
mod facts;
mod inquiry;
mod lookup;
mod origin;
mod pad;
mod phases;
mod routine;
mod runtime;
mod thrower;
mod types;
mod verdict;
mod world;

pub use inquiry::{FrameAction, Inquiry, SearchStep};
pub use phases::{EnteredPad, Searched, Throw};
pub use thrower::{Baggage, Thrower};
pub use verdict::{Outcome, Reason, Verdict};
