//! What an encoder may look up and change: symbols, modes and literal pools.

use std::collections::{BTreeMap, VecDeque};

use unwind_isa::{Cpu, Target};

use super::Filler;
use crate::error::{Problem, Result};
use crate::expr::{self, Expr};
use crate::object::{Object, Stream, SymbolId, Tail};

/// The state that directives such as `.thumb` and `.option` set.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mode {
    pub is_intel: bool,
    pub is_thumb: bool,
    pub is_unified: bool,
    pub compresses: bool,
    pub linker_relaxes: bool,
    pub is_pic: bool,
}

/// A constant that `ldr r0, =value` asked for.
pub(crate) struct Literal {
    pub label: SymbolId,
    pub value: Expr,
    pub size: usize,
}

pub(crate) struct Context {
    pub object: Object,
    pub mode: Mode,
    pub literals: BTreeMap<Stream, Vec<Literal>>,
    /// How many more instructions Thumb's `it` covers.
    pub(super) it_block: u32,
    /// A mistake in an operand that gas would refuse whatever the instruction.
    pub(super) fault: Option<Problem>,
    /// The operands whose values were not known where they stood.
    awaited: Vec<Expr>,
    /// Their values, from an earlier run.
    foreseen: VecDeque<Option<i64>>,
}

impl Context {
    pub fn new(target: Target) -> Self {
        Self {
            object: Object::new(target),
            mode: Mode { linker_relaxes: true, ..Mode::default() },
            literals: BTreeMap::new(),
            it_block: 0,
            fault: None,
            awaited: Vec::new(),
            foreseen: VecDeque::new(),
        }
    }

    pub fn expr(&mut self, text: &str) -> Result<Expr> {
        expr::parse(text, &mut self.object)
    }

    /// A value that must be known here and now.
    pub fn constant(&mut self, text: &str) -> Result<i64> {
        match self.expr(text)?.value(&self.object).map(|value| value.constant()) {
            Ok(Some(number)) => Ok(number),
            Ok(None) | Err(Problem::NeedsLinker) => Err(Problem::NotConstant(text.to_owned())),
            Err(problem) => Err(problem),
        }
    }

    /// An instruction's operand, if it is an expression.
    pub(super) fn operand(&mut self, text: &str) -> Option<Expr> {
        let checked = self.expr(text).and_then(|expr| match expr.value(&self.object) {
            Ok(_) | Err(Problem::NeedsLinker) => Ok(expr),
            Err(problem) => Err(problem),
        });
        checked
            .map_err(|problem| match problem {
                Problem::Expected { .. } => {}
                _ => self.fault = Some(problem),
            })
            .ok()
    }

    /// An operand's value, which may come from a definition further down.
    pub(super) fn number(&mut self, text: &str) -> Option<i64> {
        let expr = self.operand(text)?;
        expr.constant(&self.object).or_else(|| {
            self.awaited.push(expr);
            self.foreseen.pop_front().flatten()
        })
    }

    pub fn values_known_now(&self) -> VecDeque<Option<i64>> {
        self.awaited.iter().map(|expr| expr.constant(&self.object)).collect()
    }

    pub fn foresee(&mut self, values: VecDeque<Option<i64>>) {
        self.foreseen = values;
    }

    /// The address at which the next pool will hold `value`.
    pub(super) fn literal(&mut self, value: Expr, size: usize) -> Expr {
        let value = value.constant(&self.object).map_or(value, Expr::Number);
        let pool = self.literals.entry(self.object.stream).or_default();
        // No load reaches further than this many entries.
        let same =
            pool.iter().rev().take(1024).find(|known| known.value == value && known.size == size);
        Expr::Symbol(same.map(|known| known.label).unwrap_or_else(|| {
            let label = self.object.symbols.add("", None);
            pool.push(Literal { label, value, size });
            label
        }))
    }

    /// Whether the instruction at hand is in an `it` block. Counts it.
    pub fn step_it_block(&mut self) -> bool {
        let left = self.it_block;
        self.it_block = left.saturating_sub(1);
        left > 0
    }

    /// What padding is made of here, unless a directive says.
    pub fn filler(&mut self) -> Filler {
        match self.object.current_section().is_code() {
            true if self.mode.is_thumb => Filler::Thumb,
            true => Filler::Code,
            false => Filler::Byte(0),
        }
    }

    pub fn align(&mut self, boundary: u64, most: u64, filler: Filler) -> Result<()> {
        let object = &mut self.object;
        let section = object.current_section();
        section.alignment = section.alignment.max(boundary);
        if object.target.cpu == Cpu::Riscv64 && filler == Filler::Code {
            let shortest = if self.mode.compresses { 2 } else { 4 };
            if boundary <= shortest || self.mode.linker_relaxes {
                // The most that could be needed, for the linker to cut down.
                let size = boundary.saturating_sub(shortest);
                object.check_room(size)?;
                return object.append(filler.bytes(object.target, size as usize).into());
            }
        }
        if boundary > 1 {
            object.append_tail(Tail::Align { boundary, most, filler });
        }
        Ok(())
    }
}
