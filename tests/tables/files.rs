//! The forms in which files come: compressed, stripped, split, relocatable or in an archive.

use std::fs;

use unwind_core::Input;
use unwind_protocol::Address;
use unwind_test_support::{Scratch, TARGETS};

use crate::cli::{answer, answered, entries_of, table, table_fixture, unwindx};
use crate::model::{Entry, check_each, compare, equal};
use crate::oracles::hex;

fn spelling(name: &str, formats: &[&str]) -> Result<Vec<Entry>, String> {
    table(&table_fixture(&format!("spellings/{name}")), formats)
}

fn has_name(entries: &[Entry], name: &str) -> bool {
    entries.iter().any(|entry| entry.name.as_deref() == Some(name))
}

#[test]
fn compression_changes_nothing() {
    let names = [
        "whole.so.gz",
        "whole.so.xz",
        "whole.so.zst",
        "pieces.so.gz",
        "pieces.so.xz",
        "pieces.so.zst",
        "sections-zlib.so",
        "sections-zlib-gnu.so",
        "sections-zstd.so",
    ];
    let plain = spelling("plain.so", &[]).unwrap();
    assert!(plain.iter().any(|entry| entry.format == "debug_frame"));
    check_each(names, |name| equal(spelling(name, &[])? == plain, true));
}

#[test]
fn relocations_apply_to_a_compressed_section() {
    check_each(["i386", "s390x"], |key| {
        let plain = table(&table_fixture(&format!("targets/{key}.o")), &[])?;
        compare(&spelling(&format!("sections-{key}.o"), &[])?, &plain, &|_| {})
    });
}

#[test]
fn stripping_leaves_the_loaded_tables_and_the_exported_names() {
    let loaded = spelling("plain.so", &["eh_frame", "sframe"]).unwrap();
    check_each(["stripped.so", "no-section-headers.so"], |name| {
        let ours = spelling(name, &[])?;
        equal(
            (has_name(&ours, "saves_registers"), has_name(&ours, "local_helper")),
            (true, false),
        )?;
        compare(&ours, &loaded, &|_| {})
    });
}

#[test]
fn no_target_needs_section_headers() {
    check_each(TARGETS.iter().filter(|target| target.key != "x86_64"), |target| {
        let (key, format) = (target.key, if target.key == "arm" { "ehabi" } else { "eh_frame" });
        let mut ours = spelling(&format!("no-section-headers-{key}.so"), &[format])?;
        let mut plain = table(&table_fixture(&format!("targets/{key}.so")), &[format])?;
        if format == "ehabi" {
            // The linker's end marker runs to the end of the code, which only sections tell.
            equal(ours.pop().map(|last| last.start), plain.pop().map(|last| last.start))?;
        }
        equal(has_name(&ours, "saves_registers"), true)?;
        compare(&ours, &plain, &|_| {})
    });
}

#[test]
fn gnu_debugdata_adds_names_and_tables() {
    let ours = spelling("mini-debug.so", &[]).unwrap();
    assert!(has_name(&ours, "local_helper") && has_name(&ours, "saves_registers"));
    compare(&ours, &spelling("plain.so", &[]).unwrap(), &|_| {}).unwrap();
}

#[test]
fn a_debug_file_adds_names_and_tables() {
    let debug = table_fixture("spellings/split.debug");
    let arguments = ["--json", "--debug-file", debug.to_str().unwrap()];
    let ours =
        entries_of(&unwindx("table", &table_fixture("spellings/split.so"), &arguments)).unwrap();
    assert!(has_name(&ours, "local_helper"));
    compare(&ours, &spelling("plain.so", &[]).unwrap(), &|_| {}).unwrap();
}

#[test]
fn half_of_a_split_library_says_which_file_is_needed() {
    check_each(
        [("split-no-tables.so", "split.debug"), ("split.debug", "build id")],
        |(name, wanted)| {
            let scratch = Scratch::new();
            let bytes = fs::read(table_fixture(&format!("spellings/{name}"))).unwrap();
            let outcome = unwindx("table", &scratch.write("alone", bytes), &[]);
            outcome.stderr.contains(wanted).then_some(()).ok_or(outcome.stderr)
        },
    );
}

#[test]
fn every_target_names_its_functions() {
    let files = TARGETS
        .iter()
        .flat_map(|target| [".so", ".o", "-clang.o"].map(|end| target.key.to_owned() + end));
    check_each(files, |name| {
        let entries = table(&table_fixture(&format!("targets/{name}")), &[])?;
        for function in ["leaf", "local_helper", "saves_registers", "realigned"] {
            equal((function, has_name(&entries, function)), (function, true))?;
        }
        Ok(())
    });
}

#[test]
fn an_object_gives_offsets_into_the_section_that_it_names() {
    check_each(TARGETS, |target| {
        let file = table_fixture(&format!("targets/{}.o", target.key));
        table(&file, &[])?.iter().try_for_each(|entry| {
            let section = entry.name.as_ref().map(|name| format!(".text.{name}"));
            equal((&entry.section, entry.start), (&section, 0))
        })
    });
}

#[test]
fn plt_entries_have_objdumps_names() {
    // Most linkers give the PLT no unwind data, so `at` has no row to name.
    check_each(answered("targets", "plt"), |file| {
        let program = Input::from_bytes("file", fs::read(file).unwrap()).open_program().unwrap();
        answer(file, "plt").lines().try_for_each(|line| {
            let (address, name) = line.split_once(' ').unwrap();
            equal(program.describe(Address(hex(address))).as_str(), name)
        })
    });
}

#[test]
fn every_kind_of_archive_gives_each_members_entries() {
    let gnu = table(&table_fixture("archives/gnu.a"), &[]).unwrap();
    check_each(["gnu.a", "bsd.a", "with-text.a"], |name| {
        let file = table_fixture(&format!("archives/{name}"));
        equal(entries_of(&unwindx("table", &file, &["--json"]))? == gnu, true)?;
        equal(
            unwindx("table", &file, &[]).stdout.contains("a-name-too-long-for-the-header.o"),
            true,
        )
    });
}
