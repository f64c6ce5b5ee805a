//! Walks a stack, and says where every value came from.
//!
//! A [`Process`] gives a [`Walk`], which is plain data; a [`Report`] puts it into words.
//! A bare `u64` address in this crate is one of the running program, with any load bias in it.
#![doc(hidden)]

mod basis;
mod example;
mod exception;
mod expression;
mod frame;
mod listed;
mod process;
mod report;
mod rules;
mod step;
mod stop;
mod value;
mod walk;

pub mod watch;

pub use basis::{Basis, Rules, TableEntry};
pub use example::maker::{Example, Examples};
pub use example::{CALLER_LIMIT, example_cfa};
pub use expression::Machine;
pub use frame::Frame;
pub use process::{Preferred, Process};
pub use report::{Report, Slot, compare, method_title};
pub use rules::Found;
pub use step::{Location, compute_cfa, locate};
pub use stop::{End, FRAME_LIMIT, Stop};
pub use value::{ExpressionError, Fault, Origin, Reason, Recovered};
pub use walk::Walk;
