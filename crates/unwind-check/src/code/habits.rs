//! Tells whether an error has the pattern of a compiler's known fault.
//!
//! That a compiler wrote the code is for others to show: people make most of these mistakes too.

use unwind_core::{Cfa, Rule};
use unwind_isa::effects::{Effect, Flow, Reg};
use unwind_protocol::check::{Habit, Impact};

use super::Analysis;
use super::causes::Cause;
use crate::machine::{Convention, Machine, SIGNING, Value, members};

/// The largest frame that one instruction both builds and saves the frame record in.
const SMALL_FRAME: u32 = 512;

impl Analysis {
    pub(super) fn habit(&self, machine: &Machine, cause: &Cause) -> Option<Habit> {
        let (region, onset) = (&self.region, cause.onset);
        let (rules, state) = (region.rules(onset.at)?, &onset.state);
        let is_of_cfa = cause.subjects & machine.sp.bit() != 0;
        match machine.convention {
            Convention::Go if !is_of_cfa => return Some(Habit::Go),
            Convention::OCaml if is_of_cfa => return Some(Habit::OCaml),
            Convention::Go | Convention::OCaml => return None,
            Convention::C => {}
        }
        let blamed = onset.after?;
        if cause.impact == Impact::Calls {
            let is_overwritten = cause.subjects == machine.return_address.bit()
                && blamed == onset.at
                && !state.holds(machine, machine.return_address);
            return (is_overwritten && !self.paths.has_balanced_return)
                .then_some(Habit::GccUnsavedLink);
        }
        if !region.runs_into(onset.at) {
            return None;
        }

        // Where the straight run of wrong rows ends, if that is before the code turns elsewhere.
        let is_wrong =
            |index: usize| self.paths.wrong[index] & (cause.subjects | machine.sp.bit()) != 0;
        let leaves =
            |index| matches!(region.instruction(index).flow, Flow::Jump(_) | Flow::Return { .. });
        let last = (onset.at..region.len()).find(|&index| !is_wrong(index) || leaves(index))?;
        let is_undescribed = region.share_row(blamed, onset.at);
        let is_late = is_undescribed && !is_wrong(last) && !region.share_row(last - 1, last);

        let is_fp_reloaded = is_undescribed && state.get(machine.fp) == Value::entry(machine.fp);
        let is_computed = |subject: Reg| {
            subject.bit() != SIGNING && matches!(rules.rule(machine, subject), Rule::Expression(_))
        };
        let is_from_fp = matches!(rules.row.cfa, Cfa::Register { register, .. } if register == machine.dwarf(machine.fp));
        let is_large = self.paths.frame.size >= SMALL_FRAME;
        let frees_stack = |index| matches!(*region.listing.effects(index), [Effect::Set { to, sum }] if [machine.sp, machine.fp].contains(&to) && sum.offset > 0);
        let is_unbuilt = match is_of_cfa {
            true => state.get(machine.sp) == machine.entry_sp(),
            false => members(cause.subjects & !SIGNING).all(|subject| {
                matches!(rules.rule(machine, subject), Rule::Offset(_))
                    && state.get(subject) == Value::entry(subject)
            }),
        };
        let is_hook = region.instruction(onset.at).is_routine && machine.abi.popping_hook.is_some();
        if is_undescribed && is_hook {
            Some(Habit::GccProfilingCall)
        } else if !is_undescribed && is_wrong(last) && region.instruction(last).is_routine {
            Some(Habit::GccRestoreRoutine)
        } else if is_fp_reloaded && members(cause.subjects).all(is_computed) {
            Some(Habit::GccRealignedFrame)
        } else if is_fp_reloaded && is_from_fp && is_late && is_large {
            Some(Habit::GccLargeFrame)
        } else if is_late && is_large && frees_stack(blamed) && frees_stack(onset.at) {
            Some(Habit::GccSplitEpilogue)
        } else if is_late && members(cause.subjects).all(|it| machine.fields.contains(&it)) {
            Some(Habit::GccLateCondition)
        } else if is_late {
            Some(Habit::LlvmLateDirective)
        } else if is_undescribed {
            is_wrong(last).then_some(Habit::LlvmBareEpilogue)
        } else if is_unbuilt {
            (!is_wrong(last)).then_some(Habit::LlvmEarlyDirective)
        } else {
            (!is_wrong(last)).then_some(Habit::GccEarlyEpilogue)
        }
    }
}
