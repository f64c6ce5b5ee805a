//! An instruction on its way to being encoded, and the sizes that it may take.

use super::operand::Operand;
use crate::object::Piece;

pub(super) const SP: u32 = 13;
pub(super) const LR: u32 = 14;
pub(super) const PC: u32 = 15;
pub(super) const ALWAYS: u32 = 14;

/// In the order of their ARM opcodes.
pub(super) const DATA: &str = "and eor sub rsb add adc sbc rsc tst teq cmp cmn orr mov bic mvn";

/// An instruction in its general form: `lsl` as `mov`, `push` as `stmdb`, and three operands.
pub(super) struct Instruction<'a> {
    pub name: &'a str,
    pub sets_flags: bool,
    pub condition: u32,
    pub operands: Vec<Operand>,
}

#[derive(Clone, Copy)]
pub(super) struct Width {
    pub is_thumb: bool,
    pub in_it_block: bool,
    pub may_narrow: bool,
}

impl Width {
    /// A four-byte Thumb instruction is stored as two halves, the high one first.
    pub fn piece(self, word: u32) -> Piece {
        if self.is_thumb { word.rotate_left(16) } else { word }.to_le_bytes().into()
    }
}

/// The operation that does the same with a negated or inverted constant, and that constant.
pub(super) fn opposite(name: &str, value: i64) -> Option<(&'static str, i64)> {
    const PAIRS: [&str; 10] =
        ["add", "sub", "cmp", "cmn", "mov", "mvn", "and", "bic", "adc", "sbc"];
    let index = PAIRS.iter().position(|known| *known == name)?;
    Some((PAIRS[index ^ 1], if index < 4 { -value } else { !value }))
}
