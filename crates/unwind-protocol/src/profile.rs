//! Why a profile's stacks are broken.

use serde::{Deserialize, Serialize};

use crate::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Culprit {
    WrongTable,
    NoTable,
    /// perf copied too little of the stack.
    StackCopy,
    MissingFile,
    Other,
}

/// What stops the walks of some samples.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    /// The last function that is known to be on their stacks, as stored.
    pub function: Option<String>,
    /// The file that it is in, or that is missing.
    pub module: Option<String>,
    pub culprit: Culprit,
    /// The commonest reason that those walks give for stopping.
    pub reason: String,
    pub samples: u32,
    pub message: Text,
    pub cure: Text,
    /// The number of the first such sample.
    pub example: u32,
    /// The frame of that function in the example.
    pub frame: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProfileView {
    /// How many records have been read, and how many there are.
    pub progress: (u32, u32),
    pub is_finished: bool,
    /// Those with a user's stack.
    pub samples: u32,
    /// Those that unwind to the outermost frame by the tables alone.
    pub complete: u32,
    /// Most samples first.
    pub causes: Vec<Cause>,
    pub warnings: Vec<String>,
}
