//! Scenario files. Those under `scenarios/` are frozen: they must load for ever.

use serde_json::{Value, json};
use unwind_test_support::{Scratch, fixture};

use crate::frames::*;

fn pcs(walk: &Value) -> Vec<&Value> {
    list(&walk["frames"]).iter().map(|frame| &frame["pc"]).collect()
}

#[test]
fn a_version_1_file_with_every_field_loads() {
    let mut command = unwind(fixture("stacks/scenarios/version-1.json"));
    let walk = json(command.arg(fixture("stacks/widths.elf")));
    assert_eq!(pcs(&walk), ["0x501000"]);
    let frame = &walk["frames"][0];
    assert_eq!((&frame["function"], &frame["sp"]), (&json!("_start"), &json!("0x7000")));
    assert_eq!(frame["registers"]["rbx"]["value"], "0x2b");
    let watches = Vec::from_iter(list(&frame["watches"]).iter().map(|watch| &watch["value"]));
    assert_eq!(watches, ["0x7008", "0x401136", "0x99", "0x30201"]);
    assert_eq!(walk["modules"][1]["name"], "libc.so.6");
}

#[test]
fn a_saved_core_gives_the_same_frames_without_the_core() {
    let scratch = Scratch::new();
    for name in [
        "i386-bare-kernel/signals",
        "ppc64-bare/altstack",
        "arm-bare/altstack",
        "x86_64-barepie/calls",
        "x86_64-bare-kernel/moved",
    ] {
        let (core, saved) = (recorded(&format!("{name}.core.gz")), scratch.join("saved.json"));
        json(unwind(&core).arg(core.with_file_name("program")).arg("--save").arg(&saved));
        assert_frames(
            &json(unwind(&saved).arg(core.with_file_name("program"))),
            &answers_for(&core),
        );
    }
}

#[test]
fn a_faulty_file_is_refused_with_the_place() {
    let cases = [
        (r#"{"version": 2, "stacks": []}"#, "of version 2"),
        (r#"{"registers": {}}"#, "missing field `version`"),
        ("{\"version\": 1,\n\"regs\": {}}", "unknown field `regs`"),
        ("{\"version\": 1,\n\"registers\": {\"pc\": \"10\"}}", "at line 2"),
        (r#"{"version": 1, "target": "mips"}"#, "`mips` is none of x86_64"),
        (
            r#"{"version": 1, "target": "arm", "registers": {"rax": 1}}"#,
            "ARM has no register `rax`",
        ),
        (r#"{"version": 1, "target": "arm", "registers": {"r13": 1, "sp": 2}}"#, "another value"),
        (
            r#"{"version": 1, "target": "arm", "memory": [{"address": 8, "words": ["0x100000000"]}]}"#,
            "does not fit",
        ),
        (
            r#"{"version": 1, "target": "arm", "memory": [{"address": 8, "bytes": "abc"}]}"#,
            "bytes at 0x8",
        ),
    ];
    let scratch = Scratch::new();
    for (text, cause) in cases {
        assert_says(refusal(&mut unwind(scratch.write("stack.json", text))), cause);
    }
}
