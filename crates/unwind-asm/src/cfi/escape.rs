//! The operands of `.cfi_escape`: bytes, and since gas 2.45 also `uleb128(x)`, `data4(x)` and so on.

use crate::cpu::Context;
use crate::error::Result;
use crate::expr::Expr;
use crate::object::{Field, Object, Piece, sleb128, uleb128};

/// The value may be a distance between labels, so it is kept until after layout.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Escaped {
    Sized(usize, Expr),
    Unsigned(Expr),
    Signed(Expr),
}

pub(super) fn parse(operands: &[&str], context: &mut Context) -> Result<Vec<Escaped>> {
    let address_size = context.object.target.address_size.into();
    let escaped = |text: &&str| {
        let (form, inside) = text.split_at(text.find('(').unwrap_or(0));
        Ok(match form.trim_end() {
            "uleb128" => Escaped::Unsigned(context.expr(inside)?),
            "sleb128" => Escaped::Signed(context.expr(inside)?),
            "data2" => Escaped::Sized(2, context.expr(inside)?),
            "data4" => Escaped::Sized(4, context.expr(inside)?),
            "data8" => Escaped::Sized(8, context.expr(inside)?),
            "addr" => Escaped::Sized(address_size, context.expr(inside)?),
            _ => Escaped::Sized(1, context.expr(text)?),
        })
    };
    operands.iter().map(escaped).collect()
}

impl Escaped {
    pub fn encode(&self, object: &Object) -> Result<Piece> {
        let (Self::Sized(_, expr) | Self::Unsigned(expr) | Self::Signed(expr)) = self;
        let number = || expr.value(object)?.known(object);
        Ok(match *self {
            Self::Sized(size @ 4.., _) => Piece::field(Field::data(size), expr.clone()),
            Self::Sized(size, _) => Piece::word(object.target, size, number()? as u64),
            Self::Unsigned(_) => uleb128(number()? as u64).into(),
            Self::Signed(_) => sleb128(number()?).into(),
        })
    }
}
