//! Permalinks against the files they came from.

mod frozen;
mod mangled;
mod views;
mod walks;

use std::process::Command;

use unwind_test_support::{Outcome, Run, fixture};

fn unwindx(arguments: &[&str]) -> Outcome {
    Command::new(env!("CARGO_BIN_EXE_unwindx"))
        .env_remove("UNWIND_EXPLORER_BASE_URL")
        .args(arguments)
        .outcome()
}

fn path(name: &str) -> String {
    fixture(name).display().to_string()
}

fn link_to(file: &str, place: &str) -> String {
    unwindx(&["link", &path(file), place, "--base", "https://example.org/unwind/"])
        .expect_status(0)
        .stdout
        .trim()
        .to_owned()
}

fn added(
    name: &str,
    bytes: Vec<u8>,
) -> (unwind_explorer::door::Files, unwind_protocol::message::FileId) {
    let mut files = unwind_explorer::door::Files::default();
    let id = files.free_id();
    files.add(id, name.to_owned(), std::sync::Arc::new(bytes));
    (files, id)
}
