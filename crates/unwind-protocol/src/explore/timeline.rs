//! The stack's depth over one function, and where its registers are saved.

use serde::{Deserialize, Serialize};

use crate::{Address, Register, Style};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timeline {
    /// Empty if there is neither a table nor code that can be followed.
    pub depth: Trace,
    /// Why it holds the rules' offsets and no depths.
    pub fallback: Option<String>,
    /// The depth that the table's rules imply, if that is ever not the true one.
    pub stated: Option<Trace>,
    /// The same for the other formats, when they are compared.
    pub others: Vec<Trace>,
    pub lanes: Vec<Lane>,
}

/// One line of the chart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    pub title: String,
    pub steps: Vec<DepthStep>,
}

/// A range of addresses with one height and one CFA rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DepthStep {
    pub start: Address,
    pub end: Address,
    pub height: Height,
    /// The rule's base register. `None` for an expression or no rule.
    pub base: Option<Register>,
    /// The rule. Empty if no row covers the range.
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Height {
    /// CFA − sp, in bytes.
    Depth(i64),
    /// It depends on an allocation or an alignment that is made at run time.
    RunTime,
    /// The code does not tell, so the rule's offset stands in.
    Offset(i64),
    Unknown,
}

impl Height {
    pub fn bytes(self) -> Option<i64> {
        match self {
            Self::Depth(bytes) | Self::Offset(bytes) => Some(bytes),
            Self::RunTime | Self::Unknown => None,
        }
    }

    /// What the code shows, if it shows anything.
    pub fn words(self) -> Option<String> {
        match self {
            Self::Depth(bytes) => Some(format!("depth {bytes}")),
            Self::RunTime => Some("depth set at run time".to_owned()),
            Self::Offset(_) | Self::Unknown => None,
        }
    }
}

/// The most stack that a function uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FrameSize {
    pub bytes: u32,
    /// It uses more than that, by an amount that is set at run time.
    pub grows: bool,
}

/// A range of addresses with one CFA rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CfaStep {
    pub start: Address,
    pub end: Address,
    /// The base register and the offset from it. `None` for an expression or no rule.
    pub offset: Option<(Register, i64)>,
    pub label: String,
}

/// The CFA rules that the checker finds in the code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overlay {
    pub title: String,
    pub steps: Vec<CfaStep>,
}

/// Where one register is saved, or which code an exception handler guards.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lane {
    pub title: String,
    pub style: Style,
    pub spans: Vec<Span>,
}

impl Lane {
    /// It has words and no bars, and a span's end is only as far as its words may go.
    pub fn is_caption(&self) -> bool {
        self.style == Style::Dim
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub start: Address,
    pub end: Address,
    pub label: String,
    /// A landing pad.
    pub leads_to: Option<Address>,
}
