//! Runs EHABI opcodes on a symbolic stack pointer, to turn them into a row.
//!
//! The last value of the virtual stack pointer (vsp) is the CFA. A register that was popped
//! before vsp took a new base, as in glibc's signal trampolines, needs an expression.

use std::collections::BTreeMap;

use unwind_protocol::{Place, Register};

use super::opcode::Op;
use crate::rules::{Cfa, Expression, Origin, Row, RowKind, Rule};

const SP: Register = Register(13);
pub(super) const PC: Register = Register(15);

/// A register plus an offset; then, for each of `loads`, the word there plus that offset.
#[derive(Clone, PartialEq, Eq)]
struct Value {
    register: Register,
    loads: Vec<i64>,
    offset: i64,
}

impl Value {
    fn of(register: Register) -> Self {
        Self { register, loads: Vec::new(), offset: 0 }
    }

    fn loaded(&self) -> Self {
        Self {
            register: self.register,
            loads: [&self.loads[..], &[self.offset]].concat(),
            offset: 0,
        }
    }

    fn expression(&self) -> Expression {
        let mut offsets = self.loads.iter().chain([&self.offset]).copied();
        let first = Expression::register_offset(self.register, offsets.next().unwrap_or(0));
        offsets.fold(first, |address, offset| address.load().plus(offset))
    }
}

pub(super) struct VirtualFrame {
    vsp: Value,
    vsp_origin: Origin,
    /// The address that each register was popped from.
    saved: BTreeMap<Register, (Value, Place)>,
    popped_sp: bool,
}

impl Default for VirtualFrame {
    fn default() -> Self {
        Self {
            vsp: Value::of(SP),
            vsp_origin: Origin::Implied,
            saved: BTreeMap::new(),
            popped_sp: false,
        }
    }
}

impl VirtualFrame {
    pub fn apply(&mut self, op: Op, place: Place) {
        match op {
            Op::Adjust(bytes) => self.vsp.offset += bytes,
            Op::SetFrom(register) => {
                self.vsp = self
                    .saved
                    .get(&register)
                    .map_or(Value::of(register), |(slot, _)| slot.loaded());
            }
            Op::Pop(pop) => {
                for register in pop.registers() {
                    self.saved.insert(register, (self.vsp.clone(), place));
                    self.vsp.offset += i64::from(pop.size);
                }
                self.vsp.offset += i64::from(pop.extra);
                if let Some((slot, _)) = self.saved.remove(&SP) {
                    (self.vsp, self.popped_sp) = (slot.loaded(), true);
                }
            }
            Op::AuthModifier | Op::Finish | Op::Refuse | Op::Invalid(_) => return,
        }
        self.vsp_origin = Origin::Entry(place);
    }

    /// Fills in a row that has no rules yet.
    pub fn lower(&self, row: &mut Row) {
        let vsp = &self.vsp;
        row.cfa = match vsp.loads[..] {
            [] => Cfa::Register { register: vsp.register, offset: vsp.offset },
            _ => Cfa::Expression(vsp.expression()),
        };
        row.cfa_origin = self.vsp_origin;
        for (&register, (slot, place)) in &self.saved {
            let rule = match slot.register == vsp.register && slot.loads == vsp.loads {
                true => Rule::Offset(slot.offset - vsp.offset),
                false => Rule::Expression(slot.expression()),
            };
            row.set(register, rule, Origin::Entry(*place));
        }
        // The format has no signal flag, but an interrupted context holds both sp and pc.
        // An APCS frame holds them too, but none of the argument registers.
        row.kind =
            if self.popped_sp && [PC, Register(0)].iter().all(|it| self.saved.contains_key(it)) {
                RowKind::Signal
            } else {
                RowKind::Normal
            };
    }
}
