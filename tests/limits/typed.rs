//! Stacks, links and assembly that would never end, or that ask for too much.

use unwind_test_support::{Outcome, check_each};

use crate::build::eh_frame;
use crate::run;

const STOPPED: &[u8] =
    br#"{"version": 1, "target": "x86_64", "registers": {"pc": "0x4010", "rsp": "0x7000"}}"#;

fn says(
    Outcome { status, stdout, stderr, .. }: Outcome,
    expected: i32,
    phrase: &str,
) -> Result<(), String> {
    let is_said = stdout.contains(phrase) || stderr.contains(phrase);
    let is_orderly = status == Some(expected) && is_said;
    is_orderly.then_some(()).ok_or(format!("status {status:?}: {stdout:.200} {stderr:.400}"))
}

#[test]
fn a_walk_that_would_never_end_is_stopped() {
    let returns_to_itself = [0x16, 16, 3, 0x0a, 0x10, 0x40];
    // Each register's value is worked out by counting down from 200.
    let slow_rule = |register| [0x16, register, 8, 0x08, 200, 0x31, 0x1c, 0x12, 0x28, 0xfa, 0xff];
    let slow_rules: Vec<u8> = (8..16).flat_map(slow_rule).chain(returns_to_itself).collect();
    let cases: [(&[u8], &str); 3] = [
        (&[0x0f, 3, 0x2f, 0xfd, 0xff], "more than 1000 operations"),
        (&returns_to_itself, "limit of 100000 frames"),
        (&slow_rules, "operations run"),
    ];
    check_each(cases, |(rules, phrase)| {
        says(run(&["unwind"], &[STOPPED, &eh_frame(&[], rules, 1)]), 0, phrase)
    });
}

#[test]
fn pasted_text_has_a_limit_also_on_what_it_stands_for() {
    let line =
        |address: u64| format!("{address:012x}  {0} {0} |................|\n", "00 ".repeat(8));
    let repeats = format!("rip 0x4010\nrsp 0x7000\n{}*\n{}", line(0x10000), line(1 << 46));
    let program = eh_frame(&[], &[], 1);
    says(run(&["unwind"], &[repeats.as_bytes(), &program]), 0, "more than 64 MiB").unwrap();
    says(run(&["unwind"], &[&b"rip 0x4010\n".repeat(4 << 20), &program]), 2, "limit of 32 MiB")
        .unwrap();
}

#[test]
fn a_link_has_a_limit() {
    let link = format!("#v=1&d={}", "A".repeat(9 << 20));
    says(run(&["table"], &[link.as_bytes()]), 2, "too large").unwrap();
}

#[test]
fn assembly_has_limits_on_what_it_expands_to() {
    let cases = [
        (".macro m\nm\n.endm\nm", "nested"),
        (".rept 1 << 20\n.rept 1 << 20\n.endr\n.endr", "more than"),
        (".macro m a\nm \\a\\a\\a\\a\n.endm\nm x", "MiB"),
        (".fill 1 << 40, 8, 1", "MiB"),
    ];
    check_each(cases, |(source, phrase)| {
        says(run(&["assemble", "--target=x86_64"], &[source.as_bytes()]), 2, phrase)
    });
}
