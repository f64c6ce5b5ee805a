//! The wall time and peak memory of a whole process.

use std::ffi::OsStr;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::tools::{self, Toolbox};

const RUNS: usize = 9;

pub struct Cost {
    pub milliseconds: f64,
    pub megabytes: f64,
}

/// The median time of several runs, after one that measures memory and fills the page cache.
/// Output goes to the null device.
pub fn cost(words: &[&dyn AsRef<OsStr>]) -> Result<Cost> {
    let megabytes = peak_megabytes(words)?;
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).stdout(Stdio::null()).stderr(Stdio::null());
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let start = Instant::now();
        ensure!(ran(command.status()?), "{command:?} failed");
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    Ok(Cost { milliseconds: times[RUNS / 2], megabytes })
}

/// Status 1 means only that `unwindx check` found something.
fn ran(status: ExitStatus) -> bool {
    matches!(status.code(), Some(0 | 1))
}

fn peak_megabytes(words: &[&dyn AsRef<OsStr>]) -> Result<f64> {
    if Toolbox::system().find("time").is_none() {
        tools::apt_install("time")?;
    }
    let mut time = Command::new("time");
    let output = time.args(["-f", "%M"]).args(words).stdout(Stdio::null()).output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(ran(output.status), "{time:?} failed: {said}");
    let kibibytes: f64 = said.lines().last().context("GNU time printed nothing")?.parse()?;
    Ok(kibibytes * 1024.0 / 1e6)
}
