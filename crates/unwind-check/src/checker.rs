//! Gives each function its verdict and findings.
//!
//! A function's result depends on nothing but the program, so functions can be checked in any
//! order, on any thread, or one at a time as they are looked at.

use std::ops::Range;

use unwind_core::{Agreement, EntryId, Function, Program, RowKind, Rows, Table, compare_rules};
use unwind_protocol::check::{Finding, Kind, Totals, Verdict};
use unwind_protocol::explore::Overlay;
use unwind_protocol::{Address, Text};

use crate::code::{Adjustments, Analyser, Analysis, Explainer, FrameFacts};
use crate::finding::finding;
use crate::sample::Sample;
use crate::tables::{self, Comparison, Fit};
use crate::toolchain::is_linkers_routine;

const SIGNAL_FRAME: &str = "it is a signal frame, which the kernel builds";
/// In bytes.
const GLANCE: u64 = 128;

#[derive(Default)]
pub struct Outcome {
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    /// The true CFA, if the function has no table or a wrong CFA.
    pub truth: Option<Overlay>,
    /// What it calls that has neither entry nor symbol.
    pub unlisted_callees: Vec<Address>,
    pub frame: Option<FrameFacts>,
    /// Its fixes are known to leave something wrong.
    pub has_partial_fix: bool,
    astray: Vec<(Range<Address>, bool)>,
    fit: Option<Fit>,
}

impl Outcome {
    pub fn totals(&self) -> Totals {
        let is = |verdict| u32::from(self.verdict == verdict);
        Totals {
            agree: is(Verdict::Agrees),
            disagree: is(Verdict::Disagrees),
            not_checked: is(Verdict::NotChecked),
            sframe_tried: self.fit.is_some().into(),
            sframe_fits: self.fit.as_ref().map_or([0; 3], |fit| fit.versions.map(u32::from)),
        }
    }

    /// Which versions of SFrame can express the function, if it has DWARF rules and the target SFrame.
    pub fn sframe(&self) -> Option<Text> {
        self.fit.as_ref().map(Fit::describe)
    }

    /// The error that makes a walk go astray at `pc`. With `is_calling`, a call there is running.
    pub fn fault_at(&self, pc: Address, is_calling: bool) -> Option<&Finding> {
        self.astray
            .iter()
            .find(|(code, in_call)| code.contains(&pc) && (is_calling || !in_call))?;
        let errors = self.findings.iter().filter(|finding| finding.impact.is_some());
        errors
            .min_by_key(|error| error.blamed.or(error.pc).map(|at| (at > pc, pc.0.abs_diff(at.0))))
    }

    fn add_error(&mut self, error: Finding) {
        self.verdict = Verdict::Disagrees;
        self.findings.retain(|old| old.kind != Kind::NotChecked);
        // Tables that are made from the same directives have the same faults.
        if !self.findings.iter().any(|old| (old.kind, old.pc) == (error.kind, error.pc)) {
            self.findings.push(error);
        }
    }

    pub(crate) fn give_up(&mut self, pc: Address, reason: Text) {
        if self.verdict == Verdict::Agrees {
            self.verdict = Verdict::NotChecked;
            self.findings.push(Finding { pc: Some(pc), ..finding(Kind::NotChecked, reason) });
        }
    }
}

pub struct Checker<'p> {
    pub(crate) program: &'p Program,
    pub(crate) analyser: Option<Analyser<'p>>,
    /// What the source shows, for fixes that are sure to fit it.
    pub adjustments: Adjustments,
}

impl<'p> Checker<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self { program, analyser: Analyser::new(program), adjustments: Adjustments::default() }
    }

    /// `None` for a linker's stub or routine, for padding, and for a symbol inside an entry that starts before it.
    pub fn check(&mut self, function: &Function) -> Option<Outcome> {
        let program = self.program;
        let entries =
            function.entries().filter_map(|(format, id)| Some((program.table(format)?, id)));
        let entries: Vec<_> = entries.collect();
        let mut outcome = match entries.first() {
            None if self.is_plt(function.start)
                || is_linkers_routine(program, function.start)
                || self.is_padding(function.start..function.end) =>
            {
                return None;
            }
            None => self.check_bare(function.start..function.end),
            Some(&(table, id))
                if table.traits.runs_on || table.entry(id).start == function.start =>
            {
                self.check_entries(function.start..function.end, &entries)
            }
            Some(_) => return None,
        };
        for finding in &mut outcome.findings {
            finding.function = program.function_name(function).map(Into::into);
        }
        outcome.findings.sort_by_key(|finding| (finding.rank(), finding.pc));
        Some(outcome)
    }

    /// Whether a walk by frame pointers passes the function. `None` if it makes no call.
    pub fn keeps_frame_pointer(&mut self, function: &Function) -> Option<bool> {
        let (program, Function { start, end, .. }) = (self.program, *function);
        let is_stub = self.is_plt(start);
        let analyser = self.analyser.as_mut().filter(|_| !is_stub)?;
        let is_part = match function.entries().next() {
            Some((format, id)) => analyser.starts_in_frame(program.table(format)?, id),
            None => is_cold_part(program, start),
        };
        // Most functions soon make a call.
        let ends = Some(start.saturating_add(GLANCE)).filter(|&soon| soon < end).into_iter();
        let mut ends = ends.chain([end]).filter(|_| !is_part);
        ends.find_map(|end| analyser.glance(start..end)?.keeps_frame_pointer)
    }

    /// Registers and a stack as they would really be at `pc`, on a path where the table is wrong.
    pub fn sample(
        &mut self,
        table: &Table,
        id: EntryId,
        pc: Address,
        return_address: u64,
    ) -> Option<Sample> {
        let analyser = self.analyser.as_mut()?;
        let function = self
            .program
            .function_at(Address(pc.0.saturating_sub(1)))
            .filter(|_| table.traits.runs_on);
        let mut analysis = match function {
            Some(function) => analyser.at_calls(table, id, function.start..function.end),
            None => analyser.entry(table, id),
        }
        .ok()?;
        analyser.keep_states(&mut analysis);
        Some(Sample::of(&analyser.machine, analysis.state_at(pc)?, pc, return_address))
    }

    fn is_plt(&self, address: Address) -> bool {
        self.program.image.code_section_at(address).is_some_and(|section| section.is_plt())
    }

    /// The first entry is checked against the code, and the others against it.
    fn check_entries(
        &mut self,
        function: Range<Address>,
        entries: &[(&Table, EntryId)],
    ) -> Outcome {
        let (start, mut outcome) = (function.start, Outcome::default());
        let (table, id) = entries[0];
        let rows = self.rows(table, id, &mut outcome);
        for &(table, id) in entries.iter().filter(|(table, id)| table.entry(*id).start == start) {
            outcome.findings.extend(tables::handlers::findings(self.program, table, id));
        }
        let mut analysis = self.against_code(table, id, &function, &mut outcome);
        outcome.unlisted_callees =
            analysis.as_ref().map_or(Vec::new(), |found| self.unlisted_callees(found));
        outcome.frame = analysis.as_ref().and_then(Analysis::frame);
        if !table.format.is_dwarf() {
            self.doubt_borrowed_entry(table, id, start, analysis, &mut outcome);
            return outcome;
        }
        if let Some(&(twin, twin_id)) = entries.get(1).filter(|(twin, _)| twin.format.is_dwarf())
            && twin.entry(twin_id).start == start
            && !self.have_same_rules(&rows, &self.rows(twin, twin_id, &mut outcome))
        {
            self.against_code(twin, twin_id, &function, &mut outcome);
        }
        for &(other, id) in entries.iter().filter(|(other, _)| other.traits.runs_on) {
            // The linker marks all that has no entry so.
            if other.row_at(id, start).is_ok_and(|row| row.kind == RowKind::Normal) {
                let analysis = self.against_code(other, id, &function, &mut outcome);
                self.doubt_borrowed_entry(other, id, start, analysis, &mut outcome);
            }
        }
        let others = self.program.tables().filter(|other| !other.format.is_dwarf());
        for other in others.filter(|other| !other.traits.runs_on) {
            let comparison = Comparison {
                program: self.program,
                dwarf_format: table.format,
                dwarf: &rows,
                other,
            };
            self.compare(&comparison, analysis.as_mut(), &mut outcome);
        }
        outcome.fit =
            Fit::of(self.program.image.target, &rows.info, &rows.rows, self.is_plt(start));
        if let Some((fit, obstacle)) =
            outcome.fit.as_ref().and_then(|fit| Some((fit, fit.obstacle.as_ref()?)))
        {
            outcome.findings.push(Finding {
                pc: Some(obstacle.pc),
                ..finding(Kind::NotInSframe, fit.describe())
            });
        }
        outcome
    }

    /// A linker merges equal entries, so one that runs on is a fault only if the code does not fit it.
    fn doubt_borrowed_entry(
        &mut self,
        table: &Table,
        id: EntryId,
        start: Address,
        analysis: Option<Analysis>,
        outcome: &mut Outcome,
    ) {
        if !table.traits.runs_on || table.entry(id).start == start {
            return;
        }
        let fits = self.analyser.as_mut().zip(analysis).is_some_and(|(analyser, mut analysis)| {
            analyser.keep_states(&mut analysis);
            !analysis.has_errors(&analyser.machine)
                && analysis.fits_finished_frame(&analyser.machine)
        });
        let problem = (!fits).then(|| self.program.audit_at(table, id, start)).flatten();
        if let Some(warning) = problem.and_then(|it| tables::from_problem(self.program, &it)) {
            outcome.verdict = outcome.verdict.max(Verdict::NotChecked);
            outcome.findings.push(warning);
        }
    }

    fn have_same_rules(&self, first: &Rows, second: &Rows) -> bool {
        let mut pairs = first.rows.iter().zip(&second.rows);
        first.rows.len() == second.rows.len()
            && pairs.all(|(a, b)| {
                let both = [(a, &first.info), (b, &second.info)];
                (a.start, a.end) == (b.start, b.end)
                    && compare_rules(self.program.image.target, a.start, both) == Agreement::Same
            })
    }

    fn rows(&self, table: &Table, id: EntryId, outcome: &mut Outcome) -> Rows {
        let rows = table.rows(id);
        let faults =
            rows.problems.iter().filter_map(|problem| tables::from_problem(self.program, problem));
        let (start, entry) = (table.entry(id).start, Some(table.entry_id(id)));
        outcome.findings.extend(faults.map(|fault| Finding {
            pc: fault.pc.or(Some(start)),
            entry,
            ..fault
        }));
        rows
    }

    fn against_code(
        &mut self,
        table: &Table,
        id: EntryId,
        function: &Range<Address>,
        outcome: &mut Outcome,
    ) -> Option<Analysis> {
        let (program, start) = (self.program, function.start);
        let kind = || table.row_at(id, start).map(|row| row.kind);
        let analysed = match self.analyser.as_mut() {
            None => Err(unknown_effects(program)),
            Some(analyser) if table.traits.runs_on => match kind() {
                Ok(RowKind::CannotUnwind) => Err("its entry says that it cannot be unwound".into()),
                Ok(RowKind::Signal) => Err(SIGNAL_FRAME.into()),
                _ => analyser.at_calls(table, id, function.clone()).map(|found| (analyser, found)).map_err(|why| why.explain()),
            },
            Some(_) if is_long_and_overlapped(table, id) => Err("other entries overlap it".into()),
            Some(analyser) if table.info(id).return_address != analyser.machine.abi.return_address => {
                Err("its return address column is not the usual one, so it has a calling convention of its own".into())
            }
            Some(_) if table.info(id).signal => Err(SIGNAL_FRAME.into()),
            Some(analyser) => analyser
                .entry(table, id)
                .map(|found| (analyser, found))
                .map_err(|why| why.explain()),
        };
        let (analyser, mut analysis) =
            analysed.map_err(|reason| outcome.give_up(start, reason)).ok()?;
        let has_errors = analysis.has_errors(&analyser.machine);
        if has_errors {
            analyser.keep_states(&mut analysis);
        }
        let explainer = Explainer { program, machine: &analyser.machine, analysis: &analysis };
        if !has_errors {
            explainer.doubt().into_iter().for_each(|(pc, reason)| outcome.give_up(pc, reason));
            return Some(analysis);
        }
        outcome.astray.extend(analysis.astray(&analyser.machine));
        outcome.has_partial_fix |= !analysis.is_mendable();
        for error in explainer.errors(table, id, &self.adjustments) {
            if error.kind == Kind::CfaMismatch && outcome.truth.is_none() {
                outcome.truth = Some(explainer.overlay());
            }
            outcome.add_error(error);
        }
        Some(analysis)
    }

    fn compare(
        &mut self,
        comparison: &Comparison,
        analysis: Option<&mut Analysis>,
        outcome: &mut Outcome,
    ) {
        let differences = comparison.differences();
        if differences.is_empty() {
            return;
        }
        let code = self.analyser.as_mut().zip(analysis).map(|(analyser, analysis)| {
            analyser.keep_states(analysis);
            (&analyser.machine, &*analysis)
        });
        comparison
            .finding(&differences, code)
            .into_iter()
            .for_each(|error| outcome.add_error(error));
    }
}

/// It starts inside its function's frame, so it cannot be followed alone.
pub(crate) fn is_cold_part(program: &Program, start: Address) -> bool {
    program.name_of(start).is_some_and(|named| named.name.contains(".cold"))
}

pub(crate) fn unknown_effects(program: &Program) -> Text {
    format!("the checker does not follow {} code", program.image.target.title()).into()
}

/// A damaged table could have thousands of entries over the same megabytes of code.
fn is_long_and_overlapped(table: &Table, id: EntryId) -> bool {
    const LONG: u64 = 16 << 10;
    let entry = table.entry(id);
    let is_taken_over =
        |quarter| table.find(entry.start + (entry.size() / 4 * quarter - 1)) != Some(id);
    entry.size() > LONG && (1..=4).any(is_taken_over)
}
