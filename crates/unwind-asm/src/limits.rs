//! How much one source may ask for. `docs/playground.md` lists the same numbers.

/// The size of the source, and also of all the text that its macros expand to.
pub const SOURCE_BYTES: usize = 32 << 20;
/// Statements run, counting each repetition. A fuzzer would spend all its time in long repeats.
pub(crate) const STATEMENTS: usize = if cfg!(fuzzing) { 20_000 } else { 2_000_000 };
/// Macros and repeats inside one another.
pub(crate) const NESTING: usize = 100;
/// Operators and brackets in one expression, and steps through the symbols that it names.
pub(crate) const EXPRESSION_STEPS: usize = 256;
/// The size of all sections together.
pub(crate) const OUTPUT_BYTES: u64 = if cfg!(fuzzing) { 1 << 20 } else { 64 << 20 };
/// Rounds of choosing branch sizes.
pub(crate) const LAYOUT_PASSES: usize = 200;
/// Errors reported before giving up.
pub(crate) const ERRORS: usize = 100;
/// Different CIEs in one table.
pub(crate) const CIES: usize = 4096;
