//! Findings for a terminal or a script.

use serde::Serialize;
use unwind_protocol::Address;
use unwind_protocol::check::{Finding, Severity, Totals};

use crate::binary::Binary;
use crate::print::look::Look;

#[derive(Serialize)]
pub struct FindingJson<'a> {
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
pub struct SummaryJson {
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

impl Binary {
    /// As in `main+0x12 (0x401142)`.
    pub fn finding_place(&self, finding: &Finding, look: Look) -> Option<String> {
        let (pc, program) = (finding.pc?, &self.program);
        let location = program.image.location(pc);
        // The address after a final call is the next function's.
        let named = program.name_of(
            finding.blamed.filter(|&blamed| blamed < pc && pc - blamed < 16).unwrap_or(pc),
        );
        let start = named
            .filter(|named| Some(&*named.name) == finding.function.as_deref())
            .map(|named| named.start);
        Some(match (finding.function.as_deref().map(|name| look.name(name.into())), start) {
            (Some(name), Some(start)) if start != pc => {
                format!("{name}+{:#x} ({location})", pc - start)
            }
            (Some(name), _) => format!("{name} ({location})"),
            (None, _) => location.to_string(),
        })
    }

    pub fn finding_json<'a>(&'a self, finding: &'a Finding, look: Look) -> FindingJson<'a> {
        let image = &self.program.image;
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
        FindingJson {
            severity: severity.key(),
            kind: finding.kind.key(),
            function: finding.function.as_deref().map(|name| look.name(name.into()).into_owned()),
            pc: finding.pc.map(hex),
            message: finding.message.to_string(),
            fix: (!directives.is_empty()).then(|| directives.join("; ")),
            edits: edits.collect(),
            blamed: finding.blamed.map(hex),
            format: finding.entry.map(|entry| entry.format.key()),
            section: finding.pc.and_then(|pc| image.location(pc).section),
            file: self.name(),
        }
    }
}

impl From<Totals> for SummaryJson {
    fn from(totals: Totals) -> Self {
        let Totals {
            agree,
            disagree,
            not_checked,
            sframe_tried: functions,
            sframe_fits: [v1, v2, v3],
        } = totals;
        let sframe = (functions > 0).then_some(SframeSummary { functions, v1, v2, v3 });
        Self { summary: Summary { agree, disagree, not_checked }, sframe }
    }
}
