//! Registers as `.cfi_*` directives name them.
//!
//! gas takes names that the ABIs do not give, such as AArch64's `w19` and `d8`.

use unwind_isa::Target;

use crate::cpu::Context;
use crate::dialect::Dialect;
use crate::error::{Problem, Result};

/// A register's name, or a constant expression.
pub(super) fn number(text: &str, context: &mut Context) -> Result<u32> {
    let target = context.object.target;
    if let Some(number) = named(text, context.object.target, context.object.dialect) {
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
        256.. if context.object.dialect.cie_version == 1 => Err(Problem::OutOfRange(
            text.to_owned(),
            "a version 1 CIE keeps the column in one byte",
        )),
        column => Ok(column),
    }
}

pub(crate) fn named(text: &str, target: Target, dialect: &Dialect) -> Option<u16> {
    let name = text.trim_start_matches('%').to_ascii_lowercase();
    let (prefix, digits) =
        name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
    let number =
        digits.strip_suffix(')').filter(|_| prefix.ends_with('(')).unwrap_or(digits).parse().ok();
    (dialect.cfi_register)(prefix, number, target).or_else(|| Some(target.register(&name)?.0))
}
