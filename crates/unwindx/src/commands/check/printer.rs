//! The ways to print findings, and the plainest of them.

use std::io;

use unwind_explorer::{Binary, SummaryJson};
use unwind_protocol::check::{Finding, Totals};

use crate::output::Output;

pub(super) trait Printer {
    fn finding(&mut self, binary: &Binary, finding: &Finding, out: &mut Output) -> io::Result<()>;
    /// `failures` say which inputs could not be checked.
    fn finish(&mut self, totals: Totals, failures: &[String], out: &mut Output) -> io::Result<()>;
}

/// One finding a line, and then the summary.
pub(super) struct JsonLines;

impl Printer for JsonLines {
    fn finding(&mut self, binary: &Binary, finding: &Finding, out: &mut Output) -> io::Result<()> {
        out.json_line(&binary.finding_json(finding, out.look))
    }

    fn finish(&mut self, totals: Totals, _: &[String], out: &mut Output) -> io::Result<()> {
        out.json_line(&SummaryJson::from(totals))
    }
}
