//! Two builds whose differences are plain from their sources.

use std::process::Command;

use serde_json::json;
use unwind_test_support::{Run, Scratch};

use crate::gate::library;

fn framed(size: u32) -> String {
    format!(
        "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16; mov %rsp, %rbp; \
         .cfi_def_cfa_register rbp; sub ${size}, %rsp; call *%rdi; leave; .cfi_def_cfa rsp, 8; ret"
    )
}

const PLAIN: &str =
    "sub $40, %rsp; .cfi_def_cfa_offset 48; call *%rdi; add $40, %rsp; .cfi_def_cfa_offset 8; ret";

#[test]
fn each_change_is_named_and_a_move_is_none() {
    let (scratch, small, large) = (Scratch::new(), framed(16), framed(32));
    let slipped = PLAIN
        .replace("; .cfi_def_cfa_offset 48; call *%rdi", "; call *%rdi; .cfi_def_cfa_offset 48");
    let old = [
        ("moves", PLAIN),
        ("grows", &small),
        ("loses_fp", &large),
        ("loses_all", "ret"),
        ("slips", PLAIN),
        ("goes", "ret"),
    ];
    let new = [
        ("comes", "ret"),
        ("grows", &large),
        ("loses_fp", PLAIN),
        ("loses_all", "nop; ret"),
        ("slips", &slipped),
        ("moves", PLAIN),
    ];
    let moved = library(&scratch, "moved.so", 777, &old);
    let (old, new) = (library(&scratch, "old.so", 0, &old), library(&scratch, "new.so", 64, &new));
    let diff = |other| {
        Command::new(env!("CARGO_BIN_EXE_unwindx"))
            .args(["diff", "--json"])
            .arg(&old)
            .arg(other)
            .outcome()
    };

    let line = |function, change, message| json!({ "function": function, "change": change, "message": message });
    let expected = [
        line("grows", "changed", "the frame grew from 32 to 48 bytes"),
        line("loses_fp", "changed", "it lost its frame pointer; its table no longer saves rbp"),
        line("loses_all", "changed", "it lost its unwind data"),
        line("slips", "changed", "its table now disagrees with the code"),
        line("comes", "added", "it is only in the new build"),
        line("goes", "removed", "it is only in the old build"),
        json!({ "summary": { "added": 1, "removed": 1, "changed": 4, "same": 1 } }),
    ];
    assert_eq!(diff(&new).expect_status(1).json_lines(), expected);
    assert_eq!(diff(&moved).expect_status(0).json()["summary"]["same"], 6);
}
