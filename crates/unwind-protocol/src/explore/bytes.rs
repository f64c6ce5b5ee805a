//! The bytes of a record, field by field, and a CFI program run one opcode at a time.

use serde::{Deserialize, Serialize};

use crate::{Address, Place, Text};

/// One of the records behind a function's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    Entry,
    /// The CIE, or the section's header.
    Shared,
    Lsda,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FieldPage {
    pub total: u32,
    pub first: u32,
    pub fields: Vec<FieldView>,
}

impl FieldPage {
    /// The most fields in one page.
    pub const SIZE: u32 = 192;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FieldView {
    pub place: Place,
    /// The place as section + offset.
    pub location: String,
    pub bytes: Vec<u8>,
    /// It is also a key of the glossary.
    pub name: String,
    /// Its value, with the arithmetic that gives it.
    pub meaning: Text,
    /// The start of the row that it helps to build.
    pub row: Option<Address>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpcodeStep {
    pub step: u32,
    pub total: u32,
    /// The opcode that has just run.
    pub opcode: FieldView,
    /// The record that holds it, such as the CIE.
    pub record: String,
    /// The address that the row being built starts at.
    pub location: Address,
    pub rules: Vec<StepRule>,
    /// What `DW_CFA_remember_state` has saved, newest first.
    pub remembered: Vec<Vec<StepRule>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepRule {
    pub text: Text,
    pub changed: bool,
}
