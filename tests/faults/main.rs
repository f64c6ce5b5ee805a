//! Inputs from the wider world, each with the calls that must hold for it in `expect.json`.
//!
//! `tests/fixtures/faults/README.md` explains that file.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use fancy_regex::RegexBuilder;
use serde_json::Value;
use unwind_test_support::{Outcome, Run, check_each, files_in, fixture};

#[test]
fn every_call_gives_what_is_expected() {
    let expected = ["faults", "dumps"].map(|folder| files_in(fixture(folder), "expect.json"));
    let calls = expected.into_iter().flatten().flat_map(|path| {
        let calls: Vec<Value> = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
        calls.into_iter().map(move |call| Call(path.parent().unwrap().into(), call))
    });
    check_each(calls, Call::check);
}

struct Call(Box<Path>, Value);

impl std::fmt::Debug for Call {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.0.file_name().unwrap().display(), self.1["args"])
    }
}

impl Call {
    fn check(&self) -> Result<(), String> {
        let Self(folder, call) = self;
        let arguments = call["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
        let outcome = Command::new(env!("CARGO_BIN_EXE_unwindx"))
            .current_dir(folder)
            .args(arguments)
            .outcome();
        let Outcome { status, stdout, stderr, .. } = &outcome;
        if status.map(i64::from) != Some(call["status"].as_i64().unwrap_or(0)) {
            return Err(format!("status {status:?}: {stderr:.300}"));
        }
        let (said, objects) = (format!("{stdout}{stderr}"), || outcome.json_lines());
        for (key, wanted) in call.as_object().unwrap() {
            let found = |pattern: &Value| {
                let mut pattern = RegexBuilder::new(pattern.as_str().unwrap());
                let pattern =
                    pattern.case_insensitive(true).backtrack_limit(usize::MAX).build().unwrap();
                pattern.find(&said).unwrap().map(|it| it.as_str())
            };
            match key.as_str() {
                "args" | "status" => {}
                "first" => holds(objects().first().unwrap_or(&Value::Null), wanted, "")?,
                "last" => holds(objects().last().unwrap_or(&Value::Null), wanted, "")?,
                "errors" => {
                    let errors = objects().into_iter().filter(|it| it["severity"] == "error").rev();
                    let first: BTreeMap<_, _> = errors
                        .map(|it| {
                            (it["function"].as_str().unwrap_or("").to_owned(), it["pc"].clone())
                        })
                        .collect();
                    if serde_json::json!(first) != *wanted {
                        return Err(format!("errors at {first:?}"));
                    }
                }
                "says" => drop(found(wanted).ok_or(format!("never says {wanted}"))?),
                "never_says" => {
                    found(wanted).map_or(Ok(()), |text| Err(format!("says {text:.300}")))?
                }
                other => panic!("{other} means nothing"),
            }
        }
        Ok(())
    }
}

/// Whether `found` has all of `wanted`. A list may go on past the items given.
fn holds(found: &Value, wanted: &Value, path: &str) -> Result<(), String> {
    match wanted {
        Value::Object(fields) => {
            fields.iter().try_for_each(|(key, it)| holds(&found[key], it, &format!("{path}.{key}")))
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .try_for_each(|(at, it)| holds(&found[at], it, &format!("{path}[{at}]"))),
        _ if found == wanted => Ok(()),
        _ => Err(format!("{path} is {found}, not {wanted}")),
    }
}
