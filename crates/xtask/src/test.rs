//! Runs the Rust tests and the browser tests.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::shell::{Run, cargo, repository, run_all, target_folder};
use crate::site::{self, Profile};
use crate::tools;

const BROWSER_TESTS: &str = "tests/browser";

pub fn all(live: bool) -> Result<()> {
    let mut files = test_files(BROWSER_TESTS)?;
    if live {
        files.extend(test_files(&format!("{BROWSER_TESTS}/live"))?);
    }
    run_all(&[
        ("Rust tests", &|| rust(live)),
        ("browser tests", &|| in_browser(Profile::RELEASE, &files)),
    ])
}

pub fn browser(profile: Profile, names: &[String]) -> Result<()> {
    let file = |name| PathBuf::from(format!("{BROWSER_TESTS}/{name}.test.js"));
    let files: Vec<PathBuf> = names.iter().map(file).collect();
    if files.is_empty() {
        cargo("build --package unwindx").run()?;
        return in_browser(profile, &test_files(BROWSER_TESTS)?);
    }
    in_browser(profile, &files)
}

fn rust(live: bool) -> Result<()> {
    let mut test = cargo("test --workspace --no-fail-fast --");
    test.args(live.then_some("--include-ignored")).run()
}

fn in_browser(profile: Profile, files: &[PathBuf]) -> Result<()> {
    let chromium = tools::chromium()?;
    let mut node = tools::node()?.command("node");
    site::build(profile)?;
    node.args(["--test", "--test-reporter=spec", "--test-concurrency=1"]).args(files);
    node.env("CHROMIUM", chromium).env("UNWINDX", target_folder().join("debug/unwindx"));
    node.current_dir(repository()).run()
}

fn test_files(folder: &str) -> Result<Vec<PathBuf>> {
    let paths = Path::new(folder).read_dir()?.flatten().map(|entry| entry.path());
    let mut files: Vec<_> =
        paths.filter(|path| path.to_string_lossy().ends_with(".test.js")).collect();
    ensure!(!files.is_empty(), "no tests in {folder}");
    files.sort();
    Ok(files)
}
