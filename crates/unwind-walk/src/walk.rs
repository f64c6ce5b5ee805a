//! The one walker: steps from frame to frame until something ends the walk.
//!
//! The stack pointer need not grow. A leaf may leave it alone, and a signal handler or a
//! coroutine may run on another stack, so only a frame that repeats in full counts as a loop.

use std::collections::HashMap;

use unwind_isa::Abi;
use unwind_protocol::Register;
use unwind_protocol::scenario::Method;

use crate::basis::{Basis, TableEntry};
use crate::frame::Frame;
use crate::process::Process;
use crate::rules::{Chooser, Finder, Found, reports_late};
use crate::step::Callee;
use crate::stop::{FRAME_LIMIT, Stop, WORK_LIMIT};
use crate::value::{Origin, Recovered};
use crate::{exception, listed};

#[derive(Clone, Debug)]
pub struct Walk {
    pub method: Method,
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// Why the last frame has no caller.
    pub stop: Stop,
}

impl Process {
    pub fn walk(&self, method: Method) -> Walk {
        self.walk_with(method, false, FRAME_LIMIT, &mut Found::default())
    }

    /// As a profiler would: by the tables alone. `found` serves every walk with the same layout.
    pub fn walk_by_tables(&self, found: &mut Found) -> Walk {
        self.walk_some(Method::Auto, FRAME_LIMIT, found)
    }

    /// As a run-time unwinder would, from the last of `inner`: by the entries that `chooser` picks.
    pub fn walk_on(&self, inner: &[Frame], chooser: Chooser) -> Walk {
        let (method, mut frames) = (Method::Auto, inner.to_vec());
        let Some(first) = frames.last_mut() else {
            return Walk { method, frames, stop: Stop::NoPc };
        };
        (first.cfa, first.rules) = (None, None);

        let (abi, chooser, found) = (first.abi, Some(chooser), &mut Found::default());
        let finder = Finder { process: self, abi, method, needs_tables: true, chooser, found };
        let Err(stop) = self.walk_into(&mut frames, FRAME_LIMIT, finder);
        Walk { method, frames, stop }
    }

    /// The same, by one method and for no more than `limit` frames.
    pub fn walk_some(&self, method: Method, limit: usize, found: &mut Found) -> Walk {
        self.walk_with(method, true, limit, found)
    }

    pub(crate) fn walk_with(
        &self,
        method: Method,
        needs_tables: bool,
        limit: usize,
        found: &mut Found,
    ) -> Walk {
        let mut frames = Vec::new();
        let Some(abi) = self.target().abi() else {
            return Walk { method, frames, stop: Stop::UnknownMachine };
        };
        let finder = Finder { process: self, abi, method, needs_tables, chooser: None, found };
        frames.extend(self.innermost(abi));
        let Err(stop) = self.walk_into(&mut frames, limit, finder);
        let stop = listed::go_on(self, abi, method, &mut frames, stop);
        Walk { method, frames, stop }
    }

    fn walk_into(
        &self,
        frames: &mut Vec<Frame>,
        limit: usize,
        mut finder: Finder,
    ) -> Result<std::convert::Infallible, Stop> {
        let mut loops = LoopWatch::default();
        let mut work = 0;
        loop {
            let last = frames.len().checked_sub(1).ok_or(Stop::NoPc)?;
            let rules = finder.find(&frames[last]).inspect_err(|stop| {
                frames.truncate(last + usize::from(!matches!(stop, Stop::NeverCalled(_))));
            })?;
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
                // The rules were only a guess at how the PC came to be there.
                Err(Stop::Outermost(_)) if matches!(rules.basis, Basis::FunctionEntry) => {
                    Err(Stop::OutsideCode)
                }
                other => other,
            };
            work = callee.work;
            (frames[last].cfa, frames[last].rules) = (known_cfa, Some(rules));
            let mut caller = exception::cross(self, caller?, last as u32)?;
            caller.is_late = caller.is_interrupted && reports_late(self, &frames[last]);
            loops.check(frames, &caller)?;
            if frames.len() >= limit {
                return Err(Stop::FrameLimit);
            } else if work > WORK_LIMIT {
                return Err(Stop::WorkLimit);
            }
            frames.push(caller);
        }
    }

    fn innermost(&self, abi: &'static Abi) -> Option<Frame> {
        let given = |value| Recovered::Known { value, origin: Origin::Given };
        let registers = &self.capture.registers;
        let raw = registers.pc?;
        let pc = self.interrupted_pc(raw);
        Some(Frame {
            is_late: registers.is_late,
            is_thumb: registers.thumb.unwrap_or(self.target().code_address(raw) != raw),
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
    /// The number of the first frame with each fingerprint, among the first `indexed` frames.
    seen: HashMap<Fingerprint, usize>,
    indexed: usize,
}

type Fingerprint = (u64, Vec<(Register, u64)>);

impl LoopWatch {
    fn check(&mut self, frames: &[Frame], caller: &Frame) -> Result<(), Stop> {
        if caller.sp() > self.highest_sp {
            self.highest_sp = caller.sp();
            return Ok(());
        }
        for (number, frame) in frames.iter().enumerate().skip(self.indexed) {
            self.seen.entry(fingerprint(frame)).or_insert(number);
        }
        self.indexed = frames.len();
        self.seen.get(&fingerprint(caller)).map_or(Ok(()), |&number| Err(Stop::Loop(number)))
    }
}

fn fingerprint(frame: &Frame) -> Fingerprint {
    let known = |&(register, value): &(Register, Recovered)| Some((register, value.value()?));
    let mut values: Vec<_> = frame.registers.iter().filter_map(known).collect();
    values.sort_unstable();
    (frame.lookup_pc(), values)
}
