//! Everything about one function, decoded once: its rows, its fields and its instructions.

use std::collections::BTreeMap;

use unwind_core::code::{Listing, NoCode};
use unwind_core::{
    EntryId, EntryInfo, Field, Lsda, Program, Record, RecordKind, Row, Rows, Table, Wording,
};
use unwind_protocol::explore::{self, Layout, Part, Selection, SourceMark, Subject};

use unwind_protocol::{Address, Format, Place, Register};

use super::depth::{Depths, row_at};
use crate::binary::Binary;
use crate::error::Error;

/// How much is shown of code that has neither a symbol nor an entry.
const NAMELESS_BYTES: u64 = 4 << 10;
/// A repeating block is written out until there are this many rows.
const MAX_REPEATED_ROWS: usize = 1 << 17;
/// No ABI saves more, and a damaged entry may name thousands.
pub(super) const MAX_REGISTERS: usize = 128;

impl Binary {
    /// The code to show for a selection.
    pub fn subject_at(&self, selection: Selection) -> Result<Subject, Error> {
        let (id, program, pc) = (self.id, &*self.program, selection.pc);
        // The first call lists every function, which most rows need not wait for.
        let function = || program.function_at(pc);
        let Some((table, index)) = program.selected(selection) else {
            let (start, end) = match function() {
                Some(function) => (function.start, function.end),
                None => nameless_code(program, pc)?,
            };
            return Ok(Subject { program: id, entry: None, start, end });
        };
        let entry = table.entry(index);
        // An EHABI entry runs on over any functions that have none.
        let own = table.traits.runs_on.then(function).flatten().filter(|own| pc < own.end);
        Ok(Subject {
            program: id,
            entry: Some(explore::EntryId { format: table.format, index: index.0 }),
            start: own.map_or(entry.start, |own| own.start.max(entry.start)),
            end: own.map_or(entry.end, |own| own.end.min(entry.end)),
        })
    }
}

/// The gap between two functions, or the part of it around `pc`.
fn nameless_code(program: &Program, pc: Address) -> Result<(Address, Address), Error> {
    let Some(section) = program.image.code_section_at(pc) else {
        return Err(Error::OutsideCode(program.why_not_covered(None, pc)));
    };
    let functions = program.functions();
    let (before, after) = functions.split_at(functions.partition_point(|each| each.start <= pc));
    let start = before.last().map_or(section.address, |last| last.end.clamp(section.address, pc));
    let start = start + (pc - start) / NAMELESS_BYTES * NAMELESS_BYTES;
    let end = after.first().map_or(section.end(), |next| next.start.min(section.end()));
    Ok((start, end.min(start.saturating_add(NAMELESS_BYTES))))
}

/// One format's account of the function.
pub(super) struct Track {
    pub format: Format,
    id: explore::EntryId,
    pub info: EntryInfo,
    pub wording: Wording,
    /// Cut to the subject, with any repeating block written out.
    pub rows: Vec<Row>,
    pub problems: Vec<unwind_core::Problem>,
    /// The return address, and then the others in the order in which they are first mentioned.
    pub registers: Vec<Register>,
    pub records: Vec<Record>,
    /// Each field's record, and its position there.
    by_place: BTreeMap<Place, (usize, usize)>,
    /// The same for the entry's own fields, by the address at which they take effect.
    by_pc: BTreeMap<Address, Vec<(usize, usize)>>,
}

impl Track {
    fn new(program: &Program, table: &Table, id: EntryId, subject: Subject) -> Self {
        let Rows { info, rows, problems } = table.rows(id);
        let mut rows = match info.repeat {
            Some(block) => repeated(&rows, block, subject.end),
            None => rows,
        };
        rows.retain_mut(|row| {
            (row.start, row.end) = (row.start.max(subject.start), row.end.min(subject.end));
            row.start < row.end
        });
        let mut registers = vec![info.return_address];
        for rule in rows.iter().flat_map(|row| &row.registers) {
            if registers.len() < MAX_REGISTERS && !registers.contains(&rule.register) {
                registers.push(rule.register);
            }
        }
        let records = table.records(id);
        let (mut by_place, mut by_pc) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        for (outer, record) in records.iter().enumerate() {
            for (inner, field) in record.fields.iter().enumerate() {
                by_place.insert(field.place, (outer, inner));
                if let Some(pc) = field.pc.filter(|_| record.kind == RecordKind::Entry) {
                    by_pc.entry(pc).or_default().push((outer, inner));
                }
            }
        }
        let (format, wording) = (table.format, program.wording(table, id));
        let id = table.entry_id(id);
        Self { format, id, info, wording, rows, problems, registers, records, by_place, by_pc }
    }

    pub fn row_at(&self, pc: Address) -> Option<&Row> {
        row_at(&self.rows, pc)
    }

    pub fn field(&self, place: Place) -> Option<(&Record, &Field)> {
        self.by_place.get(&place).map(|&position| self.field_at(position))
    }

    /// The entry's own fields that take effect at `pc`.
    pub fn fields_for(&self, pc: Address) -> impl Iterator<Item = &Field> {
        self.by_pc.get(&pc).into_iter().flatten().map(|&position| self.field_at(position).1)
    }

    fn field_at(&self, (outer, inner): (usize, usize)) -> (&Record, &Field) {
        (&self.records[outer], &self.records[outer].fields[inner])
    }
}

fn repeated(rows: &[Row], block: u64, end: Address) -> Vec<Row> {
    let shifts = (0..MAX_REPEATED_ROWS as u64).map_while(|count| count.checked_mul(block));
    let moved = |shift| {
        rows.iter().map(move |row| Row {
            start: row.start.saturating_add(shift),
            end: row.end.saturating_add(shift),
            ..row.clone()
        })
    };
    shifts.flat_map(moved).take_while(|row| row.start < end).take(MAX_REPEATED_ROWS).collect()
}

pub struct Sheet {
    pub binary: Binary,
    pub subject: Subject,
    pub layout: Layout,
    /// The subject's own format first. Empty if nothing covers it.
    pub(super) tracks: Vec<Track>,
    /// Every format that covers it.
    pub(super) formats: Vec<Format>,
    pub(super) lsda: Option<Lsda>,
    pub(super) listing: Result<Listing, NoCode>,
    /// Where any track's rules change or end.
    pub(super) row_starts: Vec<Address>,
    /// Where each line starts: at every instruction and at every row.
    pub(super) stops: Vec<Address>,
    pub(super) depths: Depths,
    /// Each is at one of the stops.
    pub(super) marks: Vec<SourceMark>,
}

impl Sheet {
    pub fn new(binary: &Binary, subject: Subject, layout: Layout) -> Result<Self, Error> {
        let program = &*binary.program;
        let own =
            subject.entry.map(|id| program.entry(id).ok_or(Error::NoSuchEntry)).transpose()?;
        let covering: Vec<_> = program
            .tables()
            .filter_map(|table| Some((table, table.find(subject.start)?)))
            .collect();
        let is_compared = |(table, _): &(&Table, EntryId)| {
            layout.compare && own.is_some_and(|(own, _)| own.format != table.format)
        };
        let shown = own.into_iter().chain(covering.iter().copied().filter(is_compared));
        let tracks: Vec<_> =
            shown.map(|(table, id)| Track::new(program, table, id, subject)).collect();

        let edges =
            tracks.iter().flat_map(|track| &track.rows).flat_map(|row| [row.start, row.end]);
        let row_starts = in_order(edges.filter(|&edge| edge < subject.end).collect());
        let listing =
            Listing::new(&program.image, subject.start..subject.end, row_starts.iter().copied());
        let instructions =
            listing.iter().flat_map(|code| (0..code.len()).map(|at| code.address(at)));
        let stops: Vec<_> = in_order(instructions.chain(row_starts.iter().copied()).collect());
        let formats = covering.iter().map(|(table, _)| table.format).collect();
        let lsda = own.and_then(|(table, id)| table.lsda(id));

        let code = (!layout.hides_source).then_some(subject.start..subject.end);
        let mut marks = code.map(|code| binary.source_marks(code)).unwrap_or_default();
        marks.retain(|mark| stops.binary_search(&mark.address).is_ok());

        let tables: Vec<_> = tracks.iter().map(|track| &track.rows[..]).collect();
        let depths =
            Depths::new(program, subject.start..subject.end, listing.as_ref().ok(), &tables);
        Ok(Self {
            binary: binary.clone(),
            marks,
            subject,
            layout,
            tracks,
            formats,
            lsda,
            listing,
            row_starts,
            stops,
            depths,
        })
    }

    /// The entries on show, the subject's own first.
    pub fn entries(&self) -> Vec<explore::EntryId> {
        self.tracks.iter().map(|track| track.id).collect()
    }

    pub(super) fn entry(&self) -> Option<(&Table, EntryId)> {
        self.binary.program.entry(self.subject.entry?)
    }

    pub(super) fn records(&self, part: Part) -> impl Iterator<Item = &Record> {
        let own = self.tracks.iter().take(1).flat_map(|track| &track.records);
        let all = own.chain(self.lsda.iter().flat_map(|lsda| &lsda.records));
        all.filter(move |record| match record.kind {
            RecordKind::Entry => part == Part::Entry,
            RecordKind::Shared => part == Part::Shared,
            RecordKind::Handler => part == Part::Lsda,
        })
    }
}

fn in_order(mut addresses: Vec<Address>) -> Vec<Address> {
    addresses.sort();
    addresses.dedup();
    addresses
}
