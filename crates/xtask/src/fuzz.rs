//! Fuzzes one parser with cargo-fuzz, starting from the fixtures.

use std::fs;

use anyhow::Result;

use crate::shell::{Run, cargo, target_folder};
use crate::tools;

#[derive(clap::Args)]
pub struct Options {
    /// One of those that docs/development.md lists, such as elf
    target: String,
    #[arg(long, default_value_t = 10)]
    minutes: u32,
}

pub fn run(Options { target, minutes }: Options) -> Result<()> {
    let (corpus, artifacts) =
        (format!("fuzz/corpus/{target}"), format!("fuzz/artifacts/{target}/"));
    cargo("run --package unwind-fuzz --example seeds").args([&target, &corpus]).run()?;
    fs::create_dir_all(&artifacts)?;

    let mut fuzz = tools::fuzzer()?.command("cargo");
    // Sanitizers need nightly Rust, and find little where there is no unsafe code.
    fuzz.args(
        "fuzz run --release --sanitizer none --features libfuzzer --codegen-units 16".split(' '),
    );
    fuzz.arg("--target-dir").arg(target_folder().join("fuzz")).args(["parser", &corpus, "--"]);
    fuzz.arg(format!("-max_total_time={}", minutes * 60));
    fuzz.args(["-timeout=10", "-rss_limit_mb=2048", &format!("-artifact_prefix={artifacts}")]);

    // cargo-fuzz's own switch for the checks would leave a dependency no way to opt out.
    let profile = [("LTO", "off"), ("DEBUG_ASSERTIONS", "true"), ("OVERFLOW_CHECKS", "true")];
    fuzz.envs(profile.map(|(key, value)| (format!("CARGO_PROFILE_RELEASE_{key}"), value)));
    fuzz.env("FUZZ_TARGET", target).run()
}
