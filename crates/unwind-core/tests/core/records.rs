//! The bytes behind the rows.

use std::collections::BTreeSet;

use unwind_core::{FieldRole, Origin, Program, Record, glossary};
use unwind_protocol::Format;

use crate::programs;

/// The size that the format itself gives a record, worked out without the decoder.
fn stated_size(program: &Program, format: Format, record: &Record, bytes: &[u8]) -> Option<u64> {
    let number = |range: std::ops::Range<usize>| program.image.target.endian.read(&bytes[range]);
    match (format, record.title) {
        (Format::EhFrame | Format::DebugFrame, "CIE" | "FDE") => {
            Some(if number(0..4) == 0xffff_ffff { 12 + number(4..12) } else { 4 + number(0..4) })
        }
        (Format::Sframe, "SFrame header") => Some(28 + number(7..8)),
        (Format::Sframe, "FDE attributes") => Some(5),
        (Format::Sframe, "FRE") => {
            let start = record.fields[0].bytes.len();
            let info = number(start..start + 1);
            Some(start as u64 + 1 + ((info >> 1 & 15) << (info >> 5 & 3)))
        }
        (Format::Ehabi, "index entry") => Some(8),
        (Format::Ehabi, "table entry") => Some(match number(0..4) >> 24 {
            0x80 => 4,
            0x81 | 0x82 => 4 + 4 * (number(0..4) >> 16 & 0xff),
            _ => 8 + 4 * (number(4..8) >> 24),
        }),
        (Format::Orc, "ORC address") => Some(4),
        (Format::Orc, "ORC entry") => Some(6),
        _ => None,
    }
}

/// Panics unless the fields hold the section's own bytes, with no gap and no overlap.
pub fn assert_tiled(program: &Program, record: &Record) -> (u64, u64) {
    let image = &program.image;
    let data = image.data(image.section(record.fields[0].place.section));
    let mut offsets = Vec::new();
    for field in &record.fields {
        let stored: Vec<u8> = field.offsets.iter().map(|&offset| data.from(offset)[0]).collect();
        assert_eq!(
            (&stored, field.offsets[0]),
            (&field.bytes, field.place.offset),
            "{}: {field:?}",
            program.name
        );
        offsets.extend(&field.offsets);
    }
    offsets.sort_unstable();
    let (start, len) = (offsets[0], offsets.len() as u64);
    assert_eq!(offsets, Vec::from_iter(start..start + len), "{}: {record:?}", program.name);
    (start, len)
}

#[test]
fn fields_tile_every_record_exactly() {
    let mut measured = BTreeSet::new();
    for program in programs() {
        for (table, id) in program.tables().flat_map(|table| table.ids().map(move |id| (table, id)))
        {
            let lsda = table.lsda(id).map(|lsda| lsda.records).unwrap_or_default();
            for record in table.records(id).iter().chain(&lsda) {
                let (start, len) = assert_tiled(&program, record);
                let bytes = program
                    .image
                    .data(program.image.section(record.fields[0].place.section))
                    .from(start);
                if let Some(size) = stated_size(&program, table.format, record, bytes) {
                    assert_eq!(len, size, "{}: {record:?}", program.name);
                    measured.insert(table.format);
                }
            }
        }
    }
    assert_eq!(Vec::from_iter(measured), Format::ALL);
}

#[test]
fn every_rule_points_at_one_of_its_entrys_fields() {
    for program in programs() {
        for (table, id) in program.tables().flat_map(|table| table.ids().map(move |id| (table, id)))
        {
            let records = table.records(id);
            let places: BTreeSet<_> =
                records.iter().flat_map(|record| &record.fields).map(|field| field.place).collect();
            // An EHABI entry that refuses to unwind has no rule for a field to set.
            let rows = table
                .rows(id)
                .rows
                .into_iter()
                .filter(|row| row.cfa != unwind_core::Cfa::Undefined);
            for origin in rows.flat_map(|row| {
                row.registers.into_iter().map(|each| each.origin).chain([row.cfa_origin])
            }) {
                if let Origin::Shared(place) | Origin::Entry(place) = origin {
                    assert!(
                        places.contains(&place),
                        "{}: {:?} {origin:?}",
                        program.name,
                        table.entry(id)
                    );
                }
            }
        }
    }
}

#[test]
fn stepping_to_the_opcode_before_an_advance_gives_that_row() {
    let mut compared = 0;
    for program in programs() {
        for table in program.tables().filter(|table| table.format.is_dwarf()) {
            for id in table.ids() {
                let fields = table.records(id).into_iter().flat_map(|record| record.fields);
                let opcodes: Vec<_> =
                    fields.filter(|field| field.role == FieldRole::Opcode).collect();
                for pair in opcodes.windows(2).filter(|pair| pair[0].pc < pair[1].pc) {
                    let Ok(row) = table.row_at(id, pair[0].pc.unwrap()) else { continue };
                    let step = table.step(id, pair[0].place).unwrap().row;
                    assert_eq!(
                        (step.start, step.cfa, step.registers),
                        (row.start, row.cfa, row.registers)
                    );
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 1000, "only {compared} rows were compared");
}

#[test]
fn the_glossary_explains_every_field() {
    let known: BTreeSet<_> =
        glossary(false).into_iter().flat_map(|term| term.keys).map(|key| &*key.leak()).collect();
    let mut used = BTreeSet::new();
    for program in programs() {
        let mut records = Vec::new();
        for (table, id) in program.tables().flat_map(|table| table.ids().map(move |id| (table, id)))
        {
            records.extend(table.records(id));
            records.extend(table.lsda(id).map(|lsda| lsda.records).unwrap_or_default());
        }
        if let Some(Ok(index)) = program.frame_index() {
            records.extend(index.pair_record(0).into_iter().chain([index.header]));
        }
        used.extend(records.iter().flat_map(|record| &record.fields).map(|field| field.name));
    }
    assert_eq!(Vec::from_iter(used.difference(&known)), Vec::<&&str>::new());
}
