//! s390x instructions as text, from a table.

use std::sync::LazyLock;

use super::decode::fetch;
use crate::encoding::{Table, reverse};
use crate::instruction::{Code, Decoded, Syntax};

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::parse(&[include_str!("text.table")], 48));

/// The word of an instruction whose operands are bare numbers, filled with zeros to 48 bits.
pub fn encode(mnemonic: &str, operands: &str) -> Option<u64> {
    reverse::encode(&TABLE, mnemonic, operands)
}

pub(super) fn spell(code: &Code, decoded: &Decoded, _: Syntax) -> Option<String> {
    TABLE.spell(fetch(code)?.0, &|_| Some(decoded.mentioned()?.to_string()))
}
