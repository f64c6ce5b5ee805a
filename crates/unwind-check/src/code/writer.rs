//! A row as an assembler would have it, and the directives that bring it in line with a state.

use unwind_core::{Cfa, EntryInfo, Origin, Row, Rule, Wording};
use unwind_isa::Directive;
use unwind_protocol::{Address, Register};

use super::Instruction;
use crate::machine::{FrameState, Machine, Rules, SIGNING, Subjects, members};

/// Stands for a rule that the assembler may have moved. No slot is there, so it is stated afresh.
const MOVED: Rule = Rule::Offset(1);

pub(super) struct Writer<'a> {
    machine: &'a Machine,
    info: EntryInfo,
    pub row: Row,
    /// The registers whose saves are described as soon as they are made, and undone when they end.
    pub eager: Subjects,
    /// What the function is not seen to restore. It may only seem lost, so it is not called so.
    pub unproven: Subjects,
    pub has_relative_saves: bool,
    /// The CFA's offset by the table's directives alone.
    stated_offset: i64,
    remembered: Vec<(Row, i64)>,
    directives: Vec<Directive>,
}

impl<'a> Writer<'a> {
    pub fn new(machine: &'a Machine, info: EntryInfo, row: Row) -> Self {
        let (remembered, directives) = Default::default();
        let stated_offset = machine.abi.entry_cfa_offset;
        Self {
            machine,
            info,
            row,
            eager: 0,
            unproven: 0,
            has_relative_saves: false,
            stated_offset,
            remembered,
            directives,
        }
    }

    pub fn rules(&self) -> Rules<'_> {
        Rules { row: &self.row, info: &self.info }
    }

    pub fn judge(&self, state: &FrameState, pc: Address) -> Subjects {
        self.rules().judge(self.machine, state, pc).wrong
    }

    pub fn finish(&mut self, index: usize) -> Option<(usize, Vec<Directive>)> {
        (!self.directives.is_empty()).then(|| (index, std::mem::take(&mut self.directives)))
    }

    /// Obeys one of the table's own directives, which lies between its rows `before` and `after`.
    pub fn follow(&mut self, directive: &Directive, is_relative: bool, [before, after]: [&Row; 2]) {
        self.row.kind = after.kind;
        match (directive, &mut self.row.cfa) {
            (&Directive::DefCfa(register, offset), ours) => {
                (*ours, self.stated_offset) = (Cfa::Register { register, offset }, offset);
            }
            (&Directive::DefCfaOffset(stated), ours) => {
                let change =
                    stated.wrapping_sub(std::mem::replace(&mut self.stated_offset, stated));
                if let Cfa::Register { offset, .. } = ours {
                    *offset = if is_relative { offset.wrapping_add(change) } else { stated };
                }
            }
            (&Directive::DefCfaRegister(base), Cfa::Register { register, .. }) => *register = base,
            (Directive::DefCfaRegister(_), ours) => ours.clone_from(&after.cfa),
            (Directive::RememberState, _) => {
                self.remembered.push((self.row.clone(), self.stated_offset));
            }
            (Directive::RestoreState, _) => {
                if let Some(remembered) = self.remembered.pop() {
                    (self.row, self.stated_offset) = remembered;
                }
            }
            (Directive::NegateRaState, _) => self.row.signed ^= true,
            (&Directive::Undefined(column), _) => self.put(column, Some(Rule::Undefined)),
            (&Directive::SameValue(column), _) => self.put(column, Some(Rule::SameValue)),
            (&Directive::Offset(column, _), &mut Cfa::Register { offset, .. })
                if self.has_relative_saves && offset != self.stated_offset =>
            {
                self.put(column, Some(MOVED));
            }
            (&Directive::Offset(column, at), _) => self.put(column, Some(Rule::Offset(at))),
            (&Directive::ValOffset(column, at), _) => self.put(column, Some(Rule::ValOffset(at))),
            (&Directive::Register(column, from), _) => self.put(column, Some(Rule::Register(from))),
            (&Directive::Restore(column), _) => {
                self.put(column, Row::at_entry(self.machine.abi).rule(column).cloned());
            }
            (Directive::Escape(..), _) => self.copy_changes(before, after),
            _ => {}
        }
    }

    fn copy_changes(&mut self, before: &Row, after: &Row) {
        if matches!(after.cfa, Cfa::Expression(_)) && before.cfa_origin != after.cfa_origin {
            self.row.cfa.clone_from(&after.cfa);
        }
        if before.signed != after.signed {
            self.row.signed = after.signed;
        }
        for rule in after.registers.iter().filter(|&it| before.get(it.register) != Some(it)) {
            self.put(rule.register, Some(rule.rule.clone()));
        }
    }

    fn put(&mut self, register: Register, rule: Option<Rule>) {
        match rule {
            Some(rule) => self.row.set(register, rule, Origin::Implied),
            None => self.row.unset(register),
        }
    }

    pub fn describe_sp(&mut self, state: &FrameState) {
        let (sp, saved) = (self.machine.abi.stack_pointer, state.saved_sp(self.machine));
        if saved.as_ref() != self.row.rule(sp) {
            self.directives
                .push(self.register_directive(sp, saved.as_ref().unwrap_or(&Rule::SameValue)));
            self.put(sp, saved);
        }
    }

    pub fn correct_registers(&mut self, state: &FrameState, instruction: &Instruction) {
        let (machine, pc) = (self.machine, instruction.address);
        let wrong = self.judge(state, pc) & !machine.sp.bit() & !SIGNING;
        for subject in members(wrong | self.eager) {
            let rule = state.true_rule(machine, subject);
            let is_doubtful = rule == Rule::Undefined && self.unproven & subject.bit() != 0;
            if rule != *self.rules().rule(machine, subject) && !is_doubtful {
                let column = self.rules().column(machine, subject);
                self.directives.push(self.register_directive(column, &rule));
                self.put(column, Some(rule));
            }
        }
        if self.judge(state, pc) & SIGNING != 0 {
            self.row.signed ^= true;
            self.directives.push(if instruction.signs_with_pc {
                Directive::NegateRaStateWithPc
            } else {
                Directive::NegateRaState
            });
        }
    }

    pub fn set_cfa(&mut self, cfa: Option<Cfa>, may_adjust: bool) {
        let Some(cfa) = cfa.filter(|cfa| *cfa != self.row.cfa) else { return };
        self.directives.push(match (&self.row.cfa, &cfa) {
            (_, Cfa::Undefined) => return,
            (Cfa::Register { register: old, offset: from }, Cfa::Register { register, offset })
                if old == register =>
            {
                match may_adjust {
                    true => Directive::AdjustCfaOffset(offset.wrapping_sub(*from)),
                    false => Directive::DefCfaOffset(*offset),
                }
            }
            _ => self.wording().define_cfa(&cfa),
        });
        self.row.cfa = cfa;
    }

    fn register_directive(&self, column: Register, rule: &Rule) -> Directive {
        match rule {
            Rule::SameValue => Directive::Restore(column),
            _ => self.wording().define_rule(column, rule),
        }
    }

    fn wording(&self) -> Wording {
        Wording::new(self.machine.target, self.info.return_address)
    }
}
