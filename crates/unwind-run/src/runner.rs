//! A program that is stopped before an instruction, and what can be asked of it.

use unwind_core::code::Spelling;
use unwind_isa::exact::Value;
use unwind_protocol::Text;
use unwind_protocol::stack::Home;
use unwind_walk::{Found, Process};

use crate::calls::Kind;
use crate::code::Code;
use crate::state::{Changes, State};
use crate::world::World;

pub struct Runner {
    pub(crate) world: std::rc::Rc<World>,
    pub(crate) state: State,
    pub(crate) code: Code,
    /// The tables' rules, for every walk of the run.
    pub(crate) found: Found,
    /// Is given the registers and the memory for the length of a walk.
    pub(crate) walker: Process,
    /// The stack pointer at the start.
    pub(crate) first_sp: Option<u64>,
    pub spelling: Spelling,
}

impl Runner {
    pub fn pc(&self) -> u64 {
        self.state.pc
    }

    pub fn sp(&self) -> Option<u64> {
        self.state.sp(&self.world)
    }

    pub fn steps(&self) -> u64 {
        self.state.steps
    }

    /// How many calls are in progress.
    pub fn depth(&self) -> usize {
        self.state.calls.len()
    }

    /// The first register that a function returns its result in.
    pub fn result(&self) -> Option<u64> {
        self.state.get(&self.world, self.world.semantics.result).get()
    }

    /// Whether there is an instruction to run.
    pub fn has_instruction(&mut self) -> bool {
        !self.state.has_returned
            && self.code.at(&self.world, self.state.pc, self.state.decoder).is_ok()
    }

    /// The program as a debugger would see it now.
    pub fn process(&self) -> Process {
        Process::new(self.state.capture(&self.world), self.world.process.layout.clone())
    }

    pub fn place(&self, address: u64) -> String {
        self.world.place(address)
    }

    /// Where each call in progress returns to, the innermost first, and whether it is made up.
    pub fn callers(&self) -> impl Iterator<Item = (String, bool)> {
        self.state.calls.iter().rev().map(|call| match call.kind {
            Kind::Signal(_) => (self.world.place(call.return_address), false),
            Kind::Made | Kind::First => {
                (self.world.return_place(call.return_address), call.is_made_up)
            }
        })
    }

    /// Where the next instruction leads, if it names the place.
    pub fn destination(&mut self) -> Option<u64> {
        let instruction = self.code.at(&self.world, self.state.pc, self.state.decoder).ok()?;
        let named = instruction.runnable.decoded.flow.destination().map(|to| to.0);
        instruction.destination.map(|to| self.world.target.code_address(to)).or(named)
    }

    /// The instructions that have been met, and the memory that has been used.
    pub fn footprint(&self) -> (Vec<u64>, Vec<std::ops::Range<u64>>) {
        let pages = self.world.backdrop.pages_read().into_iter();
        (
            self.code.addresses().collect(),
            pages.map(|start| start..start.saturating_add(crate::memory::PAGE)).collect(),
        )
    }

    pub(crate) fn edit(&mut self, home: Home, value: u64) {
        let (world, state) = (&*self.world, &mut self.state);
        match home {
            Home::Pc => {
                let is_thumb =
                    world.program_at(value).and_then(|(program, at)| program.image.is_thumb(at));
                state.jump(world, value | u64::from(is_thumb.unwrap_or(state.decoder.is_thumb)));
                state.has_returned = false;
            }
            Home::Register(register) => {
                world.cell(register).into_iter().for_each(|cell| state.cells[cell] = value.into());
            }
            Home::Word(address) => {
                state.memory.poke(address, world.word(), value.into());
                state.memory.stores.pop();
                self.judge_outer_frames();
            }
        }
    }

    /// What the step from `before` did.
    pub(crate) fn changes_since(&self, before: &State) -> Changes {
        let (world, state) = (&*self.world, &self.state);
        let is_changed = |&(_, cell): &(_, usize)| {
            let [old, new]: [Value; 2] = [before.cells[cell], state.cells[cell]];
            (old.bits, old.unknown) != (new.bits, new.unknown)
        };
        let registers = Vec::from_iter(world.registers().filter(is_changed).map(|it| it.0));
        let is_trampoline =
            before.calls.last().is_some_and(|it| matches!(it.kind, Kind::Signal(_)))
                && state.calls.len() < before.calls.len();
        let mut text =
            if is_trampoline { "the return from the signal".into() } else { self.spell(before.pc) };

        let values = registers.iter().map(|&register| (register, state.get(world, register).get()));
        let (known, unknown): (Vec<_>, Vec<_>) = values.partition(|(_, value)| value.is_some());
        let name = |register| {
            Text::new().styled(
                unwind_protocol::Style::Register(register),
                world.target.register_name(register).to_string(),
            )
        };
        for (index, &(register, value)) in known.iter().enumerate() {
            text = text
                .plain(if index == 0 { "  →  " } else { ", " })
                .then(name(register))
                .code(format!(" = {:#x}", value.unwrap_or_default()));
        }
        text = match unknown[..] {
            [] => text,
            [(register, _)] => text.plain(", and left ").then(name(register)).plain(" unknown"),
            _ => text.plain(format!(", and left {} registers unknown", unknown.len())),
        };
        let stores = state.memory.stores.iter();
        Changes {
            text,
            registers,
            memory: stores.map(|&(at, size)| at..at.saturating_add(size.into())).collect(),
        }
    }
}
