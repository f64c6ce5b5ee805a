//! Linux's ORC tables, for x86-64.
//!
//! Source: the kernel's `asm/orc_types.h` and `kernel/unwind_orc.c`.
//!
//! Two parallel arrays hold addresses and 6-byte states. There are no functions or sizes: a state
//! holds until the next address, and an "undefined" one closes a range. Modules are unsorted.

mod layout;
mod state;

use std::sync::Arc;

use unwind_protocol::{Address, Format, Place, SectionId};

use super::pointer::Pointer;
use super::reader::{Reader, Result};
use super::record::{FieldRole, Record, RecordKind};

use super::decoder::{Decoder, Entry, Found, Seed, Sink, Traits};
use crate::image::Image;
use crate::problem::Problem;
use crate::rules::{EntryInfo, Row, RowKind};
use layout::Choice;
use state::{OrcEntry, RBP, RIP};

const STATE_SIZE: u64 = 6;

pub(super) static TRAITS: Traits = Traits {
    entry_noun: ("ORC entries", "orc"),
    is_from_code: true,
    ..Traits::new(index, include_str!("terms.txt"))
};

struct Orc {
    image: Arc<Image>,
    addresses: SectionId,
    states: SectionId,
    choice: Choice,
    /// In order of address, one for each.
    points: Vec<Point>,
}

/// An address at which the state changes.
#[derive(Clone, Copy)]
struct Point {
    address: Address,
    /// Its position in the two arrays.
    index: u32,
    defined: bool,
}

fn index(
    image: &Arc<Image>,
    format: Format,
    seeds: Option<&[Seed]>,
    found: &mut Found,
) -> Box<dyn Decoder> {
    let none = SectionId(0);
    let mut orc = Orc {
        image: Arc::clone(image),
        addresses: none,
        states: none,
        choice: Choice::default(),
        points: Vec::new(),
    };
    let Some((states, addresses)) =
        image.section_named(".orc_unwind").zip(image.section_named(".orc_unwind_ip"))
    else {
        return Box::new(orc);
    };
    found.sections = vec![states.id, addresses.id];
    if image.target.arch.own_format != Some(format) {
        let message =
            format!("only x86-64's ORC layouts can be read, not those of {}", image.target.title());
        found.report(Problem::damage(message).at(states.place(0)));
        return Box::new(orc);
    }
    (orc.addresses, orc.states) = (addresses.id, states.id);
    let choice = match seeds.and_then(<[Seed]>::first) {
        Some(seed) => Choice::from_number(seed.context),
        None => layout::choose(image, image.data(states).bytes()),
    };
    orc.choice = choice;
    found.detail = choice.to_string();
    if let Some(problem) = choice.problem() {
        found.report(problem.at(states.place(0)));
    }
    if seeds.is_none() && addresses.size / 4 != states.size / STATE_SIZE {
        let message = format!(
            "it has {} states for {} addresses",
            states.size / STATE_SIZE,
            addresses.size / 4
        );
        found.report(Problem::damage(message).at(states.place(0)));
    }
    orc.read_points();
    found.entries = match seeds {
        Some(seeds) => seeds
            .iter()
            .filter_map(|seed| orc.entry(orc.point_at(seed.start)?, seed.start, seed.end))
            .collect(),
        None => orc.group(),
    };
    Box::new(orc)
}

impl Orc {
    fn address_place(&self, index: u32) -> Place {
        Place { section: self.addresses, offset: 4 * u64::from(index) }
    }

    fn state_place(&self, index: u32) -> Place {
        Place { section: self.states, offset: STATE_SIZE * u64::from(index) }
    }

    fn read_address(reader: &mut Reader) -> Result<Address> {
        let (image, base) = (reader.image, reader.address());
        let pointer = Pointer::relative(image, base, reader.int(4)?);
        reader.note_as(FieldRole::Header, "ORC address", Some(pointer.address), || {
            pointer.meaning(image)
        });
        Ok(pointer.address)
    }

    fn read_points(&mut self) {
        let image = Arc::clone(&self.image);
        for (offset, bytes) in &image.data(image.section(self.addresses)).pieces {
            let indexes = offset.div_ceil(4)..offset.saturating_add(bytes.len() as u64) / 4;
            let read = |index: u64| {
                let index = u32::try_from(index).ok()?;
                let address =
                    Self::read_address(&mut Reader::new(&image, self.address_place(index))).ok()?;
                let state = OrcEntry::read(
                    &mut Reader::new(&image, self.state_place(index)),
                    self.choice.layout,
                )
                .ok()?;
                Some(Point { address, index, defined: state.is_defined() })
            };
            let points: Vec<_> = indexes.map_while(read).collect();
            self.points.extend(points);
        }
        // Where a range's terminator and a real state share an address, the real one wins.
        self.points.sort_by_key(|point| (point.address, !point.defined));
        self.points.dedup_by_key(|point| point.address);
    }

    fn point_at(&self, address: Address) -> Option<usize> {
        self.points.partition_point(|point| point.address <= address).checked_sub(1)
    }

    fn entry(&self, first: usize, start: Address, end: Address) -> Option<Entry> {
        Some(Entry::new(start, end, self.state_place(self.points.get(first)?.index), first))
    }

    /// One entry for each function, and for each unbroken run of states outside any.
    fn group(&self) -> Vec<Entry> {
        let symbols = &self.image.symbols;
        let functions: Vec<_> =
            symbols.functions().map(|(symbol, end)| (symbol.address, end)).collect();
        let mut entries: Vec<Entry> = Vec::new();
        let mut last_owner = None;
        for (position, point) in self.points.iter().enumerate().filter(|(_, point)| point.defined) {
            let section_end =
                self.image.code_section_at(point.address).map(|section| section.end());
            let next = self.points.get(position + 1).map(|next| next.address);
            let Some(limit) = next.into_iter().chain(section_end).min() else { continue };
            let mut start = point.address;
            while start < limit {
                let owner = symbols.function_at(start).map(|(symbol, end)| (symbol.address, end));
                let following =
                    functions.get(functions.partition_point(|&(address, _)| address <= start));
                let bounds = [owner.map(|(_, end)| end), following.map(|&(address, _)| address)];
                let end = bounds.into_iter().flatten().fold(limit, Address::min);
                match entries.last_mut() {
                    Some(last) if owner == last_owner && (owner.is_some() || last.end == start) => {
                        last.end = end
                    }
                    _ => entries.extend(self.entry(position, start, end)),
                }
                (last_owner, start) = (owner, end);
            }
        }
        entries
    }

    /// The entry's points, each with the range in which it holds.
    fn spans(&self, entry: &Entry) -> impl Iterator<Item = (u32, Address, Address)> {
        let points = &self.points[entry.part as usize..];
        let ends = points.iter().skip(1).map(|next| next.address).chain([entry.end]);
        let within = points.iter().zip(ends).take_while(|(point, _)| point.address < entry.end);
        within.map(|(point, end)| (point.index, point.address.max(entry.start), end.min(entry.end)))
    }
}

impl Decoder for Orc {
    fn info(&self, _: &Entry) -> EntryInfo {
        EntryInfo { tracks_only: Some(RBP), ..EntryInfo::new(RIP) }
    }

    fn rows(&self, entry: &Entry, row: &mut Row, sink: &mut Sink) {
        for (index, start, end) in self.spans(entry) {
            row.reset(start, end, RowKind::CannotUnwind);
            let state = OrcEntry::read(
                &mut Reader::new(&self.image, self.state_place(index)),
                self.choice.layout,
            );
            if let Err(error) = state.and_then(|state| state.lower(row)) {
                row.reset(start, end, RowKind::CannotUnwind);
                sink.problems.push(Problem::from(error).for_pc(start));
            }
            if (sink.each)(row).is_break() {
                break;
            }
        }
    }

    fn records(&self, entry: &Entry) -> Vec<Record> {
        let mut records = Vec::new();
        for (index, start, _) in self.spans(entry) {
            // Both were read once already, to make the point.
            let mut reader = Reader::annotating(&self.image, self.address_place(index));
            let _ = Self::read_address(&mut reader);
            records.push(reader.record(RecordKind::Entry, "ORC address"));
            let mut reader = Reader::annotating(&self.image, self.state_place(index));
            let _ = OrcEntry::read(&mut reader, self.choice.layout);
            let mut record = reader.record(RecordKind::Entry, "ORC entry").into_cause();
            record.fields.iter_mut().for_each(|field| field.pc = Some(start));
            records.push(record);
        }
        records
    }

    fn context(&self, _: &Entry) -> u64 {
        self.choice.number()
    }
}
