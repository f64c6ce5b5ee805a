//! The command's formats, exit statuses and limits.

use std::process::Command;

use object::{Object, ObjectSection};
use proptest::prelude::*;
use unwind_check::Checker;
use unwind_core::Input;
use unwind_test_support::{Run, Scratch, fixture, fixture_bytes, target};

use crate::{Report, check, symbols};

const WRONG: &str = "cases/missing-cfi-after-push/case.elf";
const RIGHT: &str = "cases/nested-remember-restore/case.elf";

#[test]
fn text_gives_the_place_the_cause_and_the_fix() {
    let printed = check().arg(fixture(WRONG)).outcome().expect_status(1).stdout;
    let lines: Vec<_> = printed.lines().collect();
    assert!(
        lines
            .iter()
            .any(|line| line.starts_with("forgetful+0x2 (0x4000ca): error: after push rbx")),
        "{printed}"
    );
    assert!(printed.contains("0x4000d0, after pop rbx:  .cfi_adjust_cfa_offset -8"), "{printed}");
    assert_eq!(lines.last(), Some(&"functions: 1 agree, 1 disagree, 1 not checked"));
}

#[test]
fn many_files_share_one_summary() {
    let lines = check()
        .arg("--json")
        .args([RIGHT, WRONG].map(fixture))
        .outcome()
        .expect_status(1)
        .json_lines();
    let error = lines.iter().find(|line| line["severity"] == "error").expect("there is an error");
    assert_eq!(error["file"], *fixture(WRONG).to_string_lossy());
    assert_eq!(
        lines.iter().filter_map(|line| line["summary"]["agree"].as_u64()).collect::<Vec<_>>(),
        [3]
    );
}

#[test]
fn an_unusable_file_does_not_stop_the_others() {
    let files = [fixture("check/shapes.c"), fixture(RIGHT)];
    let outcome = check().args(files).outcome().expect_status(2);
    assert!(outcome.stderr.contains("shapes.c"), "{outcome:?}");
    assert!(outcome.stdout.contains("2 agree"), "{outcome:?}");
}

#[test]
fn sarif_names_the_rule_the_file_and_the_address() {
    let scratch = Scratch::new();
    scratch.write("my lib.elf", fixture_bytes(WRONG));
    let log = check()
        .current_dir(scratch.path())
        .args(["--sarif", "my lib.elf"])
        .outcome()
        .expect_status(1)
        .json();
    assert_eq!(log["version"], "2.1.0");
    let run = &log["runs"][0];
    let results = run["results"].as_array().expect("there are results");
    let rules = run["tool"]["driver"]["rules"].as_array().expect("there are rules");
    assert!(results.iter().all(|result| rules.iter().any(|rule| rule["id"] == result["ruleId"])));
    let levels: Vec<_> = results.iter().map(|result| &result["level"]).collect();
    assert_eq!(levels, ["error", "warning"]);
    let location = &results[0]["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "my%20lib.elf");
    assert_eq!(location["address"]["absoluteAddress"], 0x4000ca);
}

#[test]
fn a_stripped_function_with_no_fde_is_found_by_its_call() {
    let mut bytes = fixture_bytes(WRONG);
    let file = object::File::parse(&*bytes).expect("the fixture is an ELF file");
    let (start, size) = file
        .section_by_name(".symtab")
        .and_then(|table| table.file_range())
        .expect("it has symbols");
    bytes[start as usize..][..size as usize].fill(0);
    let scratch = Scratch::new();
    let report = Report::of(&scratch.write("stripped", bytes));
    let found: Vec<_> = report.with("kind", "missing-fde").map(|warning| &warning["pc"]).collect();
    assert_eq!(found, [&format!("{:#x}", symbols(&fixture(WRONG))["no_fde"])]);
}

#[test]
#[ignore = "live: needs as"]
fn a_function_past_the_size_limit_is_refused() {
    let scratch = Scratch::new();
    let source =
        scratch.write("long.s", "f: .cfi_startproc; .fill 0x400000, 1, 0x90; ret; .cfi_endproc\n");
    let mut assembler: Command = target("x86_64").tool("as");
    assembler.arg(source).arg("-o").arg(scratch.join("long.o")).succeed();
    let report = Report::of(&scratch.join("long.o"));
    assert!(report.findings[0]["message"].to_string().contains("longer than 4 MiB"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: prop::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_code_under_any_table_gets_a_verdict(
        name in prop::sample::select(&["x86_64", "i386", "aarch64", "arm", "ppc64", "riscv64", "s390x"][..]),
        changes in prop::collection::vec((any::<bool>(), any::<prop::sample::Index>(), any::<u8>()), 1..60),
    ) {
        let mut bytes = fixture_bytes(format!("check/{name}.elf"));
        let file = object::File::parse(&*bytes).expect("the fixture is an ELF file");
        let [code, table] = [".text", ".eh_frame"].map(|name| file.section_by_name(name)?.file_range());
        for (at, (is_code, index, byte)) in changes.into_iter().enumerate() {
            let (start, size) = if is_code || at > 2 { code } else { table }.expect("the section is there");
            bytes[start as usize + index.index(size as usize)] = byte;
        }
        let program = Input::from_bytes(name, bytes).open_program().expect("the headers are whole");
        let mut checker = Checker::new(&program);
        for outcome in program.functions().iter().filter_map(|function| checker.check(function)) {
            // Any verdict but agreement comes with its reason.
            prop_assert!(outcome.totals().agree == 1 || !outcome.findings.is_empty());
        }
    }
}
