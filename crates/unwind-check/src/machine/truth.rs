//! Puts what is true of a state as rules, choosing those that a person would write.

use unwind_core::{Cfa, Expression, Rule};
use unwind_isa::effects::Reg;

use super::state::Slot;
use super::{FrameState, Machine, Value, members};

impl FrameState {
    /// Whether the caller's value of `subject` is anywhere.
    pub fn holds(&self, machine: &Machine, subject: Reg) -> bool {
        self.has(Value::entry(subject))
            || subject == machine.return_address && self.has(Value::SIGNED)
    }

    /// The CFA as `base` plus a constant, if it is one.
    pub fn cfa_from(&self, machine: &Machine, base: Reg) -> Option<Cfa> {
        let offset = Value::CFA.distance_from(self.get(base))?;
        Some(Cfa::Register { register: machine.dwarf(base), offset })
    }

    pub fn true_cfa(&self, machine: &Machine) -> Option<Cfa> {
        bases(machine).find_map(|base| self.cfa_from(machine, base)).or_else(|| {
            self.slots.iter().find_map(|slot| {
                let rest = Value::CFA.distance_from(slot.value)?;
                Some(Cfa::Expression(self.address_of(machine, slot)?.load().plus(rest)))
            })
        })
    }

    /// Whether the frame pointer has been set up as one.
    pub fn has_frame_pointer(&self, machine: &Machine) -> bool {
        let fp = self.get(machine.fp);
        Value::CFA
            .distance_from(fp)
            .is_some_and(|to_cfa| to_cfa == 0 || self.load(fp) == Value::entry(machine.fp))
    }

    /// A slot in the frame comes first, as it stays right when the register is reused.
    pub fn true_rule(&self, machine: &Machine, subject: Reg) -> Rule {
        let is_it = |value| is_callers(machine, subject, value);
        let slots = || self.slots.iter().filter(|slot| is_it(slot.value));
        let offset = |slot: &Slot| slot.address.distance_from(Value::CFA).map(Rule::Offset);
        let sp = self.get(machine.sp);
        let is_live = |slot: &&Slot| slot.address.distance_from(sp).is_none_or(|above| above >= 0);
        let computed = |slot| Some(Rule::Expression(self.address_of(machine, slot)?));
        let holder = || machine.registers().find(|&reg| is_it(self.get(reg)));
        (slots().filter(is_live).find_map(offset))
            .or_else(|| is_it(self.get(subject)).then_some(Rule::SameValue))
            .or_else(|| slots().find_map(offset))
            .or_else(|| slots().find_map(computed))
            .or_else(|| holder().map(|reg| Rule::Register(machine.dwarf(reg))))
            .unwrap_or(Rule::Undefined)
    }

    /// An expression for the slot's address.
    fn address_of(&self, machine: &Machine, slot: &Slot) -> Option<Expression> {
        let from = |base| Some((base, slot.address.distance_from(self.get(base))?));
        let (base, offset) = from(machine.fp).or_else(|| from(machine.sp))?;
        Some(Expression::register_offset(machine.dwarf(base), offset))
    }
}

fn is_callers(machine: &Machine, subject: Reg, value: Value) -> bool {
    value == Value::entry(subject) || subject == machine.return_address && value == Value::SIGNED
}

/// The registers that the CFA could be based on, the likeliest to last first.
fn bases(machine: &Machine) -> impl Iterator<Item = Reg> {
    [machine.sp, machine.fp]
        .into_iter()
        .chain(members(machine.preserved))
        .chain(machine.registers())
}
