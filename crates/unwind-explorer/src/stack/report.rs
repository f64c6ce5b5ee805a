//! A walk for a terminal or a script. Frames are worded one at a time, as there can be very many.

use serde::{Serialize, Serializer};
use unwind_debug::{Scope, SourceLine, Variable};
use unwind_protocol::stack::{MethodColumn, StopView, WalkStep};
use unwind_protocol::{Register, hex_bytes};
use unwind_walk::watch;

use super::unwound::Unwound;
use crate::lines::InlinedReport;
use crate::print::look::Look;
use crate::values::{Hex, Words};

/// Which parts of a frame to work out.
#[derive(Clone, Copy)]
pub struct Detail {
    pub look: Look,
    pub registers: bool,
    pub steps: bool,
    pub variables: bool,
}

/// All that a walk gives besides its frames.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct StackReport {
    /// Why there are no more frames.
    pub stop: StopReport,
    /// The CPU, such as `x86_64`.
    pub target: Option<&'static str>,
    /// The id of the thread that was walked.
    pub thread: Option<u32>,
    /// The signal that this thread took.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub signal: Option<String>,
    /// Every thread of the dump.
    pub threads: Vec<ThreadReport>,
    /// The files that the process had loaded.
    pub modules: Vec<ModuleReport>,
    /// What was understood of the dump.
    pub notes: Vec<String>,
    /// What was doubtful or missing.
    pub warnings: Vec<String>,
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(skip))]
    pub methods: Option<Vec<MethodReport>>,
    #[doc(hidden)]
    #[serde(skip)]
    pub word_size: u8,
}

/// Why a walk ended.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct StopReport {
    /// What to do about it. May be empty.
    pub advice: Words,
    /// What happened.
    pub message: Words,
    /// The same for programs. `outermost` is the proper end of a stack.
    pub reason: String,
}

/// A thread of a dump.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct ThreadReport {
    /// Its id.
    pub id: u32,
    /// Where it stood.
    pub pc: Option<Hex>,
    /// The signal that it took.
    pub signal: Option<String>,
}

/// A file that the process had loaded.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct ModuleReport {
    /// How its load address is known, or why it is not.
    pub from: String,
    /// Where it lay. Subtract this from a frame's `pc` for an address of the file.
    pub load_address: Option<Hex>,
    /// The file was not given, so no frame in it can be unwound by its tables.
    pub missing: bool,
    /// Its name.
    pub name: String,
    /// In hex.
    pub build_id: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct MethodReport {
    frames: usize,
    method: &'static str,
    parts: Option<PartingReport>,
    stop: StopReport,
}

#[derive(Clone, Debug, Serialize)]
struct PartingReport {
    frame: usize,
    why: Words,
}

/// One frame of a walk. A value that is unknown is left empty, and never guessed.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct FrameReport {
    /// Where it stands. In a caller, that is the return address.
    pub pc: Option<Hex>,
    /// Its stack pointer.
    pub sp: Option<Hex>,
    /// Its canonical frame address.
    pub cfa: Option<Hex>,
    /// Its function's symbol, if it has one.
    pub function: Option<String>,
    /// The file that holds its code.
    pub module: Option<String>,
    /// Where its rules came from.
    pub method: &'static str,
    /// The name of the source file that the code at `pc` comes from. Where calls are inlined, that
    /// is the innermost callee's, and the last of `inlined` says where `function` itself stands.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub file: Option<String>,
    /// The line in that file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub line: Option<u64>,
    /// The calls inlined at `pc`, innermost first.
    pub inlined: Vec<InlinedReport>,
    /// The rules of a frame that another unwinder listed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub row: Option<Words>,
    /// Its registers. JSON has them by name.
    #[serde(serialize_with = "by_name")]
    #[cfg_attr(test, ts(as = "std::collections::BTreeMap<String, RegisterValue>"))]
    pub registers: Vec<RegisterReport>,
    /// What is unusual about it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Words>,
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(skip))]
    pub steps: Option<Vec<StepReport>>,
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(skip))]
    pub scopes: Option<Vec<ScopeReport>>,
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(skip))]
    pub watches: Vec<WatchReport>,
}

/// A register in one frame.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RegisterReport {
    #[doc(hidden)]
    pub register: Register,
    /// Its usual name.
    pub name: String,
    /// Its value, if that is known.
    pub value: Option<Hex>,
    /// Where the value came from, or why there is none.
    pub origin: Words,
}

/// A register's value with where it came from, or why there is none.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(untagged)]
pub(crate) enum RegisterValue<'a> {
    Known { value: Hex, from: &'a Words },
    Unknown { unknown: &'a Words },
}

pub(crate) fn by_name<S: Serializer>(
    registers: &[RegisterReport],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(registers.iter().map(
        |RegisterReport { name, value, origin, .. }| match *value {
            Some(value) => (name, RegisterValue::Known { value, from: origin }),
            None => (name, RegisterValue::Unknown { unknown: origin }),
        },
    ))
}

#[derive(Clone, Debug, Serialize)]
pub struct StepReport {
    pub operation: Option<Words>,
    slot: Option<Hex>,
    pub stack: Option<Vec<Hex>>,
    pub text: Words,
    pub title: Words,
}

#[derive(Clone, Debug, Serialize)]
pub struct ScopeReport {
    file: Option<String>,
    function: String,
    line: Option<u64>,
    pub variables: Vec<VariableReport>,
    #[serde(skip)]
    pub title: String,
}

#[derive(Clone, Debug, Serialize)]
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

#[derive(Clone, Debug, Serialize)]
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
                pc: thread.registers.pc.map(Hex),
                signal: thread.signal.clone(),
            })),
            modules: Vec::from_iter(layout.modules.iter().map(|module| ModuleReport {
                from: module.basis.to_string(),
                load_address: module.is_placed().then_some(Hex(module.load_address)),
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
            value: frame.register(register).value().map(Hex),
            origin: Words(report.origin(index, register)),
        };
        let registers = if detail.registers { report.registers(index) } else { Vec::new() };
        let values = watch::values(&self.process, frame, watches);
        let (file, line) = split(self.frame_line(index));
        let inlined = self.inspector.inlined(&report, index).into_iter();
        let scopes = || self.inspector.scopes(&report, index).into_iter().map(Into::into).collect();
        FrameReport {
            pc: report.pc(index).map(Hex),
            sp: frame.sp().map(Hex),
            cfa: frame.cfa.map(Hex),
            function: report.function(index).map(|name| detail.look.name(name.into()).into_owned()),
            module: report.module_name(index).map(str::to_owned),
            method: report.method(index),
            file,
            line,
            inlined: inlined.map(|call| InlinedReport::new(call, detail.look)).collect(),
            row: report.listed(index).and_then(|_| report.row(index)).map(Words),
            registers: registers.into_iter().map(register).collect(),
            notes: report.notes(index).into_iter().map(Words).collect(),
            steps: detail.steps.then(|| report.steps(index).into_iter().map(Into::into).collect()),
            scopes: detail.variables.then(scopes),
            watches: Vec::from_iter(watches.iter().zip(values).map(|(expression, value)| {
                WatchReport {
                    expression: expression.clone(),
                    unknown: value.as_ref().err().map(ToString::to_string),
                    value: value.ok().map(Hex),
                }
            })),
        }
    }
}

fn split(source: Option<SourceLine>) -> (Option<String>, Option<u64>) {
    source.map(|SourceLine { file, line, .. }| (file, line)).unzip()
}

#[doc(hidden)]
impl From<StopView> for StopReport {
    fn from(StopView { reason, message, advice }: StopView) -> Self {
        Self { advice: Words(advice), message: Words(message), reason }
    }
}

impl From<MethodColumn> for MethodReport {
    fn from(MethodColumn { method, frame_count, parting, stop, .. }: MethodColumn) -> Self {
        let parts =
            parting.map(|parting| PartingReport { frame: parting.frame, why: Words(parting.why) });
        Self { frames: frame_count, method: method.key(), parts, stop: stop.into() }
    }
}

impl From<WalkStep> for StepReport {
    fn from(WalkStep { title, text, slot, operation }: WalkStep) -> Self {
        let (operation, stack) =
            operation.map(|it| (Words(it.text), it.stack.into_iter().map(Hex).collect())).unzip();
        Self { operation, slot: slot.map(Hex), stack, text: Words(text), title: Words(title) }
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
            address: address.map(Hex),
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
