//! A walk as one JSON object. Frames are written one at a time, as there can be very many.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use unwind_engine::print::write_json;
use unwind_protocol::stack::{Comparison, Step, StopView};
use unwind_stack::Module;
use unwind_walk::debug_info::{Scope, SourceLine, Variable};
use unwind_walk::{compare, watch};

use super::{Unwound, notes};
use crate::output::Output;

#[derive(Serialize)]
struct Frame {
    pc: String,
    sp: Option<String>,
    cfa: Option<String>,
    function: Option<String>,
    module: Option<String>,
    method: &'static str,
    #[serde(flatten)]
    source: Option<Value>,
    #[serde(serialize_with = "as_object")]
    registers: Vec<(String, Register)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scopes: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    watches: Vec<Value>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Register {
    Known { value: String, from: String },
    Unknown { unknown: String },
}

fn as_object<S: Serializer>(
    pairs: &[(String, Register)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, register)| (name, register)))
}

fn hex(value: u64) -> String {
    format!("{value:#x}")
}

pub(super) fn print(unwound: &Unwound, out: &mut Output) -> io::Result<()> {
    let mut text = Vec::from(b"{\"frames\":[");
    for index in 0..unwound.report.walk.frames.len() {
        text.extend((index > 0).then_some(b','));
        write_json(&frame(unwound, index, out.look.demangle), &mut text);
        out.write_all(&std::mem::take(&mut text))?;
    }
    text.push(b']');
    for (name, value) in other_fields(unwound) {
        write!(text, ",\"{name}\":")?;
        write_json(&value, &mut text);
    }
    text.extend(b"}\n");
    out.write_all(&text)
}

fn other_fields(Unwound { args, report, .. }: &Unwound) -> Vec<(&'static str, Value)> {
    let (process, snapshot) = (report.process, &report.process.snapshot);
    let messages = |is_warning| {
        notes(process)
            .filter(|note| note.is_warning == is_warning)
            .map(|note| &*note.message)
            .collect()
    };
    let threads = snapshot.threads.iter().map(|thread| json!({"id": thread.id, "signal": thread.signal, "pc": thread.registers.pc.map(hex)}));
    let mut fields = vec![
        ("stop", stop(&report.stop())),
        ("target", json!(snapshot.target.name().map(|name| name.key()))),
        ("thread", json!(snapshot.thread)),
        ("threads", threads.collect()),
        ("modules", process.layout.modules.iter().map(module).collect()),
        ("notes", messages(false)),
        ("warnings", messages(true)),
    ];
    fields.extend(args.compare.then(|| ("methods", methods(&compare(process)))));
    fields
}

fn frame(
    Unwound { args, scenario, report, inspector }: &Unwound,
    index: usize,
    demangle: bool,
) -> Frame {
    let (process, frame) = (report.process, &report.walk.frames[index]);
    let register = |register| {
        let origin = report.origin(index, register).to_string();
        let shown = match frame.register(register).value() {
            Some(value) => Register::Known { value: hex(value), from: origin },
            None => Register::Unknown { unknown: origin },
        };
        (process.target().register_name(register).to_string(), shown)
    };
    let watches = scenario.watches.iter().zip(watch::values(process, frame, &scenario.watches));
    let watches = watches.map(|(expression, value)| match value {
        Ok(value) => json!({"expression": expression, "value": hex(value)}),
        Err(why) => json!({"expression": expression, "unknown": why}),
    });
    let shown =
        |name: String| if demangle { unwind_core::demangle(&name).into_owned() } else { name };
    Frame {
        pc: hex(frame.pc),
        sp: frame.sp().map(hex),
        cfa: frame.cfa.map(hex),
        function: report.function(index).map(shown),
        module: report.module(index).map(|module| module.name.clone()),
        method: report.method(index),
        source: inspector
            .source(process, frame)
            .map(|SourceLine { file, line }| json!({"file": file, "line": line})),
        registers: report.registers(index).into_iter().map(register).collect(),
        notes: report.notes(index).iter().map(ToString::to_string).collect(),
        steps: args.steps.then(|| report.steps(index).iter().map(step).collect()),
        scopes: args
            .variables
            .then(|| inspector.scopes(process, report.walk, index).iter().map(scope).collect()),
        watches: watches.collect(),
    }
}

fn stop(stop: &StopView) -> Value {
    json!({"reason": stop.reason, "message": stop.message.to_string(), "advice": stop.advice.to_string()})
}

fn module(module: &Module) -> Value {
    json!({
        "name": module.name,
        "load_address": hex(module.load_address),
        "from": module.basis,
        "missing": module.program.is_none(),
    })
}

fn step(step: &Step) -> Value {
    let operation = step.operation.as_ref();
    json!({
        "title": step.title.to_string(),
        "text": step.text.to_string(),
        "slot": step.slot.map(hex),
        "operation": operation.map(|operation| operation.text.to_string()),
        "stack": operation.map(|operation| Vec::from_iter(operation.stack.iter().copied().map(hex))),
    })
}

fn scope(scope: &Scope) -> Value {
    json!({
        "function": scope.function,
        "file": scope.source.as_ref().map(|source| &source.file),
        "line": scope.source.as_ref().map(|source| source.line),
        "variables": Vec::from_iter(scope.variables.iter().map(variable)),
    })
}

fn variable(variable: &Variable) -> Value {
    json!({
        "name": variable.name,
        "parameter": variable.is_parameter,
        "type": variable.type_name,
        "value": variable.value,
        "unknown": variable.unknown,
        "location": variable.location,
        "address": variable.address.map(hex),
    })
}

fn methods(comparison: &Comparison) -> Value {
    let columns = comparison.columns.iter().map(|column| {
        let parting = column.parting.as_ref();
        json!({
            "method": column.method.key(),
            "frames": column.frame_count,
            "stop": stop(&column.stop),
            "parts": parting.map(|parting| json!({"frame": parting.frame, "why": parting.why.to_string()})),
        })
    });
    columns.collect()
}
