//! A throw for a terminal or a script.

use serde::Serialize;
use unwind_throw::{EnteredPad, Searched, Throw};
use unwind_walk::{Report, Stop};

use super::{finding, purpose, title};
use crate::error::Error;
use crate::print::look::Look;
use crate::stack::report::{RegisterReport, by_name};
use crate::stack::unwound::Unwound;
use crate::values::{Hex, Words};

#[derive(Serialize)]
pub struct ThrowReport {
    pub r#type: Option<String>,
    /// How the stack gave the type.
    pub type_from: Option<Words>,
    outcome: &'static str,
    pub reason: Option<&'static str>,
    /// Of the frame that decided.
    function: Option<String>,
    frame: Option<usize>,
    pub message: Words,
    pub advice: Words,
    pub searched: Vec<SearchedReport>,
    pub landing_pads: Vec<PadReport>,
    pub notes: Vec<Words>,
    #[serde(skip)]
    pub title: &'static str,
}

#[derive(Serialize)]
pub struct SearchedReport {
    pc: Hex,
    function: Option<String>,
    action: &'static str,
    pub frame: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Words>,
    #[serde(skip)]
    pub location: String,
    #[serde(skip)]
    pub finding: &'static str,
}

#[derive(Serialize)]
pub struct PadReport {
    pub pc: Hex,
    pub sp: Option<Hex>,
    function: Option<String>,
    pub frame: usize,
    selector: i64,
    #[serde(serialize_with = "by_name")]
    pub registers: Vec<RegisterReport>,
    #[serde(skip)]
    pub location: String,
    #[serde(skip)]
    pub purpose: &'static str,
}

impl Unwound {
    pub fn throw(&self, look: Look, with_steps: bool) -> Result<ThrowReport, Error> {
        let throw = self.with_thrower(|thrower| match self.chosen_throw(&thrower) {
            Some(throw) => Ok(throw),
            None if thrower.is_terminated_by_hand() => Err(Error::TerminatedByHand),
            // The missing file may be the one that throws.
            None if self.walk.stop == Stop::MissingModule => Ok(thrower.throw_unread()),
            None => Err(Error::NothingThrown),
        })?;

        let report = Report::new(&self.process, &throw.walk);
        let function =
            |frame| report.function(frame).map(|name| look.name(name.into()).into_owned());
        let searched = |&Searched { frame, ref inquiry }| SearchedReport {
            pc: Hex(throw.walk.frames[frame].pc),
            function: function(frame),
            action: inquiry.action.key(),
            frame,
            steps: inquiry
                .steps
                .iter()
                .filter(|_| with_steps)
                .map(|it| Words(it.text.clone()))
                .collect(),
            location: report.location(frame),
            finding: finding(inquiry.action),
        };
        let pad = |pad: &EnteredPad| PadReport {
            pc: Hex(pad.pc),
            sp: pad.sp.map(Hex),
            function: function(pad.frame),
            frame: pad.frame,
            selector: pad.selector,
            registers: self.pad_registers(&throw, pad),
            location: self.pad_location(pad),
            purpose: purpose(&throw, pad),
        };

        let Throw { thrown, source, verdict, notes, .. } = &throw;
        Ok(ThrowReport {
            r#type: thrown.clone(),
            type_from: source.clone().map(Words),
            outcome: verdict.outcome.key(),
            reason: verdict.outcome.reason(),
            function: verdict.frame.and_then(function),
            frame: verdict.frame,
            message: Words(verdict.message.clone()),
            advice: Words(verdict.advice.clone()),
            searched: throw.searched.iter().map(searched).collect(),
            landing_pads: throw.pads.iter().map(pad).collect(),
            notes: notes.iter().cloned().map(Words).collect(),
            title: title(verdict.outcome),
        })
    }

    pub(super) fn pad_location(&self, pad: &EnteredPad) -> String {
        let code = self.process.program_at(pad.pc);
        code.map_or_else(|| format!("{:#x}", pad.pc), |(program, at)| program.describe(at))
    }
}
