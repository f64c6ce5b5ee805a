//! Instructions that have their effects only under a condition, as ARM's can.
//!
//! `popne {r4, lr}` and then `bxne lr` happen together or not at all. So through a run of them,
//! the state in which the condition holds is kept apart from that in which it does not.

use unwind_isa::effects::Flow;

use super::{Explorer, Reach};
use crate::machine::FrameState;

/// A condition, and the state if it holds. The main state is that if it does not.
pub(super) type Fork = Option<(u8, FrameState)>;

impl Explorer<'_, '_> {
    pub(super) fn run_conditionally(
        &mut self,
        block: usize,
        index: usize,
        condition: u8,
        state: &mut FrameState,
        fork: &mut Fork,
    ) -> Option<usize> {
        let flow = self.region.instruction(index).flow;
        let mut taken = match fork.take() {
            Some((earlier, taken)) if earlier == condition => taken,
            Some((earlier, other)) if earlier == condition ^ 1 => std::mem::replace(state, other),
            other => {
                self.merge(index, state, other);
                if self.region.listing.effects(index).is_empty() && matches!(flow, Flow::Branch(..))
                {
                    return self.run(block, index, state);
                }
                state.clone()
            }
        };
        state.touched = true;
        let next = self.run(block, index, &mut taken);
        *fork = next.filter(|_| !matches!(flow, Flow::Branch(..))).map(|_| (condition, taken));
        self.region.next(index)
    }

    /// Judges the row inside a run, unless the two ways have different frames: then none is right.
    pub(super) fn arrive_both_ways(
        &mut self,
        from: usize,
        to: usize,
        state: &mut FrameState,
        fork: &mut Fork,
    ) {
        self.paths.reach[to] = self.paths.reach[to].max(Reach::of(state));
        let sp = self.machine.sp;
        let Some((_, taken)) = fork.as_mut().filter(|(_, taken)| taken.get(sp) == state.get(sp))
        else {
            return;
        };
        let mut either = state.clone();
        either.join(self.machine, taken, taken.wrong, from as u16);
        if let Some(wrong) = self.arrive(Some(from), to, &either) {
            (state.wrong, taken.wrong) = (wrong, wrong);
        }
    }

    pub(super) fn merge(&self, index: usize, state: &mut FrameState, fork: Fork) {
        if let Some((_, taken)) = fork {
            state.join(self.machine, &taken, taken.wrong, index as u16);
            state.touched = true;
        }
    }
}
