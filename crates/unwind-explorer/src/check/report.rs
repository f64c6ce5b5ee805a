//! Findings for a terminal or a script. They outlive their file, so that many can be sorted.

use serde::Serialize;
use unwind_protocol::check::{Finding, Impact, Severity, Totals};
use unwind_protocol::{Address, Text};

use super::assembly::Assemblies;
use super::patch::{Patch, Unpatched};
use super::whole::Check;
use crate::binary::Binary;
use crate::lines::SourceReport;
use crate::print::look::Look;

#[derive(Serialize)]
pub struct FindingReport {
    severity: &'static str,
    kind: &'static str,
    pub function: Option<String>,
    pc: Option<String>,
    pub(super) message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    impact: Option<&'static str>,
    pub group: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    habit: Option<String>,
    source: Option<SourceReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<EditReport>,
    #[serde(skip_serializing_if = "Patch::is_empty")]
    pub patch: Patch,
    #[serde(skip_serializing_if = "Option::is_none")]
    blamed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    pub file: String,

    #[serde(skip)]
    pub finding: Finding,
    #[serde(skip)]
    pub unpatched: Option<Unpatched>,
    #[serde(skip)]
    pub member: Option<String>,
    /// `pc`, from the start of `section` if there is one.
    #[serde(skip)]
    pub offset: Option<u64>,
    /// As in `main+0x12 (0x401142)`.
    #[serde(skip)]
    pub place: Option<String>,
}

#[derive(Serialize)]
pub struct EditReport {
    before: String,
    pub directives: Vec<String>,
    #[serde(skip)]
    pub location: String,
    #[serde(skip)]
    pub place: Text,
}

impl FindingReport {
    /// The file that holds the program, which may be an archive.
    pub fn path(&self) -> &str {
        let member = self.member.as_ref().map(|member| format!("({member})")).unwrap_or_default();
        self.file.strip_suffix(&member).unwrap_or(&self.file)
    }
}

impl AsRef<Finding> for FindingReport {
    fn as_ref(&self) -> &Finding {
        &self.finding
    }
}

impl Check {
    /// Finishes the check. `read` gives a source file's name in a patch, and its text.
    pub fn reports(
        &mut self,
        look: Look,
        read: impl Fn(&str) -> Option<(String, String)>,
    ) -> (Vec<FindingReport>, Totals) {
        let binary = self.binary.clone();
        let (findings, totals) = self.finish_with(&read);
        let mut assemblies = Assemblies::new(&binary, &read);
        let report = |finding: &Finding| {
            let mut finding = finding.clone();
            let patch = assemblies.patch(&mut finding);
            binary.report(finding, patch, look)
        };
        (findings.iter().map(report).collect(), totals)
    }
}

impl Binary {
    fn finding_place(&self, finding: &Finding, look: Look) -> Option<String> {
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

    fn report(
        &self,
        finding: Finding,
        patch: Result<Patch, Unpatched>,
        look: Look,
    ) -> FindingReport {
        let image = &self.program.image;
        let hex = |address: Address| format!("{:#x}", image.location(address).offset);
        let severity = finding.kind.severity();
        // An error's `fix` is what goes at its `pc`; a bare function's is all that it needs.
        let at_pc =
            finding.fix.iter().take(if severity == Severity::Error { 1 } else { usize::MAX });
        let directives = at_pc.flat_map(|edit| &edit.directives).chain(&finding.rewrite);
        let directives = Vec::from_iter(directives.map(String::as_str));
        let edits = finding.fix.iter().map(|edit| EditReport {
            before: hex(edit.at),
            directives: edit.directives.clone(),
            location: image.location(edit.at).to_string(),
            place: edit.place.clone(),
        });

        FindingReport {
            severity: severity.key(),
            kind: finding.kind.key(),
            function: finding.function.as_deref().map(|name| look.name(name.into()).into_owned()),
            pc: finding.pc.map(hex),
            message: finding.message.to_string(),
            impact: finding.impact.map(Impact::key),
            group: finding.group(),
            habit: finding.habit.clone(),
            source: finding.source.clone().map(|(path, line)| SourceReport { path, line }),
            fix: (!directives.is_empty()).then(|| directives.join("; ")),
            edits: edits.collect(),
            unpatched: patch.as_ref().err().copied(),
            patch: patch.unwrap_or_default(),
            blamed: finding.blamed.map(hex),
            format: finding.entry.map(|entry| entry.format.key()),
            section: finding.pc.and_then(|pc| image.location(pc).section).map(str::to_owned),
            file: self.name().to_owned(),
            member: self.member.clone(),
            offset: finding.pc.map(|pc| image.location(pc).offset),
            place: self.finding_place(&finding, look),
            finding,
        }
    }
}

/// The last line of `check --json`.
#[derive(Serialize)]
pub struct SummaryReport {
    pub summary: Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sframe: Option<SframeSummary>,
    /// That much went unchecked, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caveat: Option<String>,
    /// How many findings a baseline left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_baseline: Option<usize>,
}

#[derive(Serialize)]
pub struct Summary {
    pub agree: u32,
    pub disagree: u32,
    pub not_checked: u32,
}

#[derive(Serialize)]
pub struct SframeSummary {
    pub functions: u32,
    pub v1: u32,
    pub v2: u32,
    pub v3: u32,
}

impl From<Totals> for SummaryReport {
    fn from(totals: Totals) -> Self {
        let Totals { agree, disagree, not_checked, sframe_tried: functions, .. } = totals;
        let [v1, v2, v3] = totals.sframe_fits;
        Self {
            summary: Summary { agree, disagree, not_checked },
            sframe: (functions > 0).then_some(SframeSummary { functions, v1, v2, v3 }),
            caveat: None,
            in_baseline: None,
        }
    }
}
