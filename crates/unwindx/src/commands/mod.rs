//! One module for each command.

pub(crate) mod assemble;
pub(crate) mod at;
pub(crate) mod check;
pub(crate) mod diff;
pub(crate) mod generate;
pub(crate) mod info;
pub(crate) mod link;
pub(crate) mod open;
mod place;
pub(crate) mod profile;
pub(crate) mod run;
pub(crate) mod table;
pub(crate) mod throw;
pub(crate) mod unwind;
