//! One entry as a line of JSON. The fields are a promise to scripts: add, but never change.

use serde::Serialize;
use unwind_core::code::Line;
use unwind_core::{EntryId, Image, Precision, Record};
use unwind_protocol::explore::SourceMark;
use unwind_protocol::hex_bytes;

use super::job::{Job, Paper};
use super::look::write_json;
use crate::entry::{Entry, Lookup, Row};
use crate::values::Hex;

/// An [`Entry`] or a [`Lookup`], and what flags add to it.
#[derive(Serialize)]
struct Printed<'a, T> {
    #[serde(flatten)]
    answer: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<Vec<InstructionJson<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    no_code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    records: Option<Vec<RecordJson<'a>>>,
}

#[derive(Serialize)]
struct RecordJson<'a> {
    title: &'a str,
    fields: Vec<FieldJson<'a>>,
}

#[derive(Serialize)]
struct FieldJson<'a> {
    section: &'a str,
    offset: u64,
    bytes: String,
    name: &'a str,
    value: &'a str,
    arithmetic: &'a str,
}

#[derive(Serialize)]
struct InstructionJson<'a> {
    pc: Hex,
    bytes: String,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<MarkJson<'a>>,
}

#[derive(Serialize)]
struct MarkJson<'a> {
    file: &'a str,
    line: u64,
    text: &'a Option<String>,
}

impl Job<'_> {
    /// Leaves the entry's problems on the paper too.
    pub(crate) fn entry(self, id: EntryId, paper: &mut Paper) -> Entry {
        let (image, entry, info) = (&self.program.image, self.table.entry(id), self.table.info(id));
        let (base, wording) = (self.base(id), self.program.wording(self.table, id));
        let mut rows = Vec::new();
        let problems =
            self.rows(id, &mut paper.row, |row| rows.push(Row::new(row, base, &wording)));
        let explained = problems.iter().map(|problem| image.explain(problem)).collect();
        paper.problems.extend(problems);

        Entry {
            format: self.table.format.key(),
            name: self.name(id).map(Into::into),
            member: self.member.map(str::to_owned),
            section: image.location(entry.start).section.map(str::to_owned),
            start: Hex(entry.start - base),
            end: Hex(entry.end - base),
            return_address: info.return_address.0,
            repeat: info.repeat,
            signal: info.signal,
            leftover: entry.leftover,
            finished_frame_only: info.precision == Precision::FinishedFrame,
            rows,
            problems: explained,
        }
    }

    /// Appends the entry to the paper as one line of JSON.
    pub(super) fn json(self, id: EntryId, paper: &mut Paper) {
        let entry = self.entry(id, paper);
        match self.origin.cloned() {
            Some((source, inlined)) => self.write(Lookup { entry, source, inlined }, id, paper),
            None => self.write(entry, id, paper),
        }
    }

    fn write(self, answer: impl Serialize, id: EntryId, paper: &mut Paper) {
        let ((lines, no_code), records) = (self.instructions(id), self.records(id));
        let instruction =
            |line: &Line| InstructionJson {
                pc: Hex(line.address - self.base(id)),
                bytes: hex_bytes(&line.bytes),
                text: line.text.to_string(),
                source: self.mark(line.address).map(|SourceMark { file, line, text, .. }| {
                    MarkJson { file, line: *line, text }
                }),
            };
        let record = |each| record(&self.program.image, each);

        let printed = Printed {
            answer,
            instructions: self.how.code.then(|| lines.iter().map(instruction).collect()),
            no_code: no_code.map(|cause| cause.to_string()),
            records: self.how.bytes.then(|| records.iter().map(record).collect()),
        };
        write_json(&printed, &mut paper.bytes);
        paper.bytes.push(b'\n');
    }
}

fn record<'a>(image: &'a Image, record: &'a Record) -> RecordJson<'a> {
    let fields = record.fields.iter().map(|field| FieldJson {
        section: &image.section(field.place.section).name,
        offset: field.place.offset,
        bytes: hex_bytes(&field.bytes),
        name: field.name,
        value: &field.value,
        arithmetic: &field.arithmetic,
    });
    RecordJson { title: record.title, fields: fields.collect() }
}
