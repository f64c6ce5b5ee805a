//! Permalinks and exports.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Address;
use crate::explore::{Layout, Selection, Subject};
use crate::id::ProgramId;
pub use crate::link::{LinkView, Route};
use crate::question::queries;
use crate::stack::{Focus, Setting};

queries! {
    /// The selection gives the route its place.
    MakeLink {
        setting: Setting,
        selection: Option<Selection>,
        route: Route,
        texts: BTreeMap<String, String>,
        parts: BTreeMap<String, String>,
        extent: Extent
    } -> MadeLink;
    /// Whether `file` is the build that the link's `excerpt` was cut from.
    MatchBuild { excerpt: ProgramId, file: ProgramId } -> bool;
    /// Every table that the layout shows.
    ExportTable { subject: Subject, layout: Layout, kind: TableExport } -> String;
    /// An SVG picture.
    ExportTimeline { subject: Subject, layout: Layout, pc: Address } -> String;
    /// An SVG picture.
    ExportStack { setting: Setting, focus: Focus } -> String;
}

/// Where links point unless the user says otherwise: the address that `cargo xtask serve` uses.
pub const LOCAL_BASE: &str = "http://127.0.0.1:8080/";
/// The public address of the site, if the build was given one.
pub const PUBLIC_BASE: Option<&str> = match option_env!("UNWIND_EXPLORER_BASE_URL") {
    Some(base) if !base.is_empty() => Some(base),
    _ => None,
};
/// Some mail and chat programs cut a longer link.
pub const SAFE_LENGTH: usize = 2000;

/// `base`, without any fragment of its own, then `fragment`.
pub fn url(base: &str, fragment: &str) -> String {
    format!("{}#{fragment}", base.split('#').next().unwrap_or(base))
}

/// Whether a URL leads to the reader's own machine.
pub fn is_loopback(url: &str) -> bool {
    let Some((scheme, rest)) = url.split_once("://") else { return false };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest).to_ascii_lowercase();
    let host = authority.rsplit('@').next().unwrap_or_default();
    let name = host.split(':').next().unwrap_or_default();
    let is_number = name.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    scheme == "file"
        || host.starts_with("[::1]")
        || matches!(name, "localhost" | "0.0.0.0")
        || name.ends_with(".localhost")
        || (is_number && name.starts_with("127."))
}

/// How much goes into a link, besides the selected function's unwind bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    pub code: bool,
    pub stack: bool,
    /// The source lines of the functions in the link, with their text if that is at hand.
    pub lines: bool,
    /// Keep pasted text as it is, so that a reload loses nothing, and not only what it says.
    pub as_typed: bool,
    /// Also take what the walk would need without the stack's edits.
    pub unedited: bool,
}

impl Extent {
    pub const ADDRESS_BAR: Self =
        Self { code: false, stack: true, lines: false, as_typed: true, unedited: false };
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MadeLink {
    pub fragment: String,
    /// What it holds, in words.
    pub contents: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TableExport {
    Text,
    Markdown,
    Json,
}
