//! Runs `unwindx` and finds the fixtures.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use unwind_test_support::{Outcome, Run, files_in, fixture};

use crate::model::{Entry, Row};

pub fn table_fixture(name: &str) -> PathBuf {
    fixture(format!("tables/{name}"))
}

/// Each fixture under `folder` that has a recorded answer with this suffix.
pub fn answered(folder: &str, suffix: &str) -> Vec<PathBuf> {
    let answers = files_in(table_fixture(folder), &format!(".{suffix}"));
    answers.iter().map(|answer| answer.with_extension("")).collect()
}

pub fn answer(file: &Path, suffix: &str) -> String {
    fs::read_to_string(file.with_added_extension(suffix)).expect("the answer was recorded")
}

pub fn unwindx(command: &str, file: &Path, arguments: &[&str]) -> Outcome {
    let mut unwindx = Command::new(env!("CARGO_BIN_EXE_unwindx"));
    unwindx.arg(command).arg(file).args(arguments).outcome()
}

pub fn entries_of(outcome: &Outcome) -> Result<Vec<Entry>, String> {
    if outcome.status != Some(0) {
        return Err(format!("status {:?}: {}", outcome.status, outcome.stderr));
    }
    let parse = |line| serde_json::from_str(line).map_err(|error| format!("{error} in {line}"));
    outcome.stdout.lines().map(parse).collect()
}

/// The entries of these formats, or of all formats if none is named.
pub fn table(file: &Path, formats: &[&str]) -> Result<Vec<Entry>, String> {
    let mut entries = entries_of(&match formats {
        [format] => unwindx("table", file, &["--json", "--format", format]),
        _ => unwindx("table", file, &["--json"]),
    })?;
    entries.retain(|entry| formats.len() < 2 || formats.contains(&entry.format.as_str()));
    entries.iter().try_for_each(rows_tile_the_entry)?;
    Ok(entries)
}

fn rows_tile_the_entry(entry: &Entry) -> Result<(), String> {
    let mut reached = entry.start;
    for row in &entry.rows {
        if row.start != reached || row.end <= row.start && entry.start < entry.end {
            return Err(format!(
                "a row covers {:#x}..{:#x} after {reached:#x}",
                row.start, row.end
            ));
        }
        reached = row.end;
    }
    if reached != entry.rows_end() && !entry.rows.is_empty() {
        return Err(format!("the rows of the entry at {:#x} end at {reached:#x}", entry.start));
    }
    Ok(())
}

/// The one row that `unwindx at` gives.
pub fn row_at(file: &Path, place: &str) -> Result<Row, String> {
    match entries_of(&unwindx("at", file, &[place, "--json"]))?.as_slice() {
        [Entry { rows, .. }] if rows.len() == 1 => Ok(rows[0].clone()),
        other => Err(format!("not one row: {other:?}")),
    }
}

/// The rows of one function, as `+offset rules`.
pub fn listing(file: &Path, function: &str) -> Result<Vec<String>, String> {
    let entries = entries_of(&unwindx("table", file, &["--json", "--function", function]))?;
    Ok(entries.iter().flat_map(Entry::listing).collect())
}
