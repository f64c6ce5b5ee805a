//! Walks one stack by every method, and finds where and why they part.

use unwind_core::{Cfa, Rule};
use unwind_protocol::Text;
use unwind_protocol::scenario::Method;
use unwind_protocol::stack::{Comparison, MethodColumn, Parting};

use super::Report;
use crate::{Basis, Frame, Process, Walk};

/// How many frames are listed, and how many of them come before the first parting.
const WINDOW: usize = 12;
const LEAD_IN: usize = 4;

pub fn compare(process: &Process) -> Comparison {
    let walks: Vec<Walk> =
        process.methods().into_iter().map(|method| process.walk(method)).collect();
    let reports: Vec<Report> = walks.iter().map(|walk| Report::new(process, walk)).collect();
    // The frame pointer method is always possible, so there is a first.
    let reference = reports[0];
    let partings: Vec<_> = reports.iter().map(|report| report.parting(&reference)).collect();
    let first_parting = partings.iter().flatten().map(|parting| parting.frame).min();
    let first_frame = first_parting.unwrap_or(0).saturating_sub(LEAD_IN);
    let columns = reports.iter().zip(partings).map(|(report, parting)| {
        let frame_count = report.walk.frames.len();
        MethodColumn {
            method: report.walk.method,
            title: report.own_title().to_owned(),
            frame_count,
            frames: (first_frame..frame_count)
                .take(WINDOW)
                .map(|index| report.location(index))
                .collect(),
            stop: report.stop(),
            parting,
        }
    });
    let summary = match first_parting {
        _ if reports.len() == 1 => {
            "The files have no unwind tables, so there is only one method.".to_owned()
        }
        Some(frame) => format!("The methods part at frame {frame}."),
        None => "The methods agree on every frame.".to_owned(),
    };
    Comparison { columns: columns.collect(), first_frame, summary: summary.into() }
}

fn agree(one: &Frame, other: &Frame) -> bool {
    one.pc == other.pc && one.sp().zip(other.sp()).is_none_or(|(one, other)| one == other)
}

impl Report<'_> {
    fn own_title(&self) -> &'static str {
        self.title(self.walk.method)
    }

    fn parting(&self, reference: &Report) -> Option<Parting> {
        let (own, others) = (&self.walk.frames, &reference.walk.frames);
        let frame = own.iter().zip(others).take_while(|(one, other)| agree(one, other)).count();
        let theirs = reference.own_title();
        let why = match (frame < own.len(), frame < others.len()) {
            (false, false) => return None,
            (false, true) => Text::from("it stops because ").then(self.stop().message).plain("."),
            (true, false) => Text::from(format!("it goes on where {theirs} stops because "))
                .then(reference.stop().message)
                .plain("."),
            (true, true) => Text::from("it takes ")
                .then(self.route(frame))
                .plain(format!(", but {theirs} takes "))
                .then(reference.route(frame))
                .plain("."),
        };
        let cause = frame.checked_sub(1).and_then(|callee| self.cause(reference, callee));
        Some(Parting { frame, why: why.then(cause.unwrap_or_default()) })
    }

    /// How frame `index` was reached. It cannot be frame 0, which all methods share.
    fn route(&self, index: usize) -> Text {
        let cfa = self.cfa(index - 1).unwrap_or_default();
        cfa.plain(" and the return address ").then(self.pc_origin(index))
    }

    /// What the reference's row shows to be wrong with following the chain from frame `index`.
    fn cause(&self, reference: &Report, index: usize) -> Option<Text> {
        let rules = reference.rules(index).filter(|_| self.walk.method == Method::FramePointer)?;
        let Basis::FramePointer { register, .. } = self.rules(index)?.basis else { return None };
        let (row, abi) = (&rules.row, self.frame(index).abi);
        let function = Text::from(" ").code(self.function_or_location(index));
        let is_in_memory =
            |register| matches!(row.rule(register), Some(Rule::Offset(_) | Rule::Expression(_)));
        let is_base = matches!(row.cfa, Cfa::Register { register: base, .. } if base == register);
        Some(if reference.holds_context(index) {
            Text::from(
                " The chain knows nothing of signal frames, so it misses the interrupted function.",
            )
        } else if row.rule(rules.return_address) == Some(&Rule::Undefined) {
            return None;
        } else if !is_in_memory(rules.return_address) {
            function
                .plain(" has its return address in a register here, where no chain can find it.")
        } else if register != abi.stack_pointer && !is_base {
            function.plain(" has not pointed ").then(self.name(index, register)).plain(
                " at a frame record here, so it holds an outer frame's link or an ordinary value.",
            )
        } else {
            return None;
        })
    }
}
