//! What can be read, and why a link cannot be.

/// The newest format that can be read. The oldest that can hold a link is written.
pub(crate) const VERSION: u32 = 2;
/// The most characters that a link, with whatever surrounds it, may have.
pub const MAX_TEXT: usize = 8 << 20;
/// A link starts within this many bytes of the top of whatever was pasted with it.
pub const REACH: usize = 16 << 10;
/// The most bytes that its data may inflate to.
pub(crate) const MAX_DATA: usize = 8 << 20;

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
