//! How far the stack pointer is below the CFA at each instruction, as the code itself shows.

use std::ops::Range;

use unwind_core::{Cfa, Row, RowKind};
use unwind_protocol::explore::{FrameSize, Height};
use unwind_protocol::{Address, Text};

use crate::checker::{Checker, is_cold_part, unknown_effects};
use crate::code::Analysis;
use crate::derived::row_of;
use crate::machine::{Base, FrameState, Machine, Value};

/// Code whose paths have been followed.
pub struct Followed<'a> {
    machine: &'a Machine,
    analysis: Analysis,
    code: Range<Address>,
}

/// What is true before one instruction.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    machine: &'a Machine,
    state: &'a FrameState,
}

/// What an example stack needs to be true to the code before one instruction.
pub struct TrueFrame {
    pub instruction: Range<Address>,
    /// CFA − sp, unless that is known only at run time.
    pub depth: Option<u64>,
    /// The right rules, where the table's are wrong: for a frame that is stopped here, and for one
    /// whose call here is in progress.
    pub rows: [Option<Box<Row>>; 2],
}

impl Checker<'_> {
    /// Follows a function, or says why it cannot be followed.
    pub fn follow(&mut self, code: Range<Address>) -> Result<Followed<'_>, Text> {
        let program = self.program;
        let analyser = self.analyser.as_mut().ok_or_else(|| unknown_effects(program))?;
        let is_called = || {
            let is_start = program.function_at(code.start).is_some_and(|it| it.start == code.start);
            is_start && !is_cold_part(program, code.start)
        };

        let analysis = match program.find(None, code.start) {
            Some((table, id))
                if table.row_at(id, code.start).is_ok_and(|row| row.kind == RowKind::Signal) =>
            {
                return Err("it is a signal frame, which the kernel builds".into());
            }
            Some((table, id))
                if table.info(id).return_address != analyser.machine.abi.return_address =>
            {
                return Err("it has a calling convention of its own".into());
            }
            Some((table, id)) if table.traits.runs_on => analyser.at_calls(table, id, code.clone()),
            Some((table, id)) => analyser.entry(table, id),
            None if is_called() => analyser.bare(code.clone()),
            None => return Err("it is not known how the code is entered".into()),
        };
        let mut analysis = analysis.map_err(|why| why.explain())?;
        analyser.keep_states(&mut analysis);

        let followed = Followed { machine: &analyser.machine, analysis, code };
        if followed.moments().all(|(_, moment)| moment.is_none()) {
            return Err("it is too long to follow, or no way into it is known".into());
        }
        Ok(followed)
    }
}

impl Followed<'_> {
    /// Each instruction, with what is true before it if a path on this stack is known to lead there.
    pub fn moments(&self) -> impl Iterator<Item = (Range<Address>, Option<Moment<'_>>)> {
        let machine = self.machine;
        let base = |state: &FrameState| state.get(machine.sp).base;
        // A fragment may be entered at a depth that nothing states. That is no allocation.
        let first = self.analysis.states().next().and_then(|(_, state)| state);
        let unstated = first.map(base).filter(|&base| base != Base::Cfa);

        let own = self.analysis.states().filter(|(it, _)| self.code.contains(&it.start));
        own.map(move |(instruction, state)| {
            let state = state.filter(|state| !state.switched && Some(base(state)) != unstated);
            (instruction, state.map(|state| Moment { machine, state }))
        })
    }

    /// In order of address, for the instructions that a path leads to.
    pub fn true_frames(&self) -> Vec<TrueFrame> {
        let faults = self.analysis.states().zip(self.analysis.faults());
        let faults = faults.filter(|((it, _), _)| self.code.contains(&it.start));
        let frames =
            self.moments().zip(faults).filter_map(|((instruction, moment), (_, faults))| {
                let Moment { machine, state } = moment?;
                let row = |is_calling: bool| {
                    let mut state = faults[usize::from(is_calling)].then(|| state.clone())?;
                    if is_calling {
                        state.call(machine, 0);
                    }
                    row_of(machine, &state).map(Box::new)
                };
                let depth = match moment?.depth() {
                    Height::Depth(depth) if !state.is_scaled => u64::try_from(depth).ok(),
                    _ => None,
                };
                Some(TrueFrame { instruction, depth, rows: [false, true].map(row) })
            });
        frames.collect()
    }

    /// `None` for a part of another function.
    pub fn frame_size(&self) -> Option<FrameSize> {
        let mut moments = self.moments().filter_map(|(_, moment)| moment);
        let grows = moments.any(|moment| moment.depth() == Height::RunTime);
        Some(FrameSize { bytes: self.analysis.frame()?.size, grows })
    }
}

impl Moment<'_> {
    /// CFA − sp.
    pub fn depth(self) -> Height {
        match self.state.cfa_from(self.machine, self.machine.sp) {
            Some(Cfa::Register { offset, .. }) => Height::Depth(offset),
            _ => Height::RunTime,
        }
    }

    /// What the depth would be if this rule were right.
    pub fn depth_by(self, rule: &Cfa) -> Option<Height> {
        let Cfa::Register { register, offset } = *rule else { return None };
        let (machine, state) = (self.machine, self.state);
        let base = machine.reg(register)?;
        let cfa = machine.add(state.get(base), offset);
        if cfa == Value::CFA {
            return Some(self.depth());
        }
        // Distances that count vectors are computed with a length that no CPU has.
        let is_in_bytes = base == machine.sp || !state.is_scaled;
        cfa.distance_from(state.get(machine.sp)).filter(|_| is_in_bytes).map(Height::Depth)
    }
}
