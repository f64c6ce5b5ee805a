//! Compares an SFrame or ORC table with DWARF at every PC of a function.
//!
//! Two rules can differ and both be right: a frame pointer and a stack pointer can name the same
//! CFA. Where the code can be followed, it settles that. ORC is worked out from the code and often
//! differs so; SFrame is made from the same directives as DWARF, and should not.

use std::collections::BTreeSet;
use std::ops::Range;

use unwind_core::{
    Agreement, Cfa, Disputed, EntryId, Program, Row, RowKind, Rows, Rule, Table, Wording,
    compare_rules,
};
use unwind_isa::Target;
use unwind_protocol::check::{Finding, Impact, Kind};
use unwind_protocol::{Address, Format, Style, Text};

use crate::code::Analysis;
use crate::finding::finding;
use crate::machine::{Machine, Rules};

/// Rows that depend on the PC are compared at each of up to this many bytes.
const MAX_BYTES_COMPARED: u64 = 1 << 16;

/// A run of addresses at which one entry differs from DWARF.
pub(crate) struct Difference {
    addresses: Range<Address>,
    entry: EntryId,
    /// The two cannot both be right, whatever the registers hold.
    is_contradiction: bool,
}

pub(crate) struct Comparison<'a> {
    pub program: &'a Program,
    pub dwarf_format: Format,
    pub dwarf: &'a Rows,
    pub other: &'a Table,
}

impl Comparison<'_> {
    pub fn differences(&self) -> Vec<Difference> {
        let mut differences: Vec<Difference> = Vec::new();
        for id in self.entries() {
            let rows = self.other.rows(id);
            let points = Vec::from_iter(self.points(id, &rows));
            for (pc, end) in points.iter().copied().zip(points.iter().copied().skip(1)) {
                let Some((_, is_contradiction)) =
                    self.rules_at(id, &rows, pc).and_then(|both| self.differ(both, pc))
                else {
                    continue;
                };
                match differences.last_mut() {
                    Some(last) if last.addresses.end == pc && last.entry == id => {
                        last.addresses.end = end
                    }
                    _ => differences.push(Difference {
                        addresses: pc..end,
                        entry: id,
                        is_contradiction,
                    }),
                }
            }
        }
        differences
    }

    /// The first difference that matters: a function's later ones usually share its cause.
    pub fn finding(
        &self,
        differences: &[Difference],
        code: Option<(&Machine, &Analysis)>,
    ) -> Option<Finding> {
        differences.iter().find_map(|difference| {
            let rows = self.other.rows(difference.entry);
            let pc = self.first_wrong(difference, &rows, code)?;
            let both = self.rules_at(difference.entry, &rows, pc)?;
            let (subject, _) = self.differ(both, pc)?;
            let entry = Some(self.other.entry_id(difference.entry));
            Some(Finding {
                impact: Some(self.impact(differences, code)),
                pattern: self.other.format.key().to_owned(),
                pc: Some(pc),
                entry,
                ..finding(Kind::TableMismatch, self.explain(subject, both))
            })
        })
    }

    /// Without the code, a call may be anywhere.
    fn impact(&self, differences: &[Difference], code: Option<(&Machine, &Analysis)>) -> Impact {
        let Some((_, analysis)) = code else { return Impact::Calls };
        let has_wrong_call = |difference: &Difference| {
            let rows = self.other.rows(difference.entry);
            let mut calls = analysis.reached_in(difference.addresses.clone()).filter(|it| it.1);
            calls.any(|(pc, _)| {
                let call = Difference { addresses: pc..pc + 1, ..*difference };
                self.first_wrong(&call, &rows, code).is_some()
            })
        };
        if differences.iter().any(has_wrong_call) { Impact::Calls } else { Impact::BetweenCalls }
    }

    fn first_wrong(
        &self,
        difference: &Difference,
        rows: &Rows,
        code: Option<(&Machine, &Analysis)>,
    ) -> Option<Address> {
        let may_differ = self.other.traits.is_from_code;
        let Some((machine, analysis)) = code else {
            return (!may_differ || difference.is_contradiction)
                .then_some(difference.addresses.start);
        };
        // `None` where the code cannot tell.
        let is_wrong = |pc, is_call| {
            let [dwarf, other] = self.rules_at(difference.entry, rows, pc)?;
            let ends_walk = [dwarf, other].iter().any(|rules| rules.row.kind == RowKind::Outermost);
            let mut state = analysis.state_at(pc).filter(|_| !ends_walk)?.clone();
            if is_call {
                state.call(machine, 0);
            }
            let judgement = other.judge(machine, &state, pc);
            (judgement.wrong != 0 || judgement.unsure | judgement.lost == 0)
                .then_some(judgement.wrong != 0)
        };
        let mut reached = analysis.reached_in(difference.addresses.clone()).peekable();
        let &(first, _) = reached.peek()?;
        match may_differ {
            true => {
                reached.find(|&(pc, is_call)| is_wrong(pc, is_call) == Some(true)).map(|(pc, _)| pc)
            }
            false => {
                reached.any(|(pc, is_call)| is_wrong(pc, is_call) != Some(false)).then_some(first)
            }
        }
    }

    fn extent(&self) -> Range<Address> {
        let rows = &self.dwarf.rows;
        rows.first().zip(rows.last()).map(|(first, last)| first.start..last.end).unwrap_or_default()
    }

    /// The other table's entries that cover the start of a DWARF row, or follow one that does.
    fn entries(&self) -> BTreeSet<EntryId> {
        let mut entries = BTreeSet::new();
        for row in &self.dwarf.rows {
            let mut pc = row.start;
            while let Some(id) = self.other.find(pc).filter(|_| pc < row.end) {
                entries.insert(id);
                pc = self.other.entry(id).end;
            }
        }
        entries
    }

    /// The addresses at which either table's rules may change, and the end of what they share.
    fn points(&self, id: EntryId, rows: &Rows) -> BTreeSet<Address> {
        let (entry, extent) = (self.other.entry(id), self.extent());
        let shared = extent.start.max(entry.start)..extent.end.min(entry.end);
        let may_read_pc = |row: &Row| matches!(row.cfa, Cfa::Expression(_));
        let is_bytewise = rows.info.repeat.is_some() || self.dwarf.rows.iter().any(may_read_pc);
        let bytes =
            if is_bytewise { (shared.end - shared.start).min(MAX_BYTES_COMPARED) } else { 0 };
        let edges = self.dwarf.rows.iter().chain(&rows.rows).flat_map(|row| [row.start, row.end]);
        let points = edges.chain((0..bytes).map(|distance| shared.start + distance));
        points.filter(|pc| shared.contains(pc)).chain([shared.start, shared.end]).collect()
    }

    fn rules_at<'r>(&'r self, id: EntryId, rows: &'r Rows, pc: Address) -> Option<[Rules<'r>; 2]> {
        let at = |rows: &'r Rows, pc| {
            let row = rows.rows.get(rows.rows.partition_point(|row| row.end <= pc))?;
            row.contains(pc).then_some(Rules { row, info: &rows.info })
        };
        Some([at(self.dwarf, pc)?, at(rows, self.other.row_address(id, pc))?])
    }

    /// The first thing that the rows differ about, and whether that is a contradiction.
    fn differ(&self, both: [Rules; 2], pc: Address) -> Option<(Disputed, bool)> {
        match compare_rules(self.target(), pc, both.map(|rules| (rules.row, rules.info))) {
            Agreement::Differ { about, is_contradiction } => Some((about, is_contradiction)),
            Agreement::Same | Agreement::Unclear => None,
        }
    }

    fn target(&self) -> Target {
        self.program.image.target
    }

    fn explain(&self, subject: Disputed, [dwarf, other]: [Rules; 2]) -> Text {
        let stated = |rules: Rules| {
            let wording = Wording::new(self.target(), rules.info.return_address);
            let column =
                if let Disputed::Register(own) = subject { own } else { rules.info.return_address };
            match (subject, rules.row.rule(column).unwrap_or(&Rule::SameValue)) {
                (Disputed::Cfa, _) => wording.cfa(&rules.row.cfa),
                (Disputed::Signing, _) => {
                    if rules.row.signed { "signed" } else { "not signed" }.into()
                }
                _ if rules.row.kind == RowKind::Outermost => "undefined".into(),
                (_, Rule::SameValue) => Text::from("still in ").then(wording.register(column)),
                (_, rule @ Rule::Register(_)) => Text::from("in ").then(wording.rule(rule)),
                (_, rule) => wording.rule(rule),
            }
        };
        let name = match subject {
            Disputed::Cfa => Text::from("the ").styled(Style::Cfa, "CFA"),
            Disputed::Register(_) => "the caller's frame pointer".into(),
            Disputed::ReturnAddress | Disputed::Signing => {
                Text::from("the ").styled(Style::ReturnAddress, "return address")
            }
        };
        let says = |format: Format| Text::new().code(format.section_name()).plain(" says ");
        let first =
            says(self.dwarf_format).plain("that ").then(name).plain(" is ").then(stated(dwarf));
        first.plain(", but ").then(says(self.other.format)).then(stated(other))
    }
}
