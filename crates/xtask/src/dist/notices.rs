//! Collects the licences of the crates that are linked into what we ship.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::shell::{Run, cargo};
use crate::tools::WASM_TARGET;
use crate::wasm;

const HEADING: &str = "Unwind Explorer includes the Rust standard library (MIT OR Apache-2.0) and \
these crates.\nThe licence files that they publish follow the list.\n\n";

pub fn text() -> Result<String> {
    let shipped = shipped_crates()?;
    let packages = super::packages()?;

    let mut text = HEADING.to_owned();
    let mut users_by_licence: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for package in packages.iter().filter(|package| !package["source"].is_null()) {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if shipped.contains(&name) {
            writeln!(text, "{name}: {} <{}>", field("license"), field("repository"))?;
            for licence in licence_files(&Path::new(field("manifest_path")).with_file_name(""))? {
                users_by_licence.entry(licence).or_default().push(name.clone());
            }
        }
    }
    for (licence, users) in users_by_licence {
        writeln!(text, "\n{:=<80}\n{}\n\n{licence}", "", users.join(", "))?;
    }
    Ok(text)
}

/// Each as `name v1.2.3`.
fn shipped_crates() -> Result<BTreeSet<String>> {
    let tree = || cargo("tree --edges normal,no-proc-macro --prefix none");
    let mut lines = tree().args(["--package", "unwindx"]).read()?;
    for package in wasm::PACKAGES {
        lines += &tree().args(["--package", package, "--target", WASM_TARGET]).read()?;
    }
    let name_and_version = |line: &str| line.split(' ').take(2).collect::<Vec<_>>().join(" ");
    Ok(lines.lines().map(name_and_version).collect())
}

fn licence_files(folder: &Path) -> Result<BTreeSet<String>> {
    let mut texts = BTreeSet::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
        let kinds = ["LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE"];
        if path.is_file() && kinds.iter().any(|kind| name.starts_with(kind)) {
            texts.insert(String::from_utf8_lossy(&fs::read(path)?).trim().to_owned());
        }
    }
    Ok(texts)
}
