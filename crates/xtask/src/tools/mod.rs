//! Finds the tools that a task needs, and installs those that are missing.
//!
//! What is installed is used first. Missing tools come from conda-forge if micromamba is
//! on `PATH`, and else from rustup, cargo or apt. All but apt's go in the tool cache.

mod browser;
mod wasm;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::shell::{Run, cargo, say};

pub use browser::{chromium, node};
pub use wasm::{BINARYEN, WASM_TARGET, has_binaryen, site_builder, wasm_compiler};

/// `$UNWIND_EXPLORER_TOOLS`, or else `~/.cache/unwind-explorer`.
pub fn cache() -> Result<PathBuf> {
    match env::var_os("UNWIND_EXPLORER_TOOLS") {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => env::home_dir()
            .map(|home| home.join(".cache/unwind-explorer"))
            .context("there is no home folder; set UNWIND_EXPLORER_TOOLS"),
    }
}

/// The folders in which programs are looked for: ours, then those of `PATH`.
pub struct Toolbox(Vec<PathBuf>);

impl Toolbox {
    pub fn system() -> Self {
        Self(env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect())
    }

    /// Puts the programs that were installed under `prefix` before all others.
    fn prefer(&mut self, prefix: &Path) {
        self.0.insert(0, prefix.join("bin"));
    }

    pub fn find(&self, program: &str) -> Option<PathBuf> {
        let name = format!("{program}{}", env::consts::EXE_SUFFIX);
        let mut paths = self.0.iter().map(|folder| folder.join(&name));
        paths.find(|path| path.is_file())
    }

    /// A command whose own children find the same tools.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.find(program).unwrap_or(program.into()));
        let path: Option<OsString> = env::join_paths(&self.0).ok();
        command.envs(path.map(|path| ("PATH", path)));
        // It names the cargo that started us, which may not be this toolbox's.
        command.env_remove("CARGO");
        command
    }

    /// Adds conda-forge's `packages`, kept in the cache as `name`. False if they cannot be had.
    fn add_from_conda(&mut self, name: &str, packages: &[&str]) -> Result<bool> {
        let prefix = cache()?.join(name);
        if !conda_finished(&prefix) {
            if self.find("micromamba").is_none() {
                return Ok(false);
            }
            say(&format!("installing {} in {}", packages.join(", "), prefix.display()));
            let mut create = self.command("micromamba");
            create.args(["create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix"]);
            if let Err(error) = create.arg(&prefix).args(packages).run_within(15) {
                say(&format!("{error:#}"));
                return Ok(false);
            }
        }
        self.prefer(&prefix);
        Ok(true)
    }
}

/// Builds `program` without optimisation, which saves more time than its runs ever lose.
fn add_from_cargo(tools: &mut Toolbox, program: &str, version: &str, what: &[&str]) -> Result<()> {
    let prefix = cache()?.join(format!("{program}-{version}"));
    tools.prefer(&prefix);
    if !tools.find(program).is_some_and(|path| path.starts_with(&prefix)) {
        say(&format!("installing {program} in {}; this takes a few minutes", prefix.display()));
        let mut install = cargo("install --debug --config profile.dev.debug=false");
        install.args(what).args(["--version", version, "--bin", program, "--root"]);
        install.arg(&prefix).run_within(30)?;
    }
    Ok(())
}

/// A toolbox with cargo-fuzz.
pub fn fuzzer() -> Result<Toolbox> {
    let mut tools = Toolbox::system();
    if tools.find("cargo-fuzz").is_none() {
        add_from_cargo(&mut tools, "cargo-fuzz", "0.13.2", &["cargo-fuzz", "--locked"])?;
    }
    Ok(tools)
}

/// A toolbox with ruff and mypy.
pub fn python_linters() -> Result<Toolbox> {
    let mut tools = Toolbox::system();
    let has_both = tools.find("ruff").is_some() && tools.find("mypy").is_some();
    ensure!(
        has_both || tools.add_from_conda("python-linters", &["ruff=0.16", "mypy=2.3"])?,
        "install ruff and mypy, or put micromamba on PATH"
    );
    Ok(tools)
}

/// A toolbox with actionlint.
pub fn workflow_linter() -> Result<Toolbox> {
    let mut tools = Toolbox::system();
    ensure!(
        tools.find("actionlint").is_some()
            || tools.add_from_conda("actionlint", &["actionlint"])?,
        "install actionlint, or put micromamba on PATH"
    );
    Ok(tools)
}

/// micromamba writes the history last, so an interrupted install has none.
fn conda_finished(prefix: &Path) -> bool {
    let history = prefix.join("conda-meta/history");
    history.metadata().is_ok_and(|file| file.len() > 0)
}

/// Installs a Debian package, if that can be done without asking for a password.
pub fn apt_install(package: &str) -> Result<()> {
    let system = Toolbox::system();
    let is_root = system.command("id").arg("-u").read().is_ok_and(|id| id.trim() == "0");
    let may_sudo = || system.command("sudo").args(["-n", "true"]).read().is_ok();
    if system.find("apt-get").is_none() || !(is_root || may_sudo()) {
        bail!("install {package}, for example with `sudo apt-get install {package}`");
    }
    say(&format!("installing the system package {package}"));
    let apt = || {
        let mut command = system.command(if is_root { "env" } else { "sudo" });
        command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "--yes"]);
        command
    };
    // One unreachable source fails the update, though the package may come from another.
    if let Err(error) = apt().arg("update").run_within(5) {
        say(&format!("{error:#}"));
    }
    apt().args(["install", "--no-install-recommends", package]).run_within(15)
}
