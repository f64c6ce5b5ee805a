//! Running code, against qemu and against what C says that a program does.

mod building;
mod coverage;
mod faults;
mod instructions;
mod listing;
mod outside;
mod programs;
mod timeline;

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use unwind_test_support::Run;

/// The lines of `unwindx run --json`, and its last object.
fn run(program: &Path, function: &str, more: &[&str]) -> (Vec<Value>, Value) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_unwindx"));
    let mut lines = command
        .args(["run", "--json"])
        .arg(program)
        .arg(function)
        .args(more)
        .succeed()
        .json_lines();
    let end = lines.pop().expect("a run ends with its stop");
    assert_eq!(end["steps"], lines.len());
    (lines, end)
}

fn open(path: &Path) -> std::sync::Arc<unwind_core::Program> {
    let input = unwind_core::Input::from_bytes("program", std::fs::read(path).unwrap());
    input.open_program().unwrap().into()
}
