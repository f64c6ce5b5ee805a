//! Where a run starts: from a call of a function, or from a stack as it stands.

use std::rc::Rc;
use std::sync::Arc;

use unwind_isa::EntryReturnAddress;
use unwind_isa::code::DecoderState;
use unwind_isa::exact::Value;
use unwind_protocol::Register;
use unwind_protocol::scenario::Method;
use unwind_walk::{Process, Report, Walk, example_cfa};

use crate::arguments::{self, Argument, ArgumentError};
use crate::calls::{Call, Kind};
use crate::cause::Cause;
use crate::memory::{Backdrop, CANARY, Memory, PAGE};
use crate::runner::Runner;
use crate::state::State;
use crate::world::World;

/// Where a made-up thread and the bytes of arguments lie, below an example's stack.
const THREAD_BELOW: u64 = 0x1000_0000;
const BUFFERS_BELOW: u64 = 0x2000_0000;

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// The example's innermost function has just been called, with these arguments.
    Call(&'a str),
    Example,
    /// The stack is a real program's.
    Capture,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StartError {
    #[error("code for {0} cannot be run: its instructions are not known")]
    UnknownMachine(String),
    #[error("the stack has no PC to run from")]
    NoPc,
    #[error(transparent)]
    Argument(#[from] ArgumentError),
}

impl Runner {
    /// `truth` has the frames that the stack is taken to have, and `method` is how the tables are walked.
    pub fn new(
        process: &Process,
        truth: &Walk,
        origin: Origin,
        method: Method,
    ) -> Result<Self, StartError> {
        let target = process.target();
        let unknown = || StartError::UnknownMachine(target.title());
        let (abi, semantics) = target.abi().zip(target.semantics()).ok_or_else(unknown)?;
        let pc = process.capture.registers.pc.ok_or(StartError::NoPc)?;
        let cell = |register| abi.reg(register).map(|reg| usize::from(reg.0));
        let kept = abi.callee_saved.iter().map(|&number| Register(number));
        let is_made_up = !matches!(origin, Origin::Capture);
        let backdrop =
            Arc::new(Backdrop::new(process, is_made_up, !matches!(origin, Origin::Example)));
        let walker = Process::new(process.capture.clone(), process.layout.clone());
        let world = Rc::new(World {
            target,
            abi,
            semantics,
            backdrop: backdrop.clone(),
            process: walker.clone(),
            method,
            sp: cell(abi.stack_pointer).ok_or_else(unknown)?,
            link: cell(abi.return_address)
                .filter(|_| abi.entry_return_address == EntryReturnAddress::LinkRegister),
            kept: kept.filter_map(|register| Some((register, cell(register)?))).collect(),
        });

        let is_thumb = process.capture.registers.thumb.unwrap_or(target.code_address(pc) != pc);
        let state = State {
            cells: Box::new([Value::because(backdrop.blame(Cause::NotGivenAtAll)); _]),
            pc: target.code_address(pc),
            decoder: DecoderState::start(is_thumb),
            memory: Memory::new(backdrop),
            calls: Vec::new(),
            escaped: Vec::new(),
            escaped_frames: Vec::new(),
            steps: 0,
            has_returned: false,
        };
        let (code, found, spelling) = Default::default();
        let mut runner = Self { world, state, code, found, walker, first_sp: None, spelling };
        runner.take_registers(origin);
        match origin {
            Origin::Call(arguments) => runner.call(truth, arguments)?,
            Origin::Example | Origin::Capture => runner.take_frames(process, truth),
        }
        runner.state.memory.stores.clear();
        runner.first_sp = runner.sp();
        runner.judge_outer_frames();
        Ok(runner)
    }

    fn take_registers(&mut self, origin: Origin) {
        let (world, state) = (&*self.world, &mut self.state);
        let (capture, semantics) = (&world.process.capture, world.semantics);
        for (register, cell) in world.registers() {
            let is_given =
                !matches!(origin, Origin::Call(_)) || world.kept.contains(&(register, cell));
            let value = capture.register(register).filter(|_| is_given).map(Value::from);
            state.cells[cell] =
                value.unwrap_or(Value::because(world.backdrop.blame(Cause::NotGiven(register))));
        }
        if matches!(origin, Origin::Capture) {
            return;
        }

        let is_edited =
            |cell| capture.edits.registers.keys().any(|&it| world.cell(it) == Some(cell));
        let mut make_up = |cell, value: Option<u64>| {
            if !is_edited(cell) {
                state.cells[cell] = value.map_or(Value::UNKNOWN, Value::from);
            }
        };
        let thread = (example_cfa(world.target) - THREAD_BELOW) & !0xffff;
        make_up(semantics.thread_cell, Some(thread));
        if let Some(cell) = semantics.data_pointer.and_then(|it| world.cell(it.0)) {
            let image = world.program_at(state.pc).map(|(program, _)| &program.image);
            make_up(cell, image.and_then(|image| image.data_pointer()).map(|it| it.0));
        }
        for &(cell, bits) in semantics.cleared {
            state.cells[cell] = state.cells[cell] & !bits;
        }
        if let Some(offset) = semantics.canary {
            state.memory.poke(thread.wrapping_add_signed(offset), world.word(), CANARY.into());
        }
        // On x86, code reads the thread pointer from the word that it points at.
        if world.link.is_none() {
            state.memory.poke(thread, world.word(), thread.into());
        }
    }

    /// The frames of a stack that was there before the run stand for its calls.
    fn take_frames(&mut self, process: &Process, truth: &Walk) {
        let (world, report) = (&*self.world, Report::new(process, truth));
        let pairs = truth.frames.windows(2).enumerate();
        for (number, pair) in pairs
            .take_while(|(number, _)| report.listed(number + 1).is_none())
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            let caller = &pair[1];
            let kept = world.kept.iter().map(|it| caller.register(it.0).value()).collect();
            let kind = if caller.is_interrupted {
                Kind::Signal(DecoderState::default())
            } else {
                Kind::Made
            };
            let mut call = Call::new(caller.pc, caller.sp(), kept, kind);
            call.is_made_up = world.backdrop.is_fresh;
            call.saves.extend(report.slots(number).iter().map(|slot| slot.address));
            self.state.calls.push(Rc::new(call));
        }
    }

    fn call(&mut self, truth: &Walk, arguments: &str) -> Result<(), ArgumentError> {
        let (world, state) = (&*self.world, &mut self.state);
        let (word, semantics, cfa) = (world.word(), world.semantics, example_cfa(world.target));
        let program = world.program_at(state.pc).map(|(program, _)| program);
        let arguments = program.map_or(Ok(Vec::new()), |it| arguments::parse(arguments, it))?;
        let sp = cfa.wrapping_add_signed(world.abi.caller_sp_offset);
        let caller = truth.frames.get(1).filter(|frame| frame.sp() == Some(sp));
        let back = caller
            .and_then(|it| it.raw_pc().value())
            .unwrap_or_else(|| world.backdrop.import("the caller"));

        // Words that the example has filled in are no arguments, unless the callers' frames need them.
        let on_stack = sp + (semantics.stack_arguments)(world.target.has_function_descriptors());
        let report = Report::new(&world.process, truth);
        let needed = Vec::from_iter(
            (1..truth.frames.len()).flat_map(|it| report.slots(it)).map(|it| it.address),
        );
        for address in
            (sp - PAGE..on_stack + PAGE).step_by(word.into()).filter(|it| !needed.contains(it))
        {
            let is_link =
                address == sp && world.abi.entry_cfa_offset == 0 && semantics.save_area.1 != 0;
            if !is_link {
                let why = world.backdrop.blame(Cause::Unwritten(address));
                state.memory.forget(address..address + u64::from(word), why);
            }
        }

        let mut buffer = (cfa - BUFFERS_BELOW) & !0xffff;
        for (number, argument) in arguments.into_iter().enumerate() {
            let value = match argument {
                Argument::Unknown => continue,
                Argument::Number(value) => value,
                Argument::Bytes(bytes) => {
                    let addresses = bytes.iter().zip(buffer..);
                    addresses
                        .for_each(|(&byte, at)| state.memory.poke(at, 1, u64::from(byte).into()));
                    let next = (buffer + bytes.len() as u64 + PAGE).next_multiple_of(PAGE * 16);
                    std::mem::replace(&mut buffer, next)
                }
            };
            match semantics.arguments.get(number).and_then(|&it| world.cell(Register(it))) {
                Some(cell) => state.cells[cell] = value.into(),
                None => {
                    let offset = (number - semantics.arguments.len()) as u64 * u64::from(word);
                    state.memory.poke(on_stack + offset, word, value.into());
                }
            }
        }

        let mut call =
            Call::new(world.target.code_address(back), Some(sp), state.kept(world), Kind::First);
        let entry_sp = cfa.wrapping_add_signed(-world.abi.entry_cfa_offset);
        state.cells[world.sp] = entry_sp.into();
        match world.link {
            Some(link) => state.cells[link] = back.into(),
            None => state.memory.poke(*call.saves.push_mut(entry_sp), word, back.into()),
        }
        if let Some(cell) = semantics.entry_register.and_then(|it| world.cell(it)) {
            state.cells[cell] = state.pc.into();
        }
        state.calls.push(Rc::new(call));
        Ok(())
    }
}
