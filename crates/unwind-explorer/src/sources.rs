//! Where in its source an address of a program comes from.

use unwind_debug::{Inspector, SourceLine};
use unwind_protocol::Address;

use crate::binary::Binary;

/// Keeps the line tables that it has read.
#[derive(Default)]
pub struct Sources(Inspector);

impl Sources {
    pub fn line_at(&self, binary: &Binary, address: Address) -> Option<SourceLine> {
        self.0.line_at(&binary.program, address)
    }
}
