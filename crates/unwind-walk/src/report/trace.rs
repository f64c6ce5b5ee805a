//! Runs a frame's rules again, to see what they read and how their expressions go.

use std::ops::Range;
use std::sync::Arc;

use unwind_core::code::LONGEST_CALL;
use unwind_core::{Program, RegisterRule};
use unwind_isa::Target;
use unwind_protocol::stack::SlotRole;
use unwind_protocol::{Address, Register};

use super::Report;
use crate::basis::Basis;
use crate::expression::Machine;
use crate::frame::FoundBy;
use crate::step::{Callee, Location, compute_cfa, locate};
use crate::stop::Stop;
use crate::value::{Origin, Recovered};

/// Memory that a frame's rules read, or tried to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub address: u64,
    pub size: u8,
    pub role: SlotRole,
}

/// One operation of an expression, as it ran.
pub(super) struct Operation {
    pub offset: usize,
    /// Bottom first.
    pub stack: Vec<u64>,
    pub read: Option<u64>,
}

/// What running one rule did.
#[derive(Default)]
pub(super) struct Trace {
    pub operations: Vec<Operation>,
    /// The address and size of each load by the expression.
    pub loads: Vec<(u64, u8)>,
    /// Where the rule says that the register is saved.
    pub slot: Option<u64>,
}

struct Tracer<'a> {
    callee: Callee<'a>,
    trace: Trace,
    last_read: Option<u64>,
}

impl Machine for Tracer<'_> {
    fn target(&self) -> Target {
        self.callee.target()
    }

    fn register(&mut self, register: Register) -> Option<u64> {
        self.callee.register(register)
    }

    fn load(&mut self, address: u64, size: u8) -> Option<u64> {
        self.trace.loads.push((address, size));
        self.last_read = Some(address);
        self.callee.load(address, size)
    }

    fn bias(&self) -> u64 {
        self.callee.bias()
    }

    fn ran(&mut self, offset: usize, stack: &[u64]) {
        /// More of an expression's stack than this is not shown.
        const DEPTH: usize = 16;
        let stack = stack[stack.len().saturating_sub(DEPTH)..].to_vec();
        let read = self.last_read.take();
        self.trace.operations.push(Operation { offset, stack, read });
    }
}

impl<'a> Report<'a> {
    pub(super) fn callee(&self, index: usize) -> Option<Callee<'a>> {
        Callee::new(self.process, &self.walk.frames, index)
    }

    fn trace(&self, index: usize, run: impl FnOnce(&mut Tracer) -> Option<u64>) -> Trace {
        let Some(callee) = self.callee(index) else { return Trace::default() };
        let mut tracer = Tracer { callee, trace: Trace::default(), last_read: None };
        let slot = run(&mut tracer);
        Trace { slot, ..tracer.trace }
    }

    pub(super) fn trace_cfa(&self, index: usize) -> Trace {
        self.trace(index, |tracer| compute_cfa(&tracer.callee.rules.row.cfa, tracer).and(None))
    }

    pub(super) fn trace_rule(&self, index: usize, rule: &RegisterRule) -> Trace {
        self.trace(index, |tracer| {
            match locate(rule.register, &rule.rule, self.frame(index).cfa?, tracer) {
                Ok(Location::Memory(address)) => Some(address),
                _ => None,
            }
        })
    }

    /// The memory that the walk depends on, a signal trampoline's instructions included.
    pub fn words_read(&self) -> Vec<Range<u64>> {
        let mut ranges = Vec::new();
        for index in 0..self.walk.frames.len() {
            let slots = self.slots(index).into_iter();
            ranges.extend(
                slots.map(|slot| slot.address..slot.address.saturating_add(slot.size.into())),
            );
            if let Some(Basis::Trampoline { code }) = self.rules(index).map(|rules| &rules.basis) {
                ranges.push(code.clone());
            }
            if let FoundBy::Exception { status } = self.frame(index).found_by {
                ranges.push(status..status.saturating_add(self.frame(index).abi.word.into()));
            }
        }
        ranges
    }

    /// The code that rules were derived from, once each, and the code before a planted address.
    pub fn code_followed(&self) -> Vec<(&'a Arc<Program>, Range<Address>)> {
        let mut code: Vec<(&Arc<Program>, _)> = Vec::new();
        let mut add = |program: &'a Arc<Program>, part: Range<Address>| {
            if !code.iter().any(|(other, known)| Arc::ptr_eq(other, program) && *known == part) {
                code.push((program, part));
            }
        };
        for frame in &self.walk.frames {
            let parts = match frame.rules.as_ref().map(|rules| &rules.basis) {
                Some(Basis::Code { parts, .. }) => parts,
                Some(Basis::PltStub { code }) => std::slice::from_ref(code),
                _ => continue,
            };
            if let Some((program, _)) = self.process.program_at(frame.lookup_pc()) {
                parts.iter().for_each(|part| add(program, part.clone()));
            }
        }
        // Where no symbol says where a function starts, the call of it was looked at.
        for [frame, caller] in self.walk.frames.array_windows() {
            let is_inferred = match frame.rules.as_ref().map(|rules| &rules.basis) {
                Some(Basis::Table(entry)) => entry.is_premature,
                basis => matches!(basis, Some(Basis::Code { .. })),
            };
            if is_inferred
                && self.process.function_start(frame.lookup_pc()).is_none()
                && let Some((program, after)) = self.process.program_at(caller.pc)
            {
                add(program, Address(after.0.saturating_sub(LONGEST_CALL))..after);
            }
        }
        if let Stop::NeverCalled(start) = self.walk.stop
            && let Some((program, start)) = self.process.program_at(start)
        {
            add(program, Address(start.0.saturating_sub(LONGEST_CALL))..start);
        }
        code
    }

    /// Where the CPU pushed the registers of a frame that an exception interrupted.
    fn pushed(&self, index: usize) -> impl Iterator<Item = Slot> {
        let frame = self
            .walk
            .frames
            .get(index)
            .filter(|it| matches!(it.found_by, FoundBy::Exception { .. }));
        frame.into_iter().flat_map(|frame| {
            frame.registers.iter().filter_map(|&(register, value)| {
                let Recovered::Known { origin: Origin::Pushed { slot }, .. } = value else {
                    return None;
                };
                let is_pc = Some(register) == frame.abi.program_counter;
                let role = if is_pc { SlotRole::ReturnAddress } else { SlotRole::Saved(register) };
                Some(Slot { address: slot, size: frame.abi.word, role })
            })
        })
    }

    /// The slots of a frame's rules, those of saved registers first.
    pub fn slots(&self, index: usize) -> Vec<Slot> {
        let Some(rules) = self.rules(index) else { return Vec::new() };
        let loads = |trace: Trace, role| {
            trace.loads.into_iter().map(move |(address, size)| Slot { address, size, role })
        };
        let mut saved = Vec::new();
        let mut operands = Vec::from_iter(loads(self.trace_cfa(index), SlotRole::Cfa));
        for rule in &rules.row.registers {
            let (register, trace) = (rule.register, self.trace_rule(index, rule));
            let role = match register == rules.return_address {
                true => SlotRole::ReturnAddress,
                false => SlotRole::Saved(register),
            };
            let size = self.frame(index).abi.slot_size(register);
            saved.extend(trace.slot.map(|address| Slot { address, size, role }));
            operands.extend(loads(trace, SlotRole::Operand(register)));
        }
        saved.extend(self.pushed(index + 1));
        saved.extend(operands);
        saved
    }
}
