//! SFrame, versions 1 to 3.
//!
//! Source: "The SFrame Format", in the binutils 2.45 and 2.46 manuals.
//!
//! GNU ld merges its inputs into one unit, but gold and lld put them one after another, each
//! with its own header. A segment may also be longer than the units in it.

mod fde;
mod fre;
mod unit;

use std::sync::Arc;

use unwind_protocol::{Format, Place};

use super::reader::{DecodeError, Reader, Result};
use super::record::{Record, RecordKind};

use super::decoder::{Decoder, Entry, Found, Seed, Sink, Traits};
use crate::image::{Image, Section};
use crate::problem::Problem;
use crate::rules::{EntryInfo, Origin, Precision, Row, RowKind, Rule};
use fde::Fde;
use fre::Fre;
use unit::Unit;

pub(super) static TRAITS: Traits =
    Traits { may_repeat: true, ..Traits::new(index, include_str!("terms.txt")) };

struct Sframe {
    image: Arc<Image>,
    units: Vec<Unit>,
}

fn index(
    image: &Arc<Image>,
    _: Format,
    seeds: Option<&[Seed]>,
    found: &mut Found,
) -> Box<dyn Decoder> {
    let mut sframe = Sframe { image: Arc::clone(image), units: Vec::new() };
    let is_sframe = |s: &&Section| {
        (s.name == ".sframe" || s.kind == object::elf::SHT_GNU_SFRAME.0) && s.has_bytes()
    };
    for section in image.sections().iter().filter(is_sframe) {
        found.sections.push(section.id);
        if seeds.is_none()
            && let Err(error) = sframe.scan(section, found)
        {
            found.report(error);
        }
    }
    for seed in seeds.unwrap_or_default() {
        let unit = sframe.add_unit(Place { offset: seed.context, ..seed.place });
        if let Err(error) = unit.and_then(|part| sframe.index_fde(part, seed.place, found)) {
            found.report(error);
        }
    }
    found.detail = sframe.detail();
    Box::new(sframe)
}

impl Sframe {
    fn add_unit(&mut self, place: Place) -> Result<usize> {
        if self.units.last().is_none_or(|last| last.place != place) {
            self.units.push(Unit::read(&mut Reader::new(&self.image, place))?);
        }
        Ok(self.units.len() - 1)
    }

    fn scan(&mut self, section: &Section, found: &mut Found) -> Result<()> {
        let image = Arc::clone(&self.image);
        let data = image.data(section);
        let mut offset = 0;
        while !data.from(offset).is_empty() {
            let part = self.add_unit(section.place(offset))?;
            let unit = self.units[part];
            let room = data.from(unit.fdes).len() as u64 / unit.fde_size();
            for index in 0..unit.fde_count.min(room) {
                if let Err(error) =
                    self.index_fde(part, section.place(unit.fdes + index * unit.fde_size()), found)
                {
                    found.report(error);
                }
            }
            if unit.fde_count > room {
                let cause = format!(
                    "the header claims {} FDEs, but there is room for {room}",
                    unit.fde_count
                );
                return Err(DecodeError::new(unit.place, cause));
            }
            // The next unit follows any padding; whatever else follows is not SFrame's.
            let end = unit.end.max(unit.fdes + unit.fde_count * unit.fde_size());
            offset = end + data.from(end).iter().take_while(|&&byte| byte == 0).count() as u64;
            if !unit::has_magic(image.target.endian, data.from(offset)) {
                break;
            }
        }
        Ok(())
    }

    fn index_fde(&self, part: usize, place: Place, found: &mut Found) -> Result<()> {
        let (start, end) = fde::range(&mut Reader::new(&self.image, place), &self.units[part])?;
        if self.image.is_relocatable() && start == self.image.address_of(place) {
            let cause = "this FDE has no relocation, so its function is unknown; `ld -r` before binutils 2.45 does this";
            return Err(DecodeError::new(place, cause));
        }
        found.entries.push(Entry::new(start, end, place, part));
        Ok(())
    }

    fn detail(&self) -> String {
        let present =
            (1..=3).filter(|&version| self.units.iter().any(|unit| unit.version == version));
        let versions = present.map(|version| version.to_string()).collect::<Vec<_>>().join(" and ");
        match self.units.len() {
            0 => String::new(),
            count if count == 1 || self.image.is_excerpt => format!("version {versions}"),
            count => format!("version {versions}, {count} concatenated units"),
        }
    }

    fn unit(&self, entry: &Entry) -> &Unit {
        &self.units[entry.part as usize]
    }

    fn fde(&self, entry: &Entry) -> Result<(Fde, Reader<'_>)> {
        Fde::read(&mut Reader::new(&self.image, entry.place), self.unit(entry))
    }

    fn decode(&self, entry: &Entry, row: &mut Row, sink: &mut Sink) -> Result<()> {
        let unit = self.unit(entry);
        let (fde, mut reader) = self.fde(entry)?;
        let limit =
            fde.repeat.map_or(entry.end, |block| entry.end.min(entry.start.saturating_add(block)));
        if fde.count == 0
            && unit.version == 3
            && !fde.signal
            && !fde.flexible
            && entry.start < limit
        {
            row.reset(entry.start, limit, RowKind::Outermost);
            row.set(unit.abi.return_address, Rule::Undefined, Origin::Entry(fde.count_place));
            let _ = (sink.each)(row);
        }
        let mut next = (fde.count > 0).then(|| Fre::read(&mut reader, unit, &fde));
        for index in 1..=fde.count {
            let Some(fre) = next.take().transpose()? else { break };
            let start = entry.start.saturating_add(fre.offset);
            next = (index < fde.count).then(|| Fre::read(&mut reader, unit, &fde));
            let end = match &next {
                Some(Ok(later)) if later.offset < fre.offset => {
                    return Err(DecodeError::new(
                        later.place,
                        "this FRE starts before the one ahead of it",
                    ));
                }
                Some(Ok(later)) => entry.start.saturating_add(later.offset).min(limit),
                // Where this row ends is unknown: it is sure only of its first byte.
                Some(Err(_)) => start.saturating_add(1).min(limit),
                None => limit,
            };
            row.reset(start, end, if fde.signal { RowKind::Signal } else { RowKind::Normal });
            fre.lower(unit, row);
            if start < end && (sink.each)(row).is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl Decoder for Sframe {
    fn info(&self, entry: &Entry) -> EntryInfo {
        let (abi, fde) = (self.unit(entry).abi, self.fde(entry).ok().map(|(fde, _)| fde));
        EntryInfo {
            return_address: abi.return_address,
            precision: Precision::EveryInstruction,
            repeat: fde.and_then(|fde| fde.repeat),
            tracks_only: Some(abi.frame_pointer),
            signal: fde.is_some_and(|fde| fde.signal),
        }
    }

    fn rows(&self, entry: &Entry, row: &mut Row, sink: &mut Sink) {
        if let Err(error) = self.decode(entry, row, sink) {
            sink.problems.push(Problem::from(error));
        }
    }

    fn records(&self, entry: &Entry) -> Vec<Record> {
        let unit = self.unit(entry);
        let mut reader = Reader::annotating(&self.image, unit.place);
        // It was read once already, to index this entry.
        let _ = Unit::read(&mut reader);
        let mut records = vec![reader.record(RecordKind::Shared, "SFrame header")];
        let mut reader = Reader::annotating(&self.image, entry.place);
        reader.limit(unit.fde_size());
        let outcome = Fde::read(&mut reader, unit);
        if let Err(error) = &outcome {
            reader.give_up(error, u64::MAX);
        }
        records.push(reader.record(RecordKind::Entry, "FDE"));
        let Ok((fde, mut reader)) = outcome else { return records };
        records.push(reader.record(RecordKind::Entry, "FDE attributes"));
        for _ in 0..fde.count {
            let outcome = Fre::read(&mut reader, unit, &fde);
            if let Err(error) = &outcome {
                reader.give_up(error, 0);
            }
            records.push(reader.record(RecordKind::Entry, "FRE").into_cause());
            if outcome.is_err() {
                break;
            }
        }
        records
    }

    fn context(&self, entry: &Entry) -> u64 {
        self.unit(entry).place.offset
    }
}
