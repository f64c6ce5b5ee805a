//! One call frame instruction, and the bytes that gas chooses for it.
//!
//! Source: DWARF 5, section 7.24.

use unwind_isa::{Abi, EntryReturnAddress, Target};

use super::escape::Escaped;
use crate::dialect::Dialect;
use crate::expr::Expr;
use crate::object::{Field, Object, Piece, Position, sleb128, uleb128};
use crate::syntax::Statement;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum CfiStep {
    Advance(Position),
    DefCfa(u32, i64),
    DefCfaRegister(u32),
    DefCfaOffset(i64),
    Offset(u32, i64),
    ValOffset(u32, i64),
    Register(u32, u32),
    Restore(u32),
    Undefined(u32),
    SameValue(u32),
    RememberState,
    Opcode(u8),
    Escape(Vec<Escaped>, Statement),
    ValEncodedAddress(u32, Pointer),
    Label(String),
    /// The directive changed the CIE instead.
    Nothing,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Pointer {
    pub encoding: u8,
    pub value: Expr,
}

/// What gas puts in a target's CIEs.
#[derive(Clone, Copy)]
pub(super) struct Conventions {
    pub target: Target,
    pub abi: &'static Abi,
    pub dialect: &'static Dialect,
}

impl Conventions {
    pub fn of(&Object { target, dialect, .. }: &Object) -> Self {
        Self { target, abi: target.abi().expect("every named target has an ABI"), dialect }
    }

    pub fn initial_steps(self) -> Vec<CfiStep> {
        let stack_pointer = self.abi.stack_pointer.0.into();
        let cfa = CfiStep::DefCfa(stack_pointer, self.abi.entry_cfa_offset);
        match self.abi.entry_return_address {
            _ if self.dialect.cie_omits_offset => vec![CfiStep::DefCfaRegister(stack_pointer)],
            EntryReturnAddress::OnStack(at) => {
                vec![cfa, CfiStep::Offset(self.abi.return_address.0.into(), at)]
            }
            EntryReturnAddress::LinkRegister => vec![cfa],
        }
    }

    pub fn advance(self, distance: u64) -> Piece {
        let with =
            |opcode, size, delta| Piece::from([opcode]).then(Piece::word(self.target, size, delta));
        match distance / self.dialect.code_factor {
            0 => Piece::default(),
            delta @ 1..0x40 => [0x40 | delta as u8].into(),
            delta @ 0x40..0x100 => with(0x02, 1, delta),
            delta @ 0x100..0x1_0000 => with(0x03, 2, delta),
            delta => with(0x04, 4, delta),
        }
    }

    /// The bytes of a step that does not depend on layout.
    pub fn encode(self, step: &CfiStep) -> Piece {
        let op = |opcode: u8, register: u32| Piece::from([opcode]).then(uleb128(register.into()));
        let factored = |offset: i64| offset.wrapping_div(self.dialect.data_factor);
        let unsigned = |number: i64| uleb128(number as u64);
        match *step {
            CfiStep::DefCfa(base, offset @ ..0) => op(0x12, base).then(sleb128(factored(offset))),
            CfiStep::DefCfa(base, offset) => op(0x0c, base).then(unsigned(offset)),
            CfiStep::DefCfaRegister(base) => op(0x0d, base),
            CfiStep::DefCfaOffset(offset @ ..0) => {
                Piece::from([0x13]).then(sleb128(factored(offset)))
            }
            CfiStep::DefCfaOffset(offset) => Piece::from([0x0e]).then(unsigned(offset)),
            CfiStep::Offset(saved, offset @ 1..) => op(0x11, saved).then(sleb128(factored(offset))),
            CfiStep::Offset(saved @ ..0x40, offset) => {
                Piece::from([0x80 | saved as u8]).then(unsigned(factored(offset)))
            }
            CfiStep::Offset(saved, offset) => op(0x05, saved).then(unsigned(factored(offset))),
            CfiStep::ValOffset(saved, offset @ 1..) => {
                op(0x15, saved).then(sleb128(factored(offset)))
            }
            CfiStep::ValOffset(saved, offset) => op(0x14, saved).then(unsigned(factored(offset))),
            CfiStep::Register(saved, holder) => op(0x09, saved).then(uleb128(holder.into())),
            CfiStep::Restore(saved @ ..0x40) => [0xc0 | saved as u8].into(),
            CfiStep::Restore(saved) => op(0x06, saved),
            CfiStep::Undefined(saved) => op(0x07, saved),
            CfiStep::SameValue(saved) => op(0x08, saved),
            CfiStep::RememberState => [0x0a].into(),
            CfiStep::Opcode(opcode) => [opcode].into(),
            CfiStep::ValEncodedAddress(saved, ref address) => {
                // `DW_OP_addr`, or `DW_OP_GNU_encoded_addr`.
                let operation =
                    if address.encoding == 0 { vec![0x03] } else { vec![0xf1, address.encoding] };
                let expression = Piece::from(operation).then(self.pointer(address));
                op(0x16, saved).then([expression.bytes.len() as u8]).then(expression)
            }
            CfiStep::Advance(_) | CfiStep::Escape(..) | CfiStep::Label(_) | CfiStep::Nothing => {
                Piece::default()
            }
        }
    }

    pub fn pointer(self, pointer: &Pointer) -> Piece {
        let size = match pointer.encoding & 7 {
            0 => self.target.address_size.into(),
            format => 1 << (format - 1),
        };
        let field = if pointer.encoding & 0x10 == 0 { Field::data } else { Field::relative_data };
        Piece::field(field(size), pointer.value.clone())
    }
}

impl CfiStep {
    /// Whether gas moves it into the CIE, if it comes before the first instruction.
    pub fn is_shareable(&self) -> bool {
        !matches!(
            self,
            Self::Advance(_)
                | Self::RememberState
                | Self::Escape(..)
                | Self::ValEncodedAddress(..)
                | Self::Label(_)
        )
    }
}
