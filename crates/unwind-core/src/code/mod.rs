//! An image's machine code: listings of it, and the calls in it.

mod calls;
mod listing;
mod names;
mod scan;
mod straight;

pub use calls::{CallSite, LONGEST_CALL, call_sites, call_targets, follows, follows_call};
pub use listing::{Line, Listing, NoCode, Spelling};
pub use straight::{Passed, straight_from};
