//! The tools that build the site: a Rust with the wasm target, Trunk, wasm-bindgen and binaryen.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::{Toolbox, add_from_cargo};
use crate::shell::Run;

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";
/// Versions differ in how a split module's parts find each other.
pub const BINARYEN: &str = "121";
const TRUNK_VERSION: &str = "0.21.14";
/// conda-forge's standard library for wasm fits only its own compiler, so both come from there.
const CONDA_RUST: &[&str] = &["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0"];

/// A toolbox whose cargo builds for the browser.
pub fn wasm_compiler() -> Result<Toolbox> {
    let mut tools = Toolbox::system();
    if !has_wasm_target(&tools) && !tools.add_from_conda("conda", CONDA_RUST)? {
        let mut rustup = tools.command("rustup");
        rustup.args(["target", "add", WASM_TARGET]).run_within(5).with_context(|| {
            format!("install Rust's {WASM_TARGET} target, or put micromamba on PATH")
        })?;
    }
    Ok(tools)
}

/// A toolbox with Trunk and what it calls. It may lack binaryen.
pub fn site_builder() -> Result<Toolbox> {
    let mut tools = wasm_compiler()?;
    let has_trunk = |tools: &Toolbox| version(tools, "trunk").starts_with("0.21.");
    if !has_trunk(&tools) || !has_binaryen(&tools) {
        tools.add_from_conda("trunk", &["trunk=0.21", &format!("binaryen={BINARYEN}")])?;
    }
    if !has_trunk(&tools) {
        add_from_cargo(&mut tools, "trunk", TRUNK_VERSION, &["trunk", "--locked"])?;
    }
    let bindgen = locked_version("wasm-bindgen")?;
    if version(&tools, "wasm-bindgen") != bindgen {
        add_from_cargo(&mut tools, "wasm-bindgen", &bindgen, &["wasm-bindgen-cli"])?;
    }
    Ok(tools)
}

pub fn has_binaryen(tools: &Toolbox) -> bool {
    let line = tools.command("wasm-split").arg("--version").read().unwrap_or_default();
    line.split_whitespace().nth(2) == Some(BINARYEN)
}

fn has_wasm_target(tools: &Toolbox) -> bool {
    let mut rustc = tools.command("rustc");
    let folder = rustc.args(["--print", "target-libdir", "--target", WASM_TARGET]).read();
    folder.is_ok_and(|folder| Path::new(folder.trim()).is_dir())
}

/// The second word of `program --version`, or nothing if it does not run.
fn version(tools: &Toolbox, program: &str) -> String {
    let line = tools.command(program).arg("--version").read().unwrap_or_default();
    line.split_whitespace().nth(1).unwrap_or_default().to_owned()
}

fn locked_version(package: &str) -> Result<String> {
    let lock = fs::read_to_string("Cargo.lock").context("cannot read Cargo.lock")?;
    let name = format!("name = \"{package}\"");
    let line = lock.lines().skip_while(|line| *line != name).nth(1);
    let version = line.and_then(|line| line.split('"').nth(1));
    Ok(version.with_context(|| format!("Cargo.lock has no {package}"))?.to_owned())
}
