//! Checks a whole program a slice at a time, so that other requests can come between.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use unwind_check::{Checker, structural_findings};
use unwind_core::Program;
use unwind_protocol::Address;
use unwind_protocol::check::{Finding, FindingItem, FindingPage, Kind, Progress, Severity, Totals};
use unwind_protocol::explore::Selection;
use unwind_protocol::message::ProgramId;

/// A slice is measured in bytes of code, as a worker has no clock that the engine could read.
const SLICE: u64 = 96 << 10;
/// What a function costs besides its code.
const PER_FUNCTION: u64 = 64;
const MAX_PAGE: usize = 512;

pub(super) struct Job {
    pub program: ProgramId,
    checked: usize,
    has_begun: bool,
    totals: Totals,
    findings: BTreeMap<Kind, Vec<Finding>>,
    marks: Vec<(Address, u32)>,
    unlisted: BTreeSet<Address>,
}

impl Job {
    pub fn new(program: ProgramId) -> Self {
        let (totals, findings, marks, unlisted) = Default::default();
        Self { program, checked: 0, has_begun: false, totals, findings, marks, unlisted }
    }

    pub fn advance(&mut self, program: &Program) {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.add(structural_findings(program));
        }
        let mut checker = Checker::new(program);
        let mut left = SLICE;
        while let Some(function) = program.functions().get(self.checked).filter(|_| left > 0) {
            self.checked += 1;
            left =
                left.saturating_sub((function.end - function.start).saturating_add(PER_FUNCTION));
            let Some(outcome) = checker.check(function) else { continue };
            let errors = outcome
                .findings
                .iter()
                .filter(|finding| finding.kind.severity() == Severity::Error);
            self.marks.extend(
                Some((function.start, errors.count() as u32)).filter(|&(_, errors)| errors > 0),
            );
            self.totals += outcome.totals();
            self.unlisted.extend(outcome.unlisted_callees);
            self.add(outcome.findings);
        }
        if self.checked == program.functions().len() {
            for outcome in checker.check_unlisted(std::mem::take(&mut self.unlisted)) {
                self.totals += outcome.totals();
                self.add(outcome.findings);
            }
        }
    }

    /// The page may have had its rounds from the recording, or from a worker that has died.
    pub fn catch_up(&mut self, program: &Program, checked: u32) {
        while self.checked < program.functions().len().min(checked as usize) {
            self.advance(program);
        }
    }

    fn add(&mut self, findings: Vec<Finding>) {
        findings
            .into_iter()
            .for_each(|finding| self.findings.entry(finding.kind).or_default().push(finding));
    }

    pub fn progress(&mut self, program: &Program, marks_from: u32) -> Progress {
        // A program with no functions is complete at once, but its tables can still be at fault.
        if program.functions().is_empty() {
            self.advance(program);
        }
        Progress {
            program: self.program,
            functions: program.functions().len() as u32,
            checked: self.checked as u32,
            totals: self.totals,
            kinds: self
                .findings
                .iter()
                .map(|(&kind, findings)| (kind, findings.len() as u32))
                .collect(),
            marks: self.marks.get(marks_from as usize..).unwrap_or_default().to_vec(),
        }
    }

    pub fn page(&self, program: &Program, only: Option<Kind>, range: Range<u32>) -> FindingPage {
        let lists =
            || self.findings.iter().filter(|(kind, _)| only.is_none_or(|only| only == **kind));
        let wanted = lists().flat_map(|(_, findings)| findings).skip(range.start as usize);
        FindingPage {
            total: lists().map(|(_, findings)| findings.len() as u32).sum(),
            first: range.start,
            items: wanted
                .take(range.len().min(MAX_PAGE))
                .map(|finding| item(program, finding))
                .collect(),
        }
    }
}

fn item(program: &Program, finding: &Finding) -> FindingItem {
    let covers = |pc| {
        let entry = finding.entry.and_then(|entry| program.entry(entry));
        entry.is_none_or(|(table, id)| table.entry(id).contains(pc))
    };
    // The address after a final call lies outside the function.
    let pc = finding
        .pc
        .filter(|&pc| covers(pc))
        .or(finding.blamed)
        .filter(|_| finding.kind != Kind::LeftoverFde);
    let format = finding.entry.map(|entry| entry.format);
    FindingItem {
        place: pc.map_or_else(|| finding.kind.title().to_owned(), |pc| program.describe(pc)),
        selection: pc.map(|pc| Selection { pc, format, entry: finding.entry }),
        finding: finding.clone(),
    }
}
