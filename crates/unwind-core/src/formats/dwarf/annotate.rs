//! Says what each instruction of a CIE and an FDE means, and how its bytes give that.

use std::ops::ControlFlow;

use super::Dwarf;
use super::instruction::{Instruction, Offset, Op};
use super::machine::{Machine, RuleState};
use crate::formats::Entry;
use crate::formats::reader::Reader;
use crate::formats::record::{FieldRole, Meaning, Record, RecordKind, count};
use crate::rules::{Expression, Rule, Wording, signed};

impl Dwarf {
    pub(super) fn annotate(&self, entry: &Entry) -> Vec<Record> {
        let cie = &self.parts(entry).cie;
        let note = |reader: &mut Reader,
                    instruction: &Instruction,
                    machine: &mut Machine,
                    in_cie: bool| {
            let is_padding = matches!(instruction.op, Op::Nop);
            let role = if is_padding { FieldRole::Padding } else { FieldRole::Opcode };
            let pc = if in_cie { entry.start } else { machine.state.row.start };
            let image = reader.image;
            let describe = || meaning(image, instruction, machine);
            reader.note_as(role, instruction.name(), (!is_padding).then_some(pc), describe);
            ControlFlow::Continue(())
        };
        let mut state = RuleState::default();

        let mut reader = Reader::annotating(&self.image, cie.place);
        let outcome = self.read_cie(cie, &mut reader).and_then(|()| {
            Machine::for_cie(&self.image, cie, &mut state)
                .run(&mut reader, |r, i, m| note(r, i, m, true))
        });
        if let Err(error) = outcome {
            reader.give_up(&error, u64::MAX);
        }
        let shared = reader.record(RecordKind::Shared, "CIE");

        let mut reader = Reader::annotating(&self.image, entry.place);
        let outcome = self.run_fde(entry, &mut reader, &mut state, &mut Vec::new(), |r, i, m| {
            note(r, i, m, false)
        });
        if let Err(error) = outcome {
            reader.give_up(&error, u64::MAX);
        }
        vec![shared, reader.record(RecordKind::Entry, "FDE")]
    }
}

/// `machine` has already applied the instruction.
fn meaning(image: &crate::Image, instruction: &Instruction, machine: &Machine) -> Meaning {
    let (cie, row) = (machine.cie, &machine.state.row);
    let wording = Wording::new(image.target, cie.return_address);
    let name = |register| wording.name(register);
    let cfa = || format!("CFA = {}", wording.cfa(&row.cfa));
    let product = |offset: Offset, result: String| match offset.factored {
        Some(units) => format!("{units} × {} = {result}", cie.data_factor),
        None => format!("{result}, not factored"),
    };
    let from_cfa = |offset: Offset| product(offset, format!("CFA{}", signed(offset.bytes)));
    let program = |bytes: &[u8]| wording.operations(&Expression(bytes.into()));
    let (value, arithmetic) = match instruction.op {
        Op::Nop => ("padding".to_owned(), String::new()),
        Op::Advance(units) => (
            format!("to {}", image.location(row.start)),
            format!(
                "{units} × {} = {}",
                cie.code_factor,
                count(units.saturating_mul(cie.code_factor), "byte")
            ),
        ),
        Op::SetLocation(address) => (format!("to {}", image.location(address)), String::new()),
        Op::DefCfa(base, offset) => {
            (cfa(), format!("register {}, {}", base.0, product(offset, offset.bytes.to_string())))
        }
        Op::DefCfaRegister(base) => {
            (cfa(), format!("register {}, and the offset as it was", base.0))
        }
        Op::DefCfaOffset(offset) => (cfa(), product(offset, offset.bytes.to_string())),
        Op::DefCfaExpression(bytes) => (cfa(), program(bytes)),
        Op::Undefined(r) => {
            (format!("{} cannot be recovered", name(r)), format!("register {}", r.0))
        }
        Op::SameValue(r) => (format!("{} is unchanged", name(r)), format!("register {}", r.0)),
        Op::Offset(r, offset) => (
            format!("{} at CFA{}", name(r), signed(offset.bytes)),
            format!("register {}, {}", r.0, from_cfa(offset)),
        ),
        Op::ValOffset(r, offset) => (
            format!("{} = CFA{}", name(r), signed(offset.bytes)),
            format!("register {}, {}", r.0, from_cfa(offset)),
        ),
        Op::Register(r, source) => (
            format!("{} in {}", name(r), name(source)),
            format!("register {}, register {}", r.0, source.0),
        ),
        Op::Expression(r, bytes) | Op::ValExpression(r, bytes) => {
            let make = if matches!(instruction.op, Op::Expression(..)) {
                Rule::Expression
            } else {
                Rule::ValExpression
            };
            let rule = wording.rule(&make(Expression(bytes.into())));
            (format!("{} = {rule}", name(r)), format!("register {}, {}", r.0, program(bytes)))
        }
        Op::Restore(r) => (format!("{} as in the CIE", name(r)), format!("register {}", r.0)),
        Op::RememberState => (
            "save all the rules".to_owned(),
            format!("{} now saved", machine.state.remembered.len()),
        ),
        Op::RestoreState => (format!("bring back the saved rules: {}", cfa()), String::new()),
        Op::ArgsSize(bytes) => {
            (format!("{} of pushed arguments", count(bytes, "byte")), String::new())
        }
        Op::Marker(number) => (
            "no rule that unwinding uses".to_owned(),
            format!("register {number:#x}, which no machine has"),
        ),
        Op::NegateRaState | Op::SetRaState(_) => (
            format!("the return address is {}", if row.signed { "signed" } else { "not signed" }),
            String::new(),
        ),
        Op::WindowSave => ("registers 16 to 31 at the CFA".to_owned(), String::new()),
    };
    let register = match instruction.op {
        Op::Restore(register) => Some(register),
        op => op.rule().map(|(register, _)| register),
    };
    let subject = register.map(|register| format!(" {}", name(register))).unwrap_or_default();
    let cause = (!instruction.moves()).then(|| format!("{}{subject}", instruction.name()));
    Meaning { cause, ..Meaning::worked(value, arithmetic) }
}
