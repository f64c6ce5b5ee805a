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

/// The first target of the CPU's family, by whose key a test tells what objdump does for it.
fn family(target: Target) -> &'static str {
    let first = Target::all().find(|other| other.machine == target.machine);
    first.and_then(Target::name).expect("a named target").key()
}
