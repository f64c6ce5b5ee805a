//! The calls really made: when one begins and ends, and which words it keeps its caller's values in.

use std::ops::Range;
use std::rc::Rc;

use unwind_isa::code::DecoderState;
use unwind_isa::effects::Flow;
use unwind_isa::exact::Value;

use crate::code::Instruction;
use crate::state::State;
use crate::verdict::Parting;
use crate::world::World;

/// One call in progress, as its caller will find things on its return.
#[derive(Clone)]
pub(crate) struct Call {
    /// Without Thumb's bit.
    pub return_address: u64,
    pub sp: Option<u64>,
    /// In the order of the world's `kept`.
    pub kept: Vec<Option<u64>>,
    /// The link register, if the call left its return address in another.
    pub link: Option<u64>,
    pub kind: Kind,
    /// It was there at the start, in a stack that no program has really had.
    pub is_made_up: bool,
    /// The words in which the callee has put the return address or one of those values.
    pub saves: Vec<u64>,
    /// A bit for each of `kept` that has been saved. A later store of it is a variable's.
    saved: u32,
    /// Where the table goes astray beyond the caller, once it has found that.
    pub beyond: Option<Rc<Parting>>,
    /// The words that the table reads to get past the caller.
    pub slots: Range<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Made,
    /// The call that the run begins with.
    First,
    /// The code was interrupted, and goes on in this state.
    Signal(DecoderState),
}

impl Call {
    pub fn new(return_address: u64, sp: Option<u64>, kept: Vec<Option<u64>>, kind: Kind) -> Self {
        Self {
            return_address,
            sp,
            kept,
            link: None,
            kind,
            is_made_up: kind == Kind::First,
            saves: Vec::new(),
            saved: 0,
            beyond: None,
            slots: 0..0,
        }
    }
}

impl State {
    pub fn kept(&self, world: &World) -> Vec<Option<u64>> {
        world.kept.iter().map(|&(_, cell)| self.cells[cell].get()).collect()
    }

    /// Notes the words that `instruction` has just saved its caller's values in.
    pub fn note_saves(&mut self, world: &World, instruction: &Instruction) {
        let Some(call) = self.calls.last_mut() else { return };
        let data_pointer = world.semantics.data_pointer.and_then(|it| world.cell(it.0));
        let is_stored = |cell: usize| instruction.stored >> cell & 1 == 1;
        for &(address, size) in self.memory.stores.iter().filter(|it| it.1 == world.word()) {
            let Some(value) = self.memory.peek(address, size).get() else { continue };
            let is_first_save = |&position: &usize| {
                let is_own =
                    is_stored(world.kept[position].1) && call.kept[position] == Some(value);
                is_own && call.saved >> position & 1 == 0
            };
            let register = (0..world.kept.len()).find(is_first_save);
            let is_linkage = world.target.code_address(value) == call.return_address
                || Some(value) == call.sp
                || data_pointer
                    .is_some_and(|cell| is_stored(cell) && self.cells[cell] == Value::from(value));
            let has_room = call.saves.len() < 2 * world.abi.general.len();
            if (register.is_some() || is_linkage) && has_room && !call.saves.contains(&address) {
                let call = Rc::make_mut(call);
                call.saves.push(address);
                call.saved |= register.map_or(0, |position| 1 << position);
            }
        }
    }

    /// Ends the calls that a jump from `from` to the PC has left. One that names its destination
    /// leaves none.
    pub fn end_calls(&mut self, world: &World, flow: Flow, from: u64) {
        let (sp, pc) = (self.sp(world), self.pc);
        let is_return = flow.is_return();
        let mut has_ended = false;
        self.has_returned |= self.calls.is_empty() && pc == 0 && world.backdrop.is_example();
        while let Some(call) = self.calls.last() {
            let order = sp.zip(call.sp).map(|(now, then)| now.cmp(&then));
            let is_awaited = pc == call.return_address;
            // A jump table can lead to a recursive call's return address, and `longjmp` leads elsewhere.
            let is_in_caller = || {
                let [own, caller, left] = [pc, call.return_address.wrapping_sub(1), from]
                    .map(|it| world.function_start(it));
                own == caller && own != left && own != Some(pc)
            };
            let ends = match order {
                _ if is_return && !has_ended && is_awaited => true,
                _ if has_ended && is_return => false,
                Some(std::cmp::Ordering::Greater) => true,
                Some(std::cmp::Ordering::Equal) => {
                    is_return || is_awaited && world.link.is_none() || is_in_caller()
                }
                _ => is_awaited && is_in_caller(),
            };
            if !ends {
                break;
            }
            self.has_returned = call.kind == Kind::First && is_awaited;
            self.end_call();
            has_ended = true;
            if is_awaited {
                break;
            }
        }
    }

    pub fn end_call(&mut self) {
        self.calls.pop();
        let count = self.calls.len();
        self.escaped_frames.retain(|&position| position < count);
    }
}
