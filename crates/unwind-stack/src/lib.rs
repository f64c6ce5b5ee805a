//! Reads registers and memory from core files, debugger text and scenario files.
//!
//! Every source becomes a [`Snapshot`]. A bare `u64` address in this crate is one of the running
//! program, with any load bias in it.
#![doc(hidden)]

mod memory;
mod snapshot;

pub use memory::Memory;
pub use snapshot::{Note, Registers, Snapshot, Thread};
