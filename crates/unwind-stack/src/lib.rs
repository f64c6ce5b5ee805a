//! Reads registers and memory from cores, minidumps, profiles, crash reports and debuggers' text.
//!
//! [`open`] turns every source into a [`Capture`], and a [`Layout`] says where each ELF file lay in
//! it. A bare `u64` address in this crate is one of the running program, with any load bias in it.
#![doc(hidden)]

mod capture;
mod core_file;
mod error;
mod hex;
mod layout;
mod listed;
mod loaded;
mod mappings;
mod memory;
mod minidump;
mod open;
mod perf;
mod spelled;
mod text;

pub mod scenario_file;

pub use capture::{Capture, Note, Registers, Thread};
pub use error::StackError;
pub use hex::parse_hex;
pub use layout::{Layout, Module, Placed, Pointee, Wanted};
pub use listed::Listed;
pub use memory::Memory;
pub use open::{is_binary_dump, open, recognise, wanted};
pub use perf::{Sample, Samples};
pub use spelled::spell_out;
pub use text::MAX_TEXT;
