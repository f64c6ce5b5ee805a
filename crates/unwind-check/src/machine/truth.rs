//! Puts what is true of a state as rules, choosing those that a person would write.

use unwind_core::{Cfa, Expression, Origin, Row, Rule};
use unwind_isa::Chain;
use unwind_isa::effects::Reg;

use unwind_protocol::Register;

use super::state::Slot;
use super::{FrameState, Machine, VECTOR_LENGTH, Value, members};

impl FrameState {
    /// Whether the caller's value of `subject` is anywhere.
    pub fn holds(&self, machine: &Machine, subject: Reg) -> bool {
        let in_registers = machine.registers().map(|reg| self.get(reg));
        let mut values = self.slots.iter().map(|slot| slot.value).chain(in_registers);
        values.any(|value| machine.is_callers(subject, value))
    }

    /// The CFA as `base` plus a constant, if it is one.
    pub fn cfa_from(&self, machine: &Machine, base: Reg) -> Option<Cfa> {
        let offset = Value::CFA.distance_from(self.get(base))?;
        let register = machine.dwarf(base);
        Some(match self.in_vectors(machine, offset) {
            Some((length, count, rest)) => Cfa::Expression(
                Expression::register_offset(register, rest).plus_times(length, count),
            ),
            None => Cfa::Register { register, offset },
        })
    }

    /// The register with the vector length, how many of that a distance has, and the rest.
    fn in_vectors(&self, machine: &Machine, distance: i64) -> Option<(Register, i64, i64)> {
        let length = machine.abi.vector_length.filter(|_| self.is_scaled)?;
        let count = (distance + VECTOR_LENGTH / 2).div_euclid(VECTOR_LENGTH);
        (count != 0).then_some((length, count, distance - count * VECTOR_LENGTH))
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

    /// Whether the frame pointer leads to a frame record, or the stack pointer to a back link.
    pub fn is_on_chain(&self, machine: &Machine) -> bool {
        let (sp, fp) = (self.get(machine.sp), self.get(machine.fp));
        let word = |base, offset| self.load(machine.add(base, offset));
        match machine.target.arch.chain {
            Chain::Back { links, .. } => {
                links.iter().any(|back| word(sp, back.link) == machine.entry_sp())
            }
            Chain::Records(records) => records
                .iter()
                .filter(|record| record.is_thumb == machine.is_thumb())
                .any(|record| {
                    word(fp, record.link) == Value::entry(machine.fp)
                        && record.return_address.is_some_and(|offset| {
                            // GCC copies the return address into a realigned frame, out of sight.
                            !fp.is_exact()
                                || machine.is_callers(machine.return_address, word(fp, offset))
                        })
                }),
        }
    }

    /// The rules that a person would write. `None` if there can be none for the CFA or the return
    /// address.
    pub fn true_row(&self, machine: &Machine, cfa: Option<Cfa>) -> Option<Row> {
        let mut row = Row { cfa: cfa?, signed: self.has(Value::SIGNED), ..Row::default() };
        for subject in members(machine.preserved | machine.return_address.bit()) {
            let rule = self.true_rule(machine, subject);
            if rule != Rule::SameValue {
                row.set(machine.dwarf(subject), rule, Origin::Implied);
            }
        }
        (row.rule(machine.abi.return_address) != Some(&Rule::Undefined)).then_some(row)
    }

    /// A slot in the frame comes first, as it stays right when the register is reused.
    pub fn true_rule(&self, machine: &Machine, subject: Reg) -> Rule {
        let is_it = |value| machine.is_callers(subject, value);
        let slots = || self.slots.iter().filter(|slot| is_it(slot.value));
        let offset = |slot: &Slot| {
            let distance = slot.address.distance_from(Value::CFA)?;
            Some(match self.in_vectors(machine, distance) {
                Some((length, count, rest)) => Rule::Expression(
                    Expression(Default::default()).plus_times(length, count).plus(rest),
                ),
                None => Rule::Offset(distance),
            })
        };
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

    /// Where the caller's stack pointer is saved, on a CPU whose functions save it.
    pub fn saved_sp(&self, machine: &Machine) -> Option<Rule> {
        let slots = self.slots.iter().filter(|slot| slot.value == machine.entry_sp());
        let offsets = slots.filter_map(|slot| slot.address.distance_from(Value::CFA));
        let in_save_area =
            offsets.filter(|offset| (1 - machine.abi.entry_cfa_offset..0).contains(offset));
        in_save_area.max().filter(|_| machine.abi.cfa_gives_sp).map(Rule::Offset)
    }

    /// An expression for the slot's address.
    fn address_of(&self, machine: &Machine, slot: &Slot) -> Option<Expression> {
        let from = |base| Some((base, slot.address.distance_from(self.get(base))?));
        let (base, offset) = from(machine.fp).or_else(|| from(machine.sp))?;
        Some(Expression::register_offset(machine.dwarf(base), offset))
    }
}

/// The registers that the CFA could be based on, the likeliest to last first.
fn bases(machine: &Machine) -> impl Iterator<Item = Reg> {
    [machine.sp, machine.fp]
        .into_iter()
        .chain(members(machine.preserved))
        .chain(machine.registers())
}
