//! Chooses the rules that lead from a frame to its caller.

mod code;
mod entry;
mod frame_pointer;
pub(crate) mod table;
mod trampoline;

use std::collections::HashMap;
use std::sync::Arc;

use unwind_core::EntryId;
use unwind_isa::Abi;
use unwind_protocol::Format;
use unwind_protocol::scenario::Method;

use crate::basis::{Basis, Rules};
use crate::frame::Frame;
use crate::process::Process;
use crate::stop::{End, Stop};
use crate::value::{Origin, Recovered};

pub(crate) use trampoline::reports_late;

/// The rules for each address, and for whether it was interrupted. Recursion and samples repeat them.
#[derive(Default)]
pub struct Found(HashMap<(u64, bool), Result<Arc<Rules>, Stop>>);

impl Found {
    pub(crate) fn prefer(&mut self, place: (u64, bool), rules: Arc<Rules>) {
        self.0.insert(place, Ok(rules));
    }
}

impl Process {
    /// The rules that the tables give for a frame that is stopped at `pc`, or that returns to it.
    pub fn rules_at(
        &self,
        pc: u64,
        is_interrupted: bool,
        method: Method,
        found: &mut Found,
    ) -> Option<Arc<Rules>> {
        let abi = self.target().abi()?;
        let mut finder =
            Finder { process: self, abi, method, needs_tables: true, chooser: None, found };
        finder.find(&Frame::at(pc, is_interrupted, abi)).ok()
    }
}

/// Picks the entry for an address of the running program, in the module that lies there.
pub type Chooser<'a> = &'a dyn Fn(u64) -> Option<(Format, EntryId)>;

/// Finds each frame's rules by one method.
pub(crate) struct Finder<'a> {
    pub process: &'a Process,
    pub abi: &'static Abi,
    pub method: Method,
    /// Code with no table is not followed, but for a linker's stubs.
    pub needs_tables: bool,
    /// If set, no other entry is used.
    pub chooser: Option<Chooser<'a>>,
    pub found: &'a mut Found,
}

impl Finder<'_> {
    pub(crate) fn find(&mut self, frame: &Frame) -> Result<Arc<Rules>, Stop> {
        let key = (frame.lookup_pc(), frame.is_interrupted);
        if let Some(rules) = self.found.0.get(&key) {
            return rules.clone();
        }
        let rules = match self.method {
            _ if let Some(chooser) = self.chooser => self.by_choice(frame, chooser),
            Method::FramePointer => self.by_chain(frame),
            _ => self.by_tables(frame),
        };
        let rules = rules.map(Arc::new);
        // There is no end to the addresses that wrong rules lead to.
        if !matches!(rules, Err(Stop::OutsideCode)) {
            self.found.0.insert(key, rules.clone());
        }
        rules
    }

    fn by_choice(&self, frame: &Frame, chooser: Chooser) -> Result<Rules, Stop> {
        let (process, address) = (self.process, frame.lookup_pc());
        let chosen = |program, _| {
            let (format, id) = chooser(address)?;
            Some((unwind_core::Program::table(program, format)?, id))
        };
        let listed = table::find_among(process, address, chosen);
        trampoline::recognise(process, self.abi, frame, &listed).map_or(listed, Ok)
    }

    /// Where there is a table to compare with, the chain is followed blindly, as a profiler does.
    fn by_chain(&self, frame: &Frame) -> Result<Rules, Stop> {
        let process = self.process;
        let chain = frame_pointer::follow(process, self.abi, frame)?;
        let is_bare = frame.is_interrupted && table::find(process, Method::Auto, frame.pc).is_err();
        let derived = is_bare.then(|| code::derive(process, frame)).flatten();
        let off_chain = derived.filter(|it| it.record.is_some() && !it.is_on_chain);
        Ok(off_chain.and_then(|it| code::rules(process, frame, &it)).unwrap_or(chain))
    }

    /// A return address that was put there by hand, as a fiber's first is.
    fn is_planted(&self, frame: &Frame, listed: &Result<Rules, Stop>) -> bool {
        let is_edited = || match frame.raw_pc {
            Recovered::Known { origin: Origin::Loaded { slot, .. }, .. } => {
                self.process.capture.memory.is_edited(slot, 1)
            }
            _ => !self.process.capture.edits.registers.is_empty(),
        };
        !frame.is_interrupted
            && self.process.preferred.is_none()
            && listed.as_ref().ok().is_none_or(|rules| {
                rules.ends_at(frame.pc) && !rules.is_signal() && !rules.is_outermost()
            })
            && !is_edited()
            && code::was_never_called(self.process, frame, listed.is_err())
    }

    fn by_tables(&self, frame: &Frame) -> Result<Rules, Stop> {
        let listed = table::find(self.process, self.method, frame.lookup_pc());
        if let Some(rules) = trampoline::recognise(self.process, self.abi, frame, &listed) {
            return Ok(rules);
        }
        match listed {
            _ if self.is_planted(frame, &listed) => Err(Stop::NeverCalled(frame.pc)),
            Err(Stop::NoEntry | Stop::CannotUnwind(_)) if self.process.starts_in(frame) => {
                Err(Stop::Outermost(End::EntryFunction))
            }
            Err(stop) if self.needs_tables => {
                entry::in_plt_stub(self.process, self.abi, frame).ok_or(stop)
            }
            Err(stop) if self.method == Method::Auto => self.without_tables(frame, stop),
            Ok(rules) if self.method == Method::Auto => {
                Ok(entry::before_prologue(self.process, frame, rules))
            }
            _ => listed,
        }
    }

    fn without_tables(&self, frame: &Frame, stop: Stop) -> Result<Rules, Stop> {
        match stop {
            Stop::OutsideCode if frame.is_interrupted && self.process.cannot_run(frame.pc) => {
                Ok(entry::rules(Basis::FunctionEntry, self.abi))
            }
            Stop::NoEntry | Stop::NotInLink | Stop::CannotUnwind(_) => {
                entry::in_plt_stub(self.process, self.abi, frame)
                    .or_else(|| {
                        let derived = code::derive(self.process, frame);
                        let rules =
                            derived.as_ref().and_then(|it| code::rules(self.process, frame, it));
                        let record = derived.filter(|it| !it.is_stripped).and_then(|it| it.record);
                        let may_fall_back = stop != Stop::NotInLink;
                        rules.or_else(|| {
                            frame_pointer::fall_back(self.process, frame, record)
                                .filter(|_| may_fall_back)
                        })
                    })
                    .ok_or(stop)
            }
            _ => Err(stop),
        }
    }
}
