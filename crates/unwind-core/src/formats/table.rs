//! One format's entries in one image, and the lookup of an address among them.

use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use unwind_isa::Directive;
use unwind_protocol::{Address, Format, Place, SectionId, explore};

use super::decoder::{Decoder, Entry, Found, Progress, Seed, Sink, Traits};
use super::lsda::{self, Lsda};
use super::record::Record;
use crate::image::Image;
use crate::problem::Problem;
use crate::rules::directives;
use crate::rules::{EntryInfo, Row};

/// Sorting a table takes about as long as this many scans, and `unwindx at` needs fewer.
const SCANS_BEFORE_SORTING: u32 = 8;

/// An entry's position in its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryId(pub u32);

/// All of one entry, decoded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rows {
    pub info: EntryInfo,
    /// In order and not empty. Damage leaves the end of the entry without any.
    pub rows: Vec<Row>,
    pub problems: Vec<Problem>,
}

pub struct Table {
    pub format: Format,
    pub traits: &'static Traits,
    pub sections: Vec<SectionId>,
    /// The version or layout, in words. May be empty.
    pub detail: String,
    /// The faults met while indexing. Those inside an entry come with its rows.
    pub problems: Vec<Problem>,
    entries: Vec<Entry>,
    by_address: OnceLock<Vec<EntryId>>,
    /// Where each entry takes over, in order of address. Overlaps are resolved here.
    takeovers: OnceLock<Vec<(Address, EntryId)>>,
    scans: AtomicU32,
    decoder: Box<dyn Decoder>,
    image: Arc<Image>,
}

impl Table {
    pub(super) fn new(
        image: Arc<Image>,
        format: Format,
        traits: &'static Traits,
        found: Found,
        decoder: Box<dyn Decoder>,
    ) -> Self {
        let Found { sections, detail, entries, problems } = found;
        Self {
            format,
            traits,
            sections,
            detail,
            problems,
            entries,
            by_address: OnceLock::new(),
            takeovers: OnceLock::new(),
            scans: AtomicU32::new(0),
            decoder,
            image,
        }
    }

    /// In the order in which they are stored.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = EntryId> + ExactSizeIterator + use<> {
        (0..self.entries.len() as u32).map(EntryId)
    }

    /// Panics on an id from another table.
    pub fn entry(&self, id: EntryId) -> &Entry {
        &self.entries[id.0 as usize]
    }

    /// The name by which a view knows an entry.
    pub fn entry_id(&self, id: EntryId) -> explore::EntryId {
        explore::EntryId { format: self.format, index: id.0 }
    }

    /// The bytes in its sections, after decompression.
    pub fn size(&self) -> u64 {
        self.sections.iter().fold(0, |sum, &id| sum.saturating_add(self.image.section(id).size))
    }

    /// The entries that cover any code, by start, the longer first.
    pub fn by_address(&self) -> &[EntryId] {
        self.by_address.get_or_init(|| self.sort())
    }

    fn sort(&self) -> Vec<EntryId> {
        let covering =
            self.ids().zip(&self.entries).filter(|(_, e)| !e.leftover && e.start < e.end);
        let mut starts: Vec<_> = covering.map(|(id, entry)| (entry.start, id)).collect();
        starts.sort_by_key(|&(start, _)| start);
        for run in starts.chunk_by_mut(|a, b| a.0 == b.0).filter(|run| run.len() > 1) {
            run.sort_by_key(|&(_, id)| self.precedence(id));
        }
        starts.into_iter().map(|(_, id)| id).collect()
    }

    /// Of the entries that cover an address, the greatest applies.
    fn precedence(&self, id: EntryId) -> impl Ord + use<> {
        let entry = self.entry(id);
        (entry.start, Reverse(entry.end), Reverse(id))
    }

    /// The entry that covers `pc`. Of several, it is the one that starts last.
    pub fn find(&self, pc: Address) -> Option<EntryId> {
        if self.takeovers.get().is_none()
            && self.scans.fetch_add(1, Ordering::Relaxed) < SCANS_BEFORE_SORTING
        {
            let covering =
                self.ids().zip(&self.entries).filter(|(_, e)| e.contains(pc) && !e.leftover);
            return covering.map(|(id, _)| id).max_by_key(|&id| self.precedence(id));
        }
        let takeovers = self.takeovers.get_or_init(|| self.resolve_overlaps());
        let &(_, id) = takeovers[..takeovers.partition_point(|(start, _)| *start <= pc)].last()?;
        self.entry(id).contains(pc).then_some(id)
    }

    fn resolve_overlaps(&self) -> Vec<(Address, EntryId)> {
        let mut takeovers = Vec::with_capacity(self.entries.len());
        let mut open: Vec<EntryId> = Vec::new();
        for next in self.by_address().iter().copied().map(Some).chain([None]) {
            let start = next.map_or(Address(u64::MAX), |id| self.entry(id).start);
            while let Some(closed) = open.pop_if(|id| self.entry(*id).end <= start) {
                let end = self.entry(closed).end;
                while open.pop_if(|id| self.entry(*id).end <= end).is_some() {}
                takeovers.extend(open.last().map(|&outer| (end, outer)));
            }
            takeovers.extend(next.map(|id| (start, id)));
            open.extend(next);
        }
        takeovers
    }

    pub fn info(&self, id: EntryId) -> EntryInfo {
        self.decoder.info(self.entry(id))
    }

    /// Hands each row to `each`, with no allocation: they are built one after another in `scratch`.
    pub fn for_each_row(
        &self,
        id: EntryId,
        scratch: &mut Row,
        mut each: impl FnMut(&Row) -> ControlFlow<()>,
    ) -> Vec<Problem> {
        let mut sink = Sink { each: &mut each, problems: Vec::new() };
        self.decoder.rows(self.entry(id), scratch, &mut sink);
        sink.problems
    }

    pub fn rows(&self, id: EntryId) -> Rows {
        let mut rows = Vec::new();
        let problems = self.for_each_row(id, &mut Row::default(), |row| {
            rows.push(row.clone());
            ControlFlow::Continue(())
        });
        Rows { info: self.info(id), rows, problems }
    }

    /// The address whose row applies at `pc`: itself, or its twin in the first repeated block.
    pub fn row_address(&self, id: EntryId, pc: Address) -> Address {
        let start = self.entry(id).start;
        self.info(id).repeat.map_or(pc, |block| start + (pc - start) % block)
    }

    /// The row that applies at `pc`. Without one, any damage that is to blame.
    pub fn row_at(&self, id: EntryId, pc: Address) -> Result<Row, Option<Problem>> {
        let pc = if self.traits.may_repeat { self.row_address(id, pc) } else { pc };
        let (mut row, mut found) = (Row::default(), false);
        let mut problems = self.for_each_row(id, &mut row, |row| {
            found = row.contains(pc);
            if found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        if found { Ok(row) } else { Err(problems.pop()) }
    }

    /// Every byte that the entry's rows depend on: the shared records, then its own.
    pub fn records(&self, id: EntryId) -> Vec<Record> {
        let mut records = self.decoder.records(self.entry(id));
        records.retain(|record| !record.fields.is_empty());
        records
    }

    /// The state after the field at `place`, if its role is `Opcode`.
    pub fn step(&self, id: EntryId, place: Place) -> Option<Progress> {
        self.decoder.step(self.entry(id), place)
    }

    /// The `.cfi_*` directives that give an entry's rows, each before the instruction at its address.
    pub fn directives(&self, id: EntryId) -> Vec<(Address, Directive)> {
        let entry = self.entry(id);
        self.decoder.directives(entry).unwrap_or_else(|| {
            let Rows { info, rows, .. } = self.rows(id);
            directives::from_rows(self.image.target, &info, &rows, entry.start..entry.end)
        })
    }

    pub(crate) fn seed(&self, id: EntryId) -> Seed {
        let entry @ &Entry { start, end, place, leftover, .. } = self.entry(id);
        Seed {
            format: self.format,
            place,
            start,
            end,
            leftover,
            context: self.decoder.context(entry),
        }
    }

    /// Whether the entry points to an LSDA, without the cost of decoding it.
    pub fn has_lsda(&self, id: EntryId) -> bool {
        self.decoder.handler(self.entry(id)).is_some_and(|handler| handler.lsda.is_some())
    }

    /// The entry's personality routine, without the cost of decoding its LSDA.
    pub fn routine(&self, id: EntryId) -> Option<lsda::Referent> {
        self.decoder.handler(self.entry(id))?.personality.map(Into::into)
    }

    /// The entry's exception-handling data, if it names a personality routine or an LSDA.
    pub fn lsda(&self, id: EntryId) -> Option<Lsda> {
        let entry = self.entry(id);
        Some(lsda::read(&self.image, entry.start, self.decoder.handler(entry)?, true))
    }

    /// The same with no actions, names or records, which take most of the time.
    pub fn lsda_outline(&self, id: EntryId) -> Option<Lsda> {
        let entry = self.entry(id);
        Some(lsda::read(&self.image, entry.start, self.decoder.handler(entry)?, false))
    }
}
