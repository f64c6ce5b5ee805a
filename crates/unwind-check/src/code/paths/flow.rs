//! Where execution goes after an instruction, and with what state.

use unwind_core::{Cfa, Rule};
use unwind_isa::EntryReturnAddress;
use unwind_isa::effects::{Condition, Destination, Effect, Flow, InlineTable, Reg, Sum};
use unwind_protocol::Address;

use super::tentative::Kind;
use super::{Doubt, Explorer};
use crate::code::callee::Callee;
use crate::code::switch;
use crate::machine::{Base, FrameState, Value, members};

impl Explorer<'_, '_> {
    /// Takes the instruction's other edges, and returns the next one if execution surely goes on.
    pub(super) fn follow_flow(
        &mut self,
        block: usize,
        index: usize,
        state: &mut FrameState,
    ) -> Option<usize> {
        match self.region.instruction(index).flow {
            Flow::Next | Flow::Padding => return self.region.next(index),
            Flow::Branch(Destination::Direct(target), condition) => {
                let may_go_on = self.branch(index, target, condition, state);
                return self.region.next(index).filter(|_| may_go_on);
            }
            Flow::Branch(Destination::Unknown, _) => self.doubt(index, Doubt::UnknownInstruction),
            Flow::Branch(destination, _) => {
                self.jump_indirectly(block, index, destination, state);
                return self.region.next(index);
            }
            Flow::Call(destination) => return self.call(index, destination, state),
            Flow::Interrupt => return self.resume(index, state),
            Flow::Jump(Destination::Direct(target)) => self.jump(index, target, state),
            Flow::Jump(destination) => self.jump_indirectly(block, index, destination, state),
            Flow::Return { .. } => self.leave(state, true),
            Flow::Trap => {}
            Flow::Unknown => self.doubt(index, Doubt::UnknownInstruction),
        }
        None
    }

    /// Returns whether the branch may be not taken.
    ///
    /// A loop that probes the stack ends when the stack pointer equals a register that is known.
    fn branch(
        &mut self,
        index: usize,
        target: Address,
        condition: Condition,
        state: &mut FrameState,
    ) -> bool {
        let compared = |index| match *self.region.listing.effects(index) {
            [Effect::CompareStack(limit)] => Some(state.get(limit)),
            _ => None,
        };
        let limit = compared(index).or_else(|| compared(index.checked_sub(1)?));
        let Some(limit) =
            limit.filter(|limit| limit.is_stack_address() && condition != Condition::Other)
        else {
            self.jump(index, target, state);
            return true;
        };
        let sp = self.machine.sp;
        let may_be_equal = limit.distance_from(state.get(sp)).is_none_or(|distance| distance == 0);
        let mut equal = state.clone();
        if !state.get(sp).is_exact() {
            equal.put(sp, limit);
        }
        if condition == Condition::NotEqual {
            self.jump(index, target, state);
            *state = equal;
            return may_be_equal;
        }
        if may_be_equal {
            self.jump(index, target, &equal);
        }
        true
    }

    fn jump(&mut self, index: usize, target: Address, state: &FrameState) {
        match self.region.find(target) {
            Some(to) => self.enter(Some(index), to, state),
            None if self.region.contains(target) => self.doubt(index, Doubt::JumpsIntoInstruction),
            None => self.leave(state, false),
        }
    }

    fn jump_indirectly(
        &mut self,
        block: usize,
        index: usize,
        destination: Destination,
        state: &FrameState,
    ) {
        let (machine, region, image) = (self.machine, self.region, self.callees.image());
        let returns = |sum| state.sum(machine, sum) == Value::entry(machine.return_address);
        match destination {
            Destination::Caller => return self.leave(state, true),
            Destination::Computed(sum) if returns(sum) => {
                let mut state = state.clone();
                state.put(machine.return_address, Value::entry(machine.return_address));
                return self.leave(&state, true);
            }
            _ => {}
        }
        let effects = (block..=index).flat_map(|index| region.listing.effects(index)).copied();
        let before = self.entries[block].as_deref();
        // The entry for a value that cannot occur may point just past the code.
        let case = |at| region.find(at).map(Some).or_else(|| region.ends_at(at).then_some(None));
        let table = before.and_then(|before| {
            switch::table(image, before, effects, destination, region.instruction(index).end())
        });
        let cases = table.map_or(Vec::new(), |table| switch::targets(table, image, case));
        if let Some(table) = table {
            let start = Address(table.address as u64 & image.target.address_mask());
            self.note_data(start..start + (cases.len() * usize::from(table.size)) as u64);
        }
        let mut cases: Vec<_> = cases.into_iter().flatten().collect();
        if destination == Destination::Inline(InlineTable::Jumps) {
            let is_case = |&case: &usize| {
                matches!(region.instruction(case - 1).flow, Flow::Jump(Destination::Direct(_)))
            };
            cases.extend((index + 2..region.len()).take_while(is_case));
        }
        self.spend(cases.len() / 16);
        cases.sort_unstable();
        cases.dedup();
        // A linker can turn a case's first instruction into a `nop`.
        let leads_to_own_code = |case: usize| {
            let mut before = (0..case).rev().map(|index| region.instruction(index).flow);
            !matches!(before.find(|&flow| flow != Flow::Padding), Some(Flow::Call(_)))
                && region.after_padding(case).is_some_and(|it| !region.is_label(it))
        };
        cases.retain(|&case| {
            let is_padding = region.instruction(case).flow == Flow::Padding;
            region.may_start_block(case)
                && !self.is_data(case)
                && (!is_padding || leads_to_own_code(case))
        });
        // With no frame left, it is a tail call.
        let height = state.get(machine.sp).distance_from(machine.entry_sp());
        let has_left =
            height.map_or(state.get(machine.fp) == Value::entry(machine.fp), |height| height >= 0);
        if cases.is_empty() && has_left {
            self.leave(state, height != Some(0));
        }
        // A PLT entry jumps through one fixed slot, with words pushed for the dynamic linker.
        let is_through_slot = matches!(destination, Destination::Loaded(Sum { index: None, .. }));
        let stays_inside = !is_through_slot && !has_left;
        self.note_indirect_jump(index, state, cases.is_empty() && stays_inside);
        self.offer(Kind::Case, index, &cases, state);
    }

    fn call(
        &mut self,
        index: usize,
        destination: Destination,
        state: &mut FrameState,
    ) -> Option<usize> {
        let (machine, region) = (self.machine, self.region);
        let end = region.instruction(index).end();
        // x86 code learns its own address by calling the next instruction, or on i386 a thunk.
        if destination == Destination::Direct(end)
            && matches!(machine.abi.entry_return_address, EntryReturnAddress::OnStack(_))
            && let Some(next) = region.next(index)
        {
            state.push(machine, machine.number(end.0 as i64));
            return Some(next);
        }
        let callee = machine.abi.callees_pop.then(|| self.callees.at(region.instruction(index)));
        if let Some(Callee::Thunk(register)) = callee {
            state.put(register, machine.number(end.0 as i64));
            return region.next(index);
        }
        self.paths.has_calls = true;
        // A profiling hook is called before there is a frame.
        if !state.guessed && state.get(machine.sp) != machine.entry_sp() {
            let kept = &mut self.paths.frame.keeps_frame_pointer;
            kept.get_or_insert_with(|| state.is_on_chain(machine));
        }
        state.call(machine, self.probe_size(index).map_or(0, Reg::bit));
        self.lose_scratch_registers(index, state);
        // While the callee runs, this frame is unwound with the row of the call itself.
        if state.touched || region.is_for_calls() {
            state.wrong = self.check(Some(index), index, end, state);
        }
        if !state.guessed {
            self.note_wrong_call(index, state);
        }
        if let Some(pad) = region.landing_pad(index) {
            let mut landed = state.clone();
            landed.move_sp(
                machine,
                region.rules(index).map_or(0, |rules| rules.row.args_size as i64),
            );
            self.offer(Kind::LandingPad, index, &[pad], &landed);
        }
        match callee {
            Some(Callee::Returns { pops }) => state.move_sp(machine, pops.into()),
            Some(Callee::Unknown) if self.table_pops_a_word(index) => {
                state.move_sp(machine, machine.word.into());
            }
            _ => {}
        }
        self.resume(index, state)
    }

    fn note_wrong_call(&mut self, call: usize, state: &FrameState) {
        let sp = self.machine.sp;
        if state.wrong != 0 {
            *self.paths.wrong_calls.entry(call).or_default() |= state.wrong;
        }
        self.paths.has_adrift_call |=
            state.get(sp).base != Base::Cfa && self.judge(call, state).lost == sp.bit();
    }

    /// A helper of the same file may spare a scratch register that a rule reads. Nothing can be
    /// asked of an import but the calling convention.
    fn lose_scratch_registers(&self, call: usize, state: &mut FrameState) {
        let Some(rules) = self.region.rules(call) else { return };
        let base = match rules.row.cfa {
            Cfa::Register { register, .. } => Some(register),
            _ => None,
        };
        let holders = rules.row.registers.iter().filter_map(|rule| match rule.rule {
            Rule::Register(holder) => Some(holder),
            _ => None,
        });
        for read in base.into_iter().chain(holders).filter_map(|it| self.machine.reg(it)) {
            if state.get(read) == Value::UNSURE
                && self.callees.is_ordinary_import(self.region.instruction(call))
            {
                state.put(read, Value::OTHER);
            }
        }
    }

    /// A stack probe is called with a size, which it preserves for the subtraction that follows.
    fn probe_size(&self, call: usize) -> Option<Reg> {
        match *self.region.listing.effects(self.region.next(call)?) {
            [Effect::Set { to, sum: Sum { index, scale: -1, .. } }] if to == self.machine.sp => {
                index
            }
            _ => None,
        }
    }

    /// An i386 function that returns a structure pops the pointer to it. When the callee is out of
    /// sight, only the table can tell.
    fn table_pops_a_word(&self, call: usize) -> bool {
        let sp = self.machine.abi.stack_pointer;
        let offset = |index| match self.region.rules(index)?.row.cfa {
            Cfa::Register { register, offset } if register == sp => Some(offset),
            _ => None,
        };
        let popped = || offset(call)?.checked_sub(offset(self.region.next(call)?)?);
        popped() == Some(self.machine.word.into())
    }

    /// After a call, code that has another way in, or other rules, may not follow from it.
    /// Rules that are missing or already wrong cannot show that it does.
    fn resume(&mut self, index: usize, state: &FrameState) -> Option<usize> {
        let region = self.region;
        let (next, landing) = (region.next(index)?, region.after_padding(index)?);
        if region.is_label(landing) {
            self.offer(Kind::ReturnToLabel, index, &[next], state);
        } else if !region.share_row(index, landing)
            || region.rules(index).is_none()
            || state.wrong != 0
        {
            self.offer(Kind::Return, index, &[next], state);
        } else {
            return Some(next);
        }
        None
    }

    fn leave(&mut self, state: &FrameState, returns: bool) {
        if state.guessed {
            return;
        }
        self.paths.unrestored |= state.unrestored(self.machine);
        match state.get(self.machine.sp).distance_from(self.machine.entry_sp()) {
            Some(0) => {
                self.paths.has_balanced_return |= returns;
                self.paths.clobbers |=
                    members(self.machine.preserved).any(|reg| !state.holds(self.machine, reg));
            }
            Some(distance) if returns => self.paths.imbalance = Some(distance),
            _ => {}
        }
    }
}
