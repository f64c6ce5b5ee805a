//! Rows: what every format is lowered to.
//!
//! A row says, for a range of addresses, how to compute the canonical frame address (CFA) and
//! how to recover the caller's registers. Each rule remembers the record that set it.

pub(crate) mod algebra;
pub(crate) mod compare;
pub(crate) mod directives;
mod expression;
mod infix;
pub(crate) mod term;
mod wording;

use unwind_isa::{Abi, EntryReturnAddress};
use unwind_protocol::{Address, Place, Register};

pub use expression::Expression;
pub use wording::{Wording, signed};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Cfa {
    #[default]
    Undefined,
    Register {
        register: Register,
        offset: i64,
    },
    /// Starts with an empty stack.
    Expression(Expression),
}

/// How to recover one of the caller's registers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    Undefined,
    SameValue,
    /// Saved at CFA + n.
    Offset(i64),
    /// Equal to CFA + n.
    ValOffset(i64),
    Register(Register),
    /// Saved at the address that the expression gives. It starts with the CFA on its stack.
    Expression(Expression),
    /// Equal to what the expression gives. It starts with the CFA on its stack.
    ValExpression(Expression),
}

/// The record that set a rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Origin {
    /// No record: the format itself says so.
    #[default]
    Implied,
    /// An opcode of the CIE, or a field of the SFrame header.
    Shared(Place),
    /// An opcode or field of the entry itself.
    Entry(Place),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RegisterRule {
    pub register: Register,
    pub rule: Rule,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum RowKind {
    #[default]
    Normal,
    /// The caller was interrupted, so it is looked up at its PC and not at PC − 1.
    Signal,
    /// There is no caller.
    Outermost,
    /// The table says that it cannot describe this code.
    CannotUnwind,
}

/// The rules for one range of addresses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row {
    pub start: Address,
    pub end: Address,
    pub cfa: Cfa,
    pub cfa_origin: Origin,
    /// In order of register number. A register that is not here is not mentioned, or is not
    /// tracked by the format: see [`EntryInfo::tracks`].
    pub registers: Vec<RegisterRule>,
    pub kind: RowKind,
    /// The return address carries a pointer authentication code.
    pub signed: bool,
    /// Bytes of outgoing arguments that a landing pad must pop.
    pub args_size: u64,
}

impl Row {
    /// The rules at a function's first instruction, which `.cfi_startproc` gives by itself.
    pub fn at_entry(abi: &Abi) -> Self {
        let cfa = Cfa::Register { register: abi.stack_pointer, offset: abi.entry_cfa_offset };
        let mut row = Self { cfa, ..Self::default() };
        if let EntryReturnAddress::OnStack(offset) = abi.entry_return_address {
            row.set(abi.return_address, Rule::Offset(offset), Origin::Implied);
        }
        row
    }

    pub fn get(&self, register: Register) -> Option<&RegisterRule> {
        self.registers.iter().find(|rule| rule.register == register)
    }

    pub fn rule(&self, register: Register) -> Option<&Rule> {
        self.get(register).map(|found| &found.rule)
    }

    pub fn contains(&self, pc: Address) -> bool {
        (self.start..self.end).contains(&pc)
    }

    /// Empties the row, keeping its allocation.
    pub(crate) fn reset(&mut self, start: Address, end: Address, kind: RowKind) {
        let mut registers = std::mem::take(&mut self.registers);
        registers.clear();
        *self = Self { start, end, kind, registers, ..Self::default() };
    }

    /// Takes what `DW_CFA_remember_state` saves.
    pub(crate) fn copy_rules(&mut self, from: &Self) {
        self.cfa.clone_from(&from.cfa);
        self.cfa_origin = from.cfa_origin;
        self.registers.clone_from(&from.registers);
        self.signed = from.signed;
    }

    #[inline]
    pub fn set(&mut self, register: Register, rule: Rule, origin: Origin) {
        let new = RegisterRule { register, rule, origin };
        let at = self.registers.iter().take_while(|rule| rule.register < register).count();
        match self.registers.get_mut(at) {
            Some(old) if old.register == register => *old = new,
            _ => self.registers.insert(at, new),
        }
    }

    pub fn unset(&mut self, register: Register) {
        self.registers.retain(|rule| rule.register != register);
    }
}

/// Where an entry's rules hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    EveryInstruction,
    /// Only between the end of the prologue and the start of an epilogue, as in EHABI.
    FinishedFrame,
}

/// What all the rows of one entry have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryInfo {
    /// The column that holds the return address.
    pub return_address: Register,
    pub precision: Precision,
    /// The rows describe one block of this many bytes, which repeats to the entry's end.
    pub repeat: Option<u64>,
    /// Set if the format follows only the CFA, the return address and this frame pointer.
    pub tracks_only: Option<Register>,
    /// The entry is marked as a signal frame, even if it has no rows.
    pub signal: bool,
}

impl EntryInfo {
    /// Rules that hold at every instruction, for every register.
    pub fn new(return_address: Register) -> Self {
        let precision = Precision::EveryInstruction;
        Self { return_address, precision, repeat: None, tracks_only: None, signal: false }
    }

    /// Whether silence about `register` means that the function leaves it alone.
    pub fn tracks(&self, register: Register) -> bool {
        self.tracks_only.is_none_or(|fp| register == fp || register == self.return_address)
    }
}
