//! What a link says, besides the bytes of its programs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::scenario::Scenario;
use crate::selection::Selection;
use crate::{Address, Format};

/// The part of a link that is in plain words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    pub pc: Option<Address>,
    pub format: Option<Format>,
    /// Which of the link's entries of that format, where the PC alone does not tell.
    pub entry: Option<u32>,
    /// `None` for the explorer itself.
    pub view: Option<String>,
    pub lesson: Option<String>,
    pub compare: bool,
    pub embed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinkView {
    pub route: Route,
    /// The name of the program on show, if it holds any.
    pub program: Option<String>,
    pub build_id: Option<Vec<u8>>,
    pub selection: Option<Selection>,
    pub scenario: Option<Scenario>,
    pub texts: BTreeMap<String, String>,
    pub parts: BTreeMap<String, String>,
}
