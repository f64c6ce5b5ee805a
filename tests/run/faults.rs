//! The steps at which a table is called wrong are those at which its source is.

use std::process::Command;

use unwind_protocol::Address;
use unwind_test_support::{Run, hex, repository};

use crate::{open, run};

fn example() -> std::path::PathBuf {
    repository().join("web/example/reader.elf")
}

#[test]
fn the_examples_planted_faults_show_and_no_others() {
    let (program, (lines, end)) = (open(&example()), run(&example(), "main", &[]));
    let wrong = lines.iter().filter(|line| !line["wrong"].is_null());
    let mut places = Vec::from_iter(wrong.map(|line| program.describe(Address(hex(&line["pc"])))));
    places.sort();
    places.dedup();
    // `scramble` has no table, and `checksum` forgets its `pop` before its last instruction.
    let last = program.function_at(program.resolve("checksum").unwrap()).unwrap().end + u64::MAX;
    let (bare, others): (Vec<_>, Vec<_>) =
        places.into_iter().partition(|place| place.starts_with("scramble"));
    assert_eq!((bare.len(), others), (6, vec![program.describe(last)]));
    assert_eq!(end["stop"]["reason"], "returned");
}

#[test]
#[ignore = "live: runs the example"]
fn the_example_gives_the_status_that_it_really_exits_with() {
    let folder = unwind_test_support::Scratch::new();
    let copy = folder.write("reader", std::fs::read(example()).unwrap());
    Command::new("chmod").arg("+x").arg(&copy).succeed();
    let status = unwind_test_support::TARGETS[0].qemu().arg(copy).outcome().status.unwrap();
    assert_eq!(hex(&run(&example(), "main", &[]).1["result"]), status as u64);
}

#[test]
fn bad_calls_are_refused_with_their_cause() {
    let cases = [
        (&["main", "--arg", "1.5"][..], "argument 1, `1.5`"),
        (
            &["main", "--arg", "1", "--arg", "0x10000000000000000"],
            "argument 2, 0x10000000000000000, does not fit in 64 bits",
        ),
        (&["main", "--arg", "\"open"], "no closing quote"),
        (&["mian"], "main"),
        (&["0x10"], "not code"),
    ];
    for (arguments, cause) in cases {
        let outcome = Command::new(env!("CARGO_BIN_EXE_unwindx"))
            .arg("run")
            .arg(example())
            .args(arguments)
            .outcome()
            .expect_status(2);
        assert!(outcome.stderr.contains(cause) && outcome.stdout.is_empty(), "{outcome:?}");
    }
}
