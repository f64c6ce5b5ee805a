//! Works out the directives that make a table right.
//!
//! The instructions are taken in order of address, as an assembler takes them. A row is carried
//! along by the table's own directives and ours, and is corrected wherever it fails the state.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use unwind_core::{Cfa, EntryInfo, Row, Rule};
use unwind_isa::Directive;
use unwind_isa::effects::{Flow, Reg};
use unwind_protocol::Address;

use super::Analysis;
use super::causes::Cause;
use super::paths::Reach;
use super::writer::Writer;
use crate::machine::{FrameState, Judgement, Machine, Rules, Subjects, members};

/// Which of a source's directives count from earlier ones, as far as that is known.
#[derive(Default)]
pub struct Adjustments {
    /// Whether it gave the CFA's offset at an address by an adjustment.
    pub of_cfa: BTreeMap<Address, bool>,
    /// It has `.cfi_rel_offset`, whose slot moves with any change to the CFA's offset.
    pub has_relative_saves: bool,
}

/// Directives, and the position of the instruction that they go before.
pub(super) type Insertion = (usize, Vec<Directive>);

/// The true CFA, from the same register as `stated` if that will do.
pub(super) fn true_cfa(machine: &Machine, state: &FrameState, stated: &Cfa) -> Option<Cfa> {
    let base = match stated {
        Cfa::Register { register, .. } => machine.reg(*register),
        _ => None,
    };
    base.and_then(|base| state.cfa_from(machine, base)).or_else(|| state.true_cfa(machine))
}

impl Analysis {
    /// All that a function with no table needs.
    pub(super) fn derive(&self, machine: &Machine) -> Vec<Insertion> {
        let (info, row) = (EntryInfo::new(machine.abi.return_address), Row::at_entry(machine.abi));
        let eager = machine.preserved | machine.return_address.bit();
        let mut writer = Writer::new(machine, info, row);
        writer.eager = eager;
        let insertion = |index: usize| {
            let state =
                &*self.while_running(machine, index, self.paths.states.get(index)?.as_ref()?);
            // Once there is a frame pointer it is the base, as the stack pointer may move freely.
            let from_fp =
                state.cfa_from(machine, machine.fp).filter(|_| state.has_frame_pointer(machine));
            let from_sp = || state.cfa_from(machine, machine.sp);
            writer.set_cfa(
                from_fp.or_else(from_sp).or_else(|| true_cfa(machine, state, &writer.row.cfa)),
                false,
            );
            writer.describe_sp(state);
            writer.correct_registers(state, self.region.instruction(index));
            writer.finish(self.way_in(index))
        };
        self.own.clone().filter_map(insertion).collect()
    }

    /// What to add to the table's `own` directives.
    ///
    /// A table does not say how it was written. But nobody gets the offset of an empty frame wrong
    /// by hand, so one that is wrong by just what is missing earlier was added up by the assembler.
    pub(super) fn mend(
        &self,
        machine: &Machine,
        causes: &[Cause],
        own: &[(Address, Directive)],
        known: &Adjustments,
    ) -> Vec<Insertion> {
        let mend_as = |usual| self.mend_as(machine, causes, own, known, usual);
        match mend_as(true) {
            (insertions, true) => insertions,
            _ => mend_as(false).0,
        }
    }

    /// Also says whether an empty frame's row came out right by our directives and the table's.
    fn mend_as(
        &self,
        machine: &Machine,
        causes: &[Cause],
        mut own: &[(Address, Directive)],
        known: &Adjustments,
        is_usually_relative: bool,
    ) -> (Vec<Insertion>, bool) {
        let is_relative = |pc| known.of_cfa.get(&pc).copied().unwrap_or(is_usually_relative);
        // A mistake can be carried back to an earlier address, round a loop or to a shared epilogue.
        let subjects = causes.iter().fold(0, |all, cause| all | cause.subjects);
        let is_first = |&index: &usize| {
            self.paths.wrong[index] & subjects != 0
                || causes.first().is_some_and(|it| it.onset.at == index)
        };
        let first = self.own.clone().find(is_first).unwrap_or(self.own.start);
        let Some(Rules { row, info }) = self.region.rules(self.own.start) else {
            return (Vec::new(), false);
        };
        let mut writer = Writer::new(machine, *info, Row::at_entry(machine.abi));
        writer.has_relative_saves = known.has_relative_saves;
        writer.unproven = self.paths.unrestored;
        let (empty, mut adds_up) = (Row::at_entry(machine.abi).cfa, false);
        let unmentioned = self.unmentioned(machine, self.own.clone());
        let mut stated = row;
        let insertion = |index| {
            let (row, pc) = (self.region.rules(index)?.row, self.region.instruction(index).address);
            let here;
            (here, own) = own.split_at(own.partition_point(|&(at, _)| at <= pc));
            let has = |wanted: fn(&Directive) -> bool| here.iter().any(|(_, it)| wanted(it));
            let before = std::mem::replace(&mut stated, row);
            here.iter().for_each(|(_, it)| writer.follow(it, is_relative(pc), [before, row]));
            if index <= first {
                writer.row.clone_from(row);
            }
            (index >= first).then_some(())?;

            let cause = causes.binary_search_by_key(&index, |cause| cause.onset.at).ok();
            // What is true on every path makes the better fix, if it is enough for one.
            let own_path = cause.map(|at| &causes[at].onset.state);
            let suffices =
                |state: &&FrameState| own_path.is_none() || state.true_cfa(machine).is_some();
            let state = self.state(index).filter(suffices).or(own_path)?;
            let state = &*self.while_running(machine, index, state);
            let Judgement { wrong, unsure, .. } = writer.rules().judge(machine, state, pc);
            let is_ours = writer.row.cfa != row.cfa;
            let is_restated = has(|it| matches!(it, Directive::DefCfaOffset(_)));
            adds_up |=
                is_restated && is_ours && writer.row.cfa == empty && wrong & machine.sp.bit() == 0;
            if (wrong | if is_ours { unsure } else { 0 }) & machine.sp.bit() != 0 {
                // The instruction that moved the stack pointer unseen may have saved a register too.
                let is_saved =
                    |&subject: &Reg| matches!(state.true_rule(machine, subject), Rule::Offset(_));
                writer.eager |=
                    members(unmentioned).filter(is_saved).map(Reg::bit).sum::<Subjects>();
                let is_undescribed = self.region.runs_into(index) && here.is_empty();
                // Ours may be put before a `.cfi_remember_state`, and then this one must do no harm.
                let is_restored = has(|it| *it == Directive::RestoreState);
                writer.set_cfa(
                    true_cfa(machine, state, &writer.row.cfa),
                    is_undescribed || is_relative(pc) && !is_restored,
                );
            }
            let sp = machine.abi.stack_pointer;
            if writer.row.rule(sp).is_some() && writer.judge(state, pc) & machine.sp.bit() != 0
                || writer.eager != 0 && writer.row.rule(sp).is_none()
            {
                writer.describe_sp(state);
            }
            writer.correct_registers(state, self.region.instruction(index));
            writer.finish(if here.is_empty() { self.way_in(index) } else { index })
        };
        let insertions = self.own.clone().filter_map(insertion).collect();
        (insertions, adds_up)
    }

    /// The one row that is right during every call, if there is one.
    pub(super) fn row_for_calls(&self, machine: &Machine) -> Option<Row> {
        let is_call = |&index: &usize| matches!(self.region.instruction(index).flow, Flow::Call(_));
        let during = |index| Some(self.while_running(machine, index, self.state(index)?));
        let states = Vec::from_iter(self.own.clone().filter(is_call).filter_map(during));
        let (first, info) = (states.first()?, &EntryInfo::new(machine.abi.return_address));
        let bases = [machine.sp, machine.fp].into_iter().chain(members(machine.preserved));
        let mut rows =
            bases.filter_map(|base| first.true_row(machine, first.cfa_from(machine, base)));
        rows.find(|row| {
            let judge = |state| Rules { row, info }.judge(machine, state, Address(0));
            states.iter().all(|state| judge(state) == Judgement::default())
        })
    }

    pub(super) fn calls_from_several_depths(&self, machine: &Machine) -> bool {
        let is_call = |&index: &usize| matches!(self.region.instruction(index).flow, Flow::Call(_));
        let states = self.own.clone().filter(is_call).filter_map(|index| self.state(index));
        let mut depths = states.map(|state| state.get(machine.sp));
        depths.next().is_some_and(|first| depths.any(|depth| depth != first))
    }

    /// Code that only an indirect jump leads to may start at any `nop` before it.
    fn way_in(&self, index: usize) -> usize {
        let is_idle = |&before: &usize| {
            self.region.instruction(before).flow == Flow::Padding
                && self.paths.reach[before] == Reach::No
        };
        let run = (self.own.start..index).rev().take_while(is_idle).last();
        run.filter(|_| !self.region.is_label(index)).unwrap_or(index)
    }

    /// A call's row is also used while the callee runs, so it cannot rely on scratch registers.
    fn while_running<'s>(
        &self,
        machine: &Machine,
        index: usize,
        state: &'s FrameState,
    ) -> Cow<'s, FrameState> {
        let mut state = self.region.described(machine, index, state);
        if matches!(self.region.instruction(index).flow, Flow::Call(_)) {
            state.to_mut().call(machine, 0);
        }
        state
    }

    /// The preserved registers that none of the instructions' rows has a rule for.
    fn unmentioned(&self, machine: &Machine, instructions: Range<usize>) -> Subjects {
        let part = self.region.parts.iter().find(|part| part.instructions == instructions);
        let rows = part.and_then(|part| part.rows.as_ref()).map_or(&[][..], |rows| &rows.rows);
        let mentioned = rows
            .iter()
            .flat_map(|row| &row.registers)
            .filter_map(|rule| machine.reg(rule.register));
        mentioned.fold(machine.preserved, |rest, reg| rest & !reg.bit())
    }
}
