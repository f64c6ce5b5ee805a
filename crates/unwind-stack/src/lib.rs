//! Reads registers and memory from core files, debugger text and scenario files.
//!
//! Every source becomes a [`Snapshot`], and a [`Layout`] says where each ELF file lay in it.
//! A bare `u64` address in this crate is one of the running program, with any load bias in it.
#![doc(hidden)]

mod capture;
mod core_file;
mod elf;
mod error;
mod hex;
mod layout;
mod mappings;
mod memory;
mod snapshot;
mod text;

pub mod scenario_file;

pub use capture::capture;
pub use core_file::read_core;
pub use error::StackError;
pub use hex::parse_hex;
pub use layout::{Layout, Module};
pub use memory::Memory;
pub use snapshot::{Note, Registers, Snapshot, Thread, read_raw, target_of};
pub use text::{MAX_TEXT, decode_text, read_text};
