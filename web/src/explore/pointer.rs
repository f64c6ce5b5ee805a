//! What the user is pointing at, which lights up its byte, opcode, rule and instruction.

use unwind_protocol::{Address, Place};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Pointer {
    /// One field. Without it, everything that changed at `row` is meant.
    pub field: Option<Place>,
    /// The start of the row that is being set up, which is the end of the instruction to blame.
    pub row: Option<Address>,
}

impl Pointer {
    /// Whether to light a field, or something that it set, which takes effect at `row`.
    pub fn lights(self, field: Option<Place>, row: Option<Address>) -> bool {
        match self.field {
            Some(_) => self.field == field,
            None => row.is_some() && self.row == row,
        }
    }
}
