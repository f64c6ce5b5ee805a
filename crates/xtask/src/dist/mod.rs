//! Makes what a release holds: the archive with the site and `unwindx`, the npm package and the crates.

mod notices;
mod npm;

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::shell::{Run, cargo, release_cli, say, target_folder};
use crate::site::{self, Profile};

const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];
const MANUAL: [&str; 4] =
    ["README.md", "docs", "npm/README.md", "crates/unwind-explorer/README.md"];
const NOTICES: &str = "THIRD-PARTY-NOTICES.txt";

pub fn all() -> Result<()> {
    let (output, notices) = (empty_folder(target_folder().join("dist"))?, notices::text()?);
    archive(&output, &notices)?;
    npm::package(&output, &notices)?;
    crates(&output)
}

/// Leaves the crates that would be published in `package/`. `tests/install.sh` builds from them.
fn crates(output: &Path) -> Result<()> {
    let mut package = cargo("package --workspace --no-verify --allow-dirty --target-dir");
    package.arg(output).args(unpublished()?.iter().flat_map(|name| ["--exclude", name])).run()
}

/// As `cargo metadata` describes them, dependencies included.
fn packages() -> Result<Vec<Value>> {
    let mut metadata: Value = serde_json::from_str(&cargo("metadata --format-version 1").read()?)?;
    serde_json::from_value(metadata["packages"].take()).context("cargo listed no packages")
}

fn unpublished() -> Result<Vec<String>> {
    let packages = packages()?;
    let private = packages.iter().filter(|it| it["source"].is_null() && !it["publish"].is_null());
    Ok(private.filter_map(|package| package["name"].as_str().map(str::to_owned)).collect())
}

fn archive(output: &Path, notices: &str) -> Result<()> {
    site::build(Profile::RELEASE)?;
    let unwindx = release_cli()?;

    let name = format!("unwind-explorer-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let folder = output.join(&name);
    // The site is often published alone, and must carry the notices too.
    fs::write(Path::new(site::FOLDER).join(NOTICES), notices)?;
    // `unwindx open` looks for the site beside itself, under this name.
    copy(Path::new(site::FOLDER), &folder.join("site"))?;
    copy(&unwindx, &folder.join("unwindx"))?;
    for path in MANUAL.into_iter().chain(LICENCES) {
        copy(Path::new(path), &folder.join(path))?;
    }
    Command::new(&unwindx).arg("generate").arg(&folder).run()?;
    fs::write(folder.join(NOTICES), notices)?;

    let archive = format!("{name}.tar.gz");
    Command::new("tar").args(["-czf", &archive, &name]).current_dir(output).run()?;
    say(&format!("the archive is {}", output.join(archive).display()));
    Ok(())
}

fn empty_folder(path: PathBuf) -> Result<PathBuf> {
    if path.exists() {
        fs::remove_dir_all(&path)?;
    }
    fs::create_dir_all(&path)?;
    Ok(path)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    if !from.is_dir() {
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        fs::copy(from, to).with_context(|| format!("cannot copy {}", from.display()))?;
        return Ok(());
    }
    fs::create_dir_all(to)?;
    for entry in from.read_dir()? {
        let name = entry?.file_name();
        copy(&from.join(&name), &to.join(&name))?;
    }
    Ok(())
}
