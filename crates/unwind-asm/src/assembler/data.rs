//! The directives that put data in a section.

use super::Assembler;
use crate::error::{Problem, Result};
use crate::expr::Expr;
use crate::object::{Field, Piece, Tail};
use crate::syntax::{operands, string_bytes};

impl Assembler {
    /// `None` if `name` is not one of them.
    pub(super) fn data_directive(&mut self, name: &str, rest: &str) -> Option<Result<()>> {
        let target = self.target();
        let word_size = self.context.object.dialect.word_size;
        let mut each = |emit: &dyn Fn(&mut Self, &str) -> Result<()>| {
            self.map_as("$d");
            operands(rest).into_iter().try_for_each(|text| emit(self, text))
        };
        let size = match name {
            ".byte" | ".dc.b" => 1,
            ".2byte" | ".short" | ".hword" | ".half" | ".value" | ".dc.w" => 2,
            ".word" => word_size,
            ".4byte" | ".long" | ".int" | ".dc.l" => 4,
            ".8byte" | ".quad" | ".xword" | ".dword" | ".llong" | ".dtpreldword" => 8,
            ".dc.a" => target.address_size.into(),
            ".ascii" => return Some(each(&|this, text| this.string(text, &[]))),
            ".asciz" | ".string" => return Some(each(&|this, text| this.string(text, &[0]))),
            ".float" | ".single" => return Some(each(&|this, text| this.float(text, 4))),
            ".double" => return Some(each(&|this, text| this.float(text, 8))),
            ".octa" => return Some(each(&Self::octa)),
            ".uleb128" => return Some(each(&|this, text| this.leb128(text, false))),
            ".sleb128" => return Some(each(&|this, text| this.leb128(text, true))),
            ".skip" | ".space" | ".zero" => return Some(self.space(rest)),
            ".fill" => return Some(self.fill(rest)),
            ".tc" => return Some(self.toc_entry(rest)),
            _ => return None,
        };
        Some(each(&|this, text| this.integer(text, size)))
    }

    fn integer(&mut self, text: &str, size: usize) -> Result<()> {
        // `%dtprel(x)` and the like.
        let value = if text.starts_with('%') { Expr::Linked } else { self.context.expr(text)? };
        let target = self.target();
        let piece = match value.constant(self.object()) {
            Some(number) => Piece::word(target, size, number as u64),
            None => Piece::field(Field::data(size), value),
        };
        self.object().append(piece)
    }

    fn string(&mut self, text: &str, ending: &[u8]) -> Result<()> {
        self.object().append([&string_bytes(text)?, ending].concat().into())
    }

    fn float(&mut self, text: &str, size: usize) -> Result<()> {
        let digits = ["0f", "0d", "0r", "0e"].iter().find_map(|prefix| text.strip_prefix(prefix));
        let number = digits.unwrap_or(text).parse::<f64>();
        let number = number.map_err(|_| Problem::expected("a floating-point number", text))?;
        let bits = if size == 4 { (number as f32).to_bits().into() } else { number.to_bits() };
        let piece = Piece::word(self.target(), size, bits);
        self.object().append(piece)
    }

    fn octa(&mut self, text: &str) -> Result<()> {
        let number =
            match text.strip_prefix("0x").and_then(|hex| u128::from_str_radix(hex, 16).ok()) {
                Some(number) => number,
                None => self.context.constant(text)? as u128,
            };
        let is_big = self.target().endian == unwind_isa::Endian::Big;
        self.object()
            .append(if is_big { number.to_be_bytes() } else { number.to_le_bytes() }.into())
    }

    fn leb128(&mut self, text: &str, is_signed: bool) -> Result<()> {
        let value = self.context.expr(text)?;
        match value.constant(self.object()) {
            Some(number) if is_signed => {
                self.object().append(crate::object::sleb128(number).into())
            }
            Some(number) => self.object().append(crate::object::uleb128(number as u64).into()),
            None => {
                self.object().append_tail(Tail::Leb128 { value, is_signed });
                Ok(())
            }
        }
    }

    pub(super) fn amount_and_byte(&mut self, rest: &str) -> Result<(Expr, u8)> {
        match operands(rest)[..] {
            [amount] => Ok((self.context.expr(amount)?, 0)),
            [amount, byte] => Ok((self.context.expr(amount)?, self.context.constant(byte)? as u8)),
            _ => Err(Problem::expected("a size, and perhaps a byte to fill with", rest)),
        }
    }

    fn space(&mut self, rest: &str) -> Result<()> {
        let (size, byte) = self.amount_and_byte(rest)?;
        self.map_as("$d");
        match size.constant(self.object()) {
            // A large array in `.bss` has no bearing on unwinding.
            Some(count) if self.object().current_section().name.contains("bss") => {
                self.repeated(&[0], count.min(1024))
            }
            Some(count) => self.repeated(&[byte], count),
            None => {
                self.object().append_tail(Tail::Space { size, byte });
                Ok(())
            }
        }
    }

    fn fill(&mut self, rest: &str) -> Result<()> {
        let mut numbers = [0, 1, 0];
        for (number, text) in numbers.iter_mut().zip(operands(rest)) {
            *number = self.context.constant(text)?;
        }
        let [count, size, value] = numbers;
        let word = Piece::word(self.target(), size.clamp(0, 8) as usize, value as u32 as u64);
        self.map_as("$d");
        self.repeated(&word.bytes, count)
    }

    fn repeated(&mut self, bytes: &[u8], count: i64) -> Result<()> {
        let size = (count.max(0) as u64).saturating_mul(bytes.len() as u64);
        self.object().check_room(size)?;
        self.object().append(bytes.repeat(size as usize / bytes.len().max(1)).into())
    }

    fn toc_entry(&mut self, rest: &str) -> Result<()> {
        operands(rest).into_iter().skip(1).try_for_each(|text| self.integer(text, 8))
    }
}
