//! Chooses the rules that lead from a frame to its caller.
//!
//! Frame pointer chains and signal contexts are written as rows too, so that one step serves
//! every method and every CPU.

mod entry;
mod frame_pointer;
mod prologue;
mod table;
mod trampoline;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use unwind_core::{Cfa, EntryInfo, Origin, RegisterRule, Row, RowKind, Rule};
use unwind_isa::Abi;
use unwind_protocol::scenario::Method;
use unwind_protocol::{Address, Format, Register};

pub(crate) use self::table::formats;
use crate::{Frame, Process, Stop};

/// Stands for the PC in a signal context, on CPUs that give it no DWARF number.
pub(crate) const INTERRUPTED_PC: Register = Register(u16::MAX);

#[derive(Clone, Debug)]
pub struct Rules {
    pub basis: Basis,
    pub row: Row,
    /// The column that gives the caller's PC.
    pub return_address: Register,
}

/// Where a frame's rules come from.
#[derive(Clone, Debug)]
pub enum Basis {
    Table(TableEntry),
    FramePointer {
        /// The register that points at the chain's next link.
        register: Register,
        /// The automatic method found no table, and saw that the function keeps the chain.
        is_fallback: bool,
    },
    /// The instructions in `code` return from a signal handler.
    Trampoline {
        code: Range<u64>,
    },
    /// The PC is where no code can be, so everything is as the call left it.
    FunctionEntry,
    /// The PC is in a PLT stub, for which the linker wrote no entry.
    PltStub,
}

#[derive(Clone, Debug)]
pub struct TableEntry {
    /// A position in the layout's list of modules.
    pub module: usize,
    pub bias: u64,
    pub format: Format,
    pub id: unwind_core::EntryId,
    pub range: Range<Address>,
    pub info: EntryInfo,
    /// The entry describes a frame that the function has yet to make, so its row is not used.
    pub is_premature: bool,
}

impl Rules {
    pub fn entry(&self) -> Option<&TableEntry> {
        match &self.basis {
            Basis::Table(entry) => Some(entry),
            _ => None,
        }
    }

    pub fn is_signal(&self) -> bool {
        self.row.kind == RowKind::Signal
    }

    pub(crate) fn bias(&self) -> u64 {
        self.entry().map_or(0, |entry| entry.bias)
    }

    /// Whether silence about `register` means that the frame leaves it alone.
    pub(crate) fn tracks(&self, register: Register) -> bool {
        match &self.basis {
            Basis::Table(entry) => entry.info.tracks(register),
            Basis::FramePointer { .. } | Basis::Trampoline { .. } => false,
            Basis::FunctionEntry | Basis::PltStub => true,
        }
    }

    /// Rules that no table holds.
    fn implied(
        basis: Basis,
        cfa: Cfa,
        return_address: Register,
        rules: impl IntoIterator<Item = (Register, Rule)>,
    ) -> Self {
        let implied = |(register, rule)| RegisterRule { register, rule, origin: Origin::Implied };
        let mut registers: Vec<_> = rules.into_iter().map(implied).collect();
        registers.sort_by_key(|rule| rule.register);
        Self { basis, row: Row { cfa, registers, ..Row::default() }, return_address }
    }
}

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
                Err(Stop::Outermost(crate::End::EntryFunction))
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
                Ok(entry::rules(Basis::FunctionEntry, self.abi, 0))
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
