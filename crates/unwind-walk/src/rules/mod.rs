//! Chooses the rules that lead from a frame to its caller.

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
        let key = (frame.pc, frame.is_interrupted);
        if let Some(rules) = self.found.get(&key) {
            return Ok(rules.clone());
        }
        let rules = Arc::new(match self.method {
            Method::FramePointer => frame_pointer::follow(self.process, self.abi, frame)?,
            _ => self.by_tables(frame)?,
        });
        self.found.insert(key, rules.clone());
        Ok(rules)
    }

    fn by_tables(&self, frame: &Frame) -> Result<Rules, Stop> {
        let listed = table::find(self.process, self.method, frame.lookup_pc());
        if let Some(rules) = trampoline::recognise(self.process, self.abi, frame, &listed) {
            return Ok(rules);
        }
        match listed {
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
            Stop::NoEntry | Stop::CannotUnwind(_) => {
                entry::in_plt_stub(self.process, self.abi, frame)
                    .or_else(|| frame_pointer::fall_back(self.process, self.abi, frame))
                    .ok_or(stop)
            }
            _ => Err(stop),
        }
    }
}
