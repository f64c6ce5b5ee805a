//! Where an exception goes: for the page, a terminal, a script or a link.

pub(crate) mod link;
pub(crate) mod report;
mod view;

use unwind_protocol::scenario::{Method, StackSource};
use unwind_protocol::{Register, Text};
use unwind_throw::{EnteredPad, FrameAction, Outcome, Throw, Thrower};
use unwind_walk::Report;

use crate::stack::report::RegisterReport;
use crate::stack::unwound::Unwound;
use crate::values::{Hex, Words};

impl Unwound {
    /// The method on show has no say in a throw.
    fn with_thrower<T>(&self, ask: impl FnOnce(Thrower) -> T) -> T {
        let Self { process, scenario, .. } = self;
        let automatic = (self.walk.method != Method::Auto).then(|| process.walk(Method::Auto));
        let walk = automatic.as_ref().unwrap_or(&self.walk);

        let is_example = matches!(scenario.source, StackSource::Example { .. });
        ask(Thrower::new(process, walk, is_example, &scenario.throw.facts))
    }

    /// Of the type that the user named, or else the stack's own.
    fn chosen_throw(&self, thrower: &Thrower) -> Option<Throw> {
        match self.scenario.throw.type_name.trim() {
            "" => thrower.own_throw(),
            name => Some(thrower.throw(name)),
        }
    }

    pub fn types(&self) -> Vec<String> {
        self.with_thrower(|thrower| thrower.types())
    }

    /// What a landing pad starts with: the stack pointer, its two arguments, and what calls preserve.
    fn pad_registers(&self, throw: &Throw, pad: &EnteredPad) -> Vec<RegisterReport> {
        let target = self.process.target();
        let Some(abi) = target.abi() else { return Vec::new() };
        let entry = |register, value: Option<u64>, origin: Text| RegisterReport {
            register,
            name: target.register_name(register).to_string(),
            value: value.map(|value| Hex(value & target.address_mask())),
            origin: Words(origin),
        };

        let (report, frame) =
            (Report::new(&self.process, &throw.walk), &throw.walk.frames[pad.frame]);
        let [exception, selector] = abi.landing_registers.map(Register);
        let exception_origin = match throw.header {
            Some(_) => "the exception",
            None => "the exception, wherever it is allocated",
        };
        let mut registers = vec![
            entry(abi.stack_pointer, pad.sp, report.origin(pad.frame, abi.stack_pointer)),
            entry(exception, throw.header, exception_origin.into()),
            entry(
                selector,
                Some(pad.selector as u64),
                "the selector, which says what matched".into(),
            ),
        ];

        let preserved = abi.callee_saved.iter().map(|&number| Register(number));
        for register in preserved.filter(|it| ![exception, selector].contains(it)) {
            registers.push(entry(
                register,
                frame.register(register).value(),
                report.origin(pad.frame, register),
            ));
        }
        registers
    }
}

fn title(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Caught => "Caught",
        Outcome::Terminate(_) => "Terminates",
        Outcome::Unknown => "Unknown",
    }
}

/// What the search finds in a frame.
fn finding(action: FrameAction) -> &'static str {
    match action {
        FrameAction::Pass => "passes through",
        FrameAction::Cleanup => "has a cleanup",
        FrameAction::Catch => "has the handler",
        FrameAction::Terminate => "lets nothing out",
        FrameAction::NoUnwindData => "ends the search",
        FrameAction::Unknown => "cannot be told",
    }
}

/// What a landing pad does.
fn purpose(throw: &Throw, pad: &EnteredPad) -> &'static str {
    match throw.verdict.outcome {
        _ if throw.verdict.frame != Some(pad.frame) => "runs its cleanup",
        Outcome::Caught => "runs the handler",
        _ => "terminates",
    }
}
