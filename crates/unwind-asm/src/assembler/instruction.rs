//! Places instructions, whether encoded or opaque, and the literal pools that they ask for.

use unwind_protocol::playground::StatementKind;

use super::Assembler;
use crate::cpu::Encoding;
use crate::error::{Problem, Result};
use crate::object::{Definition, Field, Filler, Piece, Tail};
use crate::syntax::{is_balanced, is_name_char, operands, split_word};

impl Assembler {
    pub(super) fn instruction(&mut self, text: &str) -> Result<()> {
        let word = split_word(text).0;
        let is_mnemonic_char = |c| is_name_char(c) || "+-{}=,(".contains(c);
        if !word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '{' || c == '_')
            || !word
                .split(['%', '$', '*', '[', '#'])
                .next()
                .unwrap_or("")
                .chars()
                .all(is_mnemonic_char)
        {
            return Err(Problem::expected("an instruction, a directive or a label", word));
        }
        if !is_balanced(text) {
            return Err(Problem::expected("as many closing brackets as opening ones", ""));
        }
        let text =
            if self.aliases.is_empty() { text.to_owned() } else { self.without_aliases(text) };
        self.start_code()?;
        let encoding = self.context.encode(&text)?;
        self.emit(encoding, word)
    }

    /// `.inst` and `.insn`.
    pub(super) fn raw_instructions(&mut self, name: &str, rest: &str) -> Result<()> {
        self.start_code()?;
        if name == ".insn" {
            let encoding = (self.context.cpu.described)(&operands(rest), &mut self.context);
            return self.emit(encoding, name);
        }
        operands(rest).into_iter().try_for_each(|text| {
            let word = self.context.constant(text)? as u32;
            let piece = match (self.context.mode.is_thumb, name) {
                (false, _) => Piece::word(self.target(), 4, word.into()),
                (true, ".inst" | ".inst.n") if word <= 0xffff => (word as u16).to_le_bytes().into(),
                (true, _) => word.rotate_left(16).to_le_bytes().into(),
            };
            self.context.step_it_block();
            self.emit(Encoding::Fixed(piece), name)
        })
    }

    fn start_code(&mut self) -> Result<()> {
        let dialect = self.context.object.dialect;
        let after_data = self.mappings.get(&self.context.object.stream) == Some(&"$d");
        if after_data {
            self.context.align(dialect.realignment, u64::MAX, Filler::Byte(0))?;
        }
        self.map_as(if self.context.mode.is_thumb {
            "$t"
        } else {
            dialect.code_mapping.unwrap_or_default()
        });
        Ok(())
    }

    fn emit(&mut self, encoding: Encoding, mnemonic: &str) -> Result<()> {
        let start = self.object().here();
        let mut kind = StatementKind::Instruction;
        match encoding {
            Encoding::Fixed(piece) => self.object().append(piece)?,
            Encoding::Choice(forms) => self.object().append_tail(Tail::Choice(forms)),
            Encoding::Opaque { size, size_is_assumed } => {
                kind = StatementKind::Opaque { size_is_assumed };
                if size_is_assumed {
                    self.warn(Problem::SizeAssumed(mnemonic.to_owned(), size));
                }
                let mut filler = vec![0xff; size];
                (self.object().dialect.spoil)(&mut filler);
                self.object().append(filler.into())?;
            }
        }
        self.place(start, kind);
        Ok(())
    }

    /// Adds the mapping symbol that tells a disassembler what follows, where the ABI has them.
    pub(super) fn map_as(&mut self, kind: &'static str) {
        let object = &mut self.context.object;
        if object.dialect.code_mapping.is_some()
            && object.current_section().is_code()
            && self.mappings.insert(object.stream, kind) != Some(kind)
        {
            let here = object.here();
            object.symbols.add(kind, Some(Definition::Label(here)));
        }
    }

    pub(super) fn flush_literals(&mut self) -> Result<()> {
        let mut literals =
            self.context.literals.remove(&self.context.object.stream).unwrap_or_default();
        literals.sort_by_key(|literal| literal.size);
        for literal in literals {
            self.context.align(literal.size as u64, u64::MAX, Filler::Byte(0))?;
            self.map_as("$d");
            let object = self.object();
            object.symbols[literal.label].definition = Some(Definition::Label(object.here()));
            object.append(Piece::field(Field::data(literal.size), literal.value))?;
        }
        Ok(())
    }

    pub(super) fn flush_all_literals(&mut self) -> Result<()> {
        while let Some(&stream) = self.context.literals.keys().next() {
            self.object().stream = stream;
            self.flush_literals()?;
        }
        Ok(())
    }
}
