//! Checks a whole program: at once on every core, or a slice at a time between other requests.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use unwind_check::{Checker, FrameFacts, Outcome, structural_findings};
use unwind_core::{Function, Program};
use unwind_protocol::check::{
    Finding, FindingItem, FindingPage, Kind, Only, Progress, SMALL_GROUP, Severity, Totals, Verdict,
};
use unwind_protocol::explore::Selection;
use unwind_protocol::{Address, Format};

use super::assembly::Reader;
use super::blame::blame;
use super::groups::{Groups, unchecked_caveat};
use super::spread::over_functions;
use crate::binary::Binary;

/// A slice is measured in bytes of code, as a worker has no clock to read.
const SLICE: u64 = 96 << 10;
/// What a function costs besides its code.
const PER_FUNCTION: u64 = 64;
const MAX_PAGE: usize = 512;

/// The findings come in the same order however the work is divided.
pub struct Check {
    pub binary: Binary,
    /// How many functions have been checked. `None` until it has begun.
    checked: Option<usize>,
    found: Harvest,
    kinds: BTreeMap<Kind, u32>,
    /// Positions among the findings, of those that have been asked for so far.
    groups: Groups<usize>,
    grouped: usize,
}

#[derive(Default)]
struct Harvest {
    findings: Vec<Finding>,
    totals: Totals,
    /// Each function that has errors, and how many.
    marks: Vec<(Address, u32)>,
    unlisted: BTreeSet<Address>,
    judged: Vec<Judged>,
}

/// What the check found of one function, besides its findings.
pub(super) struct Judged {
    pub function: Function,
    pub verdict: Verdict,
    pub frame: Option<FrameFacts>,
}

impl Harvest {
    fn add(&mut self, function: Option<&Function>, outcome: Outcome) {
        let errors =
            outcome.findings.iter().filter(|it| it.kind.severity() == Severity::Error).count();
        self.marks.extend(function.filter(|_| errors > 0).map(|it| (it.start, errors as u32)));
        self.totals += outcome.totals();
        let Outcome { verdict, frame, .. } = outcome;
        self.judged.extend(function.map(|&function| Judged { function, verdict, frame }));
        self.unlisted.extend(outcome.unlisted_callees);
        self.findings.extend(outcome.findings);
    }

    fn merge(&mut self, later: Self) {
        self.findings.extend(later.findings);
        self.totals += later.totals;
        self.marks.extend(later.marks);
        self.judged.extend(later.judged);
        self.unlisted.extend(later.unlisted);
    }
}

impl Binary {
    /// A check that has not begun.
    pub fn check(&self) -> Check {
        Check {
            binary: self.clone(),
            checked: None,
            found: Harvest::default(),
            kinds: BTreeMap::new(),
            groups: Groups::default(),
            grouped: 0,
        }
    }

    /// Whether it has code to check, even if it has no tables.
    pub fn has_code(&self) -> bool {
        !self.program.functions().is_empty() && !self.program.image.is_debug_file()
    }
}

impl Check {
    pub fn finish(&mut self) -> (&[Finding], Totals) {
        self.finish_with(&|_| None)
    }

    pub(super) fn finish_with(&mut self, read: Reader) -> (&[Finding], Totals) {
        self.run_to(self.binary.program.functions().len(), read);
        (&self.found.findings, self.found.totals)
    }

    pub(super) fn judged(&mut self) -> (&Binary, &[Judged]) {
        self.finish();
        (&self.binary, &self.found.judged)
    }

    /// Checks one more slice.
    pub fn advance(&mut self) {
        let (done, mut left) = (self.checked.unwrap_or(0), SLICE);
        let fits = |function: &&Function| {
            let cost = (function.end - function.start).saturating_add(PER_FUNCTION);
            let rest = left.saturating_sub(cost);
            std::mem::replace(&mut left, rest) > 0
        };
        let count = self.binary.program.functions()[done..].iter().take_while(fits).count();
        self.run_to(done + count, &|_| None);
    }

    /// The page may have had its rounds from the recording, or from a worker that has died.
    pub fn catch_up(&mut self, checked: u32) {
        while self.checked.unwrap_or(0)
            < self.binary.program.functions().len().min(checked as usize)
        {
            self.advance();
        }
    }

    fn run_to(&mut self, end: usize, read: Reader) {
        let (program, before) = (&*self.binary.program, self.checked.replace(end));
        let known = self.found.findings.len();
        let functions = &program.functions()[before.unwrap_or(0)..end];
        let structure = || {
            self.found
                .findings
                .extend(before.map_or_else(|| structural_findings(program), |_| Vec::new()))
        };
        let add = |harvest: &mut Harvest, checker: &mut Checker, function: &Function| {
            checker.check(function).into_iter().for_each(|it| harvest.add(Some(function), it));
        };
        let batches = Vec::from_iter(over_functions(program, functions, structure, add));
        batches.into_iter().for_each(|batch| self.found.merge(batch));
        if end == program.functions().len() && before != Some(end) {
            for outcome in
                Checker::new(program).check_unlisted(std::mem::take(&mut self.found.unlisted))
            {
                self.found.add(None, outcome);
            }
            self.found.unlisted.clear();
            // A habit is a pattern of its own.
            (self.groups, self.grouped) = Default::default();
            blame(&self.binary, &mut self.found.findings, read);
        }
        self.found.findings[known..]
            .iter()
            .for_each(|it| *self.kinds.entry(it.kind).or_default() += 1);
    }

    pub fn progress(&mut self, marks_from: u32) -> Progress {
        let functions = self.binary.program.functions().len();
        // A program with no functions is complete at once, but its tables can still be at fault.
        if functions == 0 {
            self.advance();
        }
        let findings = self.found.findings.iter();
        Progress {
            caveat: self
                .is_complete()
                .then(|| unchecked_caveat(self.found.totals, findings))
                .flatten(),
            program: self.binary.id,
            functions: functions as u32,
            checked: self.checked.unwrap_or(0) as u32,
            totals: self.found.totals,
            kinds: self.kinds.iter().map(|(&kind, &count)| (kind, count)).collect(),
            marks: self.found.marks.get(marks_from as usize..).unwrap_or_default().to_vec(),
        }
    }

    pub fn is_complete(&self) -> bool {
        self.checked == Some(self.binary.program.functions().len())
    }

    /// How many functions have been checked, and how many there are.
    pub(super) fn extent(&self) -> [usize; 2] {
        [self.checked.unwrap_or(0), self.binary.program.functions().len()]
    }

    /// Gives one function's findings what only the whole program shows of them.
    pub fn attribute(&self, findings: &mut [Finding]) {
        for finding in findings.iter_mut().filter(|it| it.resembles.is_some()) {
            let key = |it: &Finding| (it.kind, it.pc, it.entry, it.resembles);
            let mut twins = self.found.findings.iter().filter(|it| key(it) == key(finding));
            if let Some(twin) = twins.find(|it| it.message == finding.message) {
                finding.clone_from(twin);
            }
        }
    }

    /// Some of the findings so far, the worst first. Notes on SFrame are for a file that has it.
    pub fn page(&mut self, only: Option<&Only>, range: Range<u32>) -> FindingPage {
        let (program, findings) = (&*self.binary.program, &self.found.findings);
        for (position, finding) in findings.iter().enumerate().skip(self.grouped) {
            self.groups.of(finding).push(position);
        }
        self.grouped = findings.len();

        let is_listed = |finding: &Finding| match only {
            Some(Only::Kind(kind)) => finding.kind == *kind,
            _ => finding.kind != Kind::NotInSframe || program.table(Format::Sframe).is_some(),
        };
        let mut listed = Vec::new();
        if let Some(Only::Group(name)) = only {
            listed.extend(self.groups.named(name).into_iter().flatten().map(|&at| (at, None)));
        } else {
            for group in self.groups.groups.values() {
                let members = Vec::from_iter(group.iter().filter(|&&at| is_listed(&findings[at])));
                let size = Some(members.len()).filter(|&size| size > SMALL_GROUP);
                let shown = members.iter().take(size.map_or(usize::MAX, |_| 1));
                listed.extend(shown.map(|&&at| (at, size.map(|size| size as u32))));
            }
        }

        let wanted = listed.iter().skip(range.start as usize).take(range.len().min(MAX_PAGE));
        FindingPage {
            total: listed.len() as u32,
            first: range.start,
            items: wanted.map(|&(at, size)| item(program, &findings[at], size)).collect(),
        }
    }
}

fn item(program: &Program, finding: &Finding, stands_for: Option<u32>) -> FindingItem {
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
        stands_for,
    }
}
