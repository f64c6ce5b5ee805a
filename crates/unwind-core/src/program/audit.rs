//! Faults in how a table's entries fit the code and each other.

use object::elf;
use unwind_protocol::{Address, Format};

use super::Program;
use crate::formats::{EntryId, Table};
use crate::image::Symbol;
use crate::problem::{Problem, ProblemKind};
use crate::rules::RowKind;

impl Program {
    /// Empty and overlapping entries, EHABI entries that run on, and a stale `.eh_frame_hdr`.
    pub fn audit(&self) -> Vec<Problem> {
        self.tables().flat_map(|table| self.audit_table(table)).collect()
    }

    pub fn audit_table(&self, table: &Table) -> Vec<Problem> {
        let mut problems = Vec::new();
        if table.traits.runs_on {
            problems.extend(table.ids().flat_map(|id| self.neighbours_covered(table, id)));
        } else {
            problems.extend(table.ids().filter_map(|id| self.empty(table, id)));
            problems.extend(self.overlaps(table));
        }
        match self.frame_index().filter(|_| table.format == Format::EhFrame) {
            Some(Ok(index)) => problems.extend(index.audit(table)),
            Some(Err(problem)) => problems.push(problem),
            None => {}
        }
        problems.extend(self.missing_index(table));
        problems
    }

    /// A static program can register its table at start-up instead.
    fn missing_index(&self, table: &Table) -> Option<Problem> {
        // objcopy leaves the segment of a section that it removes, with no size.
        let has = |kind: elf::ProgramType| {
            self.image.segments.iter().any(|it| it.kind == kind.0 && it.memory_size > 0)
        };
        let is_needed = table.format == Format::EhFrame
            && !table.entries().is_empty()
            && !self.image.is_excerpt
            && has(elf::PT_DYNAMIC);
        (is_needed && !has(elf::PT_GNU_EH_FRAME)).then(|| Problem::new(
            ProblemKind::MissingIndex,
            "there is no PT_GNU_EH_FRAME segment for an .eh_frame_hdr, so the run-time unwinder cannot find \
             these FDEs and no exception passes through this file; link with --eh-frame-hdr",
        ))
    }

    /// What `audit` would say about `pc`, which the entry covers, without looking at the rest.
    pub fn audit_at(&self, table: &Table, id: EntryId, pc: Address) -> Option<Problem> {
        match table.format {
            Format::EhFrame => self.frame_index()?.ok()?.check(table, id, pc),
            _ if table.traits.runs_on => {
                let (function, _) = self.image.symbols.function_at(pc)?;
                self.neighbours_covered(table, id)
                    .find(|problem| problem.pc == Some(function.address))
            }
            _ => None,
        }
    }

    fn empty(&self, table: &Table, id: EntryId) -> Option<Problem> {
        let entry = Some(table.entry(id)).filter(|entry| entry.size() == 0 && !entry.leftover)?;
        let message = format!(
            "the FDE for {} covers no bytes; if an index picks it, it hides the FDE of the code there",
            self.image.location(entry.start)
        );
        Some(Problem::new(ProblemKind::EmptyEntry, message).at(entry.place).for_pc(entry.start))
    }

    fn overlaps(&self, table: &Table) -> Vec<Problem> {
        let mut problems = Vec::new();
        let mut furthest: Option<&crate::Entry> = None;
        for entry in table.by_address().iter().map(|&id| table.entry(id)) {
            if let Some(other) = furthest.filter(|other| other.end > entry.start) {
                let message = format!(
                    "this FDE overlaps the one at {}, from {} to {}; a sorted index picks the one that \
                     starts last, as here, and a linear scan picks the one stored first",
                    self.image.describe_place(other.place),
                    self.image.location(entry.start),
                    self.image.location(entry.end.min(other.end)),
                );
                problems.push(
                    Problem::new(ProblemKind::OverlappingEntries, message)
                        .at(entry.place)
                        .for_pc(entry.start),
                );
            }
            furthest = furthest.filter(|other| other.end >= entry.end).or(Some(entry));
        }
        problems
    }

    /// The functions after the first that an EHABI entry's rules are applied to.
    pub fn neighbours_covered(&self, table: &Table, id: EntryId) -> impl Iterator<Item = Problem> {
        let entry = *table.entry(id);
        let symbols = &self.image.symbols;
        let has_rules = table.traits.runs_on
            && table.row_at(id, entry.start).is_ok_and(|row| row.kind != RowKind::CannotUnwind);
        let later = if has_rules { symbols.within(entry.start + 1..entry.end) } else { &[] };
        let is_function = |symbol: &&Symbol| {
            symbols.function_at(symbol.address).is_some_and(|(best, _)| best == *symbol)
        };
        let owner = self
            .entry_name(table, id)
            .map_or_else(|| self.image.location(entry.start).to_string(), Into::into);
        later.iter().filter(is_function).map(move |symbol| {
            let name = symbols.name(symbol);
            let message = format!(
                "{name} has no entry of its own: the entry for {owner} runs on over it, which is right \
                 only if the linker merged two equal entries"
            );
            Problem::new(ProblemKind::CoversNeighbour, message).at(entry.place).for_pc(symbol.address)
        })
    }
}
