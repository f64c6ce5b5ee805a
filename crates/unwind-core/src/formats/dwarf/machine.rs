//! Runs call frame instructions to build rows.
//!
//! `remember_state` saves the CFA rule too, which the standard leaves unsaid and GCC relies on.
//! Where the standard forbids a sequence that real files have, this does what libgcc does.

use std::ops::ControlFlow;

use unwind_protocol::{Address, Place, Register};

use super::entry::Cie;
use super::instruction::{Instruction, Op};
use crate::formats::reader::{DecodeError, Reader, Result};
use crate::image::Image;
use crate::problem::{Problem, ProblemKind};
use crate::rules::{Cfa, Expression, Origin, Row, Rule};

/// Compilers nest one deep.
const MAX_REMEMBERED: usize = 256;
/// ppc64, with the most registers of the supported targets, has about 120.
const MAX_RULES: usize = 512;
const MAX_PROBLEMS: usize = 100;

#[derive(Clone, Default)]
pub(super) struct RuleState {
    /// Its `start` is the current location.
    pub row: Row,
    pub underneath: Underneath,
    pub remembered: Vec<(Row, Underneath)>,
}

/// The last register and offset given for the CFA, which outlive an expression.
#[derive(Clone, Copy, Default)]
pub(super) struct Underneath {
    register: Option<Register>,
    offset: i64,
}

pub(super) struct Machine<'a> {
    image: &'a Image,
    pub cie: &'a Cie,
    /// The CIE's rules, or `None` while they are being built.
    initial: Option<&'a Row>,
    function: Address,
    sign_state: Option<Register>,
    pub state: &'a mut RuleState,
    pub problems: Vec<Problem>,
}

impl<'a> Machine<'a> {
    pub fn for_cie(image: &'a Image, cie: &'a Cie, state: &'a mut RuleState) -> Self {
        let sign_state = image.target.abi().and_then(|abi| abi.sign_state);
        Self {
            image,
            cie,
            initial: None,
            function: Address(0),
            sign_state,
            state,
            problems: Vec::new(),
        }
    }

    pub fn for_fde(
        image: &'a Image,
        cie: &'a Cie,
        initial: &'a RuleState,
        start: Address,
        state: &'a mut RuleState,
    ) -> Self {
        state.row.copy_rules(&initial.row);
        state.row.start = start;
        state.row.args_size = initial.row.args_size;
        state.underneath = initial.underneath;
        state.remembered.clone_from(&initial.remembered);
        Self { initial: Some(&initial.row), function: start, ..Self::for_cie(image, cie, state) }
    }

    /// Runs to the end of the reader, or until `after` breaks.
    #[inline]
    pub fn run(
        &mut self,
        reader: &mut Reader,
        mut after: impl FnMut(&mut Reader, &Instruction, &mut Self) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        while reader.left() > 0 {
            let instruction = Instruction::read(reader, self.cie, self.function)?;
            self.apply(&instruction)?;
            if after(reader, &instruction, self).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    #[inline(always)]
    fn apply(&mut self, instruction: &Instruction) -> Result<()> {
        let place = instruction.place;
        let location = self.state.row.start;
        match instruction.op {
            Op::Nop | Op::Marker(_) => {}
            Op::Advance(units) => {
                self.state.row.start =
                    location.saturating_add(units.saturating_mul(self.cie.code_factor));
            }
            Op::SetLocation(address) if address < location => {
                let cause = format!("DW_CFA_set_loc goes back from {location} to {address}");
                return Err(DecodeError::new(place, cause));
            }
            Op::SetLocation(address) => self.state.row.start = address,
            Op::DefCfa(register, offset) => {
                self.state.underneath =
                    Underneath { register: Some(register), offset: offset.bytes };
                self.use_underneath(place);
            }
            Op::DefCfaRegister(register) => {
                self.state.underneath.register = Some(register);
                if let Cfa::Expression(_) = self.state.row.cfa {
                    self.flag(place, REGISTER_AFTER_EXPRESSION);
                }
                self.use_underneath(place);
            }
            Op::DefCfaOffset(offset) => {
                self.state.underneath.offset = offset.bytes;
                match self.state.row.cfa {
                    Cfa::Expression(_) => self.flag(place, OFFSET_AFTER_EXPRESSION),
                    _ => self.use_underneath(place),
                }
            }
            Op::DefCfaExpression(bytes) => {
                self.state.row.cfa = Cfa::Expression(Expression(bytes.into()));
                self.state.row.cfa_origin = self.origin(place);
            }
            Op::Restore(register) => self.restore(register, place)?,
            Op::RememberState => self.remember(place)?,
            Op::RestoreState => self.restore_state(place),
            Op::ArgsSize(bytes) => self.state.row.args_size = bytes,
            Op::NegateRaState => self.state.row.signed ^= true,
            Op::SetRaState(state) => self.state.row.signed = state != 0,
            Op::WindowSave => self.save_window(place)?,
            op => op.rule().map_or(Ok(()), |(register, rule)| self.set(register, rule, place))?,
        }
        Ok(())
    }

    fn origin(&self, place: Place) -> Origin {
        if self.initial.is_some() { Origin::Entry(place) } else { Origin::Shared(place) }
    }

    #[inline]
    fn use_underneath(&mut self, place: Place) {
        if let Underneath { register: Some(register), offset } = self.state.underneath {
            self.state.row.cfa = Cfa::Register { register, offset };
            self.state.row.cfa_origin = self.origin(place);
        }
    }

    fn is_sign_state(&self, register: Register) -> bool {
        self.sign_state == Some(register)
    }

    #[inline]
    fn set(&mut self, register: Register, rule: Rule, place: Place) -> Result<()> {
        if self.is_sign_state(register) {
            // The ABI also allows a constant: DW_OP_lit1 or DW_OP_lit3 means signed.
            let is_odd = |code: &[u8]| matches!(code, [lit @ 0x30..=0x4f] if lit & 1 == 1);
            self.state.row.signed = matches!(&rule, Rule::ValExpression(code) if is_odd(&code.0));
            return Ok(());
        }
        let origin = self.origin(place);
        self.state.row.set(register, rule, origin);
        if self.state.row.registers.len() > MAX_RULES {
            return Err(DecodeError::new(
                place,
                format!("a row has rules for more than {MAX_RULES} registers"),
            ));
        }
        Ok(())
    }

    #[inline]
    fn restore(&mut self, register: Register, place: Place) -> Result<()> {
        if self.is_sign_state(register) {
            self.state.row.signed = self.initial.is_some_and(|row| row.signed);
        } else if let Some(rule) = self.initial.and_then(|row| row.rule(register)) {
            self.set(register, rule.clone(), place)?;
        } else {
            self.state.row.unset(register);
        }
        Ok(())
    }

    fn remember(&mut self, place: Place) -> Result<()> {
        if self.state.remembered.len() == MAX_REMEMBERED {
            let cause = format!("DW_CFA_remember_state is nested more than {MAX_REMEMBERED} deep");
            return Err(DecodeError::new(place, cause));
        }
        self.state.remembered.push((self.state.row.clone(), self.state.underneath));
        Ok(())
    }

    fn restore_state(&mut self, place: Place) {
        match self.state.remembered.pop() {
            Some((row, underneath)) => {
                self.state.row.copy_rules(&row);
                self.state.underneath = underneath;
            }
            None => self.flag(place, NOTHING_REMEMBERED),
        }
    }

    /// SPARC spills its sixteen window registers to the bottom of the caller's frame.
    fn save_window(&mut self, place: Place) -> Result<()> {
        if !self.image.target.arch.has_register_windows {
            self.flag(place, "opcode 0x2d has a meaning only on AArch64 and SPARC, and is ignored");
            return Ok(());
        }
        let word = i64::from(self.image.target.address_size);
        (0..16).try_for_each(|slot| {
            self.set(Register(16 + slot), Rule::Offset(i64::from(slot) * word), place)
        })
    }

    #[cold]
    fn flag(&mut self, place: Place, message: &str) {
        if self.problems.len() < MAX_PROBLEMS {
            let pc = self.initial.map(|_| self.state.row.start);
            self.problems.push(Problem {
                pc,
                ..Problem::new(ProblemKind::IllegalSequence, message).at(place)
            });
        }
    }
}

const REGISTER_AFTER_EXPRESSION: &str = "DW_CFA_def_cfa_register after a CFA expression is not \
    valid DWARF. Like libgcc, gdb and readelf, this takes the last offset given before the \
    expression; llvm-dwarfdump takes 0, and gimli rejects the FDE";
const OFFSET_AFTER_EXPRESSION: &str = "DW_CFA_def_cfa_offset after a CFA expression is not valid \
    DWARF. Like libgcc, gdb and readelf, this keeps the expression, so the new offset has no \
    effect; llvm-dwarfdump and gimli reject the FDE";
const NOTHING_REMEMBERED: &str = "DW_CFA_restore_state has no remembered state to restore. Like \
    readelf, this leaves the rules as they are; a run-time unwinder may fail or crash";
