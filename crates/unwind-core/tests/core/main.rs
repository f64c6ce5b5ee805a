//! Properties that hold for every entry of every fixture, and for damaged copies of them.

mod damage;
mod directives;
mod lookup;
mod records;

use std::path::{Path, PathBuf};

use unwind_core::{Input, Program};
use unwind_test_support::{files_in, fixture};

/// Every fixture that is a program or an object.
fn fixture_files() -> Vec<PathBuf> {
    let is_binary = |path: &PathBuf| {
        let extension = path.extension().and_then(|extension| extension.to_str());
        matches!(extension, Some("elf" | "so" | "o" | "ko" | "vmlinux" | "debug"))
    };
    ["tables", "cases", "lessons"]
        .into_iter()
        .flat_map(|folder| files_in(fixture(folder), ""))
        .filter(is_binary)
        .collect()
}

fn open(path: &Path) -> Program {
    let input = Input::from_bytes(&path.display().to_string(), std::fs::read(path).unwrap());
    input.open_program().unwrap()
}

fn programs() -> impl Iterator<Item = Program> {
    fixture_files().into_iter().map(|path| open(&path))
}
