//! The place in a program that is on show.

use serde::{Deserialize, Serialize};

use crate::id::ProgramId;
use crate::{Address, Format};

/// The place in a program that the user is looking at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    pub pc: Address,
    /// The table to use wherever it covers the PC. Elsewhere, the first that does.
    pub format: Option<Format>,
    /// Picks one entry where several overlap.
    pub entry: Option<EntryId>,
}

impl From<Address> for Selection {
    fn from(pc: Address) -> Self {
        Self { pc, format: None, entry: None }
    }
}

/// One entry of one table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EntryId {
    pub format: Format,
    pub index: u32,
}

/// The code on show: what one entry covers, or a function that has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Subject {
    pub program: ProgramId,
    pub entry: Option<EntryId>,
    pub start: Address,
    pub end: Address,
}

impl Subject {
    pub fn contains(&self, pc: Address) -> bool {
        pc == self.start || (self.start..self.end).contains(&pc)
    }
}
