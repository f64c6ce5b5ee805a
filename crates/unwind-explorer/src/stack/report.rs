//! A walk for a terminal or a script. Frames are worded one at a time, as there can be very many.

use std::fmt::Display;

use serde::{Serialize, Serializer};
use unwind_debug::{Scope, SourceLine, Variable};
use unwind_protocol::stack::{MethodColumn, StopView, WalkStep};
use unwind_protocol::{Address, Register, Text, hex_bytes};
use unwind_walk::watch;

use super::unwound::Unwound;
use crate::lines::InlinedReport;
use crate::print::look::Look;

/// Which parts of a frame to work out.
#[derive(Clone, Copy)]
pub struct Detail {
    pub look: Look,
    pub registers: bool,
    pub steps: bool,
    pub variables: bool,
}

/// Is written as the string that it displays as.
#[derive(Clone)]
pub struct Shown<T>(pub T);

impl<T: Display> Serialize for Shown<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

pub(crate) type Hex = Shown<Address>;

pub(crate) fn hex(value: u64) -> Hex {
    Shown(Address(value))
}

/// All that follows the frames.
#[derive(Serialize)]
pub struct StackReport {
    pub stop: StopReport,
    pub target: Option<&'static str>,
    pub thread: Option<u32>,
    /// The signal that this thread took.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
    pub threads: Vec<ThreadReport>,
    pub modules: Vec<ModuleReport>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub methods: Option<Vec<MethodReport>>,
    #[serde(skip)]
    pub word_size: u8,
}

#[derive(Serialize)]
pub struct StopReport {
    pub advice: Shown<Text>,
    pub message: Shown<Text>,
    pub reason: String,
}

#[derive(Serialize)]
pub struct ThreadReport {
    pub id: u32,
    pc: Option<Hex>,
    signal: Option<String>,
}

#[derive(Serialize)]
pub struct ModuleReport {
    pub from: String,
    pub load_address: Option<Hex>,
    pub missing: bool,
    pub name: String,
    pub build_id: Option<String>,
}

#[derive(Serialize)]
pub struct MethodReport {
    frames: usize,
    method: &'static str,
    parts: Option<PartingReport>,
    stop: StopReport,
}

#[derive(Serialize)]
struct PartingReport {
    frame: usize,
    why: Shown<Text>,
}

#[derive(Serialize)]
pub struct FrameReport {
    pub pc: Option<Hex>,
    pub sp: Option<Hex>,
    cfa: Option<Hex>,
    function: Option<String>,
    pub module: Option<String>,
    method: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    inlined: Vec<InlinedReport>,
    /// The rules of a frame that a list gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<Shown<Text>>,
    #[serde(serialize_with = "by_name")]
    pub registers: Vec<RegisterReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Shown<Text>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<Vec<StepReport>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scopes: Option<Vec<ScopeReport>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub watches: Vec<WatchReport>,
}

pub struct RegisterReport {
    pub register: Register,
    pub name: String,
    pub value: Option<Address>,
    /// Where the value came from, or why there is none.
    pub origin: Text,
}

pub(crate) fn by_name<S: Serializer>(
    registers: &[RegisterReport],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Value<'a> {
        Known { value: Hex, from: Shown<&'a Text> },
        Unknown { unknown: Shown<&'a Text> },
    }
    serializer.collect_map(registers.iter().map(
        |RegisterReport { name, value, origin, .. }| match *value {
            Some(value) => (name, Value::Known { value: Shown(value), from: Shown(origin) }),
            None => (name, Value::Unknown { unknown: Shown(origin) }),
        },
    ))
}

#[derive(Serialize)]
pub struct StepReport {
    pub operation: Option<Shown<Text>>,
    slot: Option<Hex>,
    pub stack: Option<Vec<Hex>>,
    pub text: Shown<Text>,
    pub title: Shown<Text>,
}

#[derive(Serialize)]
pub struct ScopeReport {
    file: Option<String>,
    function: String,
    line: Option<u64>,
    pub variables: Vec<VariableReport>,
    #[serde(skip)]
    pub title: String,
}

#[derive(Serialize)]
pub struct VariableReport {
    address: Option<Hex>,
    location: String,
    pub name: String,
    parameter: bool,
    pub r#type: String,
    unknown: Option<String>,
    pub value: String,
    #[serde(skip)]
    pub remark: String,
}

#[derive(Serialize)]
pub struct WatchReport {
    pub expression: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Hex>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unknown: Option<String>,
}

impl Unwound {
    pub fn summary(&self) -> StackReport {
        let (capture, layout) = (&self.process.capture, &self.process.layout);
        StackReport {
            stop: self.report().stop().into(),
            target: capture.target.name().map(|name| name.key()),
            thread: capture.thread,
            signal: self.thread().and_then(|(_, signal)| signal.map(str::to_owned)),
            threads: Vec::from_iter(capture.threads.iter().map(|thread| ThreadReport {
                id: thread.id,
                pc: thread.registers.pc.map(hex),
                signal: thread.signal.clone(),
            })),
            modules: Vec::from_iter(layout.modules.iter().map(|module| ModuleReport {
                from: module.basis.to_string(),
                load_address: module.is_placed().then(|| hex(module.load_address)),
                build_id: module.build_id.as_deref().map(hex_bytes),
                missing: module.program.is_none(),
                name: module.name.clone(),
            })),
            notes: self.notes(false),
            warnings: [self.notes(true), self.missing_companions()].concat(),
            methods: None,
            word_size: capture.target.address_size,
        }
    }

    pub fn frame(&self, index: usize, detail: Detail) -> FrameReport {
        let (report, frame, watches) =
            (self.report(), &self.walk.frames[index], &self.scenario.watches);
        let register = |register| RegisterReport {
            register,
            name: self.process.target().register_name(register).to_string(),
            value: frame.register(register).value().map(Address),
            origin: report.origin(index, register),
        };
        let registers = if detail.registers { report.registers(index) } else { Vec::new() };
        let values = watch::values(&self.process, frame, watches);
        let (file, line) = split(self.frame_line(index));
        let inlined = self.inspector.inlined(&report, index).into_iter();
        let scopes = || self.inspector.scopes(&report, index).into_iter().map(Into::into).collect();
        FrameReport {
            pc: report.pc(index).map(hex),
            sp: frame.sp().map(hex),
            cfa: frame.cfa.map(hex),
            function: report.function(index).map(|name| detail.look.name(name.into()).into_owned()),
            module: report.module_name(index).map(str::to_owned),
            method: report.method(index),
            file,
            line,
            inlined: inlined.map(|call| InlinedReport::new(call, detail.look)).collect(),
            row: report.listed(index).and_then(|_| report.row(index)).map(Shown),
            registers: registers.into_iter().map(register).collect(),
            notes: report.notes(index).into_iter().map(Shown).collect(),
            steps: detail.steps.then(|| report.steps(index).into_iter().map(Into::into).collect()),
            scopes: detail.variables.then(scopes),
            watches: Vec::from_iter(watches.iter().zip(values).map(|(expression, value)| {
                WatchReport {
                    expression: expression.clone(),
                    unknown: value.as_ref().err().map(ToString::to_string),
                    value: value.ok().map(hex),
                }
            })),
        }
    }
}

fn split(source: Option<SourceLine>) -> (Option<String>, Option<u64>) {
    source.map(|SourceLine { file, line, .. }| (file, line)).unzip()
}

impl From<StopView> for StopReport {
    fn from(StopView { reason, message, advice }: StopView) -> Self {
        Self { advice: Shown(advice), message: Shown(message), reason }
    }
}

impl From<MethodColumn> for MethodReport {
    fn from(MethodColumn { method, frame_count, parting, stop, .. }: MethodColumn) -> Self {
        let parts =
            parting.map(|parting| PartingReport { frame: parting.frame, why: Shown(parting.why) });
        Self { frames: frame_count, method: method.key(), parts, stop: stop.into() }
    }
}

impl From<WalkStep> for StepReport {
    fn from(WalkStep { title, text, slot, operation }: WalkStep) -> Self {
        let (operation, stack) =
            operation.map(|it| (Shown(it.text), it.stack.into_iter().map(hex).collect())).unzip();
        Self { operation, slot: slot.map(hex), stack, text: Shown(text), title: Shown(title) }
    }
}

impl From<Scope> for ScopeReport {
    fn from(scope: Scope) -> Self {
        let (title, (file, line)) = (scope.title(), split(scope.source));
        let variables = scope.variables.into_iter().map(Into::into).collect();
        Self { file, function: scope.function, line, variables, title }
    }
}

impl From<Variable> for VariableReport {
    fn from(variable: Variable) -> Self {
        let remark = variable.remark();
        let Variable {
            name,
            is_parameter: parameter,
            type_name,
            value,
            unknown,
            location,
            address,
        } = variable;
        Self {
            address: address.map(hex),
            location,
            name,
            parameter,
            r#type: type_name,
            unknown,
            value,
            remark,
        }
    }
}
