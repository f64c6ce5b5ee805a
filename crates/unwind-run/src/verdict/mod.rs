//! Holds the table's walk against the calls really made.
//!
//! A whole walk at every step would cost as much as the stack is deep. But if the table leads from
//! the innermost frame to just what its caller left, the rest of the walk is as it was at the call.
//! So most steps apply one row, and the walker is asked only when that is not enough.

mod plan;
mod words;

use std::rc::Rc;

use unwind_protocol::Text;
use unwind_walk::{FRAME_LIMIT, Fault, Stop, Walk};

pub(crate) use self::plan::Plan;
use crate::calls::{Call, Kind};
use crate::code::Instruction;
use crate::runner::Runner;

/// A walk that finds this many frames is taken to go on as it did when the next call was made.
const NEAR_FRAMES: usize = 16;

/// The first call that the table's walk does not find.
#[derive(Debug, PartialEq, Eq)]
pub struct Parting {
    /// Its position among the calls, from the outermost.
    pub position: usize,
    pub message: Text,
    /// The start of the function at which it goes astray.
    pub function: Option<u64>,
    /// No table describes that code, so none is wrong.
    pub is_uncovered: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    pub parting: Option<Rc<Parting>>,
    /// The caller is found, but one of its registers is not.
    pub register: Option<Text>,
}

impl Verdict {
    /// Whether something is wrong that was not wrong `before`.
    pub fn is_worse_than(&self, before: &Self) -> bool {
        let kind = |verdict: &Self| verdict.parting.as_ref().map(|it| (it.position, it.function));
        match kind(self) {
            Some(own) => Some(own) != kind(before),
            None => self.register.is_some() && before.register.is_none(),
        }
    }
}

impl Runner {
    pub fn verdict(&mut self) -> Verdict {
        let Some(call) = self.state.calls.last() else { return Verdict::default() };
        let (world, pc) = (&*self.world, self.state.pc);
        let instruction = self.code.at(world, pc, self.state.decoder).ok();
        let plan = instruction.as_ref().and_then(|it| {
            it.plans[0].get_or_init(|| Plan::new(world, pc, true, &mut self.found)).as_ref()
        });
        if plan.and_then(|plan| plan.leads_to(world, &self.state, None, call)).is_some() {
            return Verdict { parting: call.beyond.clone(), register: None };
        }
        if self.state.has_returned {
            return Verdict::default();
        }
        let walk = self.walk(NEAR_FRAMES);
        let parting = self.compare(&walk);
        let is_found = parting.as_ref().is_none_or(|it| it.position + 1 < self.state.calls.len());
        let register = is_found.then(|| self.wrong_register(&walk)).flatten();
        self.end_walk();
        Verdict { parting, register }
    }

    /// Notes how the table fares beyond the caller, and then makes `call` the innermost.
    pub(crate) fn judge_and_push(&mut self, instruction: &Instruction, mut call: Call) {
        let (world, state) = (&*self.world, &mut self.state);
        let plan = instruction.plans[1]
            .get_or_init(|| Plan::new(world, instruction.end, false, &mut self.found));
        let outer = state.calls.last();
        let slots = plan
            .as_ref()
            .zip(outer)
            .and_then(|(plan, outer)| plan.leads_to(world, state, Some(&call), outer));
        let is_judged = slots.is_some() || outer.is_none();
        call.beyond = outer.and_then(|outer| outer.beyond.clone());
        call.slots = slots.unwrap_or(0..0);
        state.calls.push(Rc::new(call));
        if !is_judged {
            self.judge_callers(NEAR_FRAMES);
        }
    }

    /// A store to a word that the table reads for an outer frame changes the walk from there on.
    #[inline]
    pub(crate) fn notice_overwritten_slots(&mut self) {
        let (calls, stores) = (&self.state.calls, &self.state.memory.stores);
        let is_overwritten = |&(address, size): &(u64, u8)| {
            if calls.last().is_none_or(|call| call.sp > Some(address)) {
                return false;
            }
            // A frame's slots may lie in its caller's.
            let above = calls.partition_point(|call| call.sp > Some(address));
            let mut near = calls[above.saturating_sub(1)..].iter().take(4);
            near.any(|call| {
                address < call.slots.end && call.slots.start < address.saturating_add(size.into())
            })
        };
        if stores.iter().any(is_overwritten) {
            self.judge_outer_frames();
        }
    }

    pub(crate) fn judge_outer_frames(&mut self) {
        self.judge_callers(FRAME_LIMIT);
    }

    /// Walks from the innermost call's caller, as that left things, and notes what comes of it.
    fn judge_callers(&mut self, limit: usize) {
        let Some(call) = self.state.calls.last().cloned() else { return };
        let world = Rc::clone(&self.world);
        let mut capture = self.state.capture(&world);
        if !matches!(call.kind, Kind::Signal(_)) {
            capture.registers.values.retain(|register, _| world.abi.fixed.contains(&register.0));
        }
        let kept = world.kept.iter().map(|it| it.0).zip(call.kept.iter().copied());
        let known = kept
            .chain([(world.abi.stack_pointer, call.sp), (world.abi.return_address, call.link)])
            .filter_map(|(it, value)| Some((it, value?)));
        capture.registers.values.extend(known);
        capture.registers.pc = Some(call.return_address);
        capture.registers.is_late = !matches!(call.kind, Kind::Signal(_));

        self.state.calls.pop();
        let walk = self.walk_capture(capture, limit);
        let parting = self.compare(&walk);
        self.state.calls.push(call);
        let slots =
            Vec::from_iter((0..walk.frames.len()).map(|number| self.slots_read(&walk, number)));
        let first = parting.as_ref().map_or(0, |parting| parting.position + 1);
        for (call, slots) in self.state.calls[first..].iter_mut().rev().zip(slots) {
            let call = Rc::make_mut(call);
            (call.beyond, call.slots) = (parting.clone(), slots);
        }
        self.end_walk();
    }

    /// While the walker shares the memory, each write would copy it.
    fn end_walk(&mut self) {
        self.walker.capture.memory = Default::default();
    }

    fn slots_read(&self, walk: &Walk, number: usize) -> std::ops::Range<u64> {
        let slots = unwind_walk::Report::new(&self.walker, walk).slots(number);
        let addresses = || slots.iter().map(|slot| slot.address);
        addresses().min().unwrap_or(0)
            ..addresses().max().map_or(0, |last| last.saturating_add(self.world.word().into()))
    }

    fn walk(&mut self, limit: usize) -> Walk {
        self.walk_capture(self.state.capture(&self.world), limit)
    }

    fn walk_capture(&mut self, capture: unwind_stack::Capture, limit: usize) -> Walk {
        self.walker.capture = capture;
        self.walker.walk_some(
            self.world.method,
            limit.min(self.state.calls.len() + 1),
            &mut self.found,
        )
    }

    fn compare(&self, walk: &Walk) -> Option<Rc<Parting>> {
        let calls = &self.state.calls;
        let is_found = |(position, frame): (usize, &unwind_walk::Frame)| {
            let call: &Call = &calls[position];
            frame.pc == call.return_address && (call.sp.is_none() || frame.sp() == call.sp)
        };
        let found = (0..calls.len())
            .rev()
            .zip(walk.frames.iter().skip(1))
            .take_while(|&it| is_found(it))
            .count();
        let position = calls.len().checked_sub(found + 1)?;
        match &walk.stop {
            _ if walk.frames.len() > found + 1 => {}
            Stop::FrameLimit => return calls.get(position + 1)?.beyond.clone(),
            // The run does not know the value, though a real program would.
            &Stop::Cfa(Fault::Register(register))
                if register == self.world.abi.stack_pointer
                    || self.world.abi.is_callee_saved(register) =>
            {
                return None;
            }
            _ => {}
        }
        Some(Rc::new(self.describe_parting(walk, found, position)))
    }
}
