//! The one door: open [`Files`], take a [`Binary`] or an [`Unwound`] stack from them, and ask.
//!
//! The CLI and the page's views know no crate behind this one. A result that can be serialised is
//! the CLI's JSON, and its fields are a promise to scripts: add, but never change.
#![doc(hidden)]

#[cfg(feature = "assembler")]
mod assemble;
mod binary;
mod catalog;
mod check;
mod draft;
mod entries;
mod error;
mod explore;
mod files;
mod gather;
mod info;
mod lines;
mod link;
mod place;
mod playground;
mod print;
mod profile;
mod shelf;
mod stack;
mod throw;

#[cfg(feature = "assembler")]
pub use assemble::{Assembled, assemble};
pub use binary::Binary;
pub use catalog::is_source;
pub use check::baseline::{Baseline, lasting_name};
pub use check::builds::Builds;
pub use check::diff::{DiffReport, Outline, diff};
pub use check::groups::{grouped_findings, unchecked_caveat};
pub use check::patch::{Patch, Unpatched};
pub use check::report::{FindingReport, SummaryReport};
pub use check::whole::Check;
pub use entries::Entries;
pub use error::Error;
pub use explore::index::Index;
pub use explore::sheet::Sheet;
pub use files::Files;
pub use info::{FramePointers, Info, Uncovered};
pub use link::is_link;
pub use place::{Located, Place};
pub use print::job::Printing;
pub use print::look::{Look, write_json};
pub use profile::Profiling;
pub use stack::report::{Detail, FrameReport, MethodReport, StackReport};
pub use stack::trace::Trace;
pub use stack::unwinder::{Unwinder, parse_hex};
pub use stack::unwound::Unwound;
pub use throw::report::ThrowReport;
pub use unwind_core::Source;

/// The terms that the page explains.
pub fn glossary(with_names: bool) -> Vec<unwind_protocol::explore::Term> {
    unwind_core::glossary(with_names)
}
