//! `.eh_frame` and `.debug_frame`.

use std::path::Path;

use unwind_test_support::{Binutils, Run, TARGETS, files_in, target};

use crate::cli::{answer, answered, entries_of, listing, table, table_fixture, unwindx};
use crate::model::{check_each, compare, equal};
use crate::oracles::{frames, gimli_table, symbols};

const DWARF: &[&str] = &["eh_frame", "debug_frame"];

fn equals_gimli(file: &Path) -> Result<(), String> {
    compare(&table(file, DWARF)?, &gimli_table::read(file), &|_| {})
}

#[test]
fn libraries_objects_and_archives_equal_readelf() {
    check_each(answered("", "frames"), |file| {
        compare(&table(file, DWARF)?, &frames::parse(&answer(file, "frames")), &frames::blur)
    });
}

#[test]
fn linked_files_equal_gimli() {
    let mut files = files_in(table_fixture("targets"), ".so");
    files.extend(["dwarf/opcodes.elf", "dwarf/debug-frame.elf"].map(table_fixture));
    check_each(files, |file| equals_gimli(file));
}

#[test]
fn registers_have_readelfs_names() {
    // readelf has no names for ARM and ppc64, and calls RISC-V's and i386's as we do.
    check_each(["x86_64", "i386", "aarch64", "riscv64", "s390x"], |key| {
        let file = table_fixture(&format!("targets/{key}.so"));
        let recorded = answer(&file, "frames");
        let numbers = frames::register_numbers(&recorded);
        let entries = unwindx("table", &file, &["--json"]).json_lines();
        let rows = entries.iter().flat_map(|entry| entry["rows"].as_array().unwrap());
        let mut rules = rows.flat_map(|row| row["registers"].as_array().unwrap());
        rules.try_for_each(|rule| {
            // AArch64 saves only the low half of v8, which is named d8.
            let name = rule["name"].as_str().unwrap();
            let name = if *key == "aarch64" { name.replace('d', "v") } else { name.to_owned() };
            let unnamed = name.strip_prefix('r').and_then(|number| number.parse().ok());
            let number = numbers.get(name.as_str()).copied().or(unnamed);
            equal((&name, rule["register"].as_u64()), (&name, number.map(u64::from)))
        })
    });
}

#[test]
fn every_encoding_and_entry_format_covers_its_function() {
    let x86_64_push: &[&str] = &["+0 r7+8 r16=c-8", "+1 r7+16 r3=c-16 r16=c-8"];
    let after_set_loc: &[&str] = &["+0 r7+8 r16=c-8", "+3 r7+16 r3=c-16 r16=c-8"];
    let cases = [
        ("encodings.elf", x86_64_push),
        ("datarel.elf", &["+0 r4+4 r8=c-4", "+1 r4+8 r8=c-4"]),
        ("debug-frame.elf", after_set_loc),
        ("debug-frame.o", after_set_loc),
    ];
    check_each(cases, |(name, rows)| {
        let file = table_fixture(&format!("dwarf/{name}"));
        let (entries, recorded) = (table(&file, &[])?, answer(&file, "symbols"));
        let mut functions = symbols::parse(&recorded);
        functions.retain(|_, range| !range.is_empty());
        for (function, range) in &functions {
            let entry = entries.iter().find(|entry| (entry.start..entry.end) == *range);
            let entry = entry.ok_or(format!("no FDE covers {function}"))?;
            equal(entry.name.as_deref(), Some(function))?;
            equal(entry.listing().join("; "), rows.join("; "))?;
        }
        equal(entries.len(), functions.len())
    });
}

#[test]
fn vendor_instructions_follow_their_definitions() {
    let window: String = (16..32).map(|n| format!(" r{n}=c+{}", (n - 16) * 8)).collect();
    let sparc = format!("+0 r14+2047; +4 r30+2047 r15=r31{window}");
    let cases = [
        ("vendor.elf", "advance_loc8", "+0 r7+8 r16=c-8; +5 r7+16 r16=c-8"),
        ("vendor.elf", "negative_offset", "+0 r7+8 r16=c-8; +1 r7+8 r3=c+16 r16=c-8"),
        ("vendor.elf", "address_space", "+0 r7+8 r16=c-8; +1 r6+24 r16=c-8; +2 r7+32 r16=c-8"),
        ("vendor.elf", "after_unknown_opcode", "+0 r7+8 r16=c-8; +1 r7+16 r3=c-16 r16=c-8"),
        ("aarch64.elf", "key_b", "+0 r31+0; +4 r31+0 signed; +8 r31+0"),
        ("aarch64.elf", "signed_with_pc", "+0 r31+0; +4 r31+0 signed; +8 r31+0"),
        ("sparc.elf", "windowed", &sparc),
    ];
    check_each(cases, |(file, function, rows)| {
        let file = table_fixture(&format!("dwarf/{file}"));
        equal(listing(&file, function)?.join("; ").as_str(), rows)
    });
}

#[test]
fn an_unknown_opcode_keeps_the_rows_before_it() {
    let file = table_fixture("dwarf/vendor.elf");
    let outcome = unwindx("table", &file, &["--json", "--function", "unknown_opcode"]);
    let rows = entries_of(&outcome).unwrap()[0].listing();
    assert_eq!(rows[..2], ["+0 r7+8 r16=c-8", "+1 r7+16 r16=c-8"]);
    assert!(outcome.stderr.contains("0x3e"), "{}", outcome.stderr);
}

#[test]
fn a_bad_entry_is_reported_at_its_offset_and_costs_no_other() {
    let file = table_fixture("dwarf/damaged.elf");
    let recorded = answer(&file, "symbols");
    let labels = symbols::parse(&recorded);
    let outcome = unwindx("table", &file, &["--json"]);
    let entries = entries_of(&outcome).unwrap();
    check_each(["sound_1", "sound_2", "sound_3", "sound_4"], |function| {
        let entry = entries.iter().find(|entry| entry.start == labels[function].start);
        equal(entry.ok_or("no entry")?.listing()[1].as_str(), "+1 r7+16 r3=c-16 r16=c-8")
    });
    // A warning may name the bad field rather than the start of its entry or instruction.
    let bad = [("pointer", 4), ("version", 8), ("restore", 0), ("expression", 2), ("length", 0)];
    check_each(bad, |(label, field_offset)| {
        let start = labels[format!("bad_{label}").as_str()].start - labels["TABLE"].start;
        let named = |offset| outcome.stderr.contains(&format!(".eh_frame+{offset:#x}"));
        (start..=start + field_offset).any(named).then_some(()).ok_or(outcome.stderr.clone())
    });
}

#[test]
fn a_stale_index_is_reported_and_a_sound_one_is_not() {
    let warnings = |name: &str| unwindx("table", &table_fixture(name), &[]).expect_status(0).stderr;
    assert!(warnings("dwarf/stale-index.elf").contains(".eh_frame_hdr"));
    check_each(TARGETS, |target| {
        equal(warnings(&format!("targets/{}.so", target.key)).as_str(), "")
    });
}

#[test]
#[ignore = "live: needs each target's libc and binutils 2.46"]
fn real_libraries_equal_readelf_and_gimli() {
    let with_eh_frame = TARGETS.into_iter().filter(|target| target.key != "arm");
    let mut files: Vec<_> = with_eh_frame.map(|target| target.libc()).collect();
    for key in ["x86_64", "i386", "aarch64", "ppc64", "ppc64le", "s390x"] {
        files.extend(["libm.so.6", "libgcc_s.so.1"].map(|name| target(key).library(name)));
    }
    files.extend(["x86_64", "aarch64"].map(|key| target(key).library("libstdc++.so.6")));
    check_each(files, |file| {
        let ours = table(file, DWARF)?;
        compare(&ours, &frames::live(file), &frames::blur)?;
        compare(&ours, &gimli_table::read(file), &|_| {})
    });
}

#[test]
#[ignore = "live: needs each target's libc.a and binutils 2.46"]
fn every_member_of_each_real_libc_archive_equals_readelf() {
    let with_eh_frame = TARGETS.into_iter().filter(|target| target.key != "arm");
    check_each(with_eh_frame.map(|target| target.library("libc.a")), |file| {
        compare(&table(file, DWARF)?, &frames::live(file), &frames::blur)
    });
}

#[test]
#[ignore = "live: needs binutils 2.46"]
fn the_recorded_answers_are_readelfs() {
    check_each(answered("", "frames"), |file| {
        let dump = Binutils::V2_46.tool("readelf").args(["-wF", "-wN"]).arg(file).succeed();
        let recorded = frames::parse(&answer(file, "frames"));
        equal(dump.stdout.matches(" FDE ").count(), recorded.len())?;
        compare(&frames::live(file), &recorded, &|_| {})
    });
}
