//! The checker: its view of a whole file, and what it adds to the other views.

mod finding;
mod function;
mod job;
mod totals;
mod view;

pub use function::{FunctionFindings, Verdict, use_overlay};
pub use job::{Checking, use_job};
pub use totals::OverviewTotals;
pub use view::CheckView;

use unwind_protocol::check::Severity;
use unwind_protocol::explore::counted;

/// The class that colours a finding. A note has none.
fn tone(severity: Severity) -> Option<&'static str> {
    (severity != Severity::Note).then(|| severity.key())
}

fn count(number: u32, noun: &str) -> String {
    counted(number.into(), noun)
}
