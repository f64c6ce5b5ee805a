//! Encodes and decodes permalinks. `docs/links.md` specifies the format.
//!
//! A link is a route in plain words, then the data: excerpts of programs, a stack and any typed
//! text. All of it is in the URL's fragment, which a browser never sends anywhere.
#![doc(hidden)]

mod data;
mod fragment;
mod limits;
mod packing;
mod v1;
mod v2;

use unwind_protocol::share::Route;

pub use data::{Data, Stack};
pub use fragment::is_link;
pub use limits::{LinkError, MAX_TEXT, REACH};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Link {
    pub route: Route,
    pub data: Data,
}

impl Link {
    /// What follows the `#`.
    pub fn fragment(&self) -> Result<String, LinkError> {
        let has_data = self.data != Data::default();
        let version = if v2::parts(&self.data).is_empty() { 1 } else { 2 };
        let encode = if version == 1 { v1::encode } else { v2::encode };
        let packed = has_data.then(|| packing::pack(&encode(&self.data)?)).transpose()?;
        Ok(fragment::write(version, &self.route, packed.as_deref()))
    }

    /// Reads a link to any host, however a mail client or a chat has treated it.
    pub fn parse(text: &str) -> Result<Self, LinkError> {
        let decode = |(version, route, packed): fragment::Parts| {
            let read = |bytes: Vec<u8>| match version {
                1 => v1::decode(&bytes).map(|(data, _)| data),
                _ => v2::decode(&bytes),
            };
            let data = packed.map(|packed| read(packing::unpack(&packed)?)).transpose()?;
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
