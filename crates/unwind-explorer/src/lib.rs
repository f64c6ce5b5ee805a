#![doc = include_str!("../README.md")]

#[doc(hidden)]
pub mod door;

#[cfg(feature = "assembler")]
mod assemble;
mod binary;
mod catalog;
mod check;
mod disk;
mod draft;
mod entries;
#[deny(missing_docs)]
mod entry;
mod error;
mod explore;
mod files;
mod gather;
mod info;
#[deny(missing_docs)]
mod library;
mod lines;
mod link;
mod place;
mod playground;
mod print;
mod profile;
mod shelf;
mod stack;
mod throw;
#[cfg(test)]
mod typescript;
mod values;

pub use check::report::{EditReport, FindingReport, SframeSummary, Summary, SummaryReport};
pub use entry::{Cfa, Entry, Lookup, RegisterRule, Row, Rule};
pub use library::{Backtrace, Checked, Error, ErrorKind, Input, Program};
pub use lines::{InlinedReport, SourceReport};
pub use stack::report::{
    FrameReport, ModuleReport, RegisterReport, StackReport, StopReport, ThreadReport,
};
pub use values::{Hex, Words};
