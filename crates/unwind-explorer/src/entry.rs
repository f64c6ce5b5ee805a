//! An entry and its rows as plain data: the same for every format.

use std::borrow::Cow;

use serde::Serialize;
use unwind_core::{self as decoded, RowKind, Wording};
use unwind_protocol::Address;

use crate::lines::{InlinedReport, SourceReport};
use crate::values::Hex;

/// One FDE, or its like in another format: a line of `unwindx table --json`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Entry {
    /// `eh_frame`, `debug_frame`, `sframe`, `ehabi` or `orc`.
    pub format: &'static str,
    /// The symbol at its start, as stored. An ARM EHABI entry may run on over later functions.
    pub name: Option<String>,
    /// The member of an archive, or the file within a link that has several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub member: Option<String>,
    /// In a relocatable file, the section that the addresses count from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub section: Option<String>,
    /// The first address that it covers.
    pub start: Hex,
    /// The address after the last.
    pub end: Hex,
    /// The DWARF number of the register whose rule gives the return address.
    pub return_address: u16,
    /// The size of the block that an SFrame PC-mask FDE repeats. The rows describe the first block.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub repeat: Option<u64>,
    /// It describes a signal frame.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub signal: bool,
    /// It is left over from code that the linker discarded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub leftover: bool,
    /// Its rules hold only once the prologue has run, as in ARM EHABI.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub finished_frame_only: bool,
    /// In order of address. Damage leaves the end of the entry without any.
    pub rows: Vec<Row>,
    /// What is wrong with the entry, each with its place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
}

/// What holds at one address: the object that `unwindx at --json` prints.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Lookup {
    /// The entry, with only the row that covers the address.
    #[serde(flatten)]
    pub entry: Entry,
    /// The line that the code comes from, if there is debug info.
    pub source: Option<SourceReport>,
    /// The calls inlined there, innermost first.
    pub inlined: Vec<InlinedReport>,
}

/// The rules for a run of instructions.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Row {
    /// The first address that it covers.
    pub start: Hex,
    /// The address after the last.
    pub end: Hex,
    /// How to find the canonical frame address.
    pub cfa: Cfa,
    /// The registers that have a rule.
    pub registers: Vec<RegisterRule>,
    /// The return address is signed by pointer authentication.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub signed: bool,
    /// The table says that no caller can be found from here.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cannot_unwind: bool,
}

/// The rule for the canonical frame address, which is as a rule the caller's stack pointer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "rule", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cfa {
    /// The table gives none.
    Undefined,
    /// A register plus an offset.
    #[non_exhaustive]
    Register {
        /// Its DWARF number.
        register: u16,
        /// In bytes.
        offset: i64,
    },
    /// The value of a DWARF expression.
    #[non_exhaustive]
    Expression {
        /// As a formula.
        text: String,
    },
}

/// A register, and where its caller's value is.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct RegisterRule {
    /// Its DWARF number, whatever the format.
    pub register: u16,
    /// Its usual name.
    pub name: Cow<'static, str>,
    /// Where the value is.
    #[serde(flatten)]
    pub rule: Rule,
}

/// Where the caller's value of a register is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "rule", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rule {
    /// It cannot be recovered. For the return address, this marks the outermost frame.
    Undefined,
    /// It is still in the register.
    SameValue,
    /// It is saved at the CFA plus an offset.
    #[non_exhaustive]
    Offset {
        /// In bytes.
        offset: i64,
    },
    /// It is the CFA plus an offset.
    #[non_exhaustive]
    ValOffset {
        /// In bytes.
        offset: i64,
    },
    /// It is in another register.
    #[non_exhaustive]
    Register {
        /// That one's DWARF number.
        source: u16,
    },
    /// It is saved at the address that a DWARF expression gives.
    #[non_exhaustive]
    Expression {
        /// As a formula.
        text: String,
    },
    /// It is the value of a DWARF expression.
    #[non_exhaustive]
    ValExpression {
        /// As a formula.
        text: String,
    },
}

impl Lookup {
    /// The row that covers the address.
    pub fn row(&self) -> &Row {
        &self.entry.rows[0]
    }
}

impl Row {
    /// `base` is what its addresses count from.
    pub(crate) fn new(row: &decoded::Row, base: Address, wording: &Wording) -> Self {
        let cfa = match row.cfa {
            decoded::Cfa::Undefined => Cfa::Undefined,
            decoded::Cfa::Register { register, offset } => {
                Cfa::Register { register: register.0, offset }
            }
            decoded::Cfa::Expression(ref expression) => {
                Cfa::Expression { text: wording.expression(expression, false).to_string() }
            }
        };
        let registers = row.registers.iter().map(|each| {
            let name = wording.name(each.register);
            RegisterRule {
                register: each.register.0,
                name: name.index.map_or(name.prefix.into(), |_| name.to_string().into()),
                rule: Rule::new(&each.rule, wording),
            }
        });

        Self {
            start: Hex(row.start - base),
            end: Hex(row.end - base),
            cfa,
            registers: registers.collect(),
            signed: row.signed,
            cannot_unwind: row.kind == RowKind::CannotUnwind,
        }
    }
}

impl Rule {
    fn new(rule: &decoded::Rule, wording: &Wording) -> Self {
        let text = |expression| wording.expression(expression, true).to_string();
        match rule {
            decoded::Rule::Undefined => Self::Undefined,
            decoded::Rule::SameValue => Self::SameValue,
            &decoded::Rule::Offset(offset) => Self::Offset { offset },
            &decoded::Rule::ValOffset(offset) => Self::ValOffset { offset },
            decoded::Rule::Register(source) => Self::Register { source: source.0 },
            decoded::Rule::Expression(expression) => Self::Expression { text: text(expression) },
            decoded::Rule::ValExpression(expression) => {
                Self::ValExpression { text: text(expression) }
            }
        }
    }
}
