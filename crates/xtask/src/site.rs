//! Builds the static site, and serves it.

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, thread};

use anyhow::{Context, Result};
use unwind_serve::{Routes, Server};

use crate::shell::{Run, cargo, say};
use crate::tools::Toolbox;
use crate::{release_folder, split, tools, wasm};

pub const FOLDER: &str = "dist";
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

pub fn build(profile: Profile) -> Result<()> {
    const RECORDER: &str = "--quiet --package unwind-views --example first_answers";
    let start = Instant::now();
    let step = |number: u8, what: &str| {
        say(&format!("step {number} of 4, after {} s: {what}", start.elapsed().as_secs()));
    };

    let tools = thread::scope(|scope| {
        // The other steps often leave a core idle. If this fails, the last step says why.
        scope.spawn(|| cargo(&format!("build {RECORDER}")).read());
        step(1, "finding the tools, and getting any that are missing");
        let tools = tools::site_builder()?;

        step(2, "compiling the page and its workers; the first time, this is the long one");
        trunk(&tools, profile).run_patiently().map(|()| tools)
    })?;

    step(3, "splitting and optimising them");
    match profile.dev {
        true => split::leave_whole(Path::new(FOLDER))?,
        false => split::split(Path::new(FOLDER), &tools)?,
    }

    step(4, "recording the first example's answers");
    let answers = Path::new(FOLDER).join("first-answers.bin");
    cargo(&format!("run {RECORDER} -- web/example")).arg(answers).run()?;
    release_folder::seal(Path::new(FOLDER))?;
    say(&format!("the site is in {FOLDER}/"));
    Ok(())
}

fn trunk(tools: &Toolbox, profile: Profile) -> Command {
    let mut trunk = tools.command("trunk");
    trunk.args(["--skip-version-check", "build", "--offline", "--dist", FOLDER]);
    trunk.env("CARGO_TARGET_DIR", wasm::target_folder());
    // Trunk reads this as a flag of its own, and refuses the usual value, 1.
    if env::var_os("NO_COLOR").is_some() {
        trunk.env("NO_COLOR", "true");
    }
    if !profile.dev {
        trunk.args(["--release", "--cargo-profile", "wasm"]);
        trunk.env("CARGO_ENCODED_RUSTFLAGS", wasm::release_flags());
    }
    trunk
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
