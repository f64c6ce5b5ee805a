//! Runs programs, saying what it runs.

use std::borrow::Cow;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

pub fn repository() -> &'static Path {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR"));
    manifest.ancestors().nth(2).unwrap_or(manifest)
}

/// Where cargo leaves what it builds.
pub fn target_folder() -> PathBuf {
    repository().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// The cargo that started us, with `arguments` split at spaces.
pub fn cargo(arguments: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(arguments.split_whitespace());
    command
}

/// Builds the optimised `unwindx` and returns its path.
pub fn release_cli() -> Result<PathBuf> {
    cargo("build --release --package unwindx").run()?;
    Ok(target_folder().join("release/unwindx"))
}

pub fn say(message: &str) {
    eprintln!("xtask: {message}");
}

/// Runs every step, also after one has failed, and names those that did.
pub fn run_all(steps: &[(&str, &dyn Fn() -> Result<()>)]) -> Result<()> {
    let mut failed = Vec::new();
    for (name, step) in steps {
        if let Err(error) = step() {
            say(&format!("{name}: {error:#}"));
            failed.push(*name);
        }
    }
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

pub trait Run {
    fn run(&mut self) -> Result<()>;
    /// For a program that can be silent for minutes: says now and then that it is still at work.
    fn run_patiently(&mut self) -> Result<()>;
    /// For downloads, which can stall for ever where the network is closed.
    fn run_within(&mut self, minutes: u64) -> Result<()>;
    /// Runs quietly and returns standard output.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        say(&describe(self));
        let status = self.status().with_context(|| cannot_start(self))?;
        check(self, status)
    }

    fn run_patiently(&mut self) -> Result<()> {
        self.run_within(u32::MAX.into())
    }

    fn run_within(&mut self, minutes: u64) -> Result<()> {
        say(&describe(self));
        let (start, mut told) = (Instant::now(), 0);
        self.stdin(Stdio::null());
        let mut child = self.spawn().with_context(|| cannot_start(self))?;
        while told < minutes {
            if let Some(status) = child.try_wait()? {
                return check(self, status);
            }
            sleep(Duration::from_millis(100));

            if start.elapsed().as_secs() / 60 > told {
                told += 1;
                say(&format!("{} is still at work, after {told} min", program(self)));
            }
        }
        child.kill()?;
        child.wait()?;
        bail!("`{}` did not end within {minutes} minutes", describe(self))
    }

    fn read(&mut self) -> Result<String> {
        let output = self.output().with_context(|| cannot_start(self))?;
        check(self, output.status)
            .with_context(|| String::from_utf8_lossy(&output.stderr).trim().to_owned())?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

fn program(command: &Command) -> Cow<'_, str> {
    Path::new(command.get_program()).file_name().unwrap_or_default().to_string_lossy()
}

fn describe(command: &Command) -> String {
    let arguments = command.get_args().map(|word| word.to_string_lossy());
    Vec::from_iter([program(command)].into_iter().chain(arguments)).join(" ")
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", command.get_program().display())
}

fn check(command: &Command, status: ExitStatus) -> Result<()> {
    ensure!(status.success(), "`{}` ended with {status}", describe(command));
    Ok(())
}
