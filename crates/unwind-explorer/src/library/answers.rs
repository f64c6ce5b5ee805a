//! Whole answers, where the CLI prints the parts one by one.

use serde::Serialize;

use crate::check::report::{FindingReport, SummaryReport};
use crate::stack::report::{FrameReport, StackReport};

/// What `unwindx check --json` prints, as one value.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Checked {
    /// The worst first.
    pub findings: Vec<FindingReport>,
    /// How much was checked, and with what result.
    #[serde(flatten)]
    pub totals: SummaryReport,
}

/// The object that `unwindx unwind --json` prints.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Backtrace {
    /// Innermost first.
    pub frames: Vec<FrameReport>,
    /// Why the walk ended, and what was understood of the dump.
    #[serde(flatten)]
    pub stack: StackReport,
}
