//! The library gives the CLI's JSON, which the other suites hold against outside tools.

use std::fs;

use serde_json::{Value, json, to_value};
use unwind_explorer::{ErrorKind, Input, Program};
use unwind_test_support::{Scratch, files_in, fixture, fixture_bytes};

use crate::unwindx;

const SERVER: &str = "dumps/whole-core/sysroot/usr/bin/server";

/// Under the name that the CLI has for it here.
fn input(path: &str) -> Input {
    Input::bytes(path, fixture_bytes(path))
}

fn open(path: &str) -> Program {
    Program::open(input(path)).unwrap()
}

fn printed(arguments: &[&str]) -> Vec<Value> {
    let text = unwindx(&[arguments, &["--json"]].concat()).stdout;
    assert!(!text.is_empty(), "{arguments:?} printed nothing");
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn programs() -> Vec<String> {
    let cases = files_in(fixture("cases"), "case.elf").into_iter();
    let cases = cases.map(|path| path.strip_prefix(fixture("")).unwrap().display().to_string());
    let others = ["check/aarch64.o", "check/orc.elf", "tables/archives/with-text.a"];
    cases.chain(others.map(str::to_owned)).collect()
}

#[test]
fn tables_and_checks_are_the_clis() {
    for path in programs() {
        let program = open(&path);
        let entries = Vec::from_iter(program.table().unwrap());
        assert_eq!(to_value(entries).unwrap(), json!(printed(&["table", &path])), "{path}");

        let mut findings = printed(&["check", &path]);
        let mut whole = findings.pop().unwrap();
        whole["findings"] = findings.into();
        assert_eq!(to_value(program.check().unwrap()).unwrap(), whole, "{path}");
    }
}

#[test]
fn a_row_is_the_clis_however_its_place_is_spelled() {
    let path = "dumps/rv32-panic/app.elf";
    for place in ["poll_radio+0x10", "0x420000a2", "app.c:19"] {
        assert_eq!(
            [to_value(open(path).at(place).unwrap()).unwrap()],
            *printed(&["at", path, place])
        );
    }
    assert_eq!(open(path).at_address(0x4200_00a2).unwrap().row().start.0, 0x4200_0098);

    let archive = "tables/archives/gnu.a";
    let last = open(archive).table().unwrap().last().unwrap();
    let found = open(archive).at(&last.name.unwrap()).unwrap();
    assert_eq!(found.entry.member, last.member);
}

#[test]
fn each_thread_of_a_core_unwinds_through_the_files_that_are_added() {
    let others = [
        "dumps/whole-core/sysroot/usr/lib/debug/.build-id/c0/3ec816cc343f8073a4a01c0a4dc8c248490c23.debug",
        "dumps/whole-core/sysroot/usr/lib/libring.so",
        "dumps/whole-core/sysroot/usr/lib/debug/.build-id/d4/e918af28f0b25432eddb0da79e96f560ffc5e9.debug",
        "dumps/whole-core/sysroot/usr/lib/debug/.dwz/x86_64-linux-gnu/ring.debug",
    ];
    let (core, mut program) = ("dumps/whole-core/core.xz", open(SERVER));
    others.iter().for_each(|path| program.add(input(path)).unwrap());

    let walked = program.unwind(input(core)).unwrap();
    assert_eq!(
        [to_value(&walked).unwrap()],
        *printed(&[&["unwind", core, SERVER], &others[..]].concat())
    );

    // As gdb has it.
    let other = program.unwind_thread(input(core), 25341).unwrap();
    assert_eq!(
        (other.frames[2].function.as_deref(), other.frames[2].line),
        (Some("reader"), Some(35))
    );
}

#[test]
fn an_added_library_is_no_part_of_the_program_whichever_file_was_opened_first() {
    let pair = ["tables/spellings/split.so", "tables/spellings/split.debug"];
    for [first, second] in [pair, [pair[1], pair[0]]] {
        let mut program = open(first);
        [second, SERVER].into_iter().for_each(|path| program.add(input(path)).unwrap());

        let alone = printed(&["table", pair[0], "--debug-file", pair[1]]);
        assert_eq!(to_value(Vec::from_iter(program.table().unwrap())).unwrap(), json!(alone));
    }
}

#[test]
fn each_failure_has_its_kind_and_leaves_the_program_usable() {
    let mut program = open("dumps/rv32-panic/app.elf");
    let text = || Input::bytes("notes.txt", "no program");
    let panic = input("dumps/rv32-panic/panic.txt");
    let failures = [
        (Program::open(text()).err(), ErrorKind::Unusable, "notes.txt"),
        (Input::file(fixture("cases")).err(), ErrorKind::Unusable, "not a regular file"),
        (program.add(input("dumps/whole-core/core.xz")).err(), ErrorKind::Unusable, "`unwind`"),
        (program.add(text()).err(), ErrorKind::Unusable, "notes.txt"),
        (program.unwind(text()).err(), ErrorKind::Unusable, "notes.txt"),
        (program.unwind_thread(panic, 1).err(), ErrorKind::Unusable, "threads"),
        (program.at("pol_radio").err(), ErrorKind::NotFound, "poll_radio"),
        (program.at_address(0x10).err(), ErrorKind::NoRow, "0x10"),
        (
            open("tables/spellings/split-no-tables.so").table().err(),
            ErrorKind::NoTables,
            "stripped",
        ),
    ];
    for (error, kind, words) in failures {
        let error = error.unwrap();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
    }
    assert_eq!(program.at("poll_radio").unwrap().entry.start.0, 0x4200_0092);
}

#[test]
fn a_file_that_is_rewritten_gives_no_more_answers() {
    let scratch = Scratch::new();
    let path = scratch.write("app.elf", fixture_bytes("dumps/rv32-panic/app.elf"));
    let program = Program::open(Input::file(&path).unwrap()).unwrap();
    fs::write(path, fixture_bytes(SERVER)).unwrap();
    assert!(program.at("poll_radio").unwrap_err().to_string().contains("changed"));
}

#[test]
fn a_debug_file_does_not_stand_for_a_program_that_it_does_not_match() {
    let mut program = open("tables/spellings/split.debug");
    let starts = |program: &Program| Vec::from_iter(program.table().unwrap().map(|it| it.start));
    let alone = starts(&program);

    program.add(input(SERVER)).unwrap();
    assert_eq!(starts(&program), alone);
}
