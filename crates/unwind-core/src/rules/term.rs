//! A rule as a formula over the registers, so that formats which spell it differently compare equal.

use unwind_isa::Target;
use unwind_protocol::{Address, Register};

use super::algebra::Algebra;

/// `register + offset`, and then for each of `loads`, the word stored there plus that much.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    /// `None` for a constant.
    pub register: Option<Register>,
    pub offset: i64,
    pub loads: Vec<i64>,
}

/// Makes terms for a program that is stopped at `pc`.
#[derive(Clone, Copy)]
pub struct Terms {
    pub target: Target,
    pub pc: Address,
}

impl Algebra for Terms {
    type Value = Term;

    fn target(&self) -> Target {
        self.target
    }

    fn number(&self, offset: i64) -> Term {
        Term { register: None, offset, loads: Vec::new() }
    }

    fn as_number(&self, term: &Term) -> Option<i64> {
        (term.register.is_none() && term.loads.is_empty()).then_some(term.offset)
    }

    fn register(&self, register: Register) -> Option<Term> {
        let is_pc = self.target.abi().is_some_and(|abi| abi.program_counter == Some(register));
        Some(match is_pc {
            true => self.number(self.pc.0 as i64),
            false => Term { register: Some(register), ..self.number(0) },
        })
    }

    fn add(&self, mut term: Term, amount: i64) -> Term {
        let last = term.loads.last_mut().unwrap_or(&mut term.offset);
        *last = last.wrapping_add(amount);
        term
    }

    fn load(&self, mut address: Term) -> Option<Term> {
        address.loads.push(0);
        Some(address)
    }
}
