//! Decodes `.ARM.exidx` entries and lowers each to one row.
//!
//! Source: Exception Handling ABI for the Arm Architecture.
//!
//! An entry stores no length: it covers everything up to the next entry, and the linker may
//! merge equal neighbours. It also describes only the finished frame, so its row is wrong inside
//! prologues and epilogues.

mod directives;
mod opcode;
mod program;

use std::sync::Arc;

use unwind_protocol::{Address, Format, Place, Register};

use super::pointer::Pointer;
use super::reader::{DecodeError, Reader, Result};
use super::record::{Field, FieldRole, Meaning, Record, RecordKind, count};

use super::decoder::{Decoder, Entry, Found, Handler, Progress, Seed, Sink, Traits};
use crate::image::{Image, Section};
use crate::problem::Problem;
use crate::rules::{EntryInfo, Origin, Precision, Row, RowKind};
use opcode::{Op, Opcode};
use program::{PC, VirtualFrame};

const CANNOT_UNWIND: u64 = 1;
const COMPACT: u64 = 1 << 31;
const LR: Register = Register(14);

pub(super) static TRAITS: Traits = Traits {
    entry_noun: ("EHABI entry", "ehabi"),
    runs_on: true,
    write_entry: Some(directives::write),
    ..Traits::new(index, include_str!("terms.txt"))
};

struct Ehabi {
    image: Arc<Image>,
}

fn index(
    image: &Arc<Image>,
    format: Format,
    seeds: Option<&[Seed]>,
    found: &mut Found,
) -> Box<dyn Decoder> {
    let is_index = |s: &&Section| {
        image.target.arch.own_format == Some(format)
            && s.kind == object::elf::SHT_ARM_EXIDX.0
            && s.has_bytes()
    };
    for section in image.sections().iter().filter(is_index) {
        found.sections.push(section.id);
        let size = if seeds.is_some() { 0 } else { image.data(section).bytes().len() as u64 };
        for place in (0..size).step_by(8).map(|offset| section.place(offset)) {
            match prel31(&mut Reader::new(image, place)) {
                Ok(start) => found.entries.push(Entry::new(
                    Address(start.address.0 & !1),
                    Address(0),
                    place,
                    0,
                )),
                Err(error) => found.report(error),
            }
        }
    }
    set_ends(image, &mut found.entries);
    let seeds = seeds.unwrap_or_default().iter();
    found.entries.extend(seeds.map(|seed| Entry::new(seed.start, seed.end, seed.place, 0)));
    Box::new(Ehabi { image: Arc::clone(image) })
}

/// An entry runs to the next one. The last, and any in a relocatable file, stops with its section.
fn set_ends(image: &Image, entries: &mut [Entry]) {
    let mut order: Vec<_> = (0..entries.len()).collect();
    order.sort_by_key(|&index| entries[index].start);
    let mut next = None;
    for index in order.into_iter().rev() {
        let entry = &mut entries[index];
        let section_end = image.code_section_at(entry.start).map_or(entry.start, Section::end);
        entry.end = match next {
            Some(next) if image.is_relocatable() => section_end.min(next),
            Some(next) => next,
            None => section_end,
        };
        next = Some(entry.start);
    }
}

/// A 31-bit signed distance from the word itself.
fn prel31(reader: &mut Reader) -> Result<Pointer> {
    let base = reader.address();
    Ok(Pointer::relative(reader.image, base, reader.int(4)? << 33 >> 33))
}

/// What an index entry leads to.
#[derive(Default)]
struct Contents {
    /// The opcode bytes in the order in which they run. `None` means "cannot unwind".
    bytes: Option<Vec<(Place, u8)>>,
    handler: Option<Handler>,
    records: Vec<Record>,
}

impl Ehabi {
    fn read(&self, entry: &Entry, contents: &mut Contents) -> Result<()> {
        let image = &*self.image;
        let mut reader = Reader::annotating(image, entry.place);
        let start = prel31(&mut reader)?;
        reader.note("start", || start.meaning(image));
        let word = reader.clone().uint(4)?;
        let table = if word == CANNOT_UNWIND {
            reader.take(4)?;
            reader.note("cantunwind", || "this code cannot be unwound");
            None
        } else if word & COMPACT == 0 {
            let table = prel31(&mut reader)?;
            reader.note("table pointer", || table.meaning(image));
            Some(table.address)
        } else {
            reader.limit(4);
            return contents.read_program(reader, "index entry");
        };
        contents.records.push(reader.record(RecordKind::Entry, "index entry"));
        let Some(address) = table else { return Ok(()) };
        let outside = || {
            DecodeError::new(
                entry.place,
                format!("its table entry at {address} is outside the file"),
            )
        };
        contents.read_program(
            Reader::annotating(image, image.place_of(address).ok_or_else(outside)?),
            "table entry",
        )
    }

    fn contents(&self, entry: &Entry) -> Result<Contents> {
        let mut contents = Contents::default();
        self.read(entry, &mut contents).map(|()| contents)
    }

    /// Runs the entry's opcodes, stopping after the one at `until`.
    fn run(&self, entry: &Entry, until: Option<Place>, row: &mut Row) -> Result<()> {
        row.reset(entry.start, entry.end, RowKind::CannotUnwind);
        row.cfa_origin = Origin::Entry(Place { offset: entry.place.offset + 4, ..entry.place });
        let Some(bytes) = self.contents(entry)?.bytes else { return Ok(()) };
        let mut frame = VirtualFrame::default();
        for opcode in opcode::decode(&bytes) {
            let place = opcode.bytes[0].0;
            match opcode.op {
                Op::Finish => break,
                Op::Refuse => return Ok(()),
                Op::Invalid(cause) => return Err(DecodeError::new(place, opcode.blame(cause))),
                op => frame.apply(op, place),
            }
            if Some(place) == until {
                break;
            }
        }
        frame.lower(row);
        Ok(())
    }
}

impl Contents {
    fn read_program(&mut self, mut reader: Reader, title: &'static str) -> Result<()> {
        let image = reader.image;
        let is_compact = reader.clone().uint(4)? & COMPACT != 0;
        let personality = (!is_compact).then(|| prel31(&mut reader)).transpose()?;
        if let Some(pointer) = personality {
            reader.note("personality", || pointer.meaning(image));
        }
        let mut record = reader.record(RecordKind::Entry, title);
        let mut bytes = word_bytes(&mut reader)?.to_vec();
        let (first, second) = (bytes[0].1, bytes[1].1);
        let mut header = |name, value: String| {
            record.fields.push(field(&[bytes.remove(0)], FieldRole::Header, name, value.into()));
        };
        if is_compact {
            header("compact model", format!("personality routine {}", first & 0x7f));
        }
        let more = match (is_compact, first) {
            (true, 0x80) => None,
            (true, 0x81 | 0x82) => Some(second),
            (true, _) => {
                return Err(reader.error(format!("compact model {} is reserved", first & 0x7f)));
            }
            (false, _) => Some(first),
        };
        if let Some(more) = more {
            header("word count", format!("{} more", count(more.into(), "word")));
        }
        for _ in 0..more.unwrap_or(0) {
            bytes.extend(word_bytes(&mut reader)?);
        }
        let mut finished = false;
        for opcode in opcode::decode(&bytes) {
            record.fields.push(opcode.field(image, finished));
            finished |= opcode.op == Op::Finish;
        }
        self.records.push(record);
        self.handler = personality.map(|pointer| Handler {
            personality: Some(pointer),
            lsda: Some(reader.address()),
            is_ehabi: true,
        });
        self.bytes = Some(bytes);
        Ok(())
    }
}

/// A word's bytes, the most significant first: reversed, in a little-endian file.
fn word_bytes(reader: &mut Reader) -> Result<[(Place, u8); 4]> {
    let (place, stored) = (reader.place(), reader.take(4)?);
    let order = match reader.image.target.endian {
        unwind_isa::Endian::Little => [3, 2, 1, 0],
        unwind_isa::Endian::Big => [0, 1, 2, 3],
    };
    Ok(order.map(|at| (Place { offset: place.offset + at as u64, ..place }, stored[at])))
}

fn field(bytes: &[(Place, u8)], role: FieldRole, name: &'static str, meaning: Meaning) -> Field {
    Field {
        place: bytes[0].0,
        bytes: bytes.iter().map(|(_, byte)| *byte).collect(),
        offsets: bytes.iter().map(|(place, _)| place.offset).collect(),
        role,
        name,
        value: meaning.value,
        arithmetic: meaning.arithmetic,
        pc: None,
        cause: None,
    }
}

impl Opcode<'_> {
    fn field(&self, image: &Image, after_finish: bool) -> Field {
        match self.op {
            _ if after_finish => {
                field(self.bytes, FieldRole::Padding, "padding", "fills the word".into())
            }
            Op::Invalid(cause) => {
                field(self.bytes, FieldRole::Damaged, "not decoded", self.blame(cause).into())
            }
            _ => field(self.bytes, FieldRole::Opcode, self.name(), self.meaning(image.target)),
        }
    }
}

impl Decoder for Ehabi {
    fn info(&self, entry: &Entry) -> EntryInfo {
        let mut row = Row::default();
        let pops_pc = self.run(entry, None, &mut row).is_ok() && row.get(PC).is_some();
        EntryInfo {
            return_address: if pops_pc { PC } else { LR },
            precision: Precision::FinishedFrame,
            repeat: None,
            tracks_only: None,
            signal: row.kind == RowKind::Signal,
        }
    }

    fn rows(&self, entry: &Entry, row: &mut Row, sink: &mut Sink) {
        match self.run(entry, None, row) {
            Ok(()) => drop((sink.each)(row)),
            Err(error) => sink.problems.push(Problem::from(error).for_pc(entry.start)),
        }
    }

    fn records(&self, entry: &Entry) -> Vec<Record> {
        let mut contents = Contents::default();
        // Damage is reported with the rows; the records before it are still worth showing.
        let _ = self.read(entry, &mut contents);
        for field in contents.records.iter_mut().flat_map(|record| &mut record.fields) {
            if field.role == FieldRole::Opcode {
                (field.pc, field.cause) = (Some(entry.start), Some(field.value.clone()));
            }
        }
        contents.records
    }

    fn step(&self, entry: &Entry, place: Place) -> Option<Progress> {
        let mut row = Row::default();
        self.run(entry, Some(place), &mut row).ok()?;
        Some(Progress { row, remembered: Vec::new() })
    }

    fn handler(&self, entry: &Entry) -> Option<Handler> {
        self.contents(entry).ok()?.handler
    }
}
