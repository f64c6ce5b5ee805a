//! A signal arrives: the kernel's frame goes on the stack, and an empty handler has just returned.

use std::rc::Rc;

use unwind_isa::Endian;
use unwind_isa::exact::{Halt, Value};
use unwind_isa::kernel::Trampoline;
use unwind_protocol::Register;

use crate::calls::{Call, Kind};
use crate::cause::Cause;
use crate::ending::Ending;
use crate::runner::Runner;
use crate::world::World;

pub(crate) const TRAMPOLINE: &str = "signal trampoline";

/// The trampoline, and how far above the stack pointer the context then lies.
fn trampoline(world: &World) -> Option<(&'static Trampoline, u64)> {
    let trampoline = world.target.arch.kernel.trampolines.first()?;
    Some((trampoline, trampoline.stops.first()?.1 as u64))
}

/// Each register's place and size in a context. `None` stands for the PC.
fn slots(world: &World, context: u64) -> impl Iterator<Item = (Option<Register>, u64, u8)> {
    let (words, word) = (&world.target.arch.kernel.signal_context, world.word());
    let registers = words.registers().map(|(register, number)| (Some(register), number));
    registers.chain([(None, words.pc)]).map(move |(register, number)| {
        let size = register.map_or(word, |register| world.abi.slot_size(register));
        let padding = if world.target.endian == Endian::Big { word - size } else { 0 };
        (register, context.wrapping_add(number as u64 * u64::from(word) + u64::from(padding)), size)
    })
}

impl Runner {
    /// Does nothing while the stack pointer is unknown.
    pub(crate) fn interrupt(&mut self) -> Option<()> {
        let world = Rc::clone(&self.world);
        let ((trampoline, offset), sp) = (trampoline(&world)?, self.sp()?);
        let size = slots(&world, offset).map(|(_, at, size)| at + u64::from(size)).max()?;
        let top = sp.checked_sub(world.abi.red_zone)?;
        let frame = top.checked_sub(size)? & !(world.abi.stack_alignment - 1);

        let state = &mut self.state;
        state.memory.stores.clear();
        state.memory.forget(frame..top, world.backdrop.blame(Cause::Signal));
        let mut call =
            Call::new(state.pc, Some(sp), state.kept(&world), Kind::Signal(state.decoder));
        for (register, address, size) in slots(&world, frame + offset) {
            let value = register.map_or(state.pc.into(), |register| state.get(&world, register));
            state.memory.poke(address, size, value);
            call.saves.push(address);
        }
        let code = world.backdrop.import(TRAMPOLINE);
        for (byte, address) in trampoline.bytes(world.target.code_endian()).into_iter().zip(code..)
        {
            state.memory.poke(address, 1, u64::from(byte).into());
            state.memory.stores.pop();
        }

        state.cells[world.sp] = frame.into();
        state.jump(&world, code);
        state.calls.push(Rc::new(call));
        self.judge_outer_frames();
        Some(())
    }

    /// If the PC is at the trampoline, restores the registers from the frame, edited or not.
    #[inline]
    pub(crate) fn return_from_signal(&mut self) -> Result<bool, Ending> {
        let Some((Kind::Signal(decoder), interrupted)) =
            self.state.calls.last().map(|it| (it.kind, it.return_address))
        else {
            return Ok(false);
        };
        let (world, state) = (&*self.world, &mut self.state);
        let is_there = state.pc == world.backdrop.import(TRAMPOLINE);
        let Some(((_, offset), sp)) = trampoline(world).zip(state.sp(world)).filter(|_| is_there)
        else {
            return Ok(false);
        };
        for (register, address, size) in slots(world, sp.wrapping_add(offset)) {
            let value: Value = state.memory.peek(address, size);
            match register.map(|register| world.cell(register)) {
                Some(cell) => cell.into_iter().for_each(|cell| state.cells[cell] = value),
                None => state.pc = value.get().ok_or(Ending::Halt(Halt::Destination(value.why)))?,
            }
        }
        let is_same = state.pc == interrupted;
        state.decoder =
            if is_same { decoder } else { unwind_isa::code::DecoderState::start(decoder.is_thumb) };
        state.end_call();
        Ok(true)
    }
}
