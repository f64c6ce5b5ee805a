//! Edges that may not exist, and code to which no edge leads.
//!
//! A call may never return, a call site may never throw, and a jump table is read past its end. To
//! follow such an edge wrongly is to report a false error. So it is taken only to reach code that
//! nothing else has, and those that agree with the table go first. If the code turns out to have
//! another way in, with another frame, the search starts over with that edge put last.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use unwind_isa::effects::{Destination, Flow};

use unwind_protocol::Address;

use super::{Doubt, Explorer, Reach};
use crate::code::callee::Callee;
use crate::machine::{FrameState, Subjects};

const MAX_RESTARTS: usize = 24;
/// The most indirect jumps whose states are tried on code that no table led to.
const MAX_JUMPS_TRIED: usize = 16;

/// The most instructions that are read to tell a case from data.
const MAX_CASE_READ: usize = 200;

/// In order of trust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    LandingPad,
    Case,
    Return,
    ReturnToLabel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    kind: Kind,
    to: usize,
    from: usize,
}

#[derive(Default)]
pub(super) struct Tentative {
    waiting: BTreeMap<Edge, Rc<FrameState>>,
    /// Those that disagree with the table, or were refuted.
    doubtful: BTreeMap<Edge, Rc<FrameState>>,
    /// By the instruction that each first reached, with whether it was only a guess.
    taken: BTreeMap<usize, (Edge, Reach)>,
    indirect_jumps: BTreeMap<usize, FrameState>,
    /// Those of them that stay in the function, by a table that was not found.
    lost_switches: BTreeSet<usize>,
    /// Where a jump table lies among the instructions.
    data: BTreeSet<usize>,
    /// How far each search for unreached code has come.
    case_search: usize,
    wrong_case_search: usize,
    last_search: usize,
    refuted: BTreeSet<Edge>,
    restarts: usize,
}

impl Tentative {
    pub fn is_refuted(&self) -> bool {
        self.refuted.len() > self.restarts
    }

    pub fn restart(&mut self) {
        let refuted = std::mem::take(&mut self.refuted);
        *self = Self { restarts: refuted.len(), refuted, ..Self::default() };
    }
}

impl Explorer<'_, '_> {
    pub(super) fn offer(&mut self, kind: Kind, from: usize, targets: &[usize], state: &FrameState) {
        let mut shared = None;
        for &to in targets {
            let edge = Edge { kind, to, from };
            if self.tentative.taken.get(&self.landing(edge)) == Some(&(edge, Reach::of(state))) {
                self.enter(Some(from), to, state);
            } else if !self.is_explained(edge, state) {
                let state = shared.get_or_insert_with(|| Rc::new(state.clone()));
                self.tentative.waiting.insert(edge, Rc::clone(state));
            }
        }
    }

    pub(super) fn note_indirect_jump(
        &mut self,
        index: usize,
        state: &FrameState,
        is_lost_switch: bool,
    ) {
        self.tentative.indirect_jumps.insert(index, state.clone());
        self.tentative.lost_switches.extend(is_lost_switch.then_some(index));
    }

    pub(super) fn note_data(&mut self, addresses: Range<Address>) {
        let region = self.region;
        let Some(first) = region.find(addresses.start) else { return };
        let inside = (first..region.len())
            .take_while(|&index| addresses.contains(&region.instruction(index).address));
        self.tentative.data.extend(inside);
    }

    pub(super) fn is_data(&self, index: usize) -> bool {
        self.tentative.data.contains(&index)
    }

    /// Another state has come to `to`: does it show that the edge which led there first is false?
    pub(super) fn refute_by(&mut self, to: usize, state: &FrameState, wrong: Subjects) {
        let (Some(&(edge, _)), Some(first)) = (self.tentative.taken.get(&to), &self.entries[to])
        else {
            return;
        };
        let sp = self.machine.sp;
        let differs =
            first.get(sp).distance_from(state.get(sp)).is_some_and(|distance| distance != 0);
        if (differs || first.wrong & !wrong != 0)
            && !state.guessed
            && self.tentative.restarts < MAX_RESTARTS
        {
            self.tentative.refuted.insert(edge);
        }
    }

    /// Reaches one more block, by the most trusted means left. Returns `false` when all is done.
    pub(super) fn reach_further(&mut self) -> bool {
        self.take_agreeing_edge()
            || self.guess_a_case()
            || self.take_doubtful_edge()
            || self.force_a_case()
            || self.assume_a_row()
    }

    /// The first instruction after the edge that is not padding.
    fn landing(&self, edge: Edge) -> usize {
        match edge.kind {
            Kind::Return | Kind::ReturnToLabel => {
                self.region.after_padding(edge.from).unwrap_or(edge.to)
            }
            Kind::LandingPad | Kind::Case => edge.to,
        }
    }

    fn is_explained(&self, edge: Edge, state: &FrameState) -> bool {
        self.paths.reach[self.landing(edge)] >= Reach::of(state)
    }

    fn fits(&self, to: usize, state: &FrameState) -> bool {
        self.region.is_for_calls() || self.judge(to, state).wrong & !state.wrong == 0
    }

    fn take(&mut self, edge: Edge, state: &FrameState) {
        self.enter(Some(edge.from), edge.to, state);
        self.tentative.taken.insert(self.landing(edge), (edge, Reach::of(state)));
    }

    fn callee(&mut self, edge: Edge) -> Option<Callee> {
        let instruction = self.region.instruction(edge.from);
        (edge.kind >= Kind::Return).then(|| self.callees.at(instruction))
    }

    fn take_agreeing_edge(&mut self) -> bool {
        while let Some((edge, state)) = self.tentative.waiting.pop_first() {
            if self.is_explained(edge, &state) || self.callee(edge) == Some(Callee::NeverReturns) {
                continue;
            }
            if self.fits(self.landing(edge), &state) && !self.tentative.refuted.contains(&edge) {
                self.take(edge, &state);
                return true;
            }
            self.tentative.doubtful.insert(edge, state);
        }
        false
    }

    /// Nothing else leads to the code, so the edge is real and it is the table that is wrong.
    fn take_doubtful_edge(&mut self) -> bool {
        while let Some((edge, state)) = self.tentative.doubtful.pop_first() {
            let mut state = FrameState::clone(&state);
            let may_have_another_way_in = self.region.is_label(self.landing(edge))
                || matches!(self.region.instruction(edge.from).flow, Flow::Interrupt);
            state.guessed |= may_have_another_way_in
                && self.callee(edge) == Some(Callee::Unknown)
                && !self.tentative.refuted.contains(&edge);
            if !self.is_explained(edge, &state) {
                self.take(edge, &state);
                return true;
            }
        }
        false
    }

    /// The next unreached instruction that does something. Labels come last, as they may yet be
    /// reached by their jumps.
    fn next_unreached(&mut self, search: fn(&mut Tentative) -> &mut usize) -> Option<usize> {
        let (region, count) = (self.region, self.region.len());
        while let position = search(&mut self.tentative)
            && *position < 2 * count
        {
            let (index, takes_labels) = (*position % count, *position >= count);
            *position += 1;
            if self.paths.reach[index] == Reach::No
                && !self.is_data(index)
                && !matches!(
                    region.instruction(index).flow,
                    Flow::Padding | Flow::Interrupt | Flow::Trap
                )
                && region.may_start_block(index)
                && region.is_label(index) == takes_labels
            {
                return Some(index);
            }
        }
        None
    }

    /// Gives unreached code the state of an indirect jump that agrees with its row.
    fn guess_a_case(&mut self) -> bool {
        while !self.tentative.indirect_jumps.is_empty()
            && let Some(to) = self.next_unreached(|tentative| &mut tentative.case_search)
        {
            let jumps = &self.tentative.indirect_jumps;
            let mut nearest =
                jumps.range(..to).rev().chain(jumps.range(to..)).take(MAX_JUMPS_TRIED);
            if let Some((&from, state)) = nearest.find(|(_, state)| self.fits(to, state)) {
                // With no frame to take down, the jump may as well be a tail call.
                let mut state = state.clone();
                state.guessed |= state.get(self.machine.sp) == self.machine.entry_sp()
                    || self.region.is_for_calls();
                self.enter(Some(from), to, &state);
                return true;
            }
        }
        false
    }

    /// A jump that is known to stay in the function must lead to its unreached code, even if the
    /// table disagrees. But what is unreached may be data, or left over after a call.
    fn force_a_case(&mut self) -> bool {
        while !self.tentative.lost_switches.is_empty()
            && !self.region.is_for_calls()
            && let Some(to) = self.next_unreached(|tentative| &mut tentative.wrong_case_search)
        {
            let jumps = self.tentative.lost_switches.iter().take(MAX_JUMPS_TRIED);
            let states = jumps.map(|from| (*from, &self.tentative.indirect_jumps[from]));
            let misfit = |(_, state): &(usize, &FrameState)| {
                let wrong = self.judge(to, state).wrong;
                (wrong & self.machine.sp.bit(), wrong.count_ones())
            };
            if let Some((from, state)) =
                states.min_by_key(misfit).filter(|_| self.is_surely_a_case(to))
            {
                self.enter(Some(from), to, &state.clone());
                return true;
            }
        }
        false
    }

    /// Whether the code follows a jump, and soon jumps back into what has been reached or leaves.
    fn is_surely_a_case(&self, start: usize) -> bool {
        let (region, flow) = (self.region, |index: usize| self.region.instruction(index).flow);
        let before = (0..start).rev().map(flow).find(|&flow| flow != Flow::Padding);
        let is_reached = |index: usize| self.paths.reach[index] == Reach::Yes;
        let mut run =
            std::iter::successors(Some(start), |&index| region.next(index)).take(MAX_CASE_READ);
        let ends_well = run.find_map(|index| match flow(index) {
            _ if is_reached(index) => Some(true),
            Flow::Jump(Destination::Direct(target)) => {
                Some(region.find(target).is_some_and(is_reached))
            }
            Flow::Jump(_) | Flow::Return { .. } => Some(true),
            Flow::Unknown | Flow::Trap | Flow::Interrupt => Some(false),
            _ => None,
        });
        matches!(before, Some(Flow::Jump(_) | Flow::Return { .. })) && ends_well == Some(true)
    }

    /// Dead code, or code that is entered from elsewhere, is checked against its own first row.
    fn assume_a_row(&mut self) -> bool {
        while let Some(to) = self.next_unreached(|tentative| &mut tentative.last_search) {
            let Some(rules) = self.region.rules(to) else { continue };
            // An entry that runs on covers the next function, unless this is a label in a frame.
            let state = match self.region.is_for_calls() && !self.region.is_label(to) {
                true => Some(FrameState::at_entry(self.machine)),
                false => rules.assume(self.machine, self.region.instruction(to).address),
            };
            if let Some(mut state) = state {
                state.guessed = true;
                self.enter(None, to, &state);
                return true;
            }
            self.doubt(to, Doubt::UnknownWayIn);
        }
        false
    }
}
