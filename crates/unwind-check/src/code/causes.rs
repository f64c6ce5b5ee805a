//! Sorts the mismatches into those that can be trusted, one for each cause, and doubts.
//!
//! The code is its own witness. If, by our account of it, it does not hand a register back to its
//! caller, then our account is incomplete, and a mismatch about that register may be ours.

use unwind_core::Cfa;
use unwind_isa::effects::{Flow, Reg};
use unwind_protocol::check::Impact;

use super::Analysis;
use super::paths::{Doubt, Onset, Reach};
use crate::machine::{FrameState, Machine, Rules, SIGNING, Subjects, Value, members};

/// Past this many in one function, the rest are put down to the last.
const MAX_CAUSES: usize = 50;
/// How many instructions a directive may come before the one that it describes, and count as early.
const MAX_EARLINESS: usize = 8;

pub(super) struct Cause<'a> {
    pub onset: &'a Onset,
    pub subjects: Subjects,
    pub impact: Impact,
}

impl Analysis {
    fn own_onsets(&self) -> impl Iterator<Item = &Onset> {
        self.paths.onsets.iter().filter(|onset| self.own.contains(&onset.at))
    }

    /// The part of an onset that is not to be trusted.
    fn unproven(&self, machine: &Machine, onset: &Onset) -> Subjects {
        let paths = &self.paths;
        let is_balanced = paths.unrestored & machine.sp.bit() == 0;
        if paths.switches_stacks && !(is_balanced && paths.has_balanced_return) {
            return Subjects::MAX;
        }
        if onset.is_adrift {
            return 0;
        }
        let suspect = if is_balanced { paths.unrestored } else { Subjects::MAX };
        // Code with a convention of its own, such as `preserve_none`, spills arguments and not saves.
        // It has no reason to load one again just to return.
        let owed = machine.fp.bit() | if paths.has_balanced_return { !paths.unrestored } else { 0 };
        let unowed = if paths.clobbers { machine.preserved & !owed } else { 0 };
        match paths.imbalance.is_some() && paths.has_calls {
            true => Subjects::MAX,
            false => suspect & onset.judgement.inexact | unowed,
        }
    }

    pub fn has_errors(&self, machine: &Machine) -> bool {
        self.own_onsets().any(|onset| onset.judgement.wrong & !self.unproven(machine, onset) != 0)
    }

    /// Whether directives can cover it all: it was followed to the end, and has a true CFA throughout.
    pub fn is_mendable(&self) -> bool {
        let ends_path = |doubt: &Doubt| {
            matches!(
                doubt,
                Doubt::UnknownInstruction | Doubt::JumpsIntoInstruction | Doubt::TooManyPaths
            )
        };
        !self.paths.states.is_empty()
            && !self.paths.doubts.values().any(ends_path)
            && !self.own_onsets().any(|onset| onset.is_adrift)
    }

    /// In order of address.
    pub(super) fn causes(&self, machine: &Machine) -> Vec<Cause<'_>> {
        let mut onsets: Vec<_> = self.own_onsets().collect();
        onsets.sort_by_key(|onset| (onset.pc, onset.after != onset.at.checked_sub(1)));
        let mut causes: Vec<Cause> = Vec::new();
        for onset in onsets {
            if causes.len() == MAX_CAUSES {
                break;
            }
            let trusted = onset.judgement.wrong & !self.unproven(machine, onset);
            let is_new = |&subject: &Reg| {
                let mut earlier = causes
                    .iter()
                    .filter(|cause| cause.subjects & (subject.bit() | machine.sp.bit()) != 0);
                !earlier.any(|cause| self.is_same_cause(machine, subject, cause, onset))
            };
            let subjects = members(trusted).filter(is_new).map(Reg::bit).sum();
            match causes.last_mut() {
                _ if subjects == 0 => {}
                Some(last) if last.onset.pc == onset.pc => last.subjects |= subjects,
                _ => causes.push(Cause { onset, subjects, impact: Impact::BetweenCalls }),
            }
        }
        self.weigh(machine, &mut causes);
        causes
    }

    /// Puts what is wrong during each call down to a cause: the last before it that can explain it.
    fn weigh(&self, machine: &Machine, causes: &mut [Cause]) {
        for (&call, &wrong) in &self.paths.wrong_calls {
            for subject in members(wrong) {
                let start = self.start_of_wrong_run(call, subject);
                let explains = |cause: &&mut Cause| cause.subjects & subject.bit() != 0;
                let is_alike = |cause: &Cause| {
                    let mut onsets = self.paths.onsets.iter().filter(|onset| onset.at == start);
                    onsets.any(|onset| self.is_same_cause(machine, subject, cause, onset))
                };
                let nearness = |cause: &&mut Cause| {
                    let at = cause.onset.at;
                    ((start..=call).contains(&at), is_alike(cause), at <= call, at)
                };
                if let Some(cause) = causes.iter_mut().filter(explains).max_by_key(nearness) {
                    cause.impact = Impact::Calls;
                }
            }
        }
        let adrift = causes.iter_mut().filter(|cause| cause.onset.is_adrift);
        adrift
            .filter(|_| self.paths.has_adrift_call)
            .for_each(|cause| cause.impact = Impact::Calls);
    }

    /// The first of the instructions that lead straight to `last`, with `subject` wrong at each.
    fn start_of_wrong_run(&self, last: usize, subject: Reg) -> usize {
        let goes_back = |&index: &usize| {
            self.region.runs_into(index) && self.paths.wrong[index - 1] & subject.bit() != 0
        };
        (0..=last).rev().find(|index| !goes_back(index)).unwrap_or(0)
    }

    /// One fault shows on many paths: in a run of wrong rows, and wherever the table makes the
    /// same mistake. The fix takes in all of them.
    fn is_same_cause(&self, machine: &Machine, subject: Reg, cause: &Cause, later: &Onset) -> bool {
        let is_same_mistake = || {
            let [first, second] = [cause.onset, later]
                .map(|onset| Some((self.region.rules(onset.at)?, &onset.state)));
            let ((first, first_state), (second, second_state)) = first.zip(second)?;
            Some(if subject == machine.sp {
                let error = cfa_error(machine, first, first_state);
                error == cfa_error(machine, second, second_state)
                    && (error.is_some() || first.row.cfa == second.row.cfa)
            } else {
                subject.bit() == SIGNING
                    || first.rule(machine, subject) == second.rule(machine, subject)
            })
        };
        let stays_wrong = |index: usize| {
            self.paths.reach[index] != Reach::Yes
                || self.paths.wrong[index] & (subject.bit() | machine.sp.bit()) != 0
        };
        // A row that is only early here can be remembered for code where it is never right.
        let is_alike = || {
            self.is_early(machine, subject, later) || !self.is_early(machine, subject, cause.onset)
        };
        cause.subjects & subject.bit() != 0 && is_same_mistake() == Some(true) && is_alike()
            || (cause.onset.at + 1..later.at).all(stays_wrong)
    }

    /// Whether a directive starts the fault, and the instructions straight after it make it true.
    fn is_early(&self, machine: &Machine, subject: Reg, onset: &Onset) -> bool {
        let region = &self.region;
        let is_right =
            |index: usize| self.paths.wrong[index] & (subject.bit() | machine.sp.bit()) == 0;
        let follows = |&index: &usize| {
            region.runs_into(index) && region.instruction(index - 1).flow == Flow::Next
        };
        onset.after.is_some_and(|after| after + 1 == onset.at && !region.share_row(after, onset.at))
            && (onset.at + 1..region.len()).take(MAX_EARLINESS).take_while(follows).any(is_right)
    }

    /// The first instruction that could not be checked, and why.
    pub(super) fn first_doubt(&self, machine: &Machine) -> Option<(usize, Doubt)> {
        let paths = &self.paths;
        if paths.doubts.get(&0) == Some(&Doubt::TooManyPaths) {
            return Some((self.own.start, Doubt::TooManyPaths));
        }
        let untrusted = self.own_onsets().map(|onset| match paths.imbalance {
            _ if paths.switches_stacks => (onset.at, Doubt::SwitchesStacks),
            Some(distance) => (onset.at, Doubt::Unbalanced(distance)),
            None if paths.unrestored & machine.sp.bit() != 0 => {
                (onset.at, Doubt::Unproven(machine.sp.bit()))
            }
            None if paths.clobbers && paths.unrestored & onset.judgement.wrong == 0 => {
                (onset.at, Doubt::OwnConvention)
            }
            None => (onset.at, Doubt::Unproven(onset.judgement.wrong)),
        });
        let met = paths.doubts.range(self.own.clone()).map(|(&at, &doubt)| (at, doubt));
        let has_table = self.region.parts[0].rows.is_some();
        let unjudged = || {
            self.own.clone().find_map(|at| match self.region.rules(at) {
                None if has_table && paths.reach[at] != Reach::No => Some((at, Doubt::NoRow)),
                _ => (paths.wrong[at] != 0).then_some((at, Doubt::WrongBefore)),
            })
        };
        untrusted
            .chain(met)
            .min_by_key(|&(at, _)| at)
            .or_else(unjudged)
            .or(self.is_assumed.then_some((self.own.start, Doubt::StartsInFrame)))
    }
}

/// How far the table's CFA lies from the true one, if that is a constant.
fn cfa_error(machine: &Machine, rules: Rules, state: &FrameState) -> Option<i64> {
    let Cfa::Register { register, offset } = rules.row.cfa else { return None };
    machine.add(state.get(machine.reg(register)?), offset).distance_from(Value::CFA)
}
