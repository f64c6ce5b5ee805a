//! Encodes and decodes permalinks. `docs/links.md` specifies the format.
//!
//! A link is a route in plain words, then the data: excerpts of programs, a stack and any typed
//! text. All of it is in the URL's fragment, which a browser never sends anywhere.
#![doc(hidden)]

mod fragment;
mod packing;
mod v1;

use std::collections::BTreeMap;

use unwind_core::Excerpt;
use unwind_protocol::scenario::{MachineState, Scenario};
use unwind_protocol::share::Route;

pub use fragment::is_link;

/// The newest format that can be read, and the one that is written.
const VERSION: u32 = 1;
/// The most characters that a link, with whatever surrounds it, may have.
pub const MAX_TEXT: usize = 8 << 20;
/// A link starts within this many bytes of the top of whatever was pasted with it.
pub const REACH: usize = 16 << 10;
/// The most bytes that its data may inflate to.
const MAX_DATA: usize = 8 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Link {
    pub route: Route,
    pub data: Data,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Data {
    /// The one on show comes first.
    pub programs: Vec<Excerpt>,
    pub stack: Option<Stack>,
    /// What the user typed into the playground and the designer, by name.
    pub texts: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stack {
    /// Its source is never a file.
    pub scenario: Scenario,
    /// The example that the edits were made to, in case a later version builds another.
    pub example: Option<MachineState>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("this is not an Unwind Explorer link: it has no \"#v=\"")]
    NotALink,
    #[error(
        "the link is from a newer version of Unwind Explorer (format {0}, and this one reads up to \
         {VERSION}); reload the page, or update the program"
    )]
    Newer(String),
    #[error(
        "the link is cut short: its data stops after {0} characters. Copy all of it, or ask for it as a file"
    )]
    CutShort(usize),
    #[error(
        "the link is cut short: it stops before its data. Copy all of it, or ask for it as a file"
    )]
    NoData,
    #[error("the link is corrupt: {0}")]
    Corrupt(String),
    #[error("the link is too large: the limit is {} MiB, both as text and when inflated", MAX_DATA >> 20)]
    TooLarge,
}

impl Link {
    /// What follows the `#`.
    pub fn fragment(&self) -> Result<String, LinkError> {
        let has_data = self.data != Data::default();
        let packed = has_data.then(|| packing::pack(&v1::encode(&self.data)?)).transpose()?;
        Ok(fragment::write(&self.route, packed.as_deref()))
    }

    /// Reads a link to any host, however a mail client or a chat has treated it.
    pub fn parse(text: &str) -> Result<Self, LinkError> {
        let decode = |(route, packed): (Route, Option<String>)| {
            let data = packed.map(|packed| v1::decode(&packing::unpack(&packed)?)).transpose()?;
            Ok(Self { route, data: data.unwrap_or_default() })
        };
        let links = fragment::read_all(text)?.into_iter().map(|parts| parts.and_then(decode));
        let worth = |link: &Result<Self, LinkError>| {
            link.as_ref().map_or(0, |link| 1 + u8::from(link.data != Data::default()))
        };
        // The first of the best: `min_by_key` keeps the first, and `max_by_key` the last.
        links.min_by_key(|link| std::cmp::Reverse(worth(link))).unwrap_or(Err(LinkError::NotALink))
    }
}
