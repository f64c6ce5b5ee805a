//! The checker against real execution, real libraries, and cases whose faults are known.

mod cases;
mod compiling;
mod depth;
mod derived;
mod diff;
mod execution;
mod fixes;
mod gate;
mod handwritten;
mod libraries;
mod mutation;
mod output;
mod patches;
mod registers;
mod shapes;
mod sources;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use object::{Object, ObjectSymbol};
use serde_json::Value;
use unwind_test_support::{Run, hex};

fn check() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_unwindx"));
    command.arg("check");
    command
}

/// What `unwindx check --json` printed.
struct Report {
    findings: Vec<Value>,
    agree: u64,
    disagree: u64,
    not_checked: u64,
}

impl Report {
    #[track_caller]
    fn of(path: &Path) -> Self {
        let outcome = check().arg("--json").arg(path).outcome();
        let mut findings = outcome.json_lines();
        let last = findings.pop().unwrap_or_else(|| panic!("{outcome:?}"));
        let count =
            |name: &str| last["summary"][name].as_u64().unwrap_or_else(|| panic!("{outcome:?}"));
        let report = Self {
            findings,
            agree: count("agree"),
            disagree: count("disagree"),
            not_checked: count("not_checked"),
        };
        outcome.expect_status(i32::from(report.with("severity", "error").next().is_some()));
        report
    }

    fn with(&self, field: &str, value: &str) -> impl Iterator<Item = &Value> {
        self.findings.iter().filter(move |finding| finding[field] == value)
    }

    fn error_addresses(&self) -> Vec<u64> {
        self.with("severity", "error").map(|error| hex(&error["pc"])).collect()
    }
}

fn symbols(path: &Path) -> BTreeMap<String, u64> {
    let bytes = std::fs::read(path).expect("the file is readable");
    let file = object::File::parse(&*bytes).expect("the file is an ELF file");
    file.symbols()
        .filter_map(|symbol| Some((symbol.name().ok()?.to_owned(), symbol.address())))
        .collect()
}
