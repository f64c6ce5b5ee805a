//! The one walker: steps from frame to frame until something ends the walk.
//!
//! The stack pointer need not grow. A leaf may leave it alone, and a signal handler or a
//! coroutine may run on another stack, so only a frame that repeats in full counts as a loop.

use std::collections::HashMap;

use unwind_isa::Abi;
use unwind_protocol::scenario::Method;
use unwind_protocol::{Format, Register};

use crate::rules::Finder;
use crate::step::Callee;
use crate::{Basis, Fault, Frame, Origin, Process, Reason, Recovered, TableEntry};

/// The most frames in one walk.
pub const FRAME_LIMIT: usize = 100_000;
/// The most registers recovered and expression operations run in one walk.
pub(crate) const WORK_LIMIT: usize = 4_000_000;

#[derive(Clone, Debug)]
pub struct Walk {
    pub method: Method,
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// Why the last frame has no caller.
    pub stop: Stop,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Outermost(End),
    NoPc,
    UnknownMachine,
    OutsideCode,
    /// The PC lies in a library that the user has not added.
    MissingModule,
    NoEntry,
    NotInLink,
    CannotUnwind(Format),
    DamagedEntry(String),
    /// A frame that was interrupted has a zero where its frame record should be.
    OffChain,
    NoCfaRule,
    NoReturnAddressRule,
    Cfa(Fault),
    ReturnAddress(Reason),
    /// The caller would be this frame again.
    Loop(usize),
    FrameLimit,
    WorkLimit,
}

/// How a stack marks its outermost frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Undefined,
    ZeroReturnAddress,
    ZeroLink,
    /// The function holds the program's entry point.
    EntryFunction,
}

impl Process {
    pub fn walk(&self, method: Method) -> Walk {
        let mut frames = Vec::new();
        let Err(stop) = self.walk_into(&mut frames, method);
        Walk { method, frames, stop }
    }

    fn walk_into(
        &self,
        frames: &mut Vec<Frame>,
        method: Method,
    ) -> Result<std::convert::Infallible, Stop> {
        let abi = self.target().abi().ok_or(Stop::UnknownMachine)?;
        let mut finder = Finder::new(self, abi, method);
        let mut loops = LoopWatch::default();
        let mut work = 0;
        frames.push(self.innermost(abi).ok_or(Stop::NoPc)?);
        loop {
            let last = frames.len() - 1;
            let rules = finder.find(&frames[last])?;
            let (inner, frame) = (&frames[..last], &frames[last]);
            let mut callee = Callee { process: self, frame, rules: &rules, inner, work };
            let cfa = callee.cfa();
            let known_cfa = cfa.as_ref().ok().copied();
            let caller = match callee.end(known_cfa) {
                Some(end) => Err(Stop::Outermost(end)),
                None => cfa.and_then(|cfa| callee.caller(cfa)),
            };
            let may_be_off_chain =
                frame.is_interrupted && matches!(rules.basis, Basis::FramePointer { .. });
            let caller = match caller {
                Err(Stop::Outermost(_)) if may_be_off_chain => Err(Stop::OffChain),
                other => other,
            };
            work = callee.work;
            (frames[last].cfa, frames[last].rules) = (known_cfa, Some(rules));
            let caller = caller?;
            loops.check(frames, &caller)?;
            if frames.len() == FRAME_LIMIT {
                return Err(Stop::FrameLimit);
            } else if work > WORK_LIMIT {
                return Err(Stop::WorkLimit);
            }
            frames.push(caller);
        }
    }

    fn innermost(&self, abi: &'static Abi) -> Option<Frame> {
        let given = |value| Recovered::Known { value, origin: Origin::Given };
        let registers = &self.snapshot.registers;
        let raw = registers.pc?;
        let pc = self.code_address(raw);
        Some(Frame {
            is_thumb: registers.thumb.unwrap_or(pc != raw),
            is_innermost: true,
            raw_pc: given(raw),
            registers: registers.values.iter().map(|(&key, &value)| (key, given(value))).collect(),
            ..Frame::at(pc, true, abi)
        })
    }
}

impl Walk {
    /// Every table entry that the walk used, once each.
    pub fn entries(&self) -> Vec<&TableEntry> {
        let used = self.frames.iter().filter_map(|frame| frame.rules.as_ref()?.entry());
        let mut entries: Vec<_> = used.collect();
        let key = |entry: &TableEntry| (entry.module, entry.format, entry.range.start);
        entries.sort_by_key(|entry| key(entry));
        entries.dedup_by_key(|entry| key(entry));
        entries
    }
}

/// Notices a frame that has been seen before. It costs nothing while the stack pointer grows.
#[derive(Default)]
struct LoopWatch {
    highest_sp: Option<u64>,
    /// The number of the first frame in each state, among the first `indexed` frames.
    seen: HashMap<State, usize>,
    indexed: usize,
}

type State = (u64, Vec<(Register, u64)>);

impl LoopWatch {
    fn check(&mut self, frames: &[Frame], caller: &Frame) -> Result<(), Stop> {
        if caller.sp() > self.highest_sp {
            self.highest_sp = caller.sp();
            return Ok(());
        }
        for (number, frame) in frames.iter().enumerate().skip(self.indexed) {
            self.seen.entry(state(frame)).or_insert(number);
        }
        self.indexed = frames.len();
        self.seen.get(&state(caller)).map_or(Ok(()), |&number| Err(Stop::Loop(number)))
    }
}

fn state(frame: &Frame) -> State {
    let known = |&(register, value): &(Register, Recovered)| Some((register, value.value()?));
    let mut values: Vec<_> = frame.registers.iter().filter_map(known).collect();
    values.sort_unstable();
    (frame.lookup_pc(), values)
}
