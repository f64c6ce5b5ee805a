//! `unwindx throw`, against real runs watched in gdb, and on damaged tables.

mod damage;
mod live;

use std::ffi::OsStr;
use std::process::Command;

use serde_json::Value;
use unwind_test_support::{Outcome, Run};

fn unwindx(command: &str, arguments: &[impl AsRef<OsStr>], flags: &[&str]) -> Outcome {
    let mut unwindx = Command::new(env!("CARGO_BIN_EXE_unwindx"));
    unwindx.arg(command).args(arguments).args(flags).arg("--json").outcome()
}

fn throw(arguments: &[impl AsRef<OsStr>], flags: &[&str]) -> Value {
    unwindx("throw", arguments, flags).expect_status(0).json()
}

/// The same throw, from a link alone.
fn throw_from_link(arguments: &[impl AsRef<OsStr>], flags: &[&str]) -> Value {
    let link = unwindx("link", arguments, flags).expect_status(0).json();
    throw(&[link["url"].as_str().expect("a link has a URL")], &[])
}
