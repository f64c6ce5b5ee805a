//! Input past each limit is refused, or read, under a cap on memory and processor time.

mod build;
mod files;
mod typed;

use unwind_test_support::{Outcome, Run, Scratch, capped};

const MEGABYTES: u32 = 512;
/// Generous, because the tests run an unoptimised build.
const SECONDS: u32 = 40;

/// Runs `unwindx` with these arguments, and then a file for each of `contents`.
fn run(arguments: &[&str], contents: &[&[u8]]) -> Outcome {
    let scratch = Scratch::new();
    let files =
        contents.iter().enumerate().map(|(n, bytes)| scratch.write(&format!("input{n}"), bytes));
    capped(env!("CARGO_BIN_EXE_unwindx"), MEGABYTES, SECONDS).args(arguments).args(files).outcome()
}
