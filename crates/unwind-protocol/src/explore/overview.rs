//! The summary of a whole program.

use serde::{Deserialize, Serialize};

use super::bytes::FieldView;
use crate::problem::Problem;
use crate::{Address, Format, Text};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overview {
    /// Until it is, the counts and the numbers of rows are too low.
    pub is_complete: bool,
    /// Labelled facts about the file: its kind, target and build id.
    pub facts: Vec<(String, String)>,
    pub tables: Vec<TableSummary>,
    pub map: CoverageMap,
    /// PLT stubs are not among them, nor in the counts.
    pub functions: u32,
    pub stubs: u32,
    /// How many functions pass each filter that any passes.
    pub counts: Vec<Count>,
    pub search_table: Option<SearchTableSummary>,
    pub notes: Vec<Text>,
    pub problems: Vec<Problem>,
}

/// A count with commas between its thousands.
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// As in `1 row` and `1,024 rows`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableSummary {
    pub format: Format,
    /// The version or layout, where the format has several.
    pub detail: String,
    /// Bytes, after decompression.
    pub size: u64,
    pub entries: u32,
    pub rows: u64,
    /// Bytes of code that its entries cover.
    pub covered: u64,
}

/// The code sections laid end to end and cut into cells of equal size.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CoverageMap {
    pub code_size: u64,
    /// Where each cell starts.
    pub cells: Vec<Address>,
    /// Each section's name, and its first cell.
    pub sections: Vec<(String, u32)>,
    /// For each table, the percentage of each cell that it covers.
    pub lanes: Vec<(Format, Vec<u8>)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Count {
    pub filter: Filter,
    pub functions: u32,
}

/// A property that a function can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Filter {
    CoveredBy(Format),
    NoUnwindData,
    Damaged,
    CannotUnwind,
    /// The CFA is always the stack pointer plus a constant.
    CfaStackPointer,
    CfaFramePointer,
    CfaOtherRegister,
    CfaExpression,
    RegisterExpression,
    SignalFrame,
    SignedReturnAddress,
    Outermost,
    HasLsda,
    PltStub,
}

impl Filter {
    /// The name in JSON.
    pub fn key(self) -> &'static str {
        match self {
            Self::CoveredBy(format) => format.key(),
            Self::NoUnwindData => "no_unwind_data",
            Self::Damaged => "damaged",
            Self::CannotUnwind => "cannot_unwind",
            Self::CfaStackPointer => "cfa_stack_pointer",
            Self::CfaFramePointer => "cfa_frame_pointer",
            Self::CfaOtherRegister => "cfa_other_register",
            Self::CfaExpression => "cfa_expression",
            Self::RegisterExpression => "register_expression",
            Self::SignalFrame => "signal_frame",
            Self::SignedReturnAddress => "signed_return_address",
            Self::Outermost => "outermost",
            Self::HasLsda => "lsda",
            Self::PltStub => "plt_stubs",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::CoveredBy(format) => format.section_name(),
            Self::NoUnwindData => "No unwind data",
            Self::Damaged => "Damaged or illegal entry",
            Self::CannotUnwind => "Marked as cannot unwind",
            Self::CfaStackPointer => "CFA from the stack pointer alone",
            Self::CfaFramePointer => "CFA from the frame pointer",
            Self::CfaOtherRegister => "CFA from another register",
            Self::CfaExpression => "CFA from an expression",
            Self::RegisterExpression => "A register from an expression",
            Self::SignalFrame => "Signal frame",
            Self::SignedReturnAddress => "Signed return address",
            Self::Outermost => "Outermost frame",
            Self::HasLsda => "Exception table (LSDA)",
            Self::PltStub => "PLT stubs",
        }
    }

    /// Whether a backtrace is likely to stop at such a function.
    pub fn is_trouble(self) -> bool {
        matches!(self, Self::NoUnwindData | Self::Damaged | Self::CannotUnwind)
    }
}

/// `.eh_frame_hdr`, the sorted table by which a running program finds an FDE.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SearchTableSummary {
    pub size: u64,
    pub entries: u32,
    pub fields: Vec<FieldView>,
    /// Where an unwinder that trusts it would miss an FDE or pick the wrong one.
    pub faults: Vec<Text>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SearchTablePage {
    pub first: u32,
    pub items: Vec<Text>,
}
