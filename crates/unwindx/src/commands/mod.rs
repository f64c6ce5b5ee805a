//! One module for each command.

pub(crate) mod at;
pub(crate) mod info;
pub(crate) mod table;
