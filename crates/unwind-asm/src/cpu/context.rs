//! What an encoder may look up and change: symbols, modes and literal pools.

use std::collections::{BTreeMap, VecDeque};

use object::elf::RelocationType;
use unwind_isa::{Endian, Target};

use super::encoding::Encoding;
use crate::dialect::{Dialect, Relaxation};
use crate::error::{Problem, Result};
use crate::expr::Expr;
use crate::object::{Field, Filler, Fixup, Object, Stream, SymbolId, Tail};
use crate::parse::parse;
use crate::syntax::{operands, split_word};

pub(crate) struct Cpu {
    pub dialect: Dialect,
    /// Given the whole instruction, its mnemonic in lower case, and its operands.
    pub(super) encode: fn(&str, &str, &[&str], &mut Context) -> Encoding,
    /// `.insn`, which gives an instruction's format and fields.
    pub described: fn(&[&str], &mut Context) -> Encoding,
    /// Its own directives, by name and operands. `None` for any other.
    pub directive: fn(&str, &str, &mut Context) -> Option<Result<()>>,
}

impl Cpu {
    pub(super) const fn new(
        dialect: Dialect,
        encode: fn(&str, &str, &[&str], &mut Context) -> Encoding,
    ) -> Self {
        Self { dialect, encode, described: |_, _| Encoding::assumed(4), directive: |_, _, _| None }
    }
}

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
    pub cpu: &'static Cpu,
    pub object: Object,
    pub mode: Mode,
    pub(super) pushed_modes: Vec<Mode>,
    pub next_label_is_thumb_function: bool,
    pub literals: BTreeMap<Stream, Vec<Literal>>,
    /// How many more instructions Thumb's `it` covers.
    pub(super) it_block: u32,
    /// A mistake in an operand that gas would refuse whatever the instruction.
    pub(super) fault: Option<Problem>,
    /// The operand of this instruction that is left zero for a relocation.
    unlinked: Option<(Field, Expr)>,
    /// The operands whose values were not known where they stood.
    awaited: Vec<Expr>,
    /// Their values, from an earlier run.
    foreseen: VecDeque<Option<i64>>,
}

impl Context {
    pub fn new(target: Target, cpu: &'static Cpu) -> Self {
        Self {
            cpu,
            object: Object::new(target, &cpu.dialect),
            pushed_modes: Vec::new(),
            next_label_is_thumb_function: false,
            mode: Mode { linker_relaxes: true, ..Mode::default() },
            literals: BTreeMap::new(),
            it_block: 0,
            fault: None,
            unlinked: None,
            awaited: Vec::new(),
            foreseen: VecDeque::new(),
        }
    }

    pub fn encode(&mut self, text: &str) -> Result<Encoding> {
        let (mnemonic, rest) = split_word(text);
        (self.fault, self.unlinked) = (None, None);
        let mut encoding =
            (self.cpu.encode)(text, &mnemonic.to_ascii_lowercase(), &operands(rest), self);
        if let (Encoding::Fixed(piece), Some((field, value))) =
            (&mut encoding, self.unlinked.take())
            && piece.fixups.is_empty()
        {
            let is_big = self.object.target.code_endian() == Endian::Big;
            let offset = if is_big { piece.bytes.len().saturating_sub(field.size) } else { 0 };
            piece.fixups.extend((piece.bytes.len() >= field.size).then_some(Fixup {
                offset,
                field,
                value,
            }));
        }
        self.fault.take().map_or(Ok(encoding), Err)
    }

    /// Gives the zero that stands for a symbol's address. With no `kind`, running the code will
    /// know no more than that an operand is missing.
    pub(super) fn leave_to_linker(
        &mut self,
        size: usize,
        kind: Option<RelocationType>,
        symbol: &str,
    ) -> i64 {
        let value = kind.and_then(|_| self.expr(symbol).ok()).unwrap_or(Expr::Linked);
        self.unlinked = Some((Field::linked(size, kind.unwrap_or(RelocationType(0))), value));
        0
    }

    pub fn expr(&mut self, text: &str) -> Result<Expr> {
        parse(text, &mut self.object)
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
        if object.dialect.relaxation == Relaxation::ByLinker && filler == Filler::Code {
            let shortest = if self.mode.compresses { 2 } else { 4 };
            if boundary <= shortest || self.mode.linker_relaxes {
                // The most that could be needed, for the linker to cut down.
                let size = boundary.saturating_sub(shortest);
                object.check_room(size)?;
                let padding = object.padding(filler, size as usize);
                return object.append(padding.into());
            }
        }
        if boundary > 1 {
            object.append_tail(Tail::Align { boundary, most, filler });
        }
        Ok(())
    }
}
