//! All that changes while code runs. A copy is cheap, and is how a run goes back.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use unwind_isa::code::DecoderState;
use unwind_isa::exact::{Cells, Value};
use unwind_protocol::Register;
use unwind_stack::{Capture, Registers};

use crate::calls::Call;
use crate::memory::Memory;
use crate::world::World;

#[derive(Clone)]
pub(crate) struct State {
    pub cells: Box<Cells>,
    pub pc: u64,
    pub decoder: DecoderState,
    pub memory: Memory,
    /// Those in progress, the outermost first.
    pub calls: Vec<Rc<Call>>,
    /// Memory besides the stack that code in another file has been given a pointer to.
    pub escaped: Vec<Range<u64>>,
    /// The positions of the calls whose own frames it has been given a pointer to.
    pub escaped_frames: Vec<usize>,
    pub steps: u64,
    /// The call that the run began with has returned.
    pub has_returned: bool,
}

/// What one step did.
#[derive(Clone, Default)]
pub struct Changes {
    /// The instruction, and the new values.
    pub text: unwind_protocol::Text,
    pub registers: Vec<Register>,
    pub memory: Vec<Range<u64>>,
}

impl State {
    pub fn sp(&self, world: &World) -> Option<u64> {
        self.cells[world.sp].get()
    }

    pub fn get(&self, world: &World, register: Register) -> Value {
        match world.cell(register) {
            _ if world.abi.program_counter == Some(register) => self.pc.into(),
            Some(cell) => self.cells[cell].low(8 * u32::from(world.abi.slot_size(register))),
            None => Value::UNKNOWN,
        }
    }

    /// On ARM the lowest bit chooses the instruction set.
    pub fn jump(&mut self, world: &World, to: u64) {
        self.pc = world.target.code_address(to);
        self.decoder = DecoderState::start(self.pc != to);
    }

    /// What a debugger would see.
    pub fn capture(&self, world: &World) -> Capture {
        let known = |(register, _)| Some((register, self.get(world, register).get()?));
        let mut values: std::collections::BTreeMap<_, _> =
            world.registers().filter_map(known).collect();
        if let Some((whole, halves)) = world.abi.halves {
            for number in 0..32 {
                let value =
                    self.get(world, Register(whole.0 + number / 2)) >> (32 * u32::from(number % 2));
                values
                    .extend(value.low(32).get().map(|value| (Register(halves.0 + number), value)));
            }
        }
        let mut capture = world.process.capture.clone();
        let thumb = Some(self.decoder.is_thumb);
        capture.registers = Registers { pc: Some(self.pc), values, thumb, ..Registers::default() };
        capture.memory = unwind_stack::Memory::of(Arc::new(self.memory.clone()));
        capture.edits = Default::default();
        capture
    }
}
