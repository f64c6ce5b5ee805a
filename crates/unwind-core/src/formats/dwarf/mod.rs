//! DWARF call frame information: `.eh_frame` and `.debug_frame`.
//!
//! Source: DWARF 5, section 6.4; Linux Standard Base, "Exception Frames".
//!
//! The section is scanned by its length words. A zero length ends `.eh_frame` for run-time
//! unwinders, but linkers do leave entries after one, so the scan reads on and says so.

mod annotate;
mod entry;
mod export;
mod instruction;
mod machine;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use unwind_isa::Directive;
use unwind_protocol::{Address, Format, Place};

use super::decoder::{Decoder, Entry, Found, Handler, Progress, Seed, Sink, Traits};
use super::reader::{DecodeError, Reader, Result};
use super::record::Record;
use crate::image::{Image, Section};
use crate::problem::{Problem, ProblemKind};

use crate::rules::{EntryInfo, Row};
use entry::{Cie, Fde, Kind};
use instruction::Instruction;
use machine::{Machine, RuleState};

pub(super) static TRAITS: Traits =
    Traits { record_titles: ["FDE", "CIE"], ..Traits::new(index, include_str!("terms.txt")) };

struct Dwarf {
    image: Arc<Image>,
    format: Format,
    cies: Vec<Evaluated>,
}

/// A CIE, with the rules that its FDEs start from.
struct Evaluated {
    cie: Cie,
    initial: RuleState,
    /// If this is set, `initial` is incomplete and no FDE of the CIE has rows.
    failure: Option<DecodeError>,
}

/// The CIEs met so far, by place: each one's index, or why it is unusable.
type KnownCies = BTreeMap<Place, Result<usize>>;

fn index(
    image: &Arc<Image>,
    format: Format,
    seeds: Option<&[Seed]>,
    found: &mut Found,
) -> Box<dyn Decoder> {
    let mut dwarf = Dwarf { image: Arc::clone(image), format, cies: Vec::new() };
    let mut known = KnownCies::new();
    let sections =
        image.sections().iter().filter(|s| s.is_named(format.section_name()) && s.has_bytes());
    for section in sections {
        found.sections.push(section.id);
        if seeds.is_none() {
            dwarf.scan(section, &mut known, found);
        }
    }
    for seed in seeds.unwrap_or_default() {
        if let Err(error) =
            dwarf.index_entry(&mut Reader::new(image, seed.place), &mut known, found)
        {
            found.report(error);
        }
    }
    Box::new(dwarf)
}

impl Dwarf {
    fn scan(&mut self, section: &Section, known: &mut KnownCies, found: &mut Found) {
        let image = Arc::clone(&self.image);
        let bytes = image.data(section).bytes();
        // Compilers' FDEs have 40 to 50 bytes on average.
        found.entries.reserve(bytes.len().min(1 << 26) / 40);
        let mut offset = 0;
        let mut terminator = None;
        // The entry whose length led to `offset`.
        let mut previous = None;
        while let Some(rest) = bytes.get(offset..).filter(|rest| !rest.is_empty()) {
            let place = section.place(offset as u64);
            if rest.iter().take(4).all(|&byte| byte == 0) {
                terminator = terminator.or(Some(place));
                offset += 4;
                continue;
            }
            if terminator.is_none()
                && let Some((entry, size)) = self.usual_fde(section, place, rest, known)
            {
                found.entries.push(entry);
                (previous, offset) = (Some(offset), offset + size);
                continue;
            }

            let mut reader = Reader::new(&image, place);
            let outcome = self.index_entry(&mut reader, known, found);
            let end = (reader.place().offset + reader.left()) as usize;
            let Err(error) = outcome else {
                terminator.take().into_iter().for_each(|zero| found.report(early_terminator(zero)));
                (previous, offset) = (Some(offset), end);
                continue;
            };
            found.report(error);
            // The length at fault may be this entry's, or that of the one before.
            let words = |from: usize, to: usize| (from + 4..to).step_by(4);
            let swallowed = words(previous.take().unwrap_or(offset), offset);
            let later = words(offset, end).chain([end]).chain(words(end & !3, bytes.len()));
            let is_sound = |&at: &usize| self.is_sound(section.place(at as u64), known);
            (terminator, offset) =
                (None, swallowed.chain(later).find(is_sound).unwrap_or(bytes.len()));
        }
    }

    /// A sound FDE of four 4-byte fields, as nearly all are, and its size. A library has hundreds of
    /// thousands, and one lookup would spend half its time on them in a [`Reader`].
    #[inline]
    fn usual_fde(
        &self,
        section: &Section,
        place: Place,
        bytes: &[u8],
        known: &KnownCies,
    ) -> Option<(Entry, usize)> {
        let fields = bytes.first_chunk::<16>().filter(|_| self.format == Format::EhFrame)?;
        let [length, back, start, size] =
            [0, 4, 8, 12].map(|at| self.image.target.endian.read(&fields[at..at + 4]));
        let is_sound = (12..=bytes.len() as u64 - 4).contains(&length) && back != 0 && start != 0;
        let cie = Place { offset: (place.offset + 4).checked_sub(back)?, ..place };
        let part = *known.get(&cie).filter(|_| is_sound && length < 1 << 31)?.as_ref().ok()?;

        let mask = self.cies[part].cie.usual_mask()?;
        let start = Address((section.address + place.offset + 8 + start as i32 as u64).0 & mask);
        let end = start.saturating_add(size as i32 as u64 & mask);
        Some((Entry::new(start, end, place, part), length as usize + 4))
    }

    /// Whether a CIE, or an FDE of a known CIE, starts at `place`.
    fn is_sound(&self, place: Place, known: &KnownCies) -> bool {
        let mut reader = Reader::new(&self.image, place);
        match entry::open(&mut reader, self.format) {
            Ok(Kind::Fde(cie)) => known.contains_key(&cie),
            Ok(Kind::Cie) => Cie::read(&mut reader, place, self.format).is_ok(),
            Err(_) => false,
        }
    }

    /// Leaves `reader` limited to the entry.
    fn index_entry(
        &mut self,
        reader: &mut Reader,
        known: &mut KnownCies,
        found: &mut Found,
    ) -> Result<()> {
        let place = reader.place();
        match entry::open(reader, self.format)? {
            Kind::Cie => self.cie_at(place, known, found).map(drop),
            Kind::Fde(cie) => {
                let part = self.cie_at(cie, known, found).map_err(|error| {
                    let cause = format!(
                        "this FDE's CIE at {:#x} is unusable: {}",
                        cie.offset,
                        error.cause()
                    );
                    DecodeError::new(place, cause)
                })?;
                let (start, end) = Fde::range(reader, &self.cies[part].cie)?;
                found.entries.push(Entry::new(start, end, place, part));
                Ok(())
            }
        }
    }

    fn cie_at(&mut self, place: Place, known: &mut KnownCies, found: &mut Found) -> Result<usize> {
        if let Some(Ok(part)) = known.get(&place) {
            return Ok(*part);
        }
        let read = || {
            let mut reader = Reader::new(&self.image, place);
            let Kind::Cie = entry::open(&mut reader, self.format)? else {
                return Err(DecodeError::new(place, "an FDE is there, not a CIE"));
            };
            let cie = Cie::read(&mut reader, place, self.format)?;
            let mut initial = RuleState::default();
            let mut machine = Machine::for_cie(&self.image, &cie, &mut initial);
            let failure = machine.run(&mut reader, |_, _, _| ControlFlow::Continue(())).err();
            machine.problems.into_iter().for_each(|problem| found.report(problem));
            self.cies.push(Evaluated { cie, initial, failure });
            Ok(self.cies.len() - 1)
        };
        known.entry(place).or_insert_with(read).clone()
    }

    fn parts(&self, entry: &Entry) -> &Evaluated {
        &self.cies[entry.part as usize]
    }

    /// Reads an FDE up to its first instruction.
    fn read_fde(&self, entry: &Entry, reader: &mut Reader) -> Result<Fde> {
        entry::open(reader, self.format)?;
        Fde::read(reader, &self.parts(entry).cie)
    }

    /// A reader of a CIE's instructions.
    fn read_cie(&self, cie: &Cie, reader: &mut Reader) -> Result<()> {
        entry::open(reader, self.format)?;
        Cie::read(reader, cie.place, self.format).map(drop)
    }

    /// Runs an FDE's instructions in `state`, and calls `after` with each.
    fn run_fde(
        &self,
        entry: &Entry,
        reader: &mut Reader,
        state: &mut RuleState,
        problems: &mut Vec<Problem>,
        after: impl FnMut(&mut Reader, &Instruction, &mut Machine) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        let Evaluated { cie, initial, failure } = self.parts(entry);
        self.read_fde(entry, reader)?;
        failure.clone().map_or(Ok(()), Err)?;
        let mut machine = Machine::for_fde(&self.image, cie, initial, entry.start, state);
        let outcome = machine.run(reader, after);
        problems.append(&mut machine.problems);
        outcome
    }
}

fn early_terminator(place: Place) -> Problem {
    let message = "a zero length word has entries after it; they are read here, but readers that \
                   stop at it miss them";
    Problem::new(ProblemKind::EarlyTerminator, message).at(place)
}

impl Decoder for Dwarf {
    fn info(&self, entry: &Entry) -> EntryInfo {
        let cie = &self.parts(entry).cie;
        EntryInfo { signal: cie.signal, ..EntryInfo::new(cie.return_address) }
    }

    fn rows(&self, entry: &Entry, row: &mut Row, sink: &mut Sink) {
        let cie = &self.parts(entry).cie;
        let mut state = RuleState { row: std::mem::take(row), ..RuleState::default() };
        let mut start = entry.start;
        let each = &mut sink.each;
        // Hands over the row that has been built since `start`, as far as `end`.
        let mut finish = |row: &mut Row, end: Address| {
            let location = row.start;
            (row.start, row.end) = (start, end.min(entry.end));
            if row.start < row.end {
                row.kind = cie.kind_of(row);
                each(row)?;
            }
            (row.start, start) = (location, end);
            ControlFlow::Continue(())
        };
        let mut reader = Reader::new(&self.image, entry.place);
        let outcome = self.run_fde(
            entry,
            &mut reader,
            &mut state,
            &mut sink.problems,
            |_, instruction, machine| {
                let row = &mut machine.state.row;
                if instruction.moves() { finish(row, row.start) } else { ControlFlow::Continue(()) }
            },
        );
        match outcome {
            Ok(ControlFlow::Continue(())) => drop(finish(&mut state.row, entry.end)),
            Ok(ControlFlow::Break(())) => {}
            Err(error) => sink.problems.push(Problem::from(error).for_pc(start)),
        }
        *row = state.row;
    }

    fn records(&self, entry: &Entry) -> Vec<Record> {
        self.annotate(entry)
    }

    fn step(&self, entry: &Entry, place: Place) -> Option<Progress> {
        let cie = &self.parts(entry).cie;
        let until = |_: &mut Reader, instruction: &Instruction, _: &mut Machine| {
            if instruction.place == place {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let mut state = RuleState::default();
        let mut reader = Reader::new(&self.image, cie.place);
        self.read_cie(cie, &mut reader).ok()?;
        if Machine::for_cie(&self.image, cie, &mut state).run(&mut reader, until).ok()?.is_break() {
            state.row.start = entry.start;
        } else {
            let mut reader = Reader::new(&self.image, entry.place);
            self.run_fde(entry, &mut reader, &mut state, &mut Vec::new(), until)
                .ok()?
                .break_value()?;
        }
        state.row.end = entry.end;
        state.row.kind = cie.kind_of(&state.row);
        let remembered = state.remembered.into_iter().map(|(row, _)| row).collect();
        Some(Progress { row: state.row, remembered })
    }

    fn directives(&self, entry: &Entry) -> Option<Vec<(Address, Directive)>> {
        Some(self.export(entry))
    }

    fn handler(&self, entry: &Entry) -> Option<Handler> {
        let personality = self.parts(entry).cie.personality.filter(|pointer| !pointer.is_null());
        let fde = self.read_fde(entry, &mut Reader::new(&self.image, entry.place)).ok()?;
        let lsda =
            fde.lsda.filter(|pointer| !pointer.is_null()).and_then(|p| p.resolve(&self.image));
        (personality.is_some() || lsda.is_some()).then_some(Handler {
            personality,
            lsda,
            is_ehabi: false,
        })
    }
}
