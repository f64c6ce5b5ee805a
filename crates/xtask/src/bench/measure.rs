//! The wall time, processor time and peak memory of a whole process.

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

type Words<'a> = &'a [&'a dyn AsRef<OsStr>];

pub fn cost(words: Words) -> Result<Cost> {
    costs([words]).map(|[cost]| cost)
}

/// The median time of several runs, after one that measures memory and fills the page cache.
/// The commands take turns, as a machine's speed drifts. Output goes to the null device.
pub fn costs<const N: usize>(commands: [Words; N]) -> Result<[Cost; N]> {
    let mut megabytes = [0.0; N];
    for (peak, words) in megabytes.iter_mut().zip(commands) {
        *peak = peak_megabytes(words)?;
    }
    let mut times = [[0.0; RUNS]; N];
    for run in 0..RUNS {
        for (times, words) in times.iter_mut().zip(commands) {
            let mut command = Command::new(words[0]);
            command.args(&words[1..]).stdout(Stdio::null()).stderr(Stdio::null());
            let start = Instant::now();
            ensure!(ran(command.status()?), "{command:?} failed");
            times[run] = start.elapsed().as_secs_f64() * 1e3;
        }
    }
    Ok(std::array::from_fn(|index| {
        times[index].sort_by(f64::total_cmp);
        Cost { milliseconds: times[index][RUNS / 2], megabytes: megabytes[index] }
    }))
}

/// Status 1 means only that `unwindx check` found something.
fn ran(status: ExitStatus) -> bool {
    matches!(status.code(), Some(0 | 1))
}

fn peak_megabytes(words: Words) -> Result<f64> {
    Ok(gnu_time("%M", words)? * 1024.0 / 1e6)
}

/// The sum of the figures that `format` asks for.
fn gnu_time(format: &str, words: Words) -> Result<f64> {
    if Toolbox::system().find("time").is_none() {
        tools::apt_install("time")?;
    }
    let mut time = Command::new("time");
    let output = time.args(["-f", format]).args(words).stdout(Stdio::null()).output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(ran(output.status), "{time:?} failed: {said}");
    let figures = said.lines().last().context("GNU time printed nothing")?.split(' ');
    Ok(figures.map(str::parse::<f64>).sum::<Result<_, _>>()?)
}

/// The mean time in user and kernel mode, of all threads. GNU time counts in steps of 10 ms, so it
/// is given many runs at once.
pub fn processor_milliseconds(words: Words) -> Result<f64> {
    const RUNS: u32 = 50;
    let repeat = format!("for _ in $(seq {RUNS}); do \"$@\"; done");
    let words = [&[&"sh" as &dyn AsRef<OsStr>, &"-ec", &repeat, &"sh"], words].concat();
    Ok(gnu_time("%U %S", &words)? * 1e3 / f64::from(RUNS))
}
