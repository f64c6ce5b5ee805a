//! One entry as a line of JSON. The fields are a promise to scripts: add, but never change.

use serde::Serialize;
use unwind_core::code::Line;
use unwind_core::{
    Cfa, EntryId, Expression, Image, Precision, Record, Row, RowKind, Rule, Wording,
};
use unwind_protocol::explore::SourceMark;
use unwind_protocol::{Address, hex_bytes};

use super::bytes::{hex, integer, register_name};
use super::job::{Job, Paper};
use super::look::write_json;

/// Writes the members of objects whose keys need no escaping.
struct Writer<'a> {
    out: &'a mut Vec<u8>,
    /// What to subtract from an address: its section's start, in a relocatable file.
    base: Address,
    wording: Wording,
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
    pc: String,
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
    /// Appends the entry to the paper as one line of JSON.
    pub(super) fn json(self, id: EntryId, paper: &mut Paper) {
        let (image, entry, info) = (&self.program.image, self.table.entry(id), self.table.info(id));
        let base = self.base(id);
        let mut w = Writer {
            out: &mut paper.bytes,
            base,
            wording: Wording::new(image.target, info.return_address),
        };
        w.raw("{\"format\":\"")
            .raw(self.table.format.key())
            .raw("\"")
            .value("name", &self.name(id));
        if let Some(member) = self.member {
            w.value("member", member);
        }
        if let Some(section) = image.location(entry.start).section {
            w.value("section", section);
        }
        w.address("start", entry.start)
            .address("end", entry.end)
            .number("return_address", info.return_address.0);
        if let Some(block) = info.repeat {
            w.number("repeat", block);
        }
        w.flag("signal", info.signal).flag("leftover", entry.leftover);
        w.flag("finished_frame_only", info.precision == Precision::FinishedFrame)
            .raw(",\"rows\":[");
        let problems = self.rows(id, &mut paper.row, |row| w.row(row));
        w.close(b']');
        if !problems.is_empty() {
            w.value(
                "problems",
                &problems.iter().map(|problem| image.explain(problem)).collect::<Vec<_>>(),
            );
        }
        if let Some((source, inlined)) = self.origin {
            w.value("source", source).value("inlined", inlined);
        }
        if self.how.code {
            let (lines, no_code) = self.instructions(id);
            let instruction = |line: &Line| InstructionJson {
                pc: format!("{:#x}", line.address - base),
                bytes: hex_bytes(&line.bytes),
                text: line.text.to_string(),
                source: self.mark(line.address).map(|SourceMark { file, line, text, .. }| {
                    MarkJson { file, line: *line, text }
                }),
            };
            w.value("instructions", &lines.iter().map(instruction).collect::<Vec<_>>());
            if let Some(cause) = no_code {
                w.value("no_code", &cause.to_string());
            }
        }
        if self.how.bytes {
            w.value(
                "records",
                &self.records(id).iter().map(|each| record(image, each)).collect::<Vec<_>>(),
            );
        }
        w.raw("}\n");
        paper.problems.extend(problems);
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

impl Writer<'_> {
    #[inline]
    fn raw(&mut self, text: &str) -> &mut Self {
        self.out.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    fn key(&mut self, key: &str) -> &mut Self {
        self.raw(",\"").raw(key).raw("\":")
    }

    fn value(&mut self, key: &str, value: &(impl Serialize + ?Sized)) -> &mut Self {
        write_json(value, self.key(key).out);
        self
    }

    #[inline]
    fn number(&mut self, key: &str, value: impl itoa::Integer) -> &mut Self {
        integer(value, self.key(key).out);
        self
    }

    #[inline]
    fn address(&mut self, key: &str, address: Address) -> &mut Self {
        let offset = address - self.base;
        hex(offset, self.key(key).raw("\"").out);
        self.raw("\"")
    }

    /// Left out unless it is set.
    fn flag(&mut self, key: &str, is_set: bool) -> &mut Self {
        if is_set { self.key(key).raw("true") } else { self }
    }

    /// Ends a list whose items each have a comma after them.
    fn close(&mut self, bracket: u8) {
        self.out.pop_if(|last| *last == b',');
        self.out.push(bracket);
    }

    fn expression(&mut self, expression: &Expression, starts_with_cfa: bool) -> &mut Self {
        let text = self.wording.expression(expression, starts_with_cfa).to_string();
        self.value("text", &text)
    }

    fn row(&mut self, row: &Row) {
        let start = row.start - self.base;
        hex(start, self.raw("{\"start\":\"").out);
        self.raw("\"").address("end", row.end).raw(",\"cfa\":{\"rule\":");
        match &row.cfa {
            Cfa::Undefined => self.raw("\"undefined\""),
            Cfa::Register { register, offset } => {
                self.raw("\"register\"").number("register", register.0).number("offset", *offset)
            }
            Cfa::Expression(expression) => self.raw("\"expression\"").expression(expression, false),
        };
        self.raw("},\"registers\":[");
        for each in &row.registers {
            integer(each.register.0, self.raw("{\"register\":").out);
            let name = self.wording.name(each.register);
            register_name(name, self.raw(",\"name\":\"").out);
            self.raw("\",\"rule\":").rule(&each.rule).raw("},");
        }
        self.close(b']');
        self.flag("signed", row.signed)
            .flag("cannot_unwind", row.kind == RowKind::CannotUnwind)
            .raw("},");
    }

    fn rule(&mut self, rule: &Rule) -> &mut Self {
        match rule {
            Rule::Undefined => self.raw("\"undefined\""),
            Rule::SameValue => self.raw("\"same_value\""),
            Rule::Offset(offset) => self.raw("\"offset\"").number("offset", *offset),
            Rule::ValOffset(offset) => self.raw("\"val_offset\"").number("offset", *offset),
            Rule::Register(source) => self.raw("\"register\"").number("source", source.0),
            Rule::Expression(expression) => self.raw("\"expression\"").expression(expression, true),
            Rule::ValExpression(expression) => {
                self.raw("\"val_expression\"").expression(expression, true)
            }
        }
    }
}
