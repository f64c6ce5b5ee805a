//! Builds, serves, tests and measures the project: `cargo xtask --help`.

mod bench;
mod dist;
mod fuzz;
mod lint;
mod public_api;
mod release_folder;
mod shell;
mod site;
mod split;
mod test;
mod tools;
mod wasm;

use anyhow::Result;
use clap::Parser;

use crate::site::Profile;

/// Builds, serves, tests and measures Unwind Explorer. Each task first gets the tools it lacks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build the site and serve it on loopback
    Serve {
        #[command(flatten)]
        profile: Profile,
        /// The port [default: 8080, or any free one if that is taken]
        #[arg(long)]
        port: Option<u16>,
    },
    /// Build the static site into dist/
    Build {
        #[command(flatten)]
        profile: Profile,
    },
    /// Run the Rust tests and the browser tests
    Test {
        /// Also run the tests that need the cross tools and Firefox, which .ci/install gets
        #[arg(long)]
        live: bool,
    },
    /// Build the site and run browser tests only
    Browser {
        #[command(flatten)]
        profile: Profile,
        /// Files in tests/browser, without `.test.js` [default: all]
        names: Vec<String>,
    },
    /// Run every formatter and linter, and check that the page holds no parser
    Lint,
    /// Add the library's new public items to the list that `lint` holds it to
    Promise,
    /// Measure speed and memory beside readelf, gimli and framehop
    Bench(bench::Options),
    /// Fuzz one parser
    Fuzz(fuzz::Options),
    /// Make the release archive, the npm package and the crates in target/dist/
    Dist,
}

fn main() -> Result<()> {
    std::env::set_current_dir(shell::repository())?;
    match Task::parse() {
        Task::Serve { profile, port } => site::serve(profile, port),
        Task::Build { profile } => site::build(profile),
        Task::Test { live } => test::all(live),
        Task::Browser { profile, names } => test::browser(profile, &names),
        Task::Lint => lint::all(),
        Task::Promise => public_api::check(true),
        Task::Bench(options) => bench::run(options),
        Task::Fuzz(options) => fuzz::run(options),
        Task::Dist => dist::all(),
    }
}
