//! One frame of a walk.

use std::sync::Arc;

use unwind_isa::Abi;
use unwind_protocol::Register;

use crate::basis::Rules;
use crate::value::{Origin, Reason, Recovered};

#[derive(Clone, Debug)]
pub struct Frame {
    /// Where the frame will go on, without Thumb or pointer authentication bits.
    pub pc: u64,
    /// The frame was stopped at `pc`, by a signal or a debugger. Otherwise it made a call, and
    /// `pc` is the return address.
    pub is_interrupted: bool,
    pub cfa: Option<u64>,
    /// The rules that lead to the caller, if any were found.
    pub rules: Option<Arc<Rules>>,
    /// It was interrupted by an instruction of its own, and `pc` is the one after that.
    pub(crate) is_late: bool,
    pub is_thumb: bool,
    pub(crate) is_innermost: bool,
    pub(crate) found_by: FoundBy,
    /// The PC as it was recovered, with its origin and any extra bits.
    pub(crate) raw_pc: Recovered,
    /// In no order. A register that is absent was never given, or is caller-saved.
    pub(crate) registers: Vec<(Register, Recovered)>,
    pub(crate) abi: &'static Abi,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FoundBy {
    Rules,
    /// The CPU pushed its registers, and the word at this address says how it padded them.
    Exception {
        status: u64,
    },
    /// Another unwinder listed it, at this position.
    List(u32),
}

impl Frame {
    /// A frame of which only the PC is known.
    pub(crate) fn at(pc: u64, is_interrupted: bool, abi: &'static Abi) -> Self {
        Self {
            pc,
            is_interrupted,
            cfa: None,
            rules: None,
            is_late: false,
            is_thumb: false,
            is_innermost: false,
            found_by: FoundBy::Rules,
            raw_pc: Recovered::Known { value: pc, origin: Origin::Given },
            registers: Vec::new(),
            abi,
        }
    }

    /// Where the PC was stored, and with which extra bits.
    pub fn raw_pc(&self) -> Recovered {
        self.raw_pc
    }

    /// The address that stands for the frame in tables. A call can be the last instruction of a
    /// function, so a return address is looked up one byte earlier.
    pub fn lookup_pc(&self) -> u64 {
        if self.is_interrupted && !self.is_late { self.pc } else { self.pc.wrapping_sub(1) }
    }

    pub fn register(&self, register: Register) -> Recovered {
        match (self.listed(register), self.raw_pc) {
            (_, Recovered::Known { origin, .. }) if self.abi.program_counter == Some(register) => {
                Recovered::Known { value: self.pc, origin }
            }
            (Some(recovered), _) => recovered,
            _ if self.is_innermost || self.abi.is_callee_saved(register) => {
                Recovered::Unknown(Reason::NotGiven)
            }
            _ => Recovered::Unknown(Reason::CallerSaved),
        }
    }

    pub fn sp(&self) -> Option<u64> {
        self.register(self.abi.stack_pointer).value()
    }

    pub(crate) fn listed(&self, register: Register) -> Option<Recovered> {
        self.registers.iter().find(|(listed, _)| *listed == register).map(|&(_, found)| found)
    }
}
