//! The `.cfi_*` directives.
//!
//! Source: "Using as", "CFI directives".
//!
//! Each subsection has its own open frame, which is how GCC nests a function's cold part.
//! `.cfi_adjust_cfa_offset` and `.cfi_rel_offset` go by the offset that the directives so far have
//! stated, in source order, so an escape that changes the CFA does not count.

mod escape;
pub(crate) mod registers;
mod step;
mod write;

use std::collections::BTreeMap;

use self::step::{CfiStep, Conventions, Pointer};
use crate::cpu::Context;
use crate::error::{Problem, Result};
use crate::object::{LateProblem, Position, Stream};
use crate::syntax::{Statement, operands};

/// Every directive, with its operands as an error message names them.
const DIRECTIVES: [(&str, &str); 27] = [
    (".cfi_startproc", "nothing, or `simple`"),
    (".cfi_endproc", NOTHING),
    (".cfi_sections", "`.eh_frame`, `.debug_frame` or `.sframe`"),
    (".cfi_def_cfa", REGISTER_AND_OFFSET),
    (".cfi_def_cfa_register", "a register"),
    (".cfi_def_cfa_offset", "an offset"),
    (".cfi_adjust_cfa_offset", "an offset"),
    (".cfi_offset", REGISTER_AND_OFFSET),
    (".cfi_rel_offset", REGISTER_AND_OFFSET),
    (".cfi_val_offset", REGISTER_AND_OFFSET),
    (".cfi_register", "two registers"),
    (".cfi_restore", "a register"),
    (".cfi_undefined", "a register"),
    (".cfi_same_value", "a register"),
    (".cfi_remember_state", NOTHING),
    (".cfi_restore_state", NOTHING),
    (".cfi_return_column", "a register"),
    (".cfi_signal_frame", NOTHING),
    (".cfi_window_save", NOTHING),
    (".cfi_negate_ra_state", NOTHING),
    (".cfi_negate_ra_state_with_pc", NOTHING),
    (".cfi_b_key_frame", NOTHING),
    (".cfi_mte_tagged_frame", NOTHING),
    (".cfi_escape", "one or more bytes"),
    (".cfi_personality", "an encoding and a symbol"),
    (".cfi_lsda", "an encoding and a symbol"),
    (".cfi_val_encoded_addr", "a register, an encoding and a label"),
];
const NOTHING: &str = "no operand";
const REGISTER_AND_OFFSET: &str = "a register, a comma and an offset";

#[derive(Default)]
pub(crate) struct Procedures {
    all: Vec<Procedure>,
    open: BTreeMap<Stream, usize>,
    /// Whether `.eh_frame` and `.debug_frame` are wanted, once `.cfi_sections` has said.
    sections: Option<[bool; 2]>,
}

struct Procedure {
    opener: Statement,
    start: Position,
    end: Position,
    /// Where the last directive stood.
    last: Position,
    steps: Vec<CfiStep>,
    traits: Traits,
    lsda: Option<Pointer>,
    sections: [bool; 2],
    cfa_offset: i64,
    remembered_offsets: Vec<i64>,
}

/// What a CIE says besides its instructions.
#[derive(Clone, Default, PartialEq)]
struct Traits {
    return_column: u32,
    personality: Option<Pointer>,
    lsda_encoding: Option<u8>,
    is_signal_frame: bool,
    uses_b_key: bool,
    is_tagged: bool,
}

impl Procedures {
    pub fn directive(&mut self, name: &str, rest: &str, context: &mut Context) -> Result<()> {
        let known = DIRECTIVES.iter().find(|(known, _)| *known == name);
        let wanted = match name {
            ".cfi_label" => "a name",
            ".cfi_personality_id" | ".cfi_fde_data" | ".cfi_inline_lsda" => {
                return Err(Problem::Unsupported(name.into(), "it is for MIPS's compact tables"));
            }
            _ => known.ok_or_else(|| Problem::UnknownDirective(name.into(), nearest(name)))?.1,
        };
        let misused = || Problem::expected(wanted, rest);
        let operands = operands(rest);
        let stream = context.object.stream;
        match (&name[".cfi_".len()..], &operands[..]) {
            ("sections", names) => self.choose_sections(names).ok_or_else(misused),
            ("startproc", [] | ["simple"]) => self.start(rest.is_empty(), context),
            (short, operands) => {
                let unopened = || Problem::NotOpened(name.to_owned(), ".cfi_startproc");
                let sections = self.sections();
                let frame = &mut self.all[*self.open.get(&stream).ok_or_else(unopened)?];
                if short != "endproc" {
                    return frame.directive(short, operands, context)?.ok_or_else(misused);
                }
                frame.end = context.object.here();
                frame.sections = [0, 1].map(|n| frame.sections[n] || sections[n]);
                self.open.remove(&stream);
                if rest.is_empty() { Ok(()) } else { Err(misused()) }
            }
        }
    }

    fn sections(&self) -> [bool; 2] {
        self.sections.unwrap_or([true, false])
    }

    fn choose_sections(&mut self, names: &[&str]) -> Option<()> {
        let mut sections = [false; 2];
        for name in names {
            match *name {
                ".eh_frame" => sections[0] = true,
                ".debug_frame" => sections[1] = true,
                ".sframe" => {}
                _ => return None,
            }
        }
        // What earlier frames were promised stays on.
        let earlier = self.all.last().map_or([false; 2], |frame| frame.sections);
        self.sections = Some([0, 1].map(|n| sections[n] || earlier[n]));
        Some(())
    }

    fn start(&mut self, has_initial_rules: bool, context: &mut Context) -> Result<()> {
        let object = &mut context.object;
        if let Some(&index) = self.open.get(&object.stream) {
            return Err(Problem::StillOpen(
                ".cfi_startproc",
                self.all[index].opener.written().line,
            ));
        }
        let conventions = Conventions::of(object);
        let here = object.here();
        self.open.insert(object.stream, self.all.len());
        self.all.push(Procedure {
            opener: object.statement.clone(),
            start: here,
            end: here,
            last: here,
            steps: if has_initial_rules { conventions.initial_steps() } else { Vec::new() },
            traits: Traits {
                return_column: conventions.abi.return_address.0.into(),
                ..Traits::default()
            },
            lsda: None,
            sections: self.sections(),
            cfa_offset: if has_initial_rules { conventions.abi.entry_cfa_offset } else { 0 },
            remembered_offsets: Vec::new(),
        });
        Ok(())
    }

    pub fn unclosed(&self) -> Vec<LateProblem> {
        let problem = Problem::NotClosed(".cfi_startproc".into(), ".cfi_endproc");
        self.open.values().map(|&index| (self.all[index].opener.clone(), problem.clone())).collect()
    }
}

impl Procedure {
    /// `None` if the operands are not of the right number.
    fn directive(
        &mut self,
        name: &str,
        operands: &[&str],
        context: &mut Context,
    ) -> Result<Option<()>> {
        if self.set_trait(name, operands, context)? {
            return Ok(Some(()));
        }
        let here = context.object.here();
        if std::mem::replace(&mut self.last, here) != here {
            self.steps.push(CfiStep::Advance(here));
        }
        // These take lists.
        let is_list =
            matches!(name, "restore" | "undefined" | "same_value") && !operands.is_empty();
        let groups = if is_list { operands.chunks(1).collect() } else { vec![operands] };
        for operands in groups {
            let Some(step) = self.step(name, operands, context)? else { return Ok(None) };
            self.steps.extend(Some(step).filter(|step| *step != CfiStep::Nothing));
        }
        Ok(Some(()))
    }

    fn set_trait(&mut self, name: &str, operands: &[&str], context: &mut Context) -> Result<bool> {
        match (name, operands) {
            ("personality", [encoding, value @ ..]) => {
                self.traits.personality = pointer(encoding, value, context)?
            }
            ("lsda", [encoding, value @ ..]) => {
                self.lsda = pointer(encoding, value, context)?;
                self.traits.lsda_encoding = self.lsda.as_ref().map(|lsda| lsda.encoding);
            }
            ("b_key_frame", []) => self.traits.uses_b_key = true,
            ("mte_tagged_frame", []) => self.traits.is_tagged = true,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn step(
        &mut self,
        name: &str,
        operands: &[&str],
        context: &mut Context,
    ) -> Result<Option<CfiStep>> {
        let register = registers::number;
        Ok(Some(match (name, operands) {
            ("def_cfa", [base, offset]) => {
                CfiStep::DefCfa(register(base, context)?, self.set_cfa_offset(offset, 0, context)?)
            }
            ("def_cfa_register", [base]) => CfiStep::DefCfaRegister(register(base, context)?),
            ("def_cfa_offset", [offset]) => {
                CfiStep::DefCfaOffset(self.set_cfa_offset(offset, 0, context)?)
            }
            ("adjust_cfa_offset", [change]) => {
                CfiStep::DefCfaOffset(self.set_cfa_offset(change, self.cfa_offset, context)?)
            }
            ("offset", [saved, offset]) => {
                CfiStep::Offset(register(saved, context)?, factorable(offset, 0, context)?)
            }
            ("rel_offset", [saved, offset]) => CfiStep::Offset(
                register(saved, context)?,
                factorable(offset, self.cfa_offset, context)?,
            ),
            ("val_offset", [saved, offset]) => {
                CfiStep::ValOffset(register(saved, context)?, factorable(offset, 0, context)?)
            }
            ("register", [saved, holder]) => {
                CfiStep::Register(register(saved, context)?, register(holder, context)?)
            }
            ("restore", [saved]) => CfiStep::Restore(register(saved, context)?),
            ("undefined", [saved]) => CfiStep::Undefined(register(saved, context)?),
            ("same_value", [saved]) => CfiStep::SameValue(register(saved, context)?),
            ("remember_state", []) => {
                self.remembered_offsets.push(self.cfa_offset);
                CfiStep::RememberState
            }
            ("restore_state", []) => {
                let unopened =
                    || Problem::NotOpened(".cfi_restore_state".into(), ".cfi_remember_state");
                self.cfa_offset = self.remembered_offsets.pop().ok_or_else(unopened)?;
                CfiStep::Opcode(0x0b)
            }
            ("window_save" | "negate_ra_state", []) => CfiStep::Opcode(0x2d),
            ("negate_ra_state_with_pc", []) => CfiStep::Opcode(0x2c),
            ("escape", [_, ..]) => {
                let items = escape::parse(operands, context)?;
                CfiStep::Escape(items, context.object.statement.clone())
            }
            ("val_encoded_addr", [saved, encoding, value]) => {
                let Some(address) = pointer(encoding, &[value], context)? else { return Ok(None) };
                CfiStep::ValEncodedAddress(register(saved, context)?, address)
            }
            ("label", [name]) => CfiStep::Label((*name).to_owned()),
            ("return_column", [column]) => {
                self.traits.return_column = registers::return_column(column, context)?;
                CfiStep::Nothing
            }
            ("signal_frame", []) => {
                self.traits.is_signal_frame = true;
                CfiStep::Nothing
            }
            _ => return Ok(None),
        }))
    }

    /// Only a negative CFA offset is factored.
    fn set_cfa_offset(&mut self, text: &str, from: i64, context: &mut Context) -> Result<i64> {
        let offset = context.constant(text)?.wrapping_add(from);
        self.cfa_offset =
            if offset < 0 { factorable(text, from.wrapping_neg(), context)? } else { offset };
        Ok(offset)
    }
}

/// The value of `text` less `origin`, which must be a multiple of the data alignment factor.
fn factorable(text: &str, origin: i64, context: &mut Context) -> Result<i64> {
    let offset = context.constant(text)?.wrapping_sub(origin);
    let factor = Conventions::of(&context.object).dialect.data_factor.unsigned_abs();
    if offset.unsigned_abs().is_multiple_of(factor) {
        Ok(offset)
    } else {
        Err(Problem::Unfactorable { text: text.to_owned(), offset, factor })
    }
}

fn pointer(encoding: &str, value: &[&str], context: &mut Context) -> Result<Option<Pointer>> {
    match (context.constant(encoding)?, value) {
        (0xff, _) => Ok(None),
        (number, [value]) if number & !0x9f == 0 && matches!(number & 7, 0 | 2..=4) => {
            Ok(Some(Pointer { encoding: number as u8, value: context.expr(value)? }))
        }
        (_, [_]) => {
            Err(Problem::expected("an absolute or PC-relative encoding of fixed size", encoding))
        }
        _ => Err(Problem::expected("a comma and a symbol", "")),
    }
}

/// The directive that shares the most letter pairs with a misspelt one.
fn nearest(name: &str) -> Option<&'static str> {
    let stem = |name: &str| name.as_bytes()[".cfi".len()..].to_vec();
    let typed = stem(name);
    let likeness = |known: &str| {
        let known = stem(known);
        let shared = known.windows(2).filter(|pair| typed.windows(2).any(|other| other == *pair));
        200 * shared.count() / (known.len() + typed.len())
    };
    let names = DIRECTIVES.iter().map(|&(known, _)| known);
    names.max_by_key(|known| likeness(known)).filter(|known| likeness(known) >= 50)
}
