//! Holds the library to the list of what it has promised.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Result, ensure};

use crate::shell::{Run, cargo, target_folder};

const LIST: &str = "crates/unwind-explorer/public-api.txt";

/// With `record`, new items are added to the list. Nothing ever takes a line from it.
pub fn check(record: bool) -> Result<()> {
    let (promised, present) = (fs::read_to_string(LIST)?, items()?);
    let broken = only_in(&promised, &present);
    ensure!(broken.is_empty(), "programs may rely on these, which are gone or changed:\n{broken}");
    if record {
        return Ok(fs::write(LIST, present)?);
    }

    let new = only_in(&present, &promised);
    ensure!(new.is_empty(), "if these are to stay for good, run `cargo xtask promise`:\n{new}");
    Ok(())
}

fn items() -> Result<String> {
    // The switch that unlocks rustdoc's JSON would make cargo rebuild everything in the usual folder.
    let folder = target_folder().join("api");
    let mut rustdoc = cargo("rustdoc --quiet --package unwind-explorer --lib --target-dir");
    rustdoc.arg(&folder).args("-- -Zunstable-options --output-format json -Dwarnings".split(' '));
    rustdoc.env("RUSTC_BOOTSTRAP", "unwind_explorer").run()?;

    let json = public_api::Builder::from_rustdoc_json(folder.join("doc/unwind_explorer.json"));
    let api = json.omit_blanket_impls(true).build()?;
    // Each release of Rust has its own unstable traits.
    let is_stable = |line: &String| !UNSTABLE.iter().any(|name| line.contains(name));
    // A program cannot rely on a trait's absence.
    let lines = api.items().map(|item| format!("{item}\n")).filter(|it| !it.starts_with("impl !"));
    Ok(lines.filter(is_stable).collect())
}

const UNSTABLE: [&str; 3] = ["::Freeze ", "::UnsafeUnpin ", "::StructuralPartialEq "];

fn only_in(text: &str, other: &str) -> String {
    let others = BTreeSet::from_iter(other.lines());
    Vec::from_iter(text.lines().filter(|line| !others.contains(line))).join("\n")
}

#[test]
fn a_changed_item_is_both_gone_and_new() {
    let (old, new) = ("pub fn a(u32)\npub fn b()\n", "pub fn b()\npub fn a(u64)\n");
    assert_eq!([only_in(old, new), only_in(new, old)], ["pub fn a(u32)", "pub fn a(u64)"]);
}
