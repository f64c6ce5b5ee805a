//! The text that the assembler takes, and that the designer writes.

use serde::{Deserialize, Serialize};

use crate::TargetName;

/// GNU assembly, and the target that it is written for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub target: TargetName,
    pub text: String,
}
