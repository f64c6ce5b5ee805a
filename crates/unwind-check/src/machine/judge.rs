//! Asks whether a row recovers the right values from a state.
//!
//! The question is never whether the row is the one that we would have written: a register that
//! is both intact and saved may be described either way.

use unwind_core::{Algebra, EntryInfo, Row, RowKind, Rule};
use unwind_isa::Target;
use unwind_isa::effects::Reg;
use unwind_protocol::{Address, Register};

use super::state::Slot;
use super::{Base, FrameState, Machine, SIGNING, Subjects, Value, members};

/// A row, and what it shares with the other rows of its entry.
#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    pub row: &'a Row,
    pub info: &'a EntryInfo,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Judgement {
    pub wrong: Subjects,
    /// The part of `wrong` where the rule gives something nameless. That is the right value after
    /// all if the code got it back in a way that effects do not show.
    pub inexact: Subjects,
    /// The rule needs a value or an operation that is not followed.
    pub unsure: Subjects,
    /// The caller's value is in no register and no slot, so no rule could be right.
    pub lost: Subjects,
}

impl Judgement {
    fn blame(&mut self, subject: Reg, found: Value) {
        self.wrong |= subject.bit();
        if !found.is_exact() {
            self.inexact |= subject.bit();
        }
    }
}

impl<'a> Rules<'a> {
    /// The column that describes `subject`.
    pub fn column(self, machine: &Machine, subject: Reg) -> Register {
        if subject == machine.return_address {
            return self.info.return_address;
        }
        let own = machine.dwarf(subject);
        if let Some([usual, whole]) = machine.field_columns(subject) {
            let mut columns = [own, usual, whole].into_iter();
            return columns.find(|&column| self.row.get(column).is_some()).unwrap_or(usual);
        }
        machine.first_half(own).filter(|&half| self.row.get(half).is_some()).unwrap_or(own)
    }

    pub fn rule(self, machine: &Machine, subject: Reg) -> &'a Rule {
        self.row.rule(self.column(machine, subject)).unwrap_or(&Rule::SameValue)
    }

    /// While the CFA is wrong, the rules that depend on it are not judged: it is the one cause.
    pub fn judge(self, machine: &Machine, state: &FrameState, pc: Address) -> Judgement {
        let mut judgement = Judgement::default();
        if matches!(self.row.kind, RowKind::Outermost | RowKind::CannotUnwind) {
            return judgement;
        }
        let stopped = Stopped { machine, state, pc };
        let Some((cfa, implied)) = self.frame(stopped) else {
            return Judgement { unsure: machine.sp.bit(), ..judgement };
        };
        if implied != Value::CFA {
            match state.true_cfa(machine) {
                Some(_) => judgement.blame(machine.sp, implied),
                None => judgement.lost = machine.sp.bit(),
            }
            return judgement;
        }
        for subject in members(machine.preserved | machine.return_address.bit()) {
            let column = self.column(machine, subject);
            let rule = self.rule(machine, subject);
            if *rule != Rule::Undefined && self.info.tracks(column) {
                // A column that stands for several registers leaves each where it is.
                let stays = *rule == Rule::SameValue && machine.fields.contains(&subject);
                let column = if stays { machine.dwarf(subject) } else { column };
                match stopped.recover(column, rule, cfa) {
                    Some(found) => self.compare(stopped, subject, found, &mut judgement),
                    None => judgement.unsure |= subject.bit(),
                }
            }
        }
        judgement
    }

    fn compare(self, stopped: Stopped, subject: Reg, found: Value, judgement: &mut Judgement) {
        let Stopped { machine, state, .. } = stopped;
        let is_return_address = subject == machine.return_address;
        if machine.is_callers(subject, found) {
            if is_return_address && self.row.signed != (found == Value::SIGNED) {
                judgement.wrong |= SIGNING;
            }
        } else if state.holds(machine, subject) {
            judgement.blame(subject, found);
        } else if is_return_address
            && self.info.return_address == machine.abi.return_address
            && *self.rule(machine, subject) == Rule::SameValue
        {
            // The link register is overwritten, and the table could have said that it is gone.
            judgement.blame(subject, Value::OTHER);
        } else {
            judgement.lost |= subject.bit();
        }
    }

    /// The CFA, and the CFA that the caller's stack pointer implies. A rule for that pointer frees
    /// the CFA to be anything, except where every function has such a rule.
    fn frame(self, stopped: Stopped) -> Option<(Value, Value)> {
        let cfa = stopped.cfa(&self.row.cfa)?;
        let abi = stopped.machine.abi;
        let sp = abi.stack_pointer;
        match self.row.rule(sp) {
            _ if abi.cfa_gives_sp && cfa != Value::CFA => Some((cfa, cfa)),
            None | Some(Rule::Undefined | Rule::SameValue) => Some((cfa, cfa)),
            Some(rule) => {
                Some((cfa, stopped.add(stopped.recover(sp, rule, cfa)?, -abi.caller_sp_offset)))
            }
        }
    }

    /// A state of which the row is true, for code whose way in is not known.
    pub fn assume(self, machine: &Machine, pc: Address) -> Option<FrameState> {
        // With a name for every register, the CFA comes out as one of them plus a constant.
        let mut named = FrameState::blank(machine);
        machine.registers().for_each(|reg| named.put(reg, Value::entry(reg)));
        let cfa = Stopped { machine, state: &named, pc }.cfa(&self.row.cfa)?;
        let Base::Entry(base) = cfa.base else { return None };

        let mut state = FrameState::at_entry(machine);
        state.slots.clear();
        state.put(machine.sp, Value::new(Base::Moved(u16::MAX)));
        for subject in members(machine.preserved | machine.return_address.bit()) {
            let is_signed = self.row.signed && subject == machine.return_address;
            let value = if is_signed { Value::SIGNED } else { Value::entry(subject) };
            let is_field = machine.fields.contains(&subject);
            let copy = if is_field { Value::new(Base::Fields(u8::MAX)) } else { value };
            match *self.rule(machine, subject) {
                Rule::Offset(offset) => {
                    state
                        .slots
                        .push(Slot { address: machine.add(Value::CFA, offset), value: copy });
                }
                Rule::Register(holder) => state.put(machine.reg(holder)?, copy),
                Rule::SameValue if is_field => {}
                Rule::SameValue => state.put(machine.reg(self.column(machine, subject))?, value),
                Rule::Undefined => {}
                Rule::ValOffset(_) | Rule::Expression(_) | Rule::ValExpression(_) => return None,
            }
        }
        match self.row.rule(machine.abi.stack_pointer) {
            _ if !machine.abi.cfa_gives_sp => {}
            Some(&Rule::Offset(offset)) => state
                .slots
                .push(Slot { address: machine.add(Value::CFA, offset), value: machine.entry_sp() }),
            Some(&Rule::Register(holder)) => state.put(machine.reg(holder)?, machine.entry_sp()),
            _ => {}
        }
        state.put(base, machine.add(Value::CFA, -i64::from(cfa.offset)));
        Some(state)
    }
}

/// The state as a rule sees it when the program is stopped at `pc`.
#[derive(Clone, Copy)]
struct Stopped<'a> {
    machine: &'a Machine,
    state: &'a FrameState,
    pc: Address,
}

impl Algebra for Stopped<'_> {
    type Value = Value;

    fn target(&self) -> Target {
        self.machine.target
    }

    fn number(&self, number: i64) -> Value {
        self.machine.number(number)
    }

    fn as_number(&self, value: &Value) -> Option<i64> {
        value.as_number()
    }

    fn register(&self, register: Register) -> Option<Value> {
        if Some(register) == self.machine.abi.program_counter {
            return Some(self.number(self.pc.0 as i64));
        } else if self
            .machine
            .abi
            .keep_no_word
            .is_some_and(|(low, high)| (low..=high).contains(&register.0))
        {
            return Some(Value::OTHER);
        }
        Some(self.state.get(self.machine.reg(register)?)).filter(|&value| value != Value::UNSURE)
    }

    fn add(&self, value: Value, amount: i64) -> Value {
        self.machine.add(value, amount)
    }

    fn align(&self, value: Value, bits: u8) -> Option<Value> {
        self.machine.align(value, bits)
    }

    /// Memory that is not the stack is not followed, nor was another stack before the switch to it.
    fn load(&self, address: Value) -> Option<Value> {
        if self.state.switched && matches!(address.base, Base::Moved(_)) {
            return Some(self.state.load(address)).filter(|value| value.is_known());
        }
        (address.is_stack_address() || address.is_callers()).then(|| self.state.load(address))
    }
}
