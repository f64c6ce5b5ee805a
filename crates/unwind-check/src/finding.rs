//! The start of a finding.

use unwind_protocol::Text;
use unwind_protocol::check::{Finding, Kind};

/// A finding that has yet to be given its place.
pub(crate) fn finding(kind: Kind, message: Text) -> Finding {
    Finding { kind, function: None, pc: None, blamed: None, entry: None, message, fix: Vec::new() }
}
