//! Turns one instruction into bytes, or failing that into an opaque one of the right size.
//!
//! What a CPU's module cannot encode is never an error, as the unwind rows need only the size.

mod aarch64;
pub(crate) mod arm;
mod context;
mod encoding;
mod ppc64;
mod riscv;
mod s390x;
mod x86;

use unwind_isa::Target;

pub(crate) use context::{Context, Cpu};
pub(crate) use encoding::Encoding;

/// A CPU comes before any that is `narrower`.
pub(crate) static ALL: &[&Cpu] =
    &[&x86::X86_64, &x86::I386, &aarch64::CPU, &arm::CPU, &ppc64::CPU, &riscv::CPU, &s390x::CPU];

pub(crate) fn of(target: Target) -> &'static Cpu {
    ALL.iter()
        .find(|cpu| cpu.dialect.machine.0 == target.machine)
        .expect("every named target has an encoder")
}
