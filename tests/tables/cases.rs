//! The table answers in each `tests/fixtures/cases/*/expect.md`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use unwind_test_support::{files_in, fixture, fixture_text};

use crate::cli::{row_at, table, unwindx};
use crate::model::{check_each, equal};

const SIGNED_FRAME: &str = "r31+16 r29=c-16 r30=c-8 signed";

/// Each case's rows, by the labels of its `expect.md`, which also gives their addresses.
const ANSWERS: &[(&str, &[(&str, &str)])] = &[
    (
        "cfa-deref-expression",
        &[
            ("cfa_in_rax", "r0+8 r16=c-8"),
            ("cfa_in_memory", "exp r16=c-8"),
            ("back_to_rsp", "r7+8 r16=c-8"),
        ],
    ),
    (
        "cfa-offset-after-expression",
        &[("after_register", "r7+16 r3=c-16 r16=c-8"), ("after_offset", "exp r16=c-8")],
    ),
    (
        "exidx-covers-neighbour",
        &[
            ("_start", "u"),
            ("described_body", "r13+24 r4=c-8 r14=c-4"),
            ("undescribed_body", "r13+24 r4=c-8 r14=c-4"),
        ],
    ),
    (
        "missing-cfi-after-push",
        &[
            ("after_push", "r7+16 r6=c-16 r16=c-8"),
            ("after_pop", "r7+16 r6=c-16 r16=c-8"),
            ("no_fde", "no row"),
        ],
    ),
    (
        "negate-ra-state",
        &[
            ("signer", "r31+0"),
            ("signed_in_lr", "r31+0 signed"),
            ("signed_on_stack", SIGNED_FRAME),
            ("first_ret", "r31+0"),
            ("signed_again", SIGNED_FRAME),
            ("second_ret", "r31+0"),
        ],
    ),
    (
        "nested-remember-restore",
        &[
            ("first_ret", "r7+8 r16=c-8"),
            ("after_inner_restore", "r7+48 r3=c-16 r16=c-8"),
            ("after_outer_restore", "r7+16 r3=c-16 r16=c-8"),
        ],
    ),
    (
        "overlapping-fdes-at-zero",
        &[("reset_body", "r13+8 r4=c-8 r14=c-4"), ("work_body", "r13+16")],
    ),
    ("register-expressions", &[("all_scrambled", "r7+16 r3=exp r12=vexp r13=v+24 r16=c-8")]),
    (
        "signal-at-first-instruction",
        &[("victim", "r7+8 r16=c-8"), ("restorer", "exp r7=exp r16=exp")],
    ),
    ("zero-length-fde", &[("real_body", "r7+32 r16=c-8")]),
    (
        "zero-terminator-mid-section",
        &[
            ("eh_before_body", "r7+32 r16=c-8"),
            ("eh_after_body", "r7+48 r16=c-8"),
            ("dbg_before_body", "r7+64 r16=c-8"),
            ("dbg_after_body", "r7+80 r16=c-8"),
            ("eh_before_ret", "r7+8 r16=c-8"),
        ],
    ),
];

fn case(name: &str) -> PathBuf {
    fixture(format!("cases/{name}/case.elf"))
}

/// The label and address of each line of the case's first table.
fn places(name: &str) -> Vec<(String, String)> {
    let text = fixture_text(format!("cases/{name}/expect.md"));
    let place = |line: &str| {
        let cells: Vec<&str> = line.split('|').map(str::trim).collect();
        let address = cells.get(2).filter(|cell| cell.starts_with("0x"))?;
        Some((cells[1].to_owned(), (*address).to_owned()))
    };
    text.lines().filter_map(place).collect()
}

#[test]
fn every_case_gives_its_rows_by_address_and_by_label() {
    let answered: BTreeSet<_> = ANSWERS.iter().map(|(name, _)| case(name)).collect();
    assert_eq!(answered, BTreeSet::from_iter(files_in(fixture("cases"), "case.elf")));
    check_each(ANSWERS.iter().map(|(name, _)| name), |name| {
        let (file, places) = (case(name), places(name));
        let (_, rows) = ANSWERS.iter().find(|(other, _)| other == *name).unwrap();
        let rules = |place: &str| match unwindx("at", &file, &[place]).status {
            Some(1) => Ok("no row".to_owned()),
            _ => row_at(&file, place).map(|row| row.to_string()),
        };
        equal(places.len(), rows.len())?;
        for ((label, address), &(expected_label, expected)) in places.iter().zip(*rows) {
            equal((label.as_str(), rules(address)?.as_str()), (expected_label, expected))?;
            equal((label.as_str(), rules(label)?.as_str()), (expected_label, expected))?;
        }
        Ok(())
    });
}

#[test]
fn every_entry_is_listed_however_odd() {
    let counts = [
        ("overlapping-fdes-at-zero", 3),
        ("zero-length-fde", 3),
        ("zero-terminator-mid-section", 4),
        ("exidx-covers-neighbour", 3),
    ];
    check_each(counts, |(name, count)| equal(table(&case(name), &[])?.len(), *count));
}

#[test]
fn what_is_odd_is_reported() {
    let reports: [(&str, &str, &[&str]); 6] = [
        ("cfa-offset-after-expression", "after_register", &["DW_CFA_def_cfa_register"]),
        ("cfa-offset-after-expression", "after_offset", &["DW_CFA_def_cfa_offset"]),
        ("exidx-covers-neighbour", "undescribed_body", &["undescribed", "no entry of its own"]),
        ("overlapping-fdes-at-zero", "reset_body", &["discarded"]),
        ("zero-length-fde", "real_body", &[".eh_frame_hdr"]),
        ("zero-terminator-mid-section", "eh_after_body", &[".eh_frame+0x30"]),
    ];
    check_each(reports, |(name, place, phrases)| {
        let outcome = unwindx("at", &case(name), &[place]).expect_status(0);
        let said = outcome.stdout + &outcome.stderr;
        phrases.iter().all(|phrase| said.contains(phrase)).then_some(()).ok_or(said)
    });
}

#[test]
fn sound_cases_get_no_warning() {
    let sound = [
        "cfa-deref-expression",
        "negate-ra-state",
        "nested-remember-restore",
        "register-expressions",
        "signal-at-first-instruction",
    ];
    check_each(sound, |name| equal(unwindx("table", &case(name), &[]).stderr.as_str(), ""));
}

#[test]
fn expressions_are_spelled_out() {
    let expressions = [
        ("cfa-deref-expression", "cfa_in_memory", "[rsp + rcx*8] + 8"),
        ("register-expressions", "all_scrambled", "~r12"),
        ("signal-at-first-instruction", "restorer", "[rsp + 168]"),
    ];
    check_each(expressions, |(name, place, expression)| {
        let said = unwindx("at", &case(name), &[place]).stdout;
        said.contains(expression).then_some(()).ok_or(said)
    });
}
