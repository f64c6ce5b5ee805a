//! The one door: open [`Files`], take a [`Binary`] or an [`Unwound`] stack from them, and ask.
//!
//! The CLI and the page's views know no crate behind this one. Nothing here is a promise to other
//! programs, but a result that can be serialised is the CLI's JSON: add fields, and never change one.

#[cfg(feature = "assembler")]
pub use crate::assemble::{Assembled, assemble};
pub use crate::binary::Binary;
pub use crate::catalog::is_source;
pub use crate::check::baseline::{Baseline, lasting_name};
pub use crate::check::builds::Builds;
pub use crate::check::diff::{DiffReport, Outline, diff};
pub use crate::check::groups::grouped_findings;
pub use crate::check::patch::{Patch, Unpatched};
pub use crate::check::whole::Check;
pub use crate::disk::{OnDisk, Stamp, stamp};
pub use crate::entries::Entries;
pub use crate::error::Error;
pub use crate::explore::index::Index;
pub use crate::explore::sheet::Sheet;
pub use crate::files::Files;
pub use crate::info::{FramePointers, Info, Uncovered};
pub use crate::link::is_link;
pub use crate::place::{Located, Place};
pub use crate::print::job::Printing;
pub use crate::print::look::{Look, write_json};
pub use crate::profile::Profiling;
pub use crate::stack::report::{Detail, MethodReport};
pub use crate::stack::trace::Trace;
pub use crate::stack::unwinder::{Unwinder, parse_hex};
pub use crate::stack::unwound::Unwound;
pub use crate::throw::report::ThrowReport;
pub use unwind_core::Source;

/// The terms that the page explains.
pub fn glossary(with_names: bool) -> Vec<unwind_protocol::explore::Term> {
    unwind_core::glossary(with_names)
}
