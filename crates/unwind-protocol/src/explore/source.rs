//! Source lines among the instructions.

use serde::{Deserialize, Serialize};

use crate::Address;

/// The line that the code from `address` on comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceMark {
    pub address: Address,
    pub file: String,
    pub line: u64,
    /// If the file is at hand.
    pub text: Option<String>,
}
