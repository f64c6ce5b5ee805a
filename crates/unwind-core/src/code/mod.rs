//! An image's machine code: listings of it, and the calls in it.

mod calls;
mod listing;
mod names;
mod scan;

pub use calls::{CallSite, call_sites};
pub use listing::{Line, Listing, NoCode, Spelling};
