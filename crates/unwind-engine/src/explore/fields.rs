//! An entry's encoding: its fields, its opcodes one at a time, and its directives.

use std::fmt::Write;

use unwind_core::{Field, FieldRole, Image, RecordKind, Row, Wording};
use unwind_protocol::explore::{FieldPage, FieldView, ListFields, OpcodeStep, StepRule};
use unwind_protocol::message::Problem;
use unwind_protocol::{Style, Text, printable};

use super::sheet::{MAX_REGISTERS, Sheet};

/// Damage can make one field of all the rest of a section.
const MAX_BYTES: usize = 256;
const MAX_REMEMBERED: usize = 16;

pub fn field_view(image: &Image, field: &Field) -> FieldView {
    let mut meaning = Text::new().code(&field.value);
    if !field.arithmetic.is_empty() {
        meaning.push(Style::Dim, format!(" ({})", field.arithmetic));
    }
    if field.bytes.len() > MAX_BYTES {
        meaning
            .push(Style::Dim, format!(" (the first {MAX_BYTES} of {} bytes)", field.bytes.len()));
    }
    FieldView {
        place: field.place,
        location: image.describe_place(field.place),
        bytes: field.bytes.iter().take(MAX_BYTES).copied().collect(),
        name: field.name.to_owned(),
        meaning,
        row: field.pc,
    }
}

pub(super) fn page(sheet: &Sheet, ask: &ListFields) -> FieldPage {
    let fields = || sheet.records(ask.part).flat_map(|record| &record.fields);
    let first = ask.first.unwrap_or_else(|| {
        let position = fields().position(|field| field.pc == Some(ask.around)).unwrap_or(0) as u32;
        position - position % FieldPage::SIZE
    });
    let shown = fields().skip(first as usize).take(FieldPage::SIZE as usize);
    FieldPage {
        total: fields().count() as u32,
        first,
        fields: shown.map(|field| field_view(&sheet.program.image, field)).collect(),
    }
}

pub(super) fn step(sheet: &Sheet, wanted: u32) -> Result<OpcodeStep, Problem> {
    let no_opcodes = || Problem::warning("This entry has no opcodes.");
    let ((table, id), track) = sheet.entry().zip(sheet.tracks.first()).ok_or_else(no_opcodes)?;
    let fields = track.records.iter().flat_map(|of| of.fields.iter().map(move |field| (of, field)));
    let opcodes: Vec<_> = fields.filter(|(_, field)| field.role == FieldRole::Opcode).collect();
    let index = opcodes.len().checked_sub(1).ok_or_else(no_opcodes)?.min(wanted as usize);
    let (record, field) = opcodes[index];
    let state = table.step(id, field.place).unwrap_or_else(|| unwind_core::Step {
        row: Row { start: sheet.subject.start, ..Row::default() },
        remembered: Vec::new(),
    });
    let earlier = index.checked_sub(1).and_then(|index| table.step(id, opcodes[index].1.place));
    let earlier = rules(track.wording, &earlier.map(|step| step.row).unwrap_or_default());
    let marked = |row: &Row, is_live: bool| -> Vec<StepRule> {
        let mark = |text| StepRule { changed: is_live && !earlier.contains(&text), text };
        rules(track.wording, row).into_iter().map(mark).collect()
    };
    let remembered = state.remembered.iter().rev().take(MAX_REMEMBERED);
    let is_shared = record.kind == RecordKind::Shared;
    Ok(OpcodeStep {
        step: index as u32,
        total: opcodes.len() as u32,
        opcode: field_view(&sheet.program.image, field),
        record: record.title.to_owned(),
        location: field.pc.filter(|_| !is_shared).unwrap_or(sheet.subject.start),
        rules: marked(&state.row, true),
        remembered: remembered.map(|row| marked(row, false)).collect(),
    })
}

fn rules(wording: Wording, row: &Row) -> Vec<Text> {
    let cfa = Text::new().styled(Style::Cfa, "CFA").code(" = ").then(wording.cfa(&row.cfa));
    let registers = row.registers.iter().take(MAX_REGISTERS);
    let registers = registers
        .map(|rule| wording.register(rule.register).code(" = ").then(wording.rule(&rule.rule)));
    [cfa].into_iter().chain(registers).chain(row.signed.then(|| "signed".into())).collect()
}

/// Assembler source, with each address at which directives belong as a comment.
pub(super) fn directives(sheet: &Sheet) -> Result<String, Problem> {
    let (table, id) = sheet.entry().ok_or_else(|| Problem::warning("This code has no entry."))?;
    let mut source = String::new();
    let mut position = table.entry(id).start;
    for directive in table.directives(id) {
        if directive.address != position {
            position = directive.address;
            let place = printable(&sheet.program.describe(position)).replace("*/", "* /");
            writeln!(source, "/* {place} */").ok();
        }
        writeln!(source, "\t{}", printable(&directive.text)).ok();
    }
    Ok(source)
}
