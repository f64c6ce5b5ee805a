//! The values that pass between the engine and its front ends.
//!
//! Both sides are always built together, so nothing here is a stable format.
#![doc(hidden)]

mod address;
mod brief;
mod format;
mod id;
mod link;
mod problem;
mod question;
mod selection;
mod target;
mod text;

pub mod check;
pub mod example;
pub mod explore;
pub mod message;
pub mod playground;
pub mod profile;
pub mod run;
pub mod scenario;
pub mod share;
pub mod stack;

pub use address::{Address, Location, Place, Register, SectionId};
pub use brief::{brief, own_name_and_scope, split_scope};
pub use format::Format;
pub use target::TargetName;
pub use text::{Style, Text, Token, file_name, hex_bytes, printable};
