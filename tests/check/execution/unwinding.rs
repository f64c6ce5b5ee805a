//! Applies a program's `.eh_frame`, as gimli reads it, to each step of a recording.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, EhFrame, EndianSlice, EvaluationResult, Location, Register,
    RegisterRule, RunTimeEndian, UnwindContext, UnwindExpression, UnwindSection, UnwindTableRow,
    Value,
};
use object::{Object, ObjectSection};

use super::Cpu;
use super::recording::{Recording, Step};

type Section<'a> = EhFrame<EndianSlice<'a, RunTimeEndian>>;

pub struct Wrong {
    /// The address at which each call first unwinds wrongly.
    pub first: BTreeSet<u64>,
    pub all: BTreeSet<u64>,
    /// The addresses at which a step is wrong although the one before it in its call was right.
    pub onsets: BTreeSet<u64>,
    /// Whether it does so during any call.
    pub at_call: bool,
}

struct Row {
    rules: UnwindTableRow<usize>,
    return_address: Register,
    encoding: gimli::Encoding,
}

impl Recording {
    /// Where this program's table unwinds wrongly. `None` if gimli refuses the table.
    pub fn judge(&self, program: &Path) -> Option<Wrong> {
        let program = &*std::fs::read(program).expect("the program is readable");
        let file = object::File::parse(program).expect("the program is an ELF file");
        let found = file.section_by_name(".eh_frame").expect("the program has a table");
        let endian =
            if self.cpu.is_big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little };
        let mut section = EhFrame::new(found.data().expect("the table is readable"), endian);
        section.set_address_size(self.cpu.word as u8);
        let rows = rows(&section, &BaseAddresses::default().set_eh_frame(found.address())).ok()?;
        let (mut first_by_call, mut all) = (BTreeMap::new(), BTreeSet::new());
        let (mut at_call, mut onsets, mut now_wrong) = (false, BTreeSet::new(), BTreeSet::new());
        for (number, step) in self.steps.iter().enumerate() {
            let pc = step.registers[usize::from(self.cpu.pc)];
            let (_, row) =
                rows.range(..=pc).next_back().filter(|(_, row)| row.rules.contains(pc))?;
            // A call has the number of its first step, so a later one is a callee.
            let has_called = number > 0 && self.steps[number - 1].call.number > step.call.number;
            let is_wrong = |is_calling| {
                let (cpu, section) = (self.cpu, &section);
                let unwinder = Unwinder { cpu, section, row, step, is_calling, has_called };
                unwinder.is_right() != Some(true)
            };
            let is_call =
                self.steps.get(number + 1).is_none_or(|next| next.call.number == number + 1);
            at_call |= is_call && is_wrong(true);
            if is_wrong(false) {
                first_by_call.entry(step.call.number).or_insert(pc);
                all.insert(pc);
                onsets.extend(now_wrong.insert(step.call.number).then_some(pc));
            } else {
                now_wrong.remove(&step.call.number);
            }
        }
        Some(Wrong { first: first_by_call.into_values().collect(), all, onsets, at_call })
    }
}

fn rows(section: &Section, bases: &BaseAddresses) -> gimli::Result<BTreeMap<u64, Row>> {
    let (mut rows, mut context) = (BTreeMap::new(), UnwindContext::new());
    let mut entries = section.entries(bases);
    while let Some(entry) = entries.next()? {
        let CieOrFde::Fde(partial) = entry else { continue };
        let fde = partial.parse(Section::cie_from_offset)?;
        let (return_address, encoding) =
            (fde.cie().return_address_register(), fde.cie().encoding());
        let mut table = fde.rows(section, bases, &mut context)?;
        while let Some(rules) = table.next_row()? {
            if rules.start_address() < rules.end_address() {
                rows.insert(
                    rules.start_address(),
                    Row { rules: rules.clone(), return_address, encoding },
                );
            }
        }
    }
    Ok(rows)
}

struct Unwinder<'a> {
    cpu: &'a Cpu,
    section: &'a Section<'a>,
    row: &'a Row,
    step: &'a Step,
    /// The step's call has been made, so the link register is overwritten.
    is_calling: bool,
    /// A callee has just returned.
    has_called: bool,
}

impl Unwinder<'_> {
    fn is_right(&self) -> Option<bool> {
        let call = &self.step.call;
        let cfa = match self.row.rules.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => {
                self.read(*register)?.wrapping_add_signed(*offset)
            }
            CfaRule::Expression(expression) => self.evaluate(*expression, None)?,
        };
        let sp = Register(self.cpu.sp);
        let implied = cfa.wrapping_sub(self.cpu.cfa_offset);
        let callers_sp =
            self.row.rules.register(sp).map_or(Some(implied), |_| self.recover(sp, cfa))?;
        let saved =
            self.cpu.callee_saved.iter().map(|&n| (Register(n), call.registers[usize::from(n)]));
        let mut expected = saved.chain([(self.row.return_address, call.return_address)]);
        Some(
            callers_sp == call.sp
                // Where every function saves its stack pointer, that rule does not free the CFA.
                && (self.cpu.cfa_offset == 0 || implied == call.sp)
                && expected.all(|(register, value)| self.recover(register, cfa) == Some(value)),
        )
    }

    fn read(&self, register: Register) -> Option<u64> {
        self.step
            .registers
            .get(usize::from(register.0))
            .copied()
            .filter(|_| !self.is_calling || Some(register.0) != self.cpu.link)
    }

    fn recover(&self, register: Register, cfa: u64) -> Option<u64> {
        let load = |address| self.step.read(self.cpu, address, self.cpu.word);
        match self.row.rules.register(register) {
            None | Some(RegisterRule::SameValue) => self.read(register),
            Some(RegisterRule::Offset(offset)) => load(cfa.wrapping_add_signed(offset)),
            // A copy in a scratch register outlasts a call only by luck.
            Some(RegisterRule::Register(holder)) => self.read(holder).filter(|_| {
                !(self.is_calling || self.has_called) || self.cpu.callee_saved.contains(&holder.0)
            }),
            Some(RegisterRule::Expression(address)) => load(self.evaluate(address, Some(cfa))?),
            Some(other) => panic!("compilers do not write {other:?}"),
        }
    }

    fn evaluate(&self, expression: UnwindExpression<usize>, first: Option<u64>) -> Option<u64> {
        let mut evaluation = expression.get(self.section).ok()?.evaluation(self.row.encoding);
        first.into_iter().for_each(|cfa| evaluation.set_initial_value(cfa));
        let mut state = evaluation.evaluate();
        loop {
            state = match state.ok()? {
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(Value::Generic(self.read(register)?))
                }
                EvaluationResult::RequiresMemory { address, size, .. } => evaluation
                    .resume_with_memory(Value::Generic(self.step.read(
                        self.cpu,
                        address,
                        size.into(),
                    )?)),
                _ => break,
            };
        }
        match evaluation.result().first()?.location {
            Location::Address { address } => Some(address),
            _ => None,
        }
    }
}
