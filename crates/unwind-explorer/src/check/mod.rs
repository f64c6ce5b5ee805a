//! The tables against the code: for one function, for a whole program, and from build to build.

mod assembly;
pub(crate) mod baseline;
mod blame;
pub(crate) mod builds;
pub(crate) mod diff;
mod function;
pub(crate) mod groups;
pub(crate) mod patch;
pub(crate) mod report;
pub(crate) mod spread;
pub(crate) mod whole;
