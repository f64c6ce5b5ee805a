//! The tools of the browser tests: Node, its packages and Chromium.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::{Toolbox, apt_install};
use crate::shell::Run;

const OLDEST_NODE: u32 = 20;
/// `tests/browser/harness/launch.js` looks for the same names.
const CHROMIUM_NAMES: [&str; 4] = ["chromium", "chromium-browser", "google-chrome", "chrome"];

/// A toolbox with Node and npm, after installing the packages of `tests/browser`.
pub fn node() -> Result<Toolbox> {
    let mut tools = Toolbox::system();
    ensure!(
        has_node(&tools) || tools.add_from_conda("node", &["nodejs=22"])?,
        "install Node.js {OLDEST_NODE} or later with npm, or put micromamba on PATH"
    );
    let folder = Path::new("tests/browser");
    let wanted = fs::read(folder.join("package.json"))?;
    let stamp = folder.join("node_modules/.installed-from");
    if !fs::read(&stamp).is_ok_and(|installed| installed == wanted) {
        let mut npm = tools.command("npm");
        npm.args(["install", "--no-audit", "--no-fund"]).current_dir(folder).run_within(10)?;
        fs::write(stamp, wanted)?;
    }
    Ok(tools)
}

fn has_node(tools: &Toolbox) -> bool {
    let version = tools.command("node").arg("--version").read().unwrap_or_default();
    let major = version.trim_start_matches('v').split('.').next().and_then(|n| n.parse().ok());
    major.is_some_and(|major: u32| major >= OLDEST_NODE) && tools.find("npm").is_some()
}

/// `$CHROMIUM`, or the one on `PATH`, or a new install.
pub fn chromium() -> Result<PathBuf> {
    let find = || CHROMIUM_NAMES.iter().find_map(|name| Toolbox::system().find(name));
    if let Some(path) = env::var_os("CHROMIUM").map(PathBuf::from).or_else(find) {
        return Ok(path);
    }
    apt_install("chromium").context("no Chromium on PATH, and CHROMIUM names none")?;
    find().context("the chromium package put no chromium on PATH")
}
