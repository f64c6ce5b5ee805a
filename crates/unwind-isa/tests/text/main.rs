//! Holds the disassembler to GNU objdump.

mod compare;
mod live;
mod objdump;
mod properties;
mod recorded;

use unwind_isa::Target;
use unwind_protocol::TargetName;

fn target(key: &str) -> Target {
    TargetName::from_key(key).expect("a target's key").into()
}
