//! Runs a program and collects what it printed.

use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;

use serde_json::Value;

/// How a program ended, and what it printed.
#[derive(Debug)]
pub struct Outcome {
    pub command: String,
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn expect_status(self, status: i32) -> Self {
        let Self { command, stderr, .. } = &self;
        assert_eq!(self.status, Some(status), "{command}\n{stderr}");
        self
    }

    /// Standard output as one JSON value a line.
    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| self.parse(line)).collect()
    }

    /// Standard output as one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        self.parse(&self.stdout)
    }

    #[track_caller]
    fn parse(&self, text: &str) -> Value {
        serde_json::from_str(text)
            .unwrap_or_else(|error| panic!("{}: {error} in {text}", self.command))
    }
}

/// Ways to run a [`Command`] that fail the test if the program is missing.
pub trait Run {
    /// Runs with `input` on standard input, whatever the exit status.
    fn outcome_with_input(&mut self, input: &[u8]) -> Outcome;

    /// Runs, whatever the exit status.
    #[track_caller]
    fn outcome(&mut self) -> Outcome {
        self.outcome_with_input(&[])
    }

    /// Runs, and requires exit status 0.
    #[track_caller]
    fn succeed(&mut self) -> Outcome {
        self.outcome().expect_status(0)
    }
}

impl Run for Command {
    #[track_caller]
    fn outcome_with_input(&mut self, input: &[u8]) -> Outcome {
        let command = format!("{self:?}");
        self.env("LC_ALL", "C");
        self.stdin(Stdio::piped());
        self.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = match self.spawn() {
            Ok(child) => child,
            Err(error) => panic!("cannot run {command}: {error}. .ci/install gets every tool"),
        };
        let mut stdin = child.stdin.take().expect("standard input is piped");
        let output = thread::scope(|scope| {
            // A program may end without reading its input, which is not an error.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().expect("the output is readable")
        });
        Outcome {
            command,
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// The number in a JSON string such as `"0x401126"`.
#[track_caller]
pub fn hex(value: &Value) -> u64 {
    let digits = value.as_str().and_then(|text| text.strip_prefix("0x"));
    match digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
        Some(number) => number,
        None => panic!("{value} is not a hex string"),
    }
}

/// `program`, with the kernel's limits on its address space and processor time. Past either it
/// ends by a signal. Processor time, unlike the clock, does not depend on how busy the machine is.
pub fn capped(program: &str, megabytes: u32, seconds: u32) -> Command {
    let limits = format!("ulimit -v {}; ulimit -t {seconds}; ulimit -c 0", megabytes * 1024);
    let mut shell = Command::new("sh");
    shell.args(["-ec", &format!("{limits}; exec \"$@\""), "sh", program]);
    // glibc would reserve 64 MB of addresses for each thread.
    shell.env("MALLOC_ARENA_MAX", "1");
    shell
}
