//! One step: an instruction, and what it means for the calls in progress.

use std::rc::Rc;

use unwind_isa::effects::Flow;
use unwind_isa::exact::Value;

use crate::calls::{Call, Kind};
use crate::code::Instruction;
use crate::ending::Ending;
use crate::runner::Runner;

pub(crate) const STACK_LIMIT: u64 = 8 << 20;
pub(crate) const CALL_LIMIT: usize = unwind_walk::FRAME_LIMIT - 1_000;
/// The most instructions that a linker's stub has.
const LONGEST_STUB: usize = 12;

impl Runner {
    /// `choice` says whether a branch on an unknown is taken. After an error the run is in no
    /// defined state.
    pub fn step(&mut self, choice: Option<bool>) -> Result<(), Ending> {
        self.state.memory.stores.clear();
        if !self.return_from_signal()? {
            if self.state.has_returned {
                return Err(Ending::Returned);
            }
            self.run_instruction(choice)?;
        }
        self.state.steps += 1;
        Ok(())
    }

    #[inline]
    fn run_instruction(&mut self, choice: Option<bool>) -> Result<(), Ending> {
        let (pc, world, state) = (self.state.pc, &*self.world, &mut self.state);
        let instruction = self.code.at(world, pc, state.decoder)?;
        let sp_before = state.sp(world);
        let outcome = instruction.runnable.run(
            &mut state.cells,
            &mut state.memory,
            instruction.blame,
            choice,
        );
        if let Some(ending) =
            state.memory.fault.map(Ending::Fault).or(outcome.halt.map(Ending::Halt))
        {
            return Err(ending);
        }

        let has_stored = !state.memory.stores.is_empty();
        if has_stored && state.memory.is_full() {
            return Err(Ending::MemoryLimit);
        } else if has_stored && instruction.stored != 0 {
            state.note_saves(world, &instruction);
        }
        match outcome.jump {
            None => {
                (state.pc, state.decoder) = (instruction.end, instruction.runnable.decoded.next)
            }
            Some(to) => {
                self.follow(&instruction, pc, instruction.destination.unwrap_or(to), sp_before)?
            }
        }
        if has_stored {
            self.notice_overwritten_slots();
        }
        Ok(())
    }

    fn follow(
        &mut self,
        instruction: &Instruction,
        from: u64,
        to: u64,
        sp_before: Option<u64>,
    ) -> Result<(), Ending> {
        let flow = instruction.runnable.decoded.flow;
        self.state.jump(&self.world, to);
        match flow {
            // Code learns its own address by calling the next instruction.
            Flow::Call(_)
                if self.state.pc == instruction.end
                    && flow.destination().is_some()
                    && self.world.function_start(instruction.end) != Some(instruction.end) =>
            {
                return Ok(());
            }
            // A stub may leave its own address in a scratch register.
            Flow::Call(_) if instruction.may_be_stub && self.has_other_link(instruction) => {}
            Flow::Call(_) => self.begin_call(instruction, sp_before)?,
            Flow::Next => return Ok(()),
            _ if flow.destination().is_none() => self.state.end_calls(&self.world, flow, from),
            _ => {}
        }
        let entry_register = self
            .world
            .semantics
            .entry_register
            .filter(|_| instruction.destination.is_some() && matches!(flow, Flow::Call(_)));
        // No linker has made this call skip the code that needs the function's address.
        if let Some(cell) = entry_register.and_then(|register| self.world.cell(register)) {
            self.state.cells[cell] = Value::from(to);
        }
        if flow.is_return() || self.state.has_returned {
            return Ok(());
        }
        self.import_ahead().map_or(Ok(()), |name| self.step_over(name))
    }

    fn has_other_link(&self, instruction: &Instruction) -> bool {
        let link = self.world.link.map(|cell| self.state.cells[cell].bits);
        link.is_some_and(|link| self.world.target.code_address(link) != instruction.end)
    }

    fn begin_call(&mut self, instruction: &Instruction, sp: Option<u64>) -> Result<(), Ending> {
        let depth = self.first_sp.zip(sp).map_or(0, |(first, now)| first.saturating_sub(now));
        // A much greater distance is that to another stack.
        if self.state.calls.len() >= CALL_LIMIT || (STACK_LIMIT..4 * STACK_LIMIT).contains(&depth) {
            return Err(Ending::StackOverflow);
        }
        let mut call = Call::new(instruction.end, sp, self.state.kept(&self.world), Kind::Made);
        let link = self.world.link.filter(|_| self.has_other_link(instruction));
        call.link = link.and_then(|cell| self.state.cells[cell].get());
        call.saves.extend(self.state.memory.stores.first().map(|it| it.0));
        self.judge_and_push(instruction, call);
        Ok(())
    }

    /// The function of another file that the PC is at, or that a stub here leads to. In that case
    /// the stub has run.
    fn import_ahead(&mut self) -> Option<String> {
        let world = Rc::clone(&self.world);
        let Ok(first) = self.code.at(&world, self.state.pc, self.state.decoder) else {
            return self.import_here();
        };
        if !first.may_be_stub {
            return None;
        }
        let (cells, memory) = (self.state.cells.clone(), self.state.memory.clone());
        let (pc, decoder) = (self.state.pc, self.state.decoder);
        let name = self.run_stub();
        if name.is_none() {
            (self.state.cells, self.state.memory) = (cells, memory);
            (self.state.pc, self.state.decoder) = (pc, decoder);
        }
        name
    }

    fn import_here(&self) -> Option<String> {
        self.world
            .backdrop
            .import_at(self.state.pc | u64::from(self.state.decoder.is_thumb))
            .or_else(|| self.world.backdrop.import_at(self.state.pc))
    }

    fn run_stub(&mut self) -> Option<String> {
        for _ in 0..LONGEST_STUB {
            let (world, state) = (&*self.world, &mut self.state);
            let Ok(instruction) = self.code.at(world, state.pc, state.decoder) else {
                return self.import_here();
            };
            let decoded = instruction.runnable.decoded;
            // A stub may ask whether its slot has been bound, which it has.
            let outcome = instruction.runnable.run(
                &mut state.cells,
                &mut state.memory,
                instruction.blame,
                Some(true),
            );
            if !instruction.may_be_stub
                || outcome.halt.is_some()
                || decoded.flow.is_return()
                || matches!(decoded.flow, Flow::Call(_)) && world.link.is_none()
            {
                return None;
            }
            state.note_saves(world, &instruction);
            match outcome.jump {
                Some(to) => state.jump(world, to),
                None => (state.pc, state.decoder) = (instruction.end, decoded.next),
            }
        }
        None
    }
}
