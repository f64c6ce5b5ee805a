//! Runs the command, and compares its frames with an oracle's.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use unwind_test_support::{Run, files_in, fixture};

pub fn unwind(stack: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_unwindx"));
    command.arg("unwind").arg(stack);
    command
}

pub fn json(command: &mut Command) -> Value {
    command.arg("--json").succeed().json()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

pub fn recorded(name: &str) -> PathBuf {
    fixture(format!("stacks/recorded/{name}"))
}

/// The one core whose record ends early.
pub const PAST_GDB: &str = "riscv32-bare/signals.core.gz";

/// The cores that gdb walked to the end.
pub fn cores() -> Vec<PathBuf> {
    let mut cores = files_in(recorded(""), ".core.gz");
    cores.retain(|core| !core.ends_with(PAST_GDB));
    assert!(cores.len() > 40);
    cores
}

/// A file's bytes, inflated if need be.
pub fn contents(path: &Path) -> Vec<u8> {
    let inflated = Command::new("gzip").arg("-dcf").arg(path).output().expect("gzip runs");
    assert!(inflated.status.success(), "cannot read {}", path.display());
    inflated.stdout
}

/// What `record.py` wrote down, one value a line.
pub fn answers(path: &Path) -> Vec<Value> {
    let bytes = contents(path);
    let values = serde_json::Deserializer::from_slice(&bytes).into_iter();
    let values: Vec<Value> = values.collect::<Result<_, _>>().expect("the record is JSON");
    assert!(!values.is_empty(), "{} is empty", path.display());
    values
}

pub fn answers_for(core: &Path) -> Vec<Value> {
    answers(Path::new(&core.to_string_lossy().replace(".core", ".jsonl")))
}

/// The first way in which a walk differs from gdb's, in a PC, SP or callee-saved register.
pub fn difference(walk: &Value, expected: &[Value]) -> Option<String> {
    let frames = list(&walk["frames"]);
    for (index, (ours, theirs)) in frames.iter().zip(expected).enumerate() {
        let pointers = ["pc", "sp"].map(|name| (name, &ours[name], &theirs[name]));
        let saved = theirs["registers"].as_object().expect("a frame has registers");
        let saved =
            saved.iter().map(|(name, value)| (&**name, &ours["registers"][name]["value"], value));
        if let Some((name, found, wanted)) =
            pointers.into_iter().chain(saved).find(|(_, found, wanted)| found != wanted)
        {
            return Some(format!(
                "frame {index} ({}): {name} is {found}, not {wanted}",
                theirs["function"]
            ));
        }
    }
    let (count, stop) = (frames.len(), &walk["stop"]);
    (count != expected.len()).then(|| format!("{count} frames, not {}: {stop}", expected.len()))
}

/// gdb's frames, less the registers that the walk lost in a frame with no table. gdb takes such a
/// register to be unchanged, even where `abort` has overwritten it.
pub fn without_guesses(walk: &Value, expected: &[Value]) -> Vec<Value> {
    let mut expected = expected.to_vec();
    for (ours, theirs) in list(&walk["frames"]).iter().zip(&mut expected) {
        theirs["registers"].as_object_mut().expect("a frame has registers").retain(|name, _| {
            let why = ours["registers"][name]["unknown"].as_str().unwrap_or_default();
            !why.ends_with("keeps no copy") && !why.starts_with("the back chain")
        });
    }
    expected
}

#[track_caller]
pub fn assert_frames(walk: &Value, expected: &[Value]) {
    assert_eq!(difference(walk, expected), None, "{}", walk["warnings"]);
}

/// How each thread of a core differs from the record beside it.
pub fn core_differences(core: &Path, libraries: &[PathBuf]) -> Vec<String> {
    let expected = answers_for(core);
    let threads = expected.chunk_by(|one, other| one["thread"] == other["thread"]);
    let is_threaded = threads.clone().count() > 1;
    let differences = threads.filter_map(|frames| {
        let mut command = unwind(core);
        command.arg(core.with_file_name("program")).args(libraries);
        if is_threaded {
            command.arg("--thread").arg(frames[0]["thread"].to_string());
        }
        let walk = json(&mut command);
        let signalled = list(&walk["threads"]).iter().filter(|it| !it["signal"].is_null());
        assert!(signalled.count() <= 1, "{}: {}", core.display(), walk["threads"]);
        let warning = list(&walk["warnings"]).first().map(Value::to_string);
        // ARM's `clone` marks the start of a thread with `.cantunwind`.
        let stop = &walk["stop"];
        let is_end =
            stop["reason"] == "outermost" || is_threaded && stop["reason"] == "cannot-unwind";
        let ending = (!is_end).then(|| stop.to_string());
        let difference =
            difference(&walk, &without_guesses(&walk, frames)).or(warning).or(ending)?;
        Some(format!("{}: {difference}", core.display()))
    });
    differences.collect()
}

#[track_caller]
pub fn assert_none(differences: impl IntoIterator<Item = String>) {
    let differences = Vec::from_iter(differences);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[track_caller]
pub fn assert_says(text: impl ToString, wanted: &str) {
    let text = text.to_string();
    assert!(text.contains(wanted), "`{wanted}` is not in {text}");
}

/// The error for a call that must be refused.
#[track_caller]
pub fn refusal(command: &mut Command) -> String {
    command.outcome().expect_status(2).stderr
}
