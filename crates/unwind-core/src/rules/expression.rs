//! DWARF expression bytecode: building the few forms that other formats need, and reading any.

use std::sync::Arc;

use gimli::{EndianSlice, RunTimeEndian};
use unwind_isa::{Endian, Target};
use unwind_protocol::Register;

pub type Operation<'a> = gimli::Operation<EndianSlice<'a, RunTimeEndian>>;

/// DWARF expression bytecode. The other formats' loads are lowered to it too.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expression(pub Arc<[u8]>);

impl Expression {
    /// Adds `count` times a register.
    #[must_use]
    pub fn plus_times(self, register: Register, count: i64) -> Self {
        let count = gimli::leb128::write::Leb128::signed(count);
        let (consts, rest) = ([gimli::DW_OP_consts.0], [gimli::DW_OP_mul.0, gimli::DW_OP_plus.0]);
        Self(
            [&self.0, &Self::register_offset(register, 0).0, &consts[..], count.bytes(), &rest]
                .concat()
                .into(),
        )
    }

    pub fn register_offset(register: Register, offset: i64) -> Self {
        let mut code = match u8::try_from(register.0) {
            Ok(number @ ..32) => vec![gimli::DW_OP_breg0.0 + number],
            _ => [
                &[gimli::DW_OP_bregx.0],
                gimli::leb128::write::Leb128::unsigned(register.0.into()).bytes(),
            ]
            .concat(),
        };
        code.extend(gimli::leb128::write::Leb128::signed(offset).bytes());
        Self(code.into())
    }

    /// The word at the address that this gives.
    #[must_use]
    pub fn load(self) -> Self {
        Self([&self.0[..], &[gimli::DW_OP_deref.0]].concat().into())
    }

    #[must_use]
    pub fn plus(self, offset: i64) -> Self {
        if offset == 0 {
            return self;
        }
        let number = gimli::leb128::write::Leb128::signed(offset);
        Self(
            [&self.0[..], &[gimli::DW_OP_consts.0], number.bytes(), &[gimli::DW_OP_plus.0]]
                .concat()
                .into(),
        )
    }

    /// The operation at `offset` and the offset of the next, or `None` if none can be read there.
    pub fn operation_at(&self, target: Target, offset: usize) -> Option<(Operation<'_>, usize)> {
        let endian =
            if target.endian == Endian::Big { RunTimeEndian::Big } else { RunTimeEndian::Little };
        let encoding = gimli::Encoding {
            address_size: target.address_size,
            format: gimli::Format::Dwarf32,
            version: 4,
        };
        let mut rest = EndianSlice::new(self.0.get(offset..)?, endian);
        let operation = gimli::Operation::parse(&mut rest, encoding).ok()?;
        Some((operation, self.0.len() - rest.len()))
    }
}
