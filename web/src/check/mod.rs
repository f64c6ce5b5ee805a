//! The checker's job, and what it adds to the views of a file and of a function.

mod finding;
mod function;
mod job;
mod totals;

pub use finding::{FindingCard, tone};
pub use function::{FunctionFindings, Verdict, use_overlay, use_report};
pub use job::{Checking, use_job};
pub use totals::{JobStatus, OverviewTotals, SframeTotals, kinds_shown};
