//! Registers as `.cfi_*` directives name them.
//!
//! gas takes names that the ABIs do not give, such as AArch64's `w19` and `d8`.

use unwind_isa::{Cpu, Target};

use crate::cpu::Context;
use crate::error::{Problem, Result};

/// A register's name, or a constant expression.
pub(super) fn number(text: &str, context: &mut Context) -> Result<u32> {
    let target = context.object.target;
    if let Some(number) = named(text, target) {
        return Ok(number.into());
    }
    let unknown = || Problem::UnknownRegister(text.to_owned(), target.title());
    match context.constant(text) {
        Ok(number) => u32::try_from(number).map_err(|_| {
            Problem::OutOfRange(text.to_owned(), "a register number has 32 bits and no sign")
        }),
        Err(_) if text.starts_with(|c: char| c == '%' || c.is_ascii_alphabetic()) => Err(unknown()),
        Err(problem) => Err(problem),
    }
}

pub(super) fn return_column(text: &str, context: &mut Context) -> Result<u32> {
    match number(text, context)? {
        256.. if context.object.target.cpu != Cpu::Riscv64 => Err(Problem::OutOfRange(
            text.to_owned(),
            "a version 1 CIE keeps the column in one byte",
        )),
        column => Ok(column),
    }
}

fn named(text: &str, target: Target) -> Option<u16> {
    let name = text.trim_start_matches('%').to_ascii_lowercase();
    let (prefix, digits) =
        name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
    match (target.cpu, prefix, digits.parse::<u16>().ok()) {
        (Cpu::Aarch64, "w", Some(n @ 0..31)) => Some(n),
        (Cpu::Aarch64, "wsp", None) => Some(31),
        (Cpu::Aarch64, "b" | "h" | "s" | "d" | "q", Some(n @ 0..32)) => Some(64 + n),
        (Cpu::Arm, "a", Some(n @ 1..=4)) => Some(n - 1),
        (Cpu::Arm, "v", Some(n @ 1..=8)) => Some(n + 3),
        (Cpu::Ppc64, "rtoc", None) => Some(2),
        (Cpu::Ppc64, "cr", None) => Some(70),
        (Cpu::Ppc64, "vr", Some(n @ 0..32)) => Some(77 + n),
        // gas counts these in order, though the ABI, and so LLVM, numbers the even ones first.
        (Cpu::S390x, "f", Some(n @ 0..16)) => Some(16 + n),
        (Cpu::S390x, "v", Some(n @ 0..16)) => named(&format!("f{n}"), target),
        (Cpu::X86_64 | Cpu::I386, "ymm" | "zmm", Some(n)) => named(&format!("xmm{n}"), target),
        (Cpu::X86_64 | Cpu::I386, "st", None) => named("st0", target),
        (Cpu::X86_64 | Cpu::I386, "st(", None) => named(&name.replace(['(', ')'], ""), target),
        _ => target.register(&name).map(|register| register.0),
    }
}
