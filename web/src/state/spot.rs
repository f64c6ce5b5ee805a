//! Names for where the user is.

use unwind_protocol::Address;
use unwind_protocol::explore::Selection;
use unwind_protocol::message::ProgramId;

/// A program, and the place in it. With no selection, its overview.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    pub program: ProgramId,
    pub selection: Option<Selection>,
}

impl Spot {
    /// `heir` is the same code as `old`, but its entries may be numbered otherwise.
    pub fn hand_over(&mut self, old: ProgramId, heir: ProgramId) {
        if self.program == old {
            self.program = heir;
            self.selection = self.selection.map(|selection| Selection { entry: None, ..selection });
        }
    }
}

/// The function that an example stack is built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId {
    pub program: ProgramId,
    pub start: Address,
}
