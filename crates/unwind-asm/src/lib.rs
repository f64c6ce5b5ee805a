//! Assembles GNU assembly with CFI directives into an ELF file.
//!
//! `syntax` cuts the source into statements. `assembler` runs them, with `cpu` encoding the
//! instructions, and fills the sections of an `object`. Once that is laid out, `cfi` and `ehabi`
//! add the unwind tables, and it is written as a relocatable file.
//!
//! The model is gas: every address, and every byte of the unwind tables, is meant to equal its.
#![doc(hidden)]

mod assembler;
mod cfi;
mod cpu;
mod design;
mod dialect;
mod ehabi;
mod error;
mod expr;
mod foreign;
mod limits;
mod object;
mod parse;
mod statement;
mod syntax;
mod transcribe;

pub use assembler::assemble;
pub use design::design;
pub use design::plan::DesignError;
pub use limits::SOURCE_BYTES;
pub use transcribe::transcribe;
