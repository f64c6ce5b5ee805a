//! An entry's encoding: its fields, its opcodes one at a time, and its directives.

use std::fmt::Write;

use unwind_core::{Field, FieldRole, Image, RecordKind, Row, Wording};
use unwind_protocol::explore::{FieldPage, FieldView, ListFields, OpcodeStep, StepRule};

use unwind_protocol::{Style, Text, printable};

use super::sheet::{MAX_REGISTERS, Sheet};
use crate::error::Error;

/// Damage can make one field of all the rest of a section.
const MAX_BYTES: usize = 256;
const MAX_REMEMBERED: usize = 16;

pub(super) fn field_view(image: &Image, field: &Field) -> FieldView {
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

impl Sheet {
    pub fn fields(&self, ask: &ListFields) -> FieldPage {
        let fields = || self.records(ask.part).flat_map(|record| &record.fields);
        let first = ask.first.unwrap_or_else(|| {
            let position =
                fields().position(|field| field.pc == Some(ask.around)).unwrap_or(0) as u32;
            position - position % FieldPage::SIZE
        });
        let shown = fields().skip(first as usize).take(FieldPage::SIZE as usize);
        FieldPage {
            total: fields().count() as u32,
            first,
            fields: shown.map(|field| field_view(&self.binary.program.image, field)).collect(),
        }
    }

    pub fn step(&self, wanted: u32) -> Result<OpcodeStep, Error> {
        let ((table, id), track) = self.entry().zip(self.tracks.first()).ok_or(Error::NoOpcodes)?;
        let fields =
            track.records.iter().flat_map(|of| of.fields.iter().map(move |field| (of, field)));
        let opcodes: Vec<_> = fields.filter(|(_, field)| field.role == FieldRole::Opcode).collect();
        let index = opcodes.len().checked_sub(1).ok_or(Error::NoOpcodes)?.min(wanted as usize);
        let (record, field) = opcodes[index];
        let state = table.step(id, field.place).unwrap_or_else(|| unwind_core::Progress {
            row: Row { start: self.subject.start, ..Row::default() },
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
            opcode: field_view(&self.binary.program.image, field),
            record: record.title.to_owned(),
            location: field.pc.filter(|_| !is_shared).unwrap_or(self.subject.start),
            rules: marked(&state.row, true),
            remembered: remembered.map(|row| marked(row, false)).collect(),
        })
    }

    /// Assembler source, with each address at which directives belong as a comment.
    pub fn directives(&self) -> Result<String, Error> {
        let (table, id) = self.entry().ok_or(Error::NoEntry)?;
        let mut source = String::new();
        let mut position = table.entry(id).start;
        for (address, directive) in table.directives(id) {
            if address != position {
                position = address;
                let place = printable(&self.binary.program.describe(position)).replace("*/", "* /");
                writeln!(source, "/* {place} */").ok();
            }
            writeln!(
                source,
                "\t{}",
                printable(&format!("{:#}", directive.text(self.binary.program.image.target)))
            )
            .ok();
        }
        Ok(source)
    }
}

fn rules(wording: Wording, row: &Row) -> Vec<Text> {
    let cfa = Text::new().styled(Style::Cfa, "CFA").code(" = ").then(wording.cfa(&row.cfa));
    let registers = row.registers.iter().take(MAX_REGISTERS);
    let registers = registers
        .map(|rule| wording.register(rule.register).code(" = ").then(wording.rule(&rule.rule)));
    [cfa].into_iter().chain(registers).chain(row.signed.then(|| "signed".into())).collect()
}
