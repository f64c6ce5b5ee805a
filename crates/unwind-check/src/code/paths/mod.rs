//! Follows every path through a region, and judges the table at each instruction on the way.
//!
//! Each state is judged before it is joined with another, so a mismatch belongs to a real path.
//! Edges that may not exist wait until nothing else is left to do: see [`tentative`].

mod conditional;
mod flow;
mod tentative;

use std::collections::{BTreeMap, BTreeSet};

use unwind_core::Cfa;
use unwind_isa::effects::{Effect, Sum};
use unwind_protocol::Address;

use super::callee::Callees;
use super::region::Region;
use crate::machine::{Base, FrameState, Judgement, Machine, Rules, Subjects};
use tentative::Tentative;

/// The most times that each instruction is run, on average, before the checker gives up.
const STEPS_PER_INSTRUCTION: usize = 200;
/// An onset holds a whole state, so only this many are kept.
const MAX_ONSETS: usize = 2000;

/// The point on a path where the table starts to be wrong about something.
pub(crate) struct Onset {
    /// The instruction that ran last. `None` at an entry point.
    pub after: Option<usize>,
    /// The instruction whose row is wrong. It is `after` itself if that is a call in progress.
    pub at: usize,
    pub pc: Address,
    /// `wrong` holds only what was right until here.
    pub judgement: Judgement,
    /// The stack pointer moved by a run-time amount, and the rule that counts from it stayed.
    pub is_adrift: bool,
    pub state: FrameState,
}

/// Why an instruction could not be checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Doubt {
    Unsure(Subjects),
    Lost(Subjects),
    /// The table disagrees with the analysis, which cannot show that the code restores these.
    Unproven(Subjects),
    /// The code returns with the stack pointer this far from where it started.
    Unbalanced(i64),
    SwitchesStacks,
    OwnConvention,
    UnknownInstruction,
    JumpsIntoInstruction,
    UnknownWayIn,
    /// A function's symbol is here, but the code does not behave as if it were called.
    OddEntryPoint,
    TooManyPaths,
    NoRow,
    StartsInFrame,
    /// The fault is in the part of the function that leads to this one, and is reported there.
    WrongBefore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    No,
    Guessed,
    Yes,
}

impl Reach {
    fn of(state: &FrameState) -> Self {
        if state.guessed { Self::Guessed } else { Self::Yes }
    }
}

/// What the code shows of a function's frame, whatever its table says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FrameFacts {
    /// The most that the stack pointer lies below the CFA, leaving out run-time allocations.
    pub size: u32,
    /// Whether a walk by frame pointers passes it. `None` if it calls nothing from a frame.
    pub keeps_frame_pointer: Option<bool>,
}

/// What following the paths found. Instructions are named by their positions in the region.
#[derive(Default)]
pub(crate) struct Paths {
    pub onsets: Vec<Onset>,
    pub doubts: BTreeMap<usize, Doubt>,
    /// What is wrong at each instruction, on any path.
    pub wrong: Vec<Subjects>,
    pub reach: Vec<Reach>,
    /// The state before each instruction, if that was asked for.
    pub states: Vec<Option<FrameState>>,
    /// What some way out of the region does not provably restore.
    pub unrestored: Subjects,
    /// Some way out leaves a preserved register overwritten, and saved nowhere.
    pub clobbers: bool,
    pub imbalance: Option<i64>,
    pub has_balanced_return: bool,
    pub has_calls: bool,
    /// What is wrong during each call at which anything is.
    pub wrong_calls: BTreeMap<usize, Subjects>,
    /// Some call's rule counts from a stack pointer that has moved by a run-time amount.
    pub has_adrift_call: bool,
    pub frame: FrameFacts,
    pub switches_stacks: bool,
}

pub(crate) struct Explorer<'a, 'p> {
    machine: &'a Machine,
    region: &'a Region,
    callees: &'a mut Callees<'p>,
    paths: Paths,
    /// The state at each instruction that is, or has become, the start of a block.
    entries: Vec<Option<Box<FrameState>>>,
    pending: BTreeSet<usize>,
    tentative: Tentative,
    steps_left: usize,
}

impl<'a, 'p> Explorer<'a, 'p> {
    pub fn new(machine: &'a Machine, region: &'a Region, callees: &'a mut Callees<'p>) -> Self {
        Self {
            machine,
            region,
            callees,
            paths: Paths::default(),
            entries: Vec::new(),
            pending: BTreeSet::new(),
            tentative: Tentative::default(),
            steps_left: (region.len() + 50) * STEPS_PER_INSTRUCTION,
        }
    }

    /// Starts at each of `starts`, with the same state.
    pub fn explore(mut self, starts: &[usize], entry: &FrameState, keeps_states: bool) -> Paths {
        let count = self.region.len();
        loop {
            self.paths = Paths {
                wrong: vec![0; count],
                reach: vec![Reach::No; count],
                states: if keeps_states { vec![None; count] } else { Vec::new() },
                ..Paths::default()
            };
            self.entries = vec![None; count];
            self.pending.clear();
            starts.iter().for_each(|&start| self.enter(None, start, entry));
            while !self.tentative.is_refuted() {
                if self.steps_left == 0 {
                    self.paths.doubts.insert(0, Doubt::TooManyPaths);
                    return self.paths;
                } else if let Some(start) = self.pending.pop_first() {
                    self.run_block(start);
                } else if !self.reach_further() {
                    return self.paths;
                }
            }
            self.tentative.restart();
        }
    }

    fn spend(&mut self, steps: usize) {
        self.steps_left = self.steps_left.saturating_sub(steps);
    }

    fn run_block(&mut self, start: usize) {
        let Some(mut state) = self.entries[start].as_deref().cloned() else { return };
        let (mut index, mut fork) = (start, None);
        loop {
            self.spend(1);
            self.paths.wrong[index] |= state.wrong;
            if let Some(kept) = self.paths.states.get_mut(index) {
                *kept = Some(state.clone());
            }
            state.touched = false;
            let sp = state.get(self.machine.sp);
            let was_anchored = sp.base == Base::Cfa;
            if was_anchored && sp.offset < 0 && !state.guessed && !state.is_scaled {
                self.paths.frame.size = self.paths.frame.size.max(sp.offset.unsigned_abs());
            }
            let next = match self.region.instruction(index).condition {
                Some(condition) => {
                    self.run_conditionally(start, index, condition, &mut state, &mut fork)
                }
                None => self.run(start, index, &mut state),
            };
            let Some(next) = next else { return };
            if was_anchored
                && !self.region.is_for_calls()
                && state.get(self.machine.sp).base != Base::Cfa
            {
                self.check_allocation(index, next, &state);
            }
            let starts_block = self.region.starts_block(next) || self.entries[next].is_some();
            if fork.is_some() && !starts_block && self.region.instruction(next).condition.is_some()
            {
                self.arrive_both_ways(index, next, &mut state, &mut fork);
                index = next;
                continue;
            }
            self.merge(index, &mut state, fork.take());
            if starts_block {
                return self.enter(Some(index), next, &state);
            }
            let Some(wrong) = self.arrive(Some(index), next, &state) else { return };
            state.wrong = wrong;
            index = next;
        }
    }

    /// Returns the next instruction, if execution surely goes on.
    fn run(&mut self, block: usize, index: usize, state: &mut FrameState) -> Option<usize> {
        self.apply(index, state);
        self.follow_flow(block, index, state)
    }

    fn apply(&mut self, index: usize, state: &mut FrameState) {
        for &effect in self.region.listing.effects(index) {
            let effect = self.add_constant(effect, state).unwrap_or(effect);
            state.apply(self.machine, effect, index as u16);
        }
        self.paths.switches_stacks |= state.switched && !state.guessed;
    }

    /// A size that is too large for an instruction is read from among the program's constants.
    fn add_constant(&self, effect: Effect, state: &FrameState) -> Option<Effect> {
        let (machine, image) = (self.machine, self.callees.image());
        let Effect::AddLoaded { to, address, size } = effect else { return None };
        (to == machine.sp && size == machine.word).then_some(())?;
        let at = Address(state.sum(machine, address).as_number()? as u64);
        image
            .section_at(at)
            .filter(|section| section.name.starts_with(".rodata") || section.is_code())?;
        let offset = image.read_uint(at, size)? as i64;
        Some(Effect::Set { to, sum: Sum { base: Some(to), index: None, scale: 0, offset } })
    }

    /// Brings a state to the start of a block.
    fn enter(&mut self, from: Option<usize>, to: usize, state: &FrameState) {
        let Some(wrong) = self.arrive(from, to, state) else { return };
        self.refute_by(to, state, wrong);
        let changed = match &mut self.entries[to] {
            Some(entry) if entry.guessed == state.guessed => {
                entry.join(self.machine, state, wrong, to as u16)
            }
            entry => {
                entry.insert(Box::new(state.clone())).wrong = wrong;
                true
            }
        };
        if changed {
            self.pending.insert(to);
        }
    }

    /// What is wrong on arriving at `to`; `None` if the state is a guess and a better one is known.
    fn arrive(&mut self, from: Option<usize>, to: usize, state: &FrameState) -> Option<Subjects> {
        match (self.paths.reach[to], Reach::of(state)) {
            (Reach::Yes, Reach::Guessed) => return None,
            (Reach::Guessed, Reach::Yes) => drop(self.paths.doubts.remove(&to)),
            _ => {}
        }
        self.paths.reach[to] = Reach::of(state);
        // Most instructions change nothing that a rule reads.
        let may_read_pc = |rules: Rules| matches!(rules.row.cfa, Cfa::Expression(_));
        let is_as_before = !state.touched
            && !self.region.instruction(to).signs_with_pc
            && from.is_some_and(|from| self.region.share_row(from, to))
            && !self.region.rules(to).is_some_and(may_read_pc);
        Some(match is_as_before || self.region.is_for_calls() {
            true => state.wrong,
            false => self.check(from, to, self.region.instruction(to).address, state),
        })
    }

    fn judge(&self, at: usize, state: &FrameState) -> Judgement {
        let pc = self.region.instruction(at).address;
        let state = &*self.region.described(self.machine, at, state);
        self.region.rules(at).map(|rules| rules.judge(self.machine, state, pc)).unwrap_or_default()
    }

    fn check(
        &mut self,
        after: Option<usize>,
        at: usize,
        pc: Address,
        state: &FrameState,
    ) -> Subjects {
        let judgement = self.judge(at, state);
        if judgement == Judgement::default() {
            return 0;
        }
        let fresh = judgement.wrong & !state.wrong;
        if state.guessed {
            self.doubt(at, Doubt::UnknownWayIn);
        } else if fresh != 0 && self.paths.onsets.len() < MAX_ONSETS {
            let judgement = Judgement { wrong: fresh, ..judgement };
            let state = state.clone();
            self.paths.onsets.push(Onset { after, at, pc, judgement, is_adrift: false, state });
        } else if state.switched && judgement.wrong == 0 {
            self.doubt(at, Doubt::SwitchesStacks);
        } else if judgement.unsure != 0 {
            self.doubt(at, Doubt::Unsure(judgement.unsure));
        } else if judgement.lost != 0 {
            self.doubt(at, Doubt::Lost(judgement.lost));
        }
        // What cannot be judged, as no register can while the CFA is wrong, stays as it was.
        let is_cfa_wrong = judgement.wrong & self.machine.sp.bit() != 0;
        judgement.wrong | state.wrong & if is_cfa_wrong { Subjects::MAX } else { judgement.unsure }
    }

    /// With no copy of the CFA left, its true rule is unknown. But a fixed distance from the stack
    /// pointer cannot be right both before and after an allocation of a run-time size.
    ///
    /// Additions are left out: `__builtin_eh_return` ends with one, which is zero on a plain return.
    fn check_allocation(&mut self, index: usize, next: usize, state: &FrameState) {
        let (machine, region, sp) = (self.machine, self.region, self.machine.sp);
        let allocates = match *region.listing.effects(index) {
            [Effect::Set { to, sum } | Effect::SetExtended { to, sum, .. }] => {
                to == sp && matches!(sum, Sum { base: Some(base), scale: ..0, .. } if base == sp)
            }
            [Effect::Displace { to, from } | Effect::Align { to, from, .. }] => {
                to == sp && from == sp
            }
            _ => false,
        };
        let distance = |at| match region.rules(at)?.row.cfa {
            Cfa::Register { register, offset } if machine.reg(register) == Some(sp) => Some(offset),
            _ => None,
        };
        if allocates
            && !state.guessed
            && state.wrong & sp.bit() == 0
            && distance(index).is_some_and(|before| distance(next) == Some(before))
            && self.judge(next, state).lost == sp.bit()
            && self.paths.onsets.len() < MAX_ONSETS
        {
            self.paths.onsets.push(Onset {
                after: Some(index),
                at: next,
                pc: region.instruction(next).address,
                judgement: Judgement { wrong: sp.bit(), ..Judgement::default() },
                is_adrift: true,
                state: state.clone(),
            });
        }
    }

    fn doubt(&mut self, at: usize, doubt: Doubt) {
        self.paths.doubts.entry(at).or_insert(doubt);
    }
}
