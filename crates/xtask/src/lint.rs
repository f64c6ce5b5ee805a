//! Runs the formatters and linters, and checks who depends on whom.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use crate::shell::{Run, cargo, run_all};
use crate::tools::{self, Toolbox, WASM_TARGET};
use crate::{public_api, wasm};

/// Crates that read binaries or machine code. They belong in the worker.
const PARSERS: &[&str] = &[
    "addr2line",
    "asm-rs",
    "capstone",
    "cpp_demangle",
    "disc-v",
    "elf",
    "gimli",
    "goblin",
    "iced-x86",
    "object",
    "powerpc",
    "rustc-demangle",
    "rvdasm",
    "yaxpeax-arm",
];

pub fn all() -> Result<()> {
    run_all(&[
        ("rustfmt", &|| cargo("fmt --all --check").run()),
        ("the page's dependencies", &page_holds_no_parser),
        ("the door", &front_ends_use_the_door),
        ("CPUs", &no_crate_asks_which_cpu),
        ("shellcheck", &shell_scripts),
        ("actionlint", &workflows),
        ("ruff", &python_lints),
        ("mypy", &python_types),
        ("eslint, stylelint and tsc", &scripts_and_styles),
        ("the library's promises", &|| public_api::check(false)),
        ("clippy", &|| cargo("clippy --workspace --all-targets -- -D warnings").run()),
        ("clippy for wasm", &wasm_clippy),
    ])
}

fn wasm_clippy() -> Result<()> {
    let mut clippy = tools::wasm_compiler()?.command("cargo");
    clippy.env("CARGO_TARGET_DIR", wasm::target_folder());
    clippy.args(["clippy", "--all-targets", "--target", WASM_TARGET]);
    for package in wasm::PACKAGES {
        clippy.args(["--package", package]);
    }
    clippy.args(["--", "-D", "warnings"]).run()
}

fn shell_scripts() -> Result<()> {
    let system = Toolbox::system();
    if system.find("shellcheck").is_none() {
        tools::apt_install("shellcheck")?;
    }
    let scripts = system.command("git").args(["ls-files", "*.sh", ".ci/*"]).read()?;
    let mut shellcheck = system.command("shellcheck");
    shellcheck.args(["--external-sources", "--source-path=SCRIPTDIR"]).args(scripts.lines()).run()
}

fn workflows() -> Result<()> {
    tools::workflow_linter()?.command("actionlint").run()
}

fn python_lints() -> Result<()> {
    python_linter("ruff", &["check", "--no-cache"], &["*.py"])
}

/// Tests need no annotations. The null device is mypy's way to ask for no cache.
fn python_types() -> Result<()> {
    python_linter("mypy", &["--cache-dir=/dev/null"], &["*.py", ":!tests/"])
}

/// Runs `program` on the tracked files that match git's `patterns`.
fn python_linter(program: &str, flags: &[&str], patterns: &[&str]) -> Result<()> {
    let tools = tools::python_linters()?;
    let files = tools.command("git").arg("ls-files").args(patterns).read()?;
    tools.command(program).args(flags).args(files.lines()).run()
}

fn scripts_and_styles() -> Result<()> {
    tools::node()?.command("npm").args(["run", "lint"]).current_dir("tests/browser").run()
}

fn page_holds_no_parser() -> Result<()> {
    let tree =
        cargo("tree --package unwind-web --target all --edges normal --prefix none").read()?;
    let found = parsers_in(&tree);
    ensure!(found.is_empty(), "web depends on {found:?}; parsing belongs in the worker");
    Ok(())
}

fn front_ends_use_the_door() -> Result<()> {
    for package in ["unwindx", "unwind-views", "unwind-worker"] {
        let tree =
            format!("tree --package {package} --target all --edges normal --depth 1 --prefix none");
        let tree = cargo(&tree).read()?;
        let found = behind_the_door(&tree);
        ensure!(found.is_empty(), "{package} depends on {found:?}; ask unwind-explorer instead");
    }
    Ok(())
}

fn behind_the_door(tree: &str) -> BTreeSet<&str> {
    const IN_FRONT: [&str; 5] =
        ["unwind-explorer", "unwind-protocol", "unwind-serve", "unwind-views", "unwind-worker"];
    let names = tree.lines().filter_map(|line| line.split_whitespace().next());
    names
        .filter(|name| {
            name.starts_with("unwind-") && !IN_FRONT.contains(name) || PARSERS.contains(name)
        })
        .collect()
}

/// A default, such as the first page's target, names a CPU too, but is no question.
fn no_crate_asks_which_cpu() -> Result<()> {
    const QUESTION: &str = r"(==|!=|\|) *(TargetName::[A-Z][a-z0-9]|(elf::)?EM_)|TargetName::[A-Z][a-z0-9]\w* *(=>|\|)|matches!.*TargetName::";
    let mut grep = Toolbox::system().command("git");
    grep.args(["grep", "-nE", QUESTION, "--", "crates/*/src/*", "web/src"]);
    grep.args([":!crates/unwind-isa", ":!crates/unwind-asm/src/cpu", ":!crates/xtask"]);
    let found = String::from_utf8(grep.output()?.stdout)?;
    ensure!(found.is_empty(), "ask the target's `Arch`, and not which CPU it is:\n{found}");
    Ok(())
}

/// Of our own crates, the page may use the protocol alone.
fn parsers_in(tree: &str) -> BTreeSet<&str> {
    let is_ours = |name: &str| name.starts_with("unwind");
    tree.lines()
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| !matches!(*name, "unwind-web" | "unwind-protocol"))
        .filter(|name| is_ours(name) || PARSERS.contains(name))
        .collect()
}

#[test]
fn parsers_are_picked_out_of_a_dependency_tree() {
    let tree = "unwind-web v0.1.0\nyew v0.23.0\nunwind-protocol v0.1.0\nunwind-isa v0.1.0\ngimli v0.34.0 (*)";
    assert_eq!(parsers_in(tree), BTreeSet::from(["gimli", "unwind-isa"]));
}

#[test]
fn crates_behind_the_door_are_picked_out_of_a_dependency_tree() {
    let tree =
        "unwindx v0.1.0\nclap v4.5.0\nunwind-explorer v0.1.0\nunwind-walk v0.1.0\nobject v0.41.0";
    assert_eq!(behind_the_door(tree), BTreeSet::from(["object", "unwind-walk"]));
}
