//! An FDE as `.cfi_*` directives, one for each opcode.

use std::ops::ControlFlow;

use unwind_isa::Directive;
use unwind_protocol::Address;

use super::Dwarf;
use super::instruction::{Instruction, Op};
use super::machine::RuleState;
use crate::formats::decoder::{Decoder, Entry};
use crate::formats::reader::Reader;
use crate::rules::Row;
use crate::rules::directives::Directives;

impl Dwarf {
    pub(super) fn export(&self, entry: &Entry) -> Vec<(Address, Directive)> {
        let (target, parts) = (self.image.target, self.parts(entry));
        let initial = Row { start: entry.start, ..parts.initial.row.clone() };
        let mut out = Directives::start(target, &self.info(entry), &initial);
        if parts.cie.key_b {
            out.push(Directive::KeyB);
        }
        if parts.cie.tagged {
            // It changes no rule, and older assemblers refuse it.
            out.push(Directive::Remark(".cfi_mte_tagged_frame, from binutils 2.41 on"));
        }
        if needs_barrier(self, entry) {
            out.end_cie();
        }
        let default = target.abi().map(Row::at_entry).unwrap_or_default();
        let mut remembered = 0usize;
        each_instruction(self, entry, |instruction, row, bytes| {
            out.address = row.start;
            match instruction.op {
                Op::Nop | Op::Advance(_) | Op::SetLocation(_) => {}
                Op::DefCfa(..) | Op::DefCfaExpression(_) => {
                    out.push(out.wording.define_cfa(&row.cfa))
                }
                Op::DefCfaRegister(register) => out.push(Directive::DefCfaRegister(register)),
                Op::DefCfaOffset(offset) => out.push(Directive::DefCfaOffset(offset.bytes)),
                Op::Restore(register) => match initial.rule(register) {
                    // The assembler may choose a CIE without this rule, so it is spelled out.
                    Some(rule) if default.rule(register) != Some(rule) => out.rule(register, rule),
                    _ => out.push(Directive::Restore(register)),
                },
                Op::RememberState => {
                    remembered += 1;
                    out.push(Directive::RememberState);
                }
                // The assembler refuses the directive, though it is what the file says.
                Op::RestoreState if remembered == 0 => {
                    out.escape(&[instruction.opcode], "restore_state, with nothing remembered")
                }
                Op::RestoreState => {
                    remembered -= 1;
                    out.push(Directive::RestoreState);
                }
                Op::ArgsSize(size) => out.escape(bytes, &format!("GNU_args_size {size}")),
                Op::SetRaState(state) => out.escape(bytes, &format!("set_ra_state {state}")),
                Op::Marker(number) => {
                    out.escape(bytes, &format!("a rule for register {number:#x}"))
                }
                Op::NegateRaState if instruction.opcode == 0x2c => {
                    out.escape(bytes, "negate_ra_state_with_pc")
                }
                Op::NegateRaState => out.push(Directive::NegateRaState),
                Op::WindowSave => out.push(Directive::WindowSave),
                op => {
                    if let Some((register, rule)) = op.rule() {
                        out.rule(register, &rule);
                    }
                }
            }
        });
        out.finish(entry.end)
    }
}

/// Damage ends the directives where it ends the rows.
fn each_instruction(dwarf: &Dwarf, entry: &Entry, mut each: impl FnMut(&Instruction, &Row, &[u8])) {
    let mut reader = Reader::new(&dwarf.image, entry.place);
    let _ = dwarf.run_fde(
        entry,
        &mut reader,
        &mut RuleState::default(),
        &mut Vec::new(),
        |reader, instruction, machine| {
            let size = reader.place().offset - instruction.place.offset;
            let bytes = reader.beside(instruction.place).take(size).unwrap_or_default();
            each(instruction, &machine.state.row, bytes);
            ControlFlow::Continue(())
        },
    );
}

/// Whether a register that gets a rule at the first address is restored later.
fn needs_barrier(dwarf: &Dwarf, entry: &Entry) -> bool {
    let mut set_at_start = Vec::new();
    let mut needed = false;
    each_instruction(dwarf, entry, |instruction, row, _| match instruction.op {
        Op::Restore(register) => needed |= set_at_start.contains(&register),
        op if row.start == entry.start => {
            set_at_start.extend(
                op.rule().map(|(register, _)| register).filter(|r| !set_at_start.contains(r)),
            );
        }
        _ => {}
    });
    needed
}
