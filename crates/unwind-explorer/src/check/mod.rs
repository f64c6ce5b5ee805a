//! The tables against the code: for one function, and for a whole program.

mod function;
pub(crate) mod json;
pub(crate) mod whole;
