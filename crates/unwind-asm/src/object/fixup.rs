//! Fields that are filled in after layout, or left to a relocation.
//!
//! A reference within one section is always filled in, even where gas would leave it to the
//! linker, so that the simulator can follow the call.

use unwind_isa::{Cpu, Target};

use super::{Object, SectionId};
use crate::error::{Problem, Result};
use crate::expr::{Base, Expr, Value};

/// How a value is stored in an instruction or in data.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    /// The bytes of the word that holds it.
    pub size: usize,
    /// For a distance, how far past the word it is measured from.
    pub relative_to: Option<i64>,
    /// Whether that origin is rounded down to a multiple of 4, as Thumb's literals need.
    pub rounds_origin: bool,
    pub range: (i64, i64),
    /// What the value must be a multiple of.
    pub step: i64,
    /// The bits to set in the word.
    pub place: fn(i64) -> u64,
    pub relocation: Option<u32>,
}

impl Field {
    /// A signed distance of `bits` bits from the start of the word.
    pub const fn distance(size: usize, bits: u32, step: i64, place: fn(i64) -> u64) -> Self {
        let range = (-(1 << (bits - 1)), (1 << (bits - 1)) - 1);
        Self {
            size,
            relative_to: Some(0),
            rounds_origin: false,
            range,
            step,
            place,
            relocation: None,
        }
    }

    /// A field that stays zero, with a relocation to say what it stands for.
    pub const fn linked(size: usize, relocation: u32) -> Self {
        let field = Self::distance(size, 1, 1, |_| 0).within(i64::MIN, i64::MAX);
        Self { relative_to: None, ..field.relocated_by(relocation) }
    }

    /// A whole word, signed or not.
    pub fn data(target: Target, size: usize) -> Self {
        let range = if size < 8 {
            (-(1 << (8 * size)), (1 << (8 * size)) - 1)
        } else {
            (i64::MIN, i64::MAX)
        };
        let relocation = data_relocation(target.cpu, size, false);
        let place = |value| value as u64;
        Self { size, relative_to: None, rounds_origin: false, range, step: 1, place, relocation }
    }

    /// A whole word that holds a distance from itself.
    pub fn relative_data(target: Target, size: usize) -> Self {
        let relocation = data_relocation(target.cpu, size, true);
        Self { relative_to: Some(0), relocation, ..Self::data(target, size) }
    }

    pub const fn from(self, origin: i64) -> Self {
        Self { relative_to: Some(origin), ..self }
    }

    pub const fn within(self, least: i64, most: i64) -> Self {
        Self { range: (least, most), ..self }
    }

    pub const fn relocated_by(self, relocation: u32) -> Self {
        Self { relocation: Some(relocation), ..self }
    }

    pub(super) fn holds(&self, value: i64) -> bool {
        (self.range.0..=self.range.1).contains(&value) && value % self.step == 0
    }

    /// The address that a distance is measured from, for a word at `address`.
    pub(super) fn origin(&self, address: u64) -> Option<i64> {
        let origin = address as i64 + self.relative_to?;
        Some(if self.rounds_origin { origin & !3 } else { origin })
    }
}

fn data_relocation(cpu: Cpu, size: usize, is_relative: bool) -> Option<u32> {
    // Absolute and relative, of 32 bits and then of 64.
    let numbers = match cpu {
        Cpu::X86_64 => [10, 2, 1, 24],
        Cpu::I386 => [1, 2, 0, 0],
        Cpu::Aarch64 => [258, 261, 257, 260],
        Cpu::Arm => [2, 3, 0, 0],
        Cpu::Ppc64 => [1, 26, 38, 44],
        Cpu::Riscv64 => [1, 57, 2, 0],
        Cpu::S390x => [4, 5, 22, 23],
        Cpu::Other => return None,
    };
    let pair = [4, 8].iter().position(|&known| known == size)?;
    Some(numbers[2 * pair + usize::from(is_relative)]).filter(|&number| number != 0)
}

#[derive(Clone, Debug)]
pub(crate) struct Fixup {
    pub offset: usize,
    pub field: Field,
    pub value: Expr,
}

/// Bytes, and the fields in them that are still zero.
#[derive(Clone, Debug, Default)]
pub(crate) struct Piece {
    pub bytes: Vec<u8>,
    pub fixups: Vec<Fixup>,
}

impl Piece {
    pub fn word(target: Target, size: usize, value: u64) -> Self {
        let mut bytes = vec![0; size];
        target.endian.write(value, &mut bytes);
        bytes.into()
    }

    /// A word that is all one field.
    pub fn field(field: Field, value: Expr) -> Self {
        Self::from(vec![0; field.size]).with(field, value)
    }

    /// Adds a field in the last word.
    pub fn with(mut self, field: Field, value: Expr) -> Self {
        self.fixups.push(Fixup { offset: self.bytes.len() - field.size, field, value });
        self
    }

    pub fn push(&mut self, next: impl Into<Self>) {
        let (next, start) = (next.into(), self.bytes.len());
        let moved = |fixup: Fixup| Fixup { offset: start + fixup.offset, ..fixup };
        self.fixups.extend(next.fixups.into_iter().map(moved));
        self.bytes.extend(next.bytes);
    }

    pub fn then(mut self, next: impl Into<Self>) -> Self {
        self.push(next);
        self
    }
}

impl From<Vec<u8>> for Piece {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, fixups: Vec::new() }
    }
}

impl<const N: usize> From<[u8; N]> for Piece {
    fn from(bytes: [u8; N]) -> Self {
        bytes.to_vec().into()
    }
}

pub(super) struct Relocation {
    pub offset: u64,
    pub number: u32,
    pub base: Base,
    pub addend: i64,
}

impl Fixup {
    /// Fills the field in `word`, which lies at `address` in `section`.
    pub(super) fn apply(
        &self,
        object: &Object,
        (section, address): (SectionId, u64),
        word: &mut [u8],
    ) -> Result<Option<Relocation>> {
        let mut field = self.field;
        let mut value = match self.value.value(object) {
            Err(Problem::NeedsLinker) => return Ok(None),
            value => value?,
        };
        let here = Base::Section(section);
        if let Some(origin) = field.origin(address) {
            let origin = Value { number: origin, plus: Some(here), minus: None };
            let Ok(distance) = value.subtract(origin) else { return Ok(None) };
            value = distance;
        } else if value.minus == Some(here) {
            field = Field::relative_data(object.target, field.size);
        }
        let mut fill = |number| {
            let endian = object.target.endian;
            endian.write(endian.read(word) | (field.place)(number), word);
        };
        if let Some(number) = value.constant() {
            field.holds(number).then(|| fill(number)).ok_or(Problem::DoesNotFit(number))?;
            return Ok(None);
        }
        if let Some(Base::Undefined(id)) = value.plus
            && object.symbols[id].is_numbered()
        {
            return Err(Problem::Undefined(object.symbols[id].name.clone()));
        }
        let (Some(base), Some(number)) = (value.plus, field.relocation) else { return Ok(None) };
        let mut addend = match value.minus {
            None => value.number,
            Some(minus) if minus == here => value.number.wrapping_add(address as i64),
            Some(_) => return Ok(None),
        };
        if matches!(object.target.cpu, Cpu::I386 | Cpu::Arm) {
            fill(std::mem::take(&mut addend));
        }
        Ok(Some(Relocation { offset: address, number, base, addend }))
    }
}
