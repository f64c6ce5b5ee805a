//! A walk in words, as both the page and the command line show it.

use serde::{Deserialize, Serialize};

use crate::scenario::Method;
use crate::{Register, Text};

/// Why a walk ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StopView {
    /// The name in JSON, such as `outermost`.
    pub reason: String,
    pub message: Text,
    /// What the user can do next.
    pub advice: Text,
}

impl StopView {
    /// Whether the walk reached the end of the stack.
    pub fn is_complete(&self) -> bool {
        self.reason == "outermost"
    }
}

/// One step on the way from a frame to its caller.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WalkStep {
    pub title: Text,
    pub text: Text,
    /// The address that the step reads.
    pub slot: Option<u64>,
    /// Set if the step is one operation of a DWARF expression.
    pub operation: Option<OperationView>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OperationView {
    pub text: Text,
    /// The expression's stack afterwards, top first.
    pub stack: Vec<u64>,
}

/// A word that a frame's rules read or point at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SlotRole {
    ReturnAddress,
    Saved(Register),
    /// Read on the way to the CFA.
    Cfa,
    /// Read by a register's expression.
    Operand(Register),
}

/// The walks of several methods over one stack.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comparison {
    /// The first is the one that the others are measured against.
    pub columns: Vec<MethodColumn>,
    /// The number of the first frame in each column's `frames`.
    pub first_frame: usize,
    pub summary: Text,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MethodColumn {
    pub method: Method,
    pub title: String,
    pub frame_count: usize,
    /// The locations of the frames around the first parting.
    pub frames: Vec<String>,
    pub stop: StopView,
    pub parting: Option<Parting>,
}

/// The first frame that two methods do not agree on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parting {
    pub frame: usize,
    pub why: Text,
}
