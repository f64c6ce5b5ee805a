//! Dumps of every kind as they arrive: out of logs, cut short, and with files missing.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use unwind_test_support::{Run, Scratch, check_each, fixture, fixture_bytes, hex};

use crate::frames::{assert_says, json, list, unwind};

const TEXTS: [&[&str]; 5] = [
    &["android-tombstone", "tombstone_00", "player", "libcodec.so"],
    &["cortex-m-hardfault", "paste.txt", "firmware.elf"],
    &["kernel-oops", "oops.txt", "sampler.ko"],
    &["rv32-panic", "panic.txt", "app.elf"],
    &["text-backtrace", "backtrace.txt", "prog", "libstore.so"],
];

fn paths(case: &[&str]) -> Vec<PathBuf> {
    case[1..].iter().map(|name| fixture("dumps").join(case[0]).join(name)).collect()
}

fn field(walk: &Value, name: &str) -> Vec<Value> {
    list(&walk["frames"]).iter().map(|frame| frame[name].clone()).collect()
}

#[test]
fn what_logs_add_to_each_line_changes_nothing() {
    let margins = [
        ("", "\r"),
        ("\x1b[0;31m", "\x1b[0m"),
        ("[  812.0441NN] ", ""),
        ("2026-03-14T09:26:53.5897NNZ ", "\r"),
        ("Mar 14 09:26:NN host kernel: ", ""),
        ("Mar 14 09:26:NN host server[812]: ", ""),
        ("03-14 09:26:53.5NN  4312  4312 F DEBUG   : ", ""),
        ("[09:26:53.5NN] ", ""),
        ("09:26:53.5NN -> ", ""),
        ("web-1  | ", ""),
        ("worker/NN stderr: ", ""),
        ("> ", ""),
        ("4,8NN,18913NN,-;", ""),
        ("2026-03-14 09:26:53.5NN  4312-4312  DEBUG      pid-4312      A  ", ""),
        ("2026-03-14 09:26:53.5NN 4312-4312/? A/DEBUG: ", ""),
    ];
    let cases = TEXTS.iter().flat_map(|case| margins.map(|margin| (case, margin)));
    check_each(cases, |(case, (before, after))| {
        let (paths, scratch) = (paths(case), Scratch::new());
        let text = fs::read_to_string(&paths[0]).unwrap();
        let logged = text.lines().enumerate().map(|(index, line)| {
            format!("{}{line}{after}\n", before.replace("NN", &format!("{:02}", index % 60)))
        });
        let logged = scratch.write("log", String::from_iter(logged));
        let [clean, logged] = [&paths[0], &logged].map(|it| json(unwind(it).args(&paths[1..])));
        let is_same =
            ["pc", "sp", "function"].iter().all(|it| field(&clean, it) == field(&logged, it));
        is_same.then_some(()).ok_or_else(|| format!("{:?}", field(&logged, "function")))
    });
}

#[test]
fn a_dump_that_is_cut_gives_its_first_frames_or_says_why_not() {
    let minidump: &[&str] = &["minidump", "crash.dmp", "editor", "liblayout.so"];
    let cases =
        TEXTS.into_iter().chain([minidump]).flat_map(|case| (1..10).map(move |it| (case, it)));
    check_each(cases, |&(case, tenths)| {
        let (paths, scratch) = (paths(case), Scratch::new());
        let bytes = fs::read(&paths[0]).unwrap();
        let cut = scratch.write("cut", &bytes[..bytes.len() * tenths / 10]);
        let outcome = unwind(cut).args(&paths[1..]).arg("--json").outcome();
        if outcome.status == Some(2)
            && ["cut: ", "the PC is unknown"].iter().any(|it| outcome.stderr.contains(it))
        {
            return Ok(());
        }
        let whole = field(&json(unwind(&paths[0]).args(&paths[1..])), "function");
        let mut found = field(&outcome.expect_status(0).json(), "function");
        // The last line may have lost half of its name.
        found.pop();
        let agrees = found.iter().zip(&whole).all(|(cut, whole)| cut == whole || cut.is_null());
        agrees.then_some(()).ok_or_else(|| format!("{found:?}"))
    });
}

#[test]
fn a_profile_that_is_cut_counts_the_samples_that_it_has() {
    let (bytes, scratch) = (fixture_bytes("dumps/perf-dwarf/perf.data"), Scratch::new());
    let outcome = Command::new(env!("CARGO_BIN_EXE_unwindx"))
        .arg("profile")
        .args([scratch.write("cut", &bytes[..bytes.len() / 2]), fixture("dumps/perf-dwarf/prog")])
        .arg("--json")
        .succeed();
    assert_says(&outcome.stderr, "cut short");
    let samples = outcome.json_lines().pop().unwrap()["summary"]["samples"].as_u64().unwrap();
    assert!((60..100).contains(&samples), "half of 174 samples is not {samples}");
}

#[test]
fn a_tombstone_with_no_memory_is_a_list_of_addresses() {
    let (paths, scratch) = (paths(TEXTS[0]), Scratch::new());
    let text = fs::read_to_string(&paths[0]).unwrap();
    let short = scratch.write("short", text.split("memory near").next().unwrap());
    let [whole, short] = [&paths[0], &short].map(|it| json(unwind(it).args(&paths[1..])));
    assert_eq!(field(&short, "function"), field(&whole, "function"));
}

#[test]
fn a_core_alone_says_what_to_add() {
    let folder = fixture("dumps/whole-core");
    let notes =
        Command::new("readelf").arg("-n").arg(folder.join("sysroot/usr/bin/server")).succeed();
    let id = notes.stdout.split("Build ID: ").nth(1).unwrap().lines().next().unwrap();
    let said = unwind(folder.join("core.xz")).succeed().stdout;
    assert_says(said, &format!("debuginfod-find executable {id}"));
}

#[test]
fn a_link_to_a_capture_gives_its_frames() {
    let core: &[&str] =
        &["whole-core", "core.xz", "sysroot/usr/bin/server", "sysroot/usr/lib/libring.so"];
    check_each(TEXTS.into_iter().chain([core]), |case| {
        let paths = paths(case);
        let link = Command::new(env!("CARGO_BIN_EXE_unwindx")).arg("link").args(&paths).succeed();
        let linked = json(&mut unwind(link.stdout.trim()));
        let whole = json(unwind(&paths[0]).args(&paths[1..]));
        let is_same =
            ["pc", "sp", "function"].iter().all(|it| field(&linked, it) == field(&whole, it));
        is_same.then_some(()).ok_or_else(|| format!("{:?}", field(&linked, "function")))
    });
}

#[test]
fn a_link_holds_the_thread_that_is_chosen() {
    let mut link = Command::new(env!("CARGO_BIN_EXE_unwindx"));
    link.args(["link", "core.xz", "--search", "sysroot", "--thread", "25341"]);
    let link = link.current_dir(fixture("dumps/whole-core")).succeed();
    assert_eq!(field(&json(&mut unwind(link.stdout.trim())), "function")[1], "read_request");
}

#[test]
#[ignore = "live: needs gcc with its sanitizers, and gdb"]
fn backtraces_of_a_sanitizer_and_of_gdb_keep_their_frames() {
    let scratch = Scratch::new();
    let source = "#include <stdlib.h>
        __attribute__((noipa)) int inner(int *p) { return *p; }
        __attribute__((noipa)) int outer(int *p) { free(p); return inner(p) + 1; }
        int main(void) { return outer(malloc(4)) + 1; }";
    let program = scratch.join("program");
    let mut gcc = Command::new("gcc");
    gcc.args(["-O1", "-g", "-fsanitize=address"])
        .arg(scratch.write("a.c", source))
        .arg("-o")
        .arg(&program)
        .succeed();
    let mut gdb = Command::new("gdb");
    gdb.args(["-nx", "-batch", "-ex", "break inner", "-ex", "run", "-ex", "bt"]).arg(&program);
    // The sanitizer's own memory can collide with a random layout.
    let run = |options| {
        Command::new("setarch")
            .arg("-R")
            .arg(&program)
            .env("ASAN_OPTIONS", options)
            .outcome()
            .stderr
    };
    for text in [run(""), run("symbolize=0"), gdb.succeed().stdout] {
        let walk = json(unwind(scratch.write("text", &text)).arg(&program));
        assert_eq!(field(&walk, "function")[..3], ["inner", "outer", "main"], "{text}");
        assert_eq!(field(&walk, "line")[..3], [2, 3, 4], "{text}");
        let line = text.lines().find(|line| line.trim().starts_with("#1 ")).unwrap();
        assert_says(line, &format!("{:x} ", hex(&walk["frames"][1]["pc"])));
    }
}
