//! What debug info says about a frame: its source line, its parameters and its locals.
#![doc(hidden)]

mod activation;
mod die;
mod evaluate;
mod file;
mod number;
mod object;
mod paged;
mod print;
mod scope;
mod thread;
mod types;
mod unknown;

pub use file::{Author, Inspector, SourceLine};
pub use scope::{Scope, Variable};
pub use thread::{Standing, Thread};
