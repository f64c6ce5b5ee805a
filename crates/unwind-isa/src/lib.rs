//! What is particular to each CPU. Other crates ask a target's [`Arch`], and never which CPU it is.
//!
//! Each CPU has a folder and a line in `cpus.rs`. The folder's `mod.rs` holds the facts,
//! `decode.rs` says what an instruction does, `exact` works out its results, and `text.rs` spells it.
#![doc(hidden)]

mod aarch64;
mod abi;
mod arch;
mod arm;
mod cpus;
mod directive;
mod encoding;
mod endian;
mod instruction;
mod others;
mod ppc64;
mod riscv;
mod s390x;
mod target;
mod tokens;
mod x86;

pub mod code;
pub mod effects;
pub mod exact;
pub mod jump;
pub mod kernel;
pub mod linking;

pub use abi::{Abi, EntryReturnAddress, FloatLayout, RegisterName};
pub use arch::{Arch, BackLink, Chain, ExceptionFrame, ExceptionReturn, FrameRecord, Sframe};
pub use directive::Directive;
pub use encoding::reverse::TARGET_OPERAND;
pub use endian::Endian;
pub use ppc64::text::encode as encode_ppc64;
pub use s390x::text::encode as encode_s390x;
pub use target::Target;
