//! The steps at which a table is called wrong are those at which its source is.

use std::collections::BTreeSet;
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
    let places = |key: &str| {
        let marked = lines.iter().filter(|line| !line[key].is_null());
        Vec::from_iter(BTreeSet::from_iter(
            marked.map(|line| program.describe(Address(hex(&line["pc"])))),
        ))
    };
    // `checksum` forgets its `pop` before its last instruction, and `scramble` has no table.
    let last = program.function_at(program.resolve("checksum").unwrap()).unwrap().end + u64::MAX;
    assert_eq!(places("wrong"), [program.describe(last)]);
    assert_eq!(Vec::from_iter(places("uncovered").iter().map(|it| &it[..8])), ["scramble"; 6]);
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
