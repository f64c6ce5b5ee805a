//! Findings as JSON, one a line, and then the summary.

use std::io;

use serde::Serialize;
use unwind_protocol::Address;
use unwind_protocol::check::{Finding, Severity, Totals};

use super::{Printer, function_name};
use crate::input::Unit;
use crate::output::Output;

pub(super) struct Lines;

#[derive(Serialize)]
struct Line<'a> {
    severity: &'static str,
    kind: &'static str,
    function: Option<String>,
    pc: Option<String>,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    edits: Vec<EditLine<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blamed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    section: Option<&'a str>,
    file: &'a str,
}

#[derive(Serialize)]
struct EditLine<'a> {
    before: String,
    directives: &'a [String],
}

#[derive(Serialize)]
struct Summary {
    agree: u32,
    disagree: u32,
    not_checked: u32,
}

#[derive(Serialize)]
struct LastLine {
    summary: Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    sframe: Option<SframeSummary>,
}

#[derive(Serialize)]
struct SframeSummary {
    functions: u32,
    v1: u32,
    v2: u32,
    v3: u32,
}

impl Printer for Lines {
    fn finding(&mut self, unit: &Unit, finding: &Finding, out: &mut Output) -> io::Result<()> {
        let image = &unit.program.image;
        let hex = |address: Address| format!("{:#x}", image.location(address).offset);
        let severity = finding.kind.severity();
        // An error's `fix` is what goes at its `pc`; a bare function's is all that it needs.
        let at_pc =
            finding.fix.iter().take(if severity == Severity::Error { 1 } else { usize::MAX });
        let directives: Vec<_> =
            at_pc.flat_map(|edit| &edit.directives).map(String::as_str).collect();
        let edits = finding
            .fix
            .iter()
            .map(|edit| EditLine { before: hex(edit.at), directives: &edit.directives });
        out.json_line(&Line {
            severity: severity.key(),
            kind: finding.kind.key(),
            function: function_name(finding, out),
            pc: finding.pc.map(hex),
            message: finding.message.to_string(),
            fix: (!directives.is_empty()).then(|| directives.join("; ")),
            edits: edits.collect(),
            blamed: finding.blamed.map(hex),
            format: finding.entry.map(|entry| entry.format.key()),
            section: finding.pc.and_then(|pc| image.location(pc).section),
            file: &unit.program.name,
        })
    }

    fn finish(&mut self, totals: Totals, _: &[String], out: &mut Output) -> io::Result<()> {
        let Totals {
            agree,
            disagree,
            not_checked,
            sframe_tried: functions,
            sframe_fits: [v1, v2, v3],
        } = totals;
        let sframe = (functions > 0).then_some(SframeSummary { functions, v1, v2, v3 });
        out.json_line(&LastLine { summary: Summary { agree, disagree, not_checked }, sframe })
    }
}
