//! How Rust is compiled for the browser.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::shell::{self, Run, repository};
use crate::tools::{self, WASM_TARGET};

pub const PACKAGES: [&str; 4] = ["unwind-web", "unwind-worker", "unwind-asm-worker", "unwind-npm"];

/// The wasm compiler may differ from the native one, and would then undo its work.
pub fn target_folder() -> PathBuf {
    shell::target_folder().join("wasm")
}

pub fn release_flags() -> String {
    // Panic messages name source files, and a published site should not name its builder's folders.
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let cargo_home = cargo_home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let sources = cargo_home.and_then(|home| home.join("registry/src").read_dir().ok());
    let registries = sources.into_iter().flatten().flatten().map(|entry| entry.path());
    let mut flags: Vec<String> = registries
        .chain([repository().to_path_buf()])
        .map(|folder| format!("--remap-path-prefix={}=", folder.display()))
        .collect();
    flags.sort();
    // The search through names needs it to keep up with typing.
    flags.push("-Ctarget-feature=+simd128".to_owned());
    // The modules are split by their functions' names, and these say what a generic one is for.
    flags.push("-Csymbol-mangling-version=v0".to_owned());
    flags.extend(env::var("RUSTFLAGS").unwrap_or_default().split_whitespace().map(String::from));
    flags.join("\x1f")
}

/// Leaves the npm package's `engine.js` and `engine_bg.wasm` in `folder`.
pub fn build_library(folder: &Path) -> Result<()> {
    let tools = tools::site_builder()?;
    let mut cargo = tools.command("cargo");
    cargo.args(["build", "--package", "unwind-npm", "--profile", "wasm", "--target", WASM_TARGET]);
    cargo.env("CARGO_TARGET_DIR", target_folder());
    cargo.env("CARGO_ENCODED_RUSTFLAGS", release_flags()).run()?;

    let mut bindgen = tools.command("wasm-bindgen");
    bindgen.args("--target web --no-typescript --remove-name-section --out-name engine".split(' '));
    bindgen.arg("--out-dir").arg(folder);
    bindgen.arg(target_folder().join(WASM_TARGET).join("wasm/unwind_npm.wasm")).run()
}
