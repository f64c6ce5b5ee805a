//! Gives each function its verdict and findings.
//!
//! A function's result depends on nothing but the program, so functions can be checked in any
//! order, on any thread, or one at a time as they are looked at.

use unwind_core::{Agreement, EntryId, Function, Program, Rows, Table, compare_rules};
use unwind_protocol::check::{Finding, Kind, Totals, Verdict};
use unwind_protocol::explore::Overlay;
use unwind_protocol::{Address, Text};

use crate::code::{Analyser, Analysis, Explainer};
use crate::finding::finding;
use crate::sample::Sample;
use crate::tables::{self, Comparison, Fit};

#[derive(Default)]
pub struct Outcome {
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    /// The true CFA, if the function has no table or a wrong CFA.
    pub truth: Option<Overlay>,
    /// What it calls that has neither entry nor symbol.
    pub unlisted_callees: Vec<Address>,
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

    fn add_error(&mut self, error: Finding) {
        self.verdict = Verdict::Disagrees;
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
}

impl<'p> Checker<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self { program, analyser: Analyser::new(program) }
    }

    /// `None` for a linker's stub, for padding, and for a symbol inside an entry that starts before it.
    pub fn check(&mut self, function: &Function) -> Option<Outcome> {
        let program = self.program;
        let entries =
            function.entries().filter_map(|(format, id)| Some((program.table(format)?, id)));
        let entries: Vec<_> = entries.collect();
        let mut outcome = match entries.first() {
            None if self.is_plt(function.start)
                || self.is_padding(function.start..function.end) =>
            {
                return None;
            }
            None => self.check_bare(function.start..function.end),
            Some(&(table, id))
                if table.traits.runs_on || table.entry(id).start == function.start =>
            {
                self.check_entries(function.start, &entries)
            }
            Some(_) => return None,
        };
        for finding in &mut outcome.findings {
            finding.function = program.function_name(function).map(Into::into);
        }
        outcome.findings.sort_by_key(|finding| (finding.kind.severity(), finding.pc));
        Some(outcome)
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
        let mut analysis = analyser.entry(table, id).ok()?;
        analyser.keep_states(&mut analysis);
        Some(Sample::of(&analyser.machine, analysis.state_at(pc)?, pc, return_address))
    }

    fn is_plt(&self, address: Address) -> bool {
        self.program.image.code_section_at(address).is_some_and(|section| section.is_plt())
    }

    /// The first entry is checked against the code, and the others against it.
    fn check_entries(&mut self, start: Address, entries: &[(&Table, EntryId)]) -> Outcome {
        let mut outcome = Outcome::default();
        let (table, id) = entries[0];
        let rows = self.rows(table, id, &mut outcome);
        let mut analysis = self.against_code(table, id, start, &mut outcome);
        outcome.unlisted_callees =
            analysis.as_ref().map_or(Vec::new(), |found| self.unlisted_callees(found));
        if !table.format.is_dwarf() {
            return outcome;
        }
        if let Some(&(twin, twin_id)) = entries.get(1).filter(|(twin, _)| twin.format.is_dwarf())
            && twin.entry(twin_id).start == start
            && !self.have_same_rules(&rows, &self.rows(twin, twin_id, &mut outcome))
        {
            self.against_code(twin, twin_id, start, &mut outcome);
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
        start: Address,
        outcome: &mut Outcome,
    ) -> Option<Analysis> {
        let program = self.program;
        let analysed = match self.analyser.as_mut() {
            None => Err(unknown_effects(program)),
            Some(_) if table.traits.is_from_code => {
                Err("it has no DWARF rules to compare its ORC entries with".into())
            }
            Some(_) if is_long_and_overlapped(table, id) => Err("other entries overlap it".into()),
            Some(analyser) if table.info(id).return_address != analyser.machine.abi.return_address => {
                Err("its return address column is not the usual one, so it has a calling convention of its own".into())
            }
            Some(_) if table.info(id).signal => {
                Err("it is a signal frame, which the kernel builds".into())
            }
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
        let is_usual = program.tables().next().is_some_and(|first| first.format == table.format);
        for error in
            explainer.errors(if is_usual { "the table" } else { table.format.section_name() })
        {
            if error.kind == Kind::CfaMismatch && outcome.truth.is_none() {
                outcome.truth = Some(explainer.overlay());
            }
            outcome.add_error(Finding { entry: Some(table.entry_id(id)), ..error });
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
