//! One step: from a frame and its rules to the caller.
//!
//! Every rule reads the frame's own registers, never one that the step has already recovered.

use unwind_core::{Cfa, Rule};
use unwind_isa::Target;
use unwind_protocol::Register;

use crate::basis::{Basis, Rules};
use crate::expression::{Machine, evaluate};
use crate::frame::Frame;
use crate::process::Process;
use crate::stop::{End, Stop};
use crate::value::{Fault, Origin, Reason, Recovered};

/// Where a rule finds a register's value.
#[derive(Clone, Copy)]
pub enum Location {
    Nowhere,
    Register(Register),
    Memory(u64),
    Value(u64),
}

/// `None` if the row has no rule for the CFA.
#[inline]
pub fn compute_cfa(cfa: &Cfa, machine: &mut impl Machine) -> Option<Result<u64, Fault>> {
    let mask = machine.target().address_mask();
    Some(match cfa {
        Cfa::Undefined => return None,
        &Cfa::Register { register, offset } => {
            let base = machine.register(register).ok_or(Fault::Register(register));
            base.map(|base| base.wrapping_add_signed(offset) & mask)
        }
        Cfa::Expression(expression) => evaluate(expression, None, machine),
    })
}

#[inline]
pub fn locate(
    register: Register,
    rule: &Rule,
    cfa: u64,
    machine: &mut impl Machine,
) -> Result<Location, Fault> {
    let mask = machine.target().address_mask();
    Ok(match rule {
        Rule::Undefined => Location::Nowhere,
        Rule::SameValue => Location::Register(register),
        Rule::Register(source) => Location::Register(*source),
        Rule::Offset(offset) => Location::Memory(cfa.wrapping_add_signed(*offset) & mask),
        Rule::ValOffset(offset) => Location::Value(cfa.wrapping_add_signed(*offset) & mask),
        Rule::Expression(code) => Location::Memory(evaluate(code, Some(cfa), machine)?),
        Rule::ValExpression(code) => Location::Value(evaluate(code, Some(cfa), machine)?),
    })
}

/// A frame as its rules see it.
pub(crate) struct Callee<'a> {
    pub process: &'a Process,
    pub frame: &'a Frame,
    pub rules: &'a Rules,
    /// The frames further in, so its length is this frame's number.
    pub inner: &'a [Frame],
    /// Registers recovered and operations run, for the walk's limit.
    pub work: usize,
}

impl Machine for Callee<'_> {
    fn target(&self) -> Target {
        self.process.target()
    }

    fn register(&mut self, register: Register) -> Option<u64> {
        self.frame.register(register).value()
    }

    fn load(&mut self, address: u64, size: u8) -> Option<u64> {
        self.process.integer(address, size)
    }

    fn bias(&self) -> u64 {
        self.rules.bias()
    }

    fn ran(&mut self, _: usize, _: &[u64]) {
        self.work += 1;
    }
}

impl<'a> Callee<'a> {
    pub(crate) fn new(process: &'a Process, frames: &'a [Frame], index: usize) -> Option<Self> {
        let frame = frames.get(index)?;
        Some(Self {
            process,
            frame,
            rules: frame.rules.as_ref()?,
            inner: &frames[..index],
            work: 0,
        })
    }

    fn number(&self) -> u32 {
        self.inner.len() as u32
    }

    pub(crate) fn cfa(&mut self) -> Result<u64, Stop> {
        let rules = self.rules;
        let cfa = compute_cfa(&rules.row.cfa, self).ok_or(Stop::NoCfaRule)?;
        cfa.map_err(Stop::Cfa)
    }

    /// Why the frame has no caller, if its rules or its link in the chain say so.
    pub(crate) fn end(&self, cfa: Option<u64>) -> Option<End> {
        if self.rules.is_outermost() {
            return Some(End::Undefined);
        }
        let Basis::FramePointer { register, .. } = self.rules.basis else { return None };
        let abi = self.frame.abi;
        let link = match register == abi.stack_pointer {
            true => cfa?.wrapping_add_signed(abi.caller_sp_offset),
            false => self.frame.register(register).value()?,
        };
        (link == 0).then_some(End::ZeroLink)
    }

    pub(crate) fn caller(&mut self, cfa: u64) -> Result<Frame, Stop> {
        let raw_pc = self.return_address(cfa)?;
        let raw = match raw_pc {
            Recovered::Known { value, .. } => value,
            Recovered::Unknown(reason) => return Err(Stop::ReturnAddress(reason)),
        };
        let unsigned = if self.rules.row.signed { self.process.strip_signature(raw) } else { raw };
        let is_interrupted = self.rules.is_signal();
        let pc = match is_interrupted {
            true => self.process.interrupted_pc(unsigned),
            false => self.process.code_address(unsigned),
        };
        if pc == 0 && !is_interrupted {
            return Err(Stop::Outermost(End::ZeroReturnAddress));
        }
        if self.returns_to_itself_for_ever(pc) {
            return Err(Stop::Loop(self.inner.len()));
        }
        Ok(Frame {
            is_thumb: self.target().arch.has_thumb && raw & 1 == 1,
            raw_pc,
            registers: self.caller_registers(cfa),
            ..Frame::at(pc, is_interrupted, self.frame.abi)
        })
    }

    /// Whether the caller at `pc` would get the same return address from the same register.
    fn returns_to_itself_for_ever(&self, pc: u64) -> bool {
        let row = &self.rules.row;
        let is_kept = |source| matches!(row.rule(source), None | Some(Rule::SameValue));
        pc == self.frame.pc
            && !self.frame.is_interrupted
            && matches!(row.rule(self.rules.return_address), Some(&Rule::Register(source)) if is_kept(source))
    }

    pub(crate) fn return_address(&mut self, cfa: u64) -> Result<Recovered, Stop> {
        let rules = self.rules;
        let column = rules.return_address;
        match rules.row.rule(column) {
            None | Some(Rule::SameValue) if self.frame.abi.program_counter == Some(column) => {
                Err(Stop::NoReturnAddressRule)
            }
            None | Some(Rule::SameValue) => Ok(self.link_register(column)),
            Some(rule) => Ok(self.recover(column, rule, cfa)),
        }
    }

    /// A CIE may make a scratch register its link register, as glibc's `rawmemchr` does on
    /// AArch64. That is a promise that the functions it calls leave the register alone.
    fn link_register(&self, register: Register) -> Recovered {
        let frames = [self.frame].into_iter().chain(self.inner.iter().rev());
        let mut values = frames.map(|frame| frame.register(register));
        let caller_saved = Recovered::Unknown(Reason::CallerSaved);
        values.find(|value| *value != caller_saved).unwrap_or(caller_saved)
    }

    pub(crate) fn recover(&mut self, register: Register, rule: &Rule, cfa: u64) -> Recovered {
        let frame = self.number();
        let known = |value, origin| Recovered::Known { value, origin };
        let failed = |fault| Recovered::Unknown(Reason::Failed { frame, fault });
        match locate(register, rule, cfa, self) {
            Err(fault) => failed(fault),
            Ok(Location::Nowhere) if self.rules.entry().is_none() => {
                Recovered::Unknown(Reason::NotTracked { frame })
            }
            Ok(Location::Nowhere) => Recovered::Unknown(Reason::Undefined { frame }),
            Ok(Location::Value(value)) => known(value, Origin::Computed { frame }),
            Ok(Location::Register(source)) if source == register => self.frame.register(register),
            Ok(Location::Register(source)) => match self.register(source) {
                Some(value) => known(value, Origin::Copied { frame, source }),
                None => failed(Fault::Register(source)),
            },
            Ok(Location::Memory(slot)) => match self.load(slot, self.frame.abi.slot_size(register))
            {
                Some(value) => known(value, Origin::Loaded { frame, slot }),
                None => failed(Fault::Memory(slot)),
            },
        }
    }

    fn caller_registers(&mut self, cfa: u64) -> Vec<(Register, Recovered)> {
        let (rules, own, abi, frame) = (self.rules, self.frame, self.frame.abi, self.number());
        let (row, column, sp) = (&rules.row, rules.return_address, abi.stack_pointer);
        let mut registers = Vec::with_capacity(abi.callee_saved.len() + 2);
        for rule in row.registers.iter().filter(|rule| rule.register != column) {
            registers.push((rule.register, self.recover(rule.register, &rule.rule, cfa)));
        }
        let target = self.target();
        let is_failed = |(register, value): &(Register, Recovered)| {
            *register == sp && matches!(value, Recovered::Unknown(Reason::Failed { .. }))
        };
        let failed_sp = (abi.cfa_gives_sp && !rules.is_signal())
            .then(|| registers.iter().position(is_failed))
            .flatten();
        if failed_sp.map(|at| registers.swap_remove(at)).is_some() || row.get(sp).is_none() {
            let value = cfa.wrapping_add_signed(abi.caller_sp_offset) & target.address_mask();
            registers.push((sp, Recovered::Known { value, origin: Origin::Cfa { frame } }));
        }
        if abi.program_counter != Some(column) {
            registers.push((column, Recovered::Unknown(Reason::OverwrittenByCall)));
        }
        for &(register, value) in &own.registers {
            if register == column || register == sp || row.get(register).is_some() {
                continue;
            }
            // The usual link register survives a call that used another, as in RISC-V millicode.
            if abi.is_callee_saved(register) || register == abi.return_address {
                let is_lost = !rules.tracks(register) && value.value().is_some();
                let lost = Recovered::Unknown(Reason::NotTracked { frame });
                registers.push((register, if is_lost { lost } else { value }));
            } else if abi.fixed.contains(&register.0) {
                registers.push((register, value));
            }
        }
        self.merge_fields(&mut registers);
        self.work += registers.len();
        registers
    }

    /// Puts the fields that the frame saved back into the register that they are part of.
    fn merge_fields(&self, registers: &mut Vec<(Register, Recovered)>) {
        let Some(fields) = self.frame.abi.fields else { return };
        let find = |registers: &[(Register, Recovered)], wanted| {
            registers.iter().position(|(it, _)| *it == wanted)
        };
        for rule in &self.rules.row.registers {
            let Some(mask) = (fields.mask)(self.target(), rule.register) else { continue };
            let Some(saved) = find(registers, rule.register).map(|at| registers[at].1) else {
                continue;
            };
            let before =
                find(registers, fields.whole).and_then(|at| registers.swap_remove(at).1.value());
            registers.push((
                fields.whole,
                match (saved, before) {
                    (Recovered::Known { value, origin }, Some(before)) => {
                        Recovered::Known { value: before & !mask | value & mask, origin }
                    }
                    _ => saved,
                },
            ));
        }
    }
}
