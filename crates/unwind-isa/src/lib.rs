//! What is particular to each CPU: ABI facts, and instructions as text and as effects.
//!
//! Each CPU has a folder. Its `mod.rs` holds the ABI facts, `text.rs` disassembles, and
//! `effects.rs`, where there is one, says what an instruction does to registers and the stack.
#![doc(hidden)]

mod aarch64;
mod abi;
mod arm;
mod ppc64;
mod riscv;
mod s390x;
mod target;
mod x86;

pub mod effects;
pub mod text;

pub use abi::{Abi, EntryReturnAddress, RegisterName};
pub use target::{Cpu, Endian, Target};
