//! What a link carries besides its route.

use std::collections::BTreeMap;

use unwind_core::Excerpt;
use unwind_protocol::scenario::{MachineState, Scenario};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Data {
    /// The one on show comes first.
    pub programs: Vec<Excerpt>,
    pub stack: Option<Stack>,
    /// What the user typed into the playground and the designer, by name.
    pub texts: BTreeMap<String, String>,
    /// What format 1 has no place for, by name. A reader passes over names that it does not know.
    pub parts: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stack {
    /// Its source is never a file.
    pub scenario: Scenario,
    /// The example that the edits were made to, in case a later version builds another.
    pub example: Option<MachineState>,
}
