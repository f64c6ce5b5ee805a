//! The list of a program's functions.

use serde::{Deserialize, Serialize};

use super::overview::Filter;
use crate::Address;
use crate::id::ProgramId;

/// Which functions are listed, and in what order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    pub search: String,
    /// PLT stubs are listed only by their own filter, or by a search with no filter.
    pub filter: Option<Filter>,
    pub order: Order,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    /// In a search, the best matches come first.
    #[default]
    Address,
    Name,
    /// The largest first.
    FrameSize,
    /// The most first.
    Rows,
    /// The most errors first, then what has no table, what is not checked and what agrees.
    Verdict,
}

impl Order {
    pub const ALL: [Self; 5] =
        [Self::Address, Self::Name, Self::FrameSize, Self::Rows, Self::Verdict];

    pub fn title(self) -> &'static str {
        ["address", "name", "frame size", "rows", "verdict"][self as usize]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionPage {
    pub program: Option<ProgramId>,
    /// What these functions were chosen by.
    pub choice: Choice,
    /// How many functions pass the filter and the search.
    pub total: u32,
    /// How many PLT stubs the program has.
    pub stubs: u32,
    /// It has C++ or Rust names, which need a second line for their scopes.
    pub has_scopes: bool,
    /// What percentage is measured, until all is. Till then the list is in order of address.
    pub sorting: Option<u8>,
    pub first: u32,
    pub items: Vec<FunctionItem>,
    /// The position of the function that holds the address asked about.
    pub around: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionItem {
    /// Demangled.
    pub name: String,
    /// Its own name, with no template arguments or parameters.
    pub label: String,
    /// The class, type or module that it is in.
    pub scope: String,
    pub start: Address,
    pub end: Address,
    /// What the list is sorted by. Else its number of rows, or why it has none.
    pub remark: String,
    pub trouble: bool,
}
