//! Chooses the rules that lead from a frame to its caller.

mod code;
mod entry;
mod frame_pointer;
mod table;
mod trampoline;

use std::collections::HashMap;
use std::sync::Arc;

use unwind_isa::Abi;
use unwind_protocol::scenario::Method;

use crate::basis::{Basis, Rules};
use crate::frame::Frame;
use crate::process::Process;
use crate::stop::{End, Stop};
use crate::value::{Origin, Recovered};

pub(crate) use trampoline::reports_late;

/// Finds each frame's rules by one method, and remembers them, as recursion repeats PCs.
pub(crate) struct Finder<'a> {
    process: &'a Process,
    abi: &'static Abi,
    method: Method,
    found: HashMap<(u64, bool), Arc<Rules>>,
}

impl<'a> Finder<'a> {
    pub(crate) fn new(process: &'a Process, abi: &'static Abi, method: Method) -> Self {
        Self { process, abi, method, found: HashMap::new() }
    }

    pub(crate) fn find(&mut self, frame: &Frame) -> Result<Arc<Rules>, Stop> {
        let key = (frame.lookup_pc(), frame.is_interrupted);
        if let Some(rules) = self.found.get(&key) {
            return Ok(rules.clone());
        }
        let rules = Arc::new(match self.method {
            Method::FramePointer => self.by_chain(frame)?,
            _ => self.by_tables(frame)?,
        });
        self.found.insert(key, rules.clone());
        Ok(rules)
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
