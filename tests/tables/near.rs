//! `at 0xADDRESS` reads only the symbols around the address, and must answer as with all of them.

use std::path::Path;

use unwind_test_support::{Run, Scratch, TARGETS, check_each, files_in, hex, target};

use crate::cli::{table_fixture, unwindx};

/// Asks at the last address of about `count` entries, and just after it.
fn compare(file: &Path, count: usize) -> Result<(), String> {
    let entries = unwindx("table", file, &["--json"]).expect_status(0).json_lines();
    let ends = entries.iter().step_by(entries.len().div_ceil(count)).map(|it| hex(&it["end"]));

    for address in ends.flat_map(|end| [end.saturating_sub(1), end]) {
        // Any other spelling has every symbol read.
        let [near, whole] =
            ["", "+0"].map(|more| unwindx("at", file, &[&format!("{address:#x}{more}")]));
        let [near, whole] = [near, whole].map(|it| it.stdout + &it.stderr.replace("+0:", ":"));
        if near != whole {
            return Err(format!("{near}\nbut with every symbol:\n{whole}"));
        }
    }
    Ok(())
}

#[test]
fn each_targets_fixture_answers_alike() {
    let files = files_in(table_fixture("targets"), ".so");
    check_each(files, |file| compare(file, 4));
}

#[test]
#[ignore = "live: needs each target's libc"]
fn each_real_libc_answers_alike() {
    check_each(TARGETS.map(|target| target.libc()), |file| compare(file, 12));
}

#[test]
#[ignore = "live: needs gcc"]
fn a_name_is_found_however_far_back_it_stands() {
    let (scratch, long) = (Scratch::new(), "n".repeat(1500));
    let far = ".skip 100000, 0x90";
    let source = format!(
        ".globl {long}, around
         {long}: .cfi_startproc; {far}; a: ret; .cfi_endproc
         .type around, @function
         around: {far}; .cfi_startproc; nop; b: ret; .cfi_endproc; .size around, . - around"
    );
    let (source, file) = (scratch.write("far.s", source), scratch.join("far.so"));
    let mut gcc = target("x86_64").tool("gcc");
    gcc.args(["-shared", "-nostdlib", "-Wl,-Ttext=0x10000", "-o"]).arg(&file).arg(source);
    gcc.outcome().expect_status(0);

    for (offset, name) in [(100_000, &*long), (200_002, "around")] {
        let address = format!("{:#x}", 0x10000 + offset);
        assert_eq!(unwindx("at", &file, &[&address, "--json"]).json()["name"], name);
    }
}
