//! Findings for a terminal or a script. They outlive their file, so that many can be sorted.

use serde::Serialize;
use unwind_protocol::check::{Finding, Impact, Severity, Totals};
use unwind_protocol::{Address, Text};

use super::assembly::Assemblies;
use super::groups::unchecked_caveat;
use super::patch::{Patch, Unpatched};
use super::whole::Check;
use crate::binary::Binary;
use crate::lines::SourceReport;
use crate::print::look::Look;
use crate::values::Hex;

/// One fault or remark: a line of `unwindx check --json`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct FindingReport {
    /// `error`, `warning` or `note`.
    pub severity: &'static str,
    /// What kind of fault it is, such as `cfa-mismatch`. Later releases may add kinds.
    pub kind: &'static str,
    /// The function that it is in.
    pub function: Option<String>,
    /// Where it starts.
    pub pc: Option<Hex>,
    /// What is wrong, for people to read.
    pub message: String,
    /// What an error breaks: `calls` for exceptions and every backtrace, `between-calls` for
    /// only profilers and signal handlers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub impact: Option<&'static str>,
    /// Findings of one pattern share this.
    pub group: String,
    /// The compiler's known habit that it is an instance of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub habit: Option<String>,
    /// Its line, if there is debug info.
    pub source: Option<SourceReport>,
    /// The directives that belong at `pc`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub fix: Option<String>,
    /// Every directive that the fix needs, with its place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<EditReport>,
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Patch::is_empty")]
    #[cfg_attr(test, ts(skip))]
    pub patch: Patch,
    /// The instruction that the table fails to follow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub blamed: Option<Hex>,
    /// The table that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub format: Option<&'static str>,
    /// In a relocatable file, the section that the addresses count from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub section: Option<String>,
    /// The file's name, with the member of an archive in brackets.
    pub file: String,

    #[doc(hidden)]
    #[serde(skip)]
    pub finding: Finding,
    #[doc(hidden)]
    #[serde(skip)]
    pub unpatched: Option<Unpatched>,
    #[doc(hidden)]
    #[serde(skip)]
    pub member: Option<String>,
    /// As in `main+0x12 (0x401142)`.
    #[doc(hidden)]
    #[serde(skip)]
    pub place: Option<String>,
}

/// Directives to add in one place.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct EditReport {
    /// They go before the instruction at this address.
    pub before: Hex,
    /// In gas's syntax.
    pub directives: Vec<String>,
    #[doc(hidden)]
    #[serde(skip)]
    pub location: String,
    #[doc(hidden)]
    #[serde(skip)]
    pub place: Text,
}

impl FindingReport {
    /// The file that holds the program, which may be an archive.
    #[doc(hidden)]
    pub fn path(&self) -> &str {
        let member = self.member.as_ref().map(|member| format!("({member})")).unwrap_or_default();
        self.file.strip_suffix(&member).unwrap_or(&self.file)
    }
}

#[doc(hidden)]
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
        let hex = |address: Address| Hex(image.location(address).offset);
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
            place: self.finding_place(&finding, look),
            finding,
        }
    }
}

/// The last line of `unwindx check --json`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct SummaryReport {
    /// How the entries were judged.
    pub summary: Summary,
    /// How much of the code SFrame can describe.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub sframe: Option<SframeSummary>,
    /// Says so if much went unchecked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub caveat: Option<String>,
    /// How many findings a baseline left out.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(skip))]
    pub in_baseline: Option<usize>,
}

/// Counts of entries.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Summary {
    /// Those whose rows agree with the code.
    pub agree: u32,
    /// Those with an error.
    pub disagree: u32,
    /// Those whose code could not be followed.
    pub not_checked: u32,
}

/// Counts of functions.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct SframeSummary {
    /// Those that were tried.
    pub functions: u32,
    /// Those that version 1 can describe.
    pub v1: u32,
    /// Those that version 2 can.
    pub v2: u32,
    /// Those that version 3 can.
    pub v3: u32,
}

impl SummaryReport {
    #[doc(hidden)]
    pub fn new(totals: Totals, findings: &[FindingReport]) -> Self {
        let Totals { agree, disagree, not_checked, sframe_tried: functions, .. } = totals;
        let [v1, v2, v3] = totals.sframe_fits;
        Self {
            summary: Summary { agree, disagree, not_checked },
            sframe: (functions > 0).then_some(SframeSummary { functions, v1, v2, v3 }),
            caveat: unchecked_caveat(totals, findings.iter().map(AsRef::as_ref)),
            in_baseline: None,
        }
    }
}
