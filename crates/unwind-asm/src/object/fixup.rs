//! Works out values once the object is laid out, and fills in fields or leaves them to relocations.
//!
//! A reference within one section is always filled in, even where gas would leave it to the
//! linker, so that the simulator can follow the call.

use object::elf::RelocationType;

use super::piece::{Field, Fixup};
use super::symbols::Definition;
use super::{Object, SymbolKind};
use crate::error::{Limit, Problem, Result};
use crate::expr::{Base, Expr, SectionId, Value};
use crate::limits;

impl Expr {
    pub fn value(&self, object: &Object) -> Result<Value> {
        self.value_within(object, &mut (4 * limits::EXPRESSION_STEPS))
    }

    pub fn constant(&self, object: &Object) -> Option<i64> {
        self.value(object).ok()?.constant()
    }

    /// Whether it starts with a function whose address a linker would make odd.
    fn points_at_thumb_code(&self, object: &Object) -> bool {
        match self {
            Self::Symbol(id) => {
                let symbol = &object.symbols[*id];
                symbol.is_thumb && matches!(symbol.kind, SymbolKind::Function)
            }
            Self::Binary(_, sides) => {
                sides[0].points_at_thumb_code(object) && !sides[1].points_at_thumb_code(object)
            }
            _ => false,
        }
    }

    fn value_within(&self, object: &Object, steps: &mut usize) -> Result<Value> {
        *steps = steps.checked_sub(1).ok_or(Limit::Expression)?;
        match self {
            Self::Number(number) => Ok(Value::from(*number)),
            Self::At(position) => Ok(object.value_at(*position)),
            Self::Symbol(id) | Self::Plt(id) => match &object.symbols[*id].definition {
                Some(Definition::Label(position)) => Ok(object.value_at(*position)),
                Some(Definition::Equated(expr)) => {
                    *steps = steps.saturating_sub(2);
                    expr.value_within(object, steps)
                }
                None => Ok(Value { plus: Some(Base::Undefined(*id)), ..Value::default() }),
            },
            Self::Binary(operator, sides) => {
                let left = sides[0].value_within(object, steps)?;
                operator.apply(left, sides[1].value_within(object, steps)?)
            }
            Self::Linked => Err(Problem::NeedsLinker),
        }
    }
}

impl Value {
    /// The constant, or why there is none.
    pub fn known(self, object: &Object) -> Result<i64> {
        self.constant().ok_or_else(|| match self.plus.or(self.minus) {
            Some(Base::Undefined(id)) => Problem::Undefined(object.symbols[id].name.clone()),
            _ => Problem::NeedsLinker,
        })
    }
}

pub(super) struct Relocation {
    pub offset: u64,
    pub kind: RelocationType,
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
        // Code that is run must not take the zero for the value.
        let mark = Relocation {
            offset: address,
            kind: RelocationType(0),
            base: Base::Section(section),
            addend: 0,
        };
        let unlinked = Ok(object.section(section).is_code().then_some(mark));
        let mut field = self.field;
        let mut value = match self.value.value(object) {
            Err(Problem::NeedsLinker) => return unlinked,
            value => value?,
        };
        value.number += i64::from(field.is_data && self.value.points_at_thumb_code(object));
        let here = Base::Section(section);
        if let Some(origin) = field.origin(address) {
            let origin = Value { number: origin, plus: Some(here), minus: None };
            let Ok(distance) = value.subtract(origin) else { return unlinked };
            value = distance;
        } else if value.minus == Some(here) && field.relocation.is_none_or(|_| field.is_data) {
            field = Field::relative_data(field.size);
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
        let pair = [4, 8].iter().position(|&size| field.is_data && size == field.size);
        let of_data = pair.and_then(|pair| {
            object.dialect.data_relocations[2 * pair + usize::from(field.relative_to.is_some())]
        });
        let (Some(base), Some(kind)) = (value.plus, field.relocation.or(of_data)) else {
            return unlinked;
        };
        let mut addend = match value.minus {
            None => value.number,
            Some(minus) if minus == here => value.number.wrapping_add(address as i64),
            Some(_) => return unlinked,
        };
        if !object.dialect.has_addends {
            if addend != 0 && (field.place)(addend) == 0 && field.relative_to.is_none() {
                return unlinked;
            }
            fill(std::mem::take(&mut addend));
        }
        Ok(Some(Relocation { offset: address, kind, base, addend }))
    }
}
