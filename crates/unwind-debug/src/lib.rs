//! What debug info says about a frame: its source line, its parameters and its locals.
#![doc(hidden)]

mod activation;
mod carried;
mod companions;
mod die;
mod evaluate;
mod file;
mod inspector;
mod lines;
mod node;
mod number;
mod object;
mod paged;
mod print;
mod scope;
mod thread;
mod types;
mod unknown;

pub use companions::Companions;
pub use inspector::{Author, Inspector};
pub use lines::{Call, LineError, SourceLine};
pub use scope::{Scope, Variable};
pub use thread::{Standing, Thread};
