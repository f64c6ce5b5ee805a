//! Works out the directives that make a table right.
//!
//! The instructions are taken in order of address, as an assembler takes them. A row is carried
//! along with the table's own changes and ours, and is corrected wherever it fails the state.

use std::borrow::Cow;
use std::ops::Range;

use unwind_core::{Cfa, EntryInfo, Origin, Row, Rule, Wording};
use unwind_isa::Directive;
use unwind_isa::effects::{Flow, Reg};
use unwind_protocol::{Address, Register};

use super::causes::Cause;
use super::{Analysis, Instruction};
use crate::machine::{FrameState, Judgement, Machine, Rules, SIGNING, Subjects, members};

/// How many changes of the CFA back a remembered state is looked for.
const REMEMBERED_REACH: usize = 64;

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

struct Writer<'a> {
    machine: &'a Machine,
    info: EntryInfo,
    row: Row,
    /// The registers whose saves are described as soon as they are made, and undone when they end.
    eager: Subjects,
    /// What the function is not seen to restore. It may only seem lost, so it is not called so.
    unproven: Subjects,
    /// The source is taken to use relative directives, so that ours carry on through its own.
    is_relative: bool,
    /// Our CFA when each of the table's rules for it was last in force.
    earlier: Vec<(Origin, Cfa)>,
    directives: Vec<Directive>,
}

impl Analysis {
    /// All that a function with no table needs.
    pub(super) fn derive(&self, machine: &Machine) -> Vec<Insertion> {
        let (info, row) = (EntryInfo::new(machine.abi.return_address), Row::at_entry(machine.abi));
        let eager = machine.preserved | machine.return_address.bit();
        let mut writer = Writer { eager, ..Writer::new(machine, info, row) };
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
            writer.correct_registers(state, self.region.instruction(index));
            writer.finish(index)
        };
        self.own.clone().filter_map(insertion).collect()
    }

    /// What to add to the table, from the first cause on.
    ///
    /// A table does not say how it was written. But nobody gets the offset of an empty frame wrong
    /// by hand, so one that is wrong by just what is missing earlier was added up by the assembler.
    pub(super) fn mend(&self, machine: &Machine, causes: &[Cause]) -> Vec<Insertion> {
        match self.mend_as(machine, causes, true) {
            (insertions, true) => insertions,
            _ => self.mend_as(machine, causes, false).0,
        }
    }

    /// Also says whether an empty frame's row came out right by our directives and the table's.
    fn mend_as(
        &self,
        machine: &Machine,
        causes: &[Cause],
        is_relative: bool,
    ) -> (Vec<Insertion>, bool) {
        let first = causes.first().map_or(self.own.start, |cause| cause.onset.at);
        let Some(Rules { row, info }) = self.region.rules(first) else {
            return (Vec::new(), false);
        };
        let unproven = self.paths.unrestored;
        let mut writer =
            Writer { unproven, is_relative, ..Writer::new(machine, *info, row.clone()) };
        let before =
            (self.own.start..=first).filter_map(|index| Some(self.region.rules(index)?.row));
        writer
            .earlier
            .extend(before.filter(|_| is_relative).map(|row| (row.cfa_origin, row.cfa.clone())));
        writer.earlier.dedup();
        let (empty, mut adds_up) = (Row::at_entry(machine.abi).cfa, false);
        let unmentioned = self.unmentioned(machine, self.own.clone());
        let mut stated = row;
        let insertion = |index| {
            let row = self.region.rules(index)?.row;
            let may_keep_our_offset =
                !is_relative && writer.may_keep_our_offset(&stated.cfa, &row.cfa);
            let is_restated = stated.cfa != row.cfa;
            let truth = self.state(index).and_then(|state| true_cfa(machine, state, &row.cfa));
            writer.follow(std::mem::replace(&mut stated, row), row, truth.as_ref());
            let cause = causes.binary_search_by_key(&index, |cause| cause.onset.at).ok();
            let state = cause.map(|at| &causes[at].onset.state).or_else(|| self.state(index))?;
            let state = &*self.while_running(machine, index, state);
            let pc = self.region.instruction(index).address;
            let Judgement { wrong, unsure, .. } = writer.rules().judge(machine, state, pc);
            let is_ours = writer.row.cfa != row.cfa;
            adds_up |=
                is_restated && is_ours && writer.row.cfa == empty && wrong & machine.sp.bit() == 0;
            if (wrong | if is_ours { unsure } else { 0 }) & machine.sp.bit() != 0 {
                // The instruction that moved the stack pointer unseen may have saved a register too.
                let is_saved =
                    |&subject: &Reg| matches!(state.true_rule(machine, subject), Rule::Offset(_));
                writer.eager |=
                    members(unmentioned).filter(is_saved).map(Reg::bit).sum::<Subjects>();
                let is_undescribed =
                    self.region.runs_into(index) && self.region.share_row(index - 1, index);
                writer.set_cfa(
                    true_cfa(machine, state, &writer.row.cfa),
                    is_undescribed || is_relative,
                );
            }
            if may_keep_our_offset
                && writer.directives.is_empty()
                && let Cfa::Register { offset, .. } = row.cfa
            {
                writer.directives.push(Directive::DefCfaOffset(offset));
            }
            let sp = machine.abi.stack_pointer;
            if writer.row.rule(sp).is_some() && writer.judge(state, pc) & machine.sp.bit() != 0 {
                writer.directives.push(writer.register_directive(sp, &Rule::SameValue));
                writer.put(sp, None);
            }
            writer.correct_registers(state, self.region.instruction(index));
            writer.finish(index)
        };
        let insertions = (first..self.own.end).filter_map(insertion).collect();
        (insertions, adds_up)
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

impl<'a> Writer<'a> {
    fn new(machine: &'a Machine, info: EntryInfo, row: Row) -> Self {
        let (earlier, directives) = Default::default();
        Self { machine, info, row, eager: 0, unproven: 0, is_relative: false, earlier, directives }
    }

    fn rules(&self) -> Rules<'_> {
        Rules { row: &self.row, info: &self.info }
    }

    fn judge(&self, state: &FrameState, pc: Address) -> Subjects {
        self.rules().judge(self.machine, state, pc).wrong
    }

    fn finish(&mut self, index: usize) -> Option<Insertion> {
        (!self.directives.is_empty()).then(|| (index, std::mem::take(&mut self.directives)))
    }

    /// Whether the table's change may be a `.cfi_def_cfa_register`, after we changed the offset.
    fn may_keep_our_offset(&self, before: &Cfa, after: &Cfa) -> bool {
        let offset = |cfa: &Cfa| match *cfa {
            Cfa::Register { offset, .. } => Some(offset),
            _ => None,
        };
        before != after && offset(before) == offset(after) && offset(&self.row.cfa) != offset(after)
    }

    /// Makes the changes that the table makes between two rows.
    fn follow(&mut self, before: &Row, after: &Row, truth: Option<&Cfa>) {
        if (&before.cfa, before.cfa_origin) != (&after.cfa, after.cfa_origin) {
            self.row.cfa =
                self.carried_cfa(before, after, truth).unwrap_or_else(|| after.cfa.clone());
        }
        self.row.signed ^= before.signed != after.signed;
        self.row.kind = after.kind;
        for register in before.registers.iter().chain(&after.registers).map(|rule| rule.register) {
            if before.get(register) != after.get(register) {
                self.put(register, after.rule(register).cloned());
            }
        }
    }

    /// Our CFA after the table's change, if that was relative or brought back a remembered state.
    fn carried_cfa(&mut self, before: &Row, after: &Row, truth: Option<&Cfa>) -> Option<Cfa> {
        if !self.is_relative {
            return None;
        }
        self.earlier.push((before.cfa_origin, self.row.cfa.clone()));
        // It may have been remembered before or after a directive of ours.
        let recent = self.earlier.iter().rev().take(REMEMBERED_REACH);
        let alike = recent.filter(|(origin, _)| *origin == after.cfa_origin);
        if let Some((_, cfa)) = alike.min_by_key(|(_, cfa)| Some(cfa) != truth) {
            return Some(cfa.clone());
        }
        let parts = |cfa: &Cfa| match *cfa {
            Cfa::Register { register, offset } => Some((register, offset)),
            _ => None,
        };
        let (ours, from, to) = (parts(&self.row.cfa)?, parts(&before.cfa)?, parts(&after.cfa)?);
        let offset = ours.1.wrapping_add(to.1.wrapping_sub(from.1));
        (ours.0 == from.0 && (from.0 == to.0 || from.1 == to.1))
            .then_some(Cfa::Register { register: to.0, offset })
    }

    fn put(&mut self, register: Register, rule: Option<Rule>) {
        match rule {
            Some(rule) => self.row.set(register, rule, Origin::Implied),
            None => self.row.unset(register),
        }
    }

    fn correct_registers(&mut self, state: &FrameState, instruction: &Instruction) {
        let (machine, pc) = (self.machine, instruction.address);
        let wrong = self.judge(state, pc) & !machine.sp.bit() & !SIGNING;
        for subject in members(wrong | self.eager) {
            let rule = state.true_rule(machine, subject);
            let is_doubtful = rule == Rule::Undefined && self.unproven & subject.bit() != 0;
            if rule != *self.rules().rule(machine, subject) && !is_doubtful {
                let column = self.rules().column(machine, subject);
                self.directives.push(self.register_directive(column, &rule));
                self.put(column, Some(rule));
            }
        }
        if self.judge(state, pc) & SIGNING != 0 {
            self.row.signed ^= true;
            self.directives.push(if instruction.signs_with_pc {
                Directive::NegateRaStateWithPc
            } else {
                Directive::NegateRaState
            });
        }
    }

    fn set_cfa(&mut self, cfa: Option<Cfa>, may_adjust: bool) {
        let Some(cfa) = cfa.filter(|cfa| *cfa != self.row.cfa) else { return };
        self.directives.push(match (&self.row.cfa, &cfa) {
            (_, Cfa::Undefined) => return,
            (Cfa::Register { register: old, offset: from }, Cfa::Register { register, offset })
                if old == register =>
            {
                match may_adjust {
                    true => Directive::AdjustCfaOffset(offset.wrapping_sub(*from)),
                    false => Directive::DefCfaOffset(*offset),
                }
            }
            _ => self.wording().define_cfa(&cfa),
        });
        self.row.cfa = cfa;
    }

    fn register_directive(&self, column: Register, rule: &Rule) -> Directive {
        match rule {
            Rule::SameValue => Directive::Restore(column),
            _ => self.wording().define_rule(column, rule),
        }
    }

    fn wording(&self) -> Wording {
        Wording::new(self.machine.target, self.info.return_address)
    }
}
