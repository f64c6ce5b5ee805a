//! One entry as a line of JSON. The fields are a promise to scripts: add, but never change.

use serde_json::{Value, json};
use unwind_core::{Cfa, EntryId, Expression, Precision, Record, Row, RowKind, Rule, Wording};
use unwind_protocol::Address;

use super::{Job, Sheet, hex, integer, register_name};
use crate::output::{Look, write_json};

/// Writes the members of objects whose keys need no escaping.
struct Writer<'a> {
    out: &'a mut Vec<u8>,
    /// What to subtract from an address: its section's start, in a relocatable file.
    base: Address,
    wording: Wording,
}

pub(super) fn entry(job: Job, id: EntryId, look: Look, sheet: &mut Sheet) {
    let (image, entry, info) = (&job.program.image, job.table.entry(id), job.table.info(id));
    let start = image.location(entry.start);
    let base = Address(entry.start.0.wrapping_sub(start.offset));
    let mut w = Writer {
        out: &mut sheet.bytes,
        base,
        wording: Wording::new(image.target, info.return_address),
    };
    w.raw("{\"format\":\"")
        .raw(job.table.format.key())
        .raw("\"")
        .value("name", &job.name(id, look));
    if let Some(member) = job.member {
        w.value("member", member);
    }
    if let Some(section) = start.section {
        w.value("section", section);
    }
    w.address("start", entry.start)
        .address("end", entry.end)
        .number("return_address", info.return_address.0);
    if let Some(block) = info.repeat {
        w.number("repeat", block);
    }
    w.flag("signal", info.signal).flag("leftover", entry.leftover);
    w.flag("finished_frame_only", info.precision == Precision::FinishedFrame).raw(",\"rows\":[");
    let problems = job.rows(id, &mut sheet.row, |row| w.row(row));
    w.close(b']');
    if !problems.is_empty() {
        w.value(
            "problems",
            &problems.iter().map(|problem| image.explain(problem)).collect::<Vec<_>>(),
        );
    }
    if job.extras.bytes {
        let lsda = job.table.lsda(id).map(|lsda| lsda.records).unwrap_or_default();
        let records = job.table.records(id).into_iter().chain(lsda);
        w.value("records", &records.map(|each| record(job, &each)).collect::<Vec<_>>());
    }
    w.raw("}\n");
    sheet.problems.extend(problems);
}

fn record(job: Job, record: &Record) -> Value {
    let fields = record.fields.iter().map(|field| {
        json!({
            "section": job.program.image.section(field.place.section).name,
            "offset": field.place.offset,
            "bytes": field.bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>(),
            "name": field.name,
            "value": field.value,
            "arithmetic": field.arithmetic,
        })
    });
    json!({ "title": record.title, "fields": fields.collect::<Vec<_>>() })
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

    fn value(&mut self, key: &str, value: &(impl serde::Serialize + ?Sized)) -> &mut Self {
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
