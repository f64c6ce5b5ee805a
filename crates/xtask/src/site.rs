//! Builds the static site, and serves it.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use unwind_serve::{Routes, Server};

use crate::shell::{Run, cargo, repository, say, target_folder};
use crate::{release_folder, tools};

pub const FOLDER: &str = "dist";
pub const WASM_PACKAGES: [&str; 3] = ["unwind-web", "unwind-worker", "unwind-asm-worker"];
const USUAL_PORT: u16 = 8080;

#[derive(Clone, Copy, clap::Args)]
pub struct Profile {
    /// Build without optimisation: sooner done, but large and slow
    #[arg(long)]
    dev: bool,
}

impl Profile {
    pub const RELEASE: Self = Self { dev: false };
}

/// The wasm compiler may differ from the native one, and would then undo its work.
pub fn wasm_target_folder() -> PathBuf {
    target_folder().join("wasm")
}

pub fn build(profile: Profile) -> Result<()> {
    let tools = tools::site_builder()?;
    let mut trunk = tools.command("trunk");
    trunk.args(["--skip-version-check", "build", "--dist", FOLDER]);
    trunk.env("CARGO_TARGET_DIR", wasm_target_folder());
    // Trunk reads this as a flag of its own, and refuses the usual value, 1.
    if env::var_os("NO_COLOR").is_some() {
        trunk.env("NO_COLOR", "true");
    }
    if profile.dev || tools.find("wasm-opt").is_some() {
        trunk.arg("--offline");
    }
    if !profile.dev {
        trunk.args(["--release", "--cargo-profile", "wasm"]);
        trunk.env("CARGO_ENCODED_RUSTFLAGS", release_flags());
    }
    trunk.run()?;
    let answers = Path::new(FOLDER).join("first-answers.bin");
    cargo("run --package unwind-views --example first_answers -- web/example")
        .arg(answers)
        .run()?;
    release_folder::seal(Path::new(FOLDER))?;
    say(&format!("the site is in {FOLDER}/"));
    Ok(())
}

fn release_flags() -> String {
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
    flags.extend(env::var("RUSTFLAGS").unwrap_or_default().split_whitespace().map(String::from));
    flags.join("\x1f")
}

pub fn serve(profile: Profile, port: Option<u16>) -> Result<()> {
    build(profile)?;
    let server = match port {
        Some(port) => {
            Server::bind(port).with_context(|| format!("cannot listen on port {port}"))?
        }
        None => Server::bind(USUAL_PORT).or_else(|_| Server::bind(0))?,
    };
    let mut routes = Routes::default();
    routes.add_site("/", Path::new(FOLDER))?;
    println!("Unwind Explorer is at {}/ (Ctrl-C stops it)", server.origin());
    server.run(&routes);
    Ok(())
}
