//! Checks unwind tables against machine code and against each other.
//!
//! [`machine`] computes what is true of a frame and judges a row by it. [`code`] carries that along
//! every path of a function. [`tables`] compares formats. A [`Checker`] puts them together.
#![doc(hidden)]

mod bare;
mod checker;
mod code;
mod expression;
mod machine;
mod sample;
mod tables;

use unwind_core::Table;
use unwind_protocol::Text;
use unwind_protocol::check::{Finding, Kind};
use unwind_protocol::explore::EntryId;

pub use checker::{Checker, Outcome};
pub use sample::Sample;
pub use tables::structural_findings;

/// A finding that has yet to be given its place.
fn finding(kind: Kind, message: Text) -> Finding {
    Finding { kind, function: None, pc: None, blamed: None, entry: None, message, fix: Vec::new() }
}

fn entry_id(table: &Table, id: unwind_core::EntryId) -> EntryId {
    EntryId { format: table.format, index: id.0 }
}
