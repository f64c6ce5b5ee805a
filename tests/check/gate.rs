//! What matters among the findings, and the flags by which a project gates its builds on them.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use unwind_test_support::{Run, Scratch, all_targets, fixture, fixture_bytes, target};

use crate::{Report, check};

const RIGHT: &str =
    "push %rbx; .cfi_adjust_cfa_offset 8; call *%rdi; pop %rax; .cfi_adjust_cfa_offset -8; ret";
const LATE: &str = "push %rax; xor %eax, %eax; .cfi_adjust_cfa_offset 8; call *%rdi; pop %rax; .cfi_adjust_cfa_offset -8; ret";
const MISSING: &str = "push %rax; call *%rdi; pop %rax; ret";

/// A library of these functions, after `padding` bytes.
pub fn library(
    scratch: &Scratch,
    name: &str,
    padding: usize,
    functions: &[(&str, &str)],
) -> PathBuf {
    let function = |&(name, body): &(&str, &str)| {
        let (start, end) =
            if body.starts_with("nop") { ("", "") } else { (".cfi_startproc", ".cfi_endproc") };
        format!(
            ".type {name}, @function\n{name}: {start}\n{}\n{end}\n.size {name}, . - {name}\n",
            body.replace("; ", "\n")
        )
    };
    let source =
        format!(".skip {padding}, 0x90\n{}", functions.iter().map(function).collect::<String>());
    let (source, path) = (scratch.write(&format!("{name}.s"), source), scratch.join(name));
    Command::new("gcc").args(["-shared", "-nostdlib", "-g", "-o"]).arg(&path).arg(source).succeed();
    path
}

fn errors(lines: &[Value], field: &str) -> Vec<Value> {
    lines.iter().filter(|it| it["severity"] == "error").map(|it| it[field].clone()).collect()
}

#[test]
fn the_worst_come_first_and_one_pattern_is_one_group() {
    let scratch = Scratch::new();
    let names = ["a", "b", "c", "d", "e"];
    let functions =
        Vec::from_iter(names.map(|name| (name, LATE)).into_iter().chain([("f", MISSING)]));
    let path = library(&scratch, "lib.so", 0, &functions);

    let findings = Report::of(&path).findings;
    assert_eq!(errors(&findings, "function")[..2], ["f", "a"]);
    assert_eq!(errors(&findings, "impact")[..2], ["calls", "between-calls"]);
    let groups = errors(&findings, "group");
    assert!(groups[0] != groups[1] && groups[1..].iter().all(|it| *it == groups[1]), "{groups:?}");
    assert!(findings.iter().all(|it| it["habit"].is_null()), "a person wrote them");

    let text = check().current_dir(scratch.path()).arg("lib.so").outcome().stdout;
    assert_eq!(text.matches(": error: ").count(), 2, "{text}");
    assert!(text.contains("5 findings have this pattern") && !text.contains("SFrame"), "{text}");
    let all = check().args(["--all", "--sframe"]).arg(&path).outcome().stdout;
    assert!(all.matches(": error: ").count() == 6 && all.contains("SFrame"), "{all}");

    let blamed = findings[0]["blamed"].as_str().unwrap();
    let line = Command::new("addr2line").arg("-e").arg(&path).arg(blamed).succeed().stdout;
    let Value::Object(source) = &findings[0]["source"] else { panic!("{}", findings[0]) };
    assert_eq!(format!("{}:{}\n", source["path"].as_str().unwrap(), source["line"]), line);
    assert!(text.starts_with(&format!("lib.so.s:{}: error: ", source["line"])), "{text}");
}

#[test]
fn fail_on_chooses_what_gives_status_1() {
    let scratch = Scratch::new();
    for (body, expected) in
        [(MISSING, [1, 1, 1, 0]), (LATE, [0, 1, 1, 0]), ("nop; ret", [0, 0, 1, 0]), (RIGHT, [0; 4])]
    {
        let path = library(&scratch, "lib.so", 0, &[("right", RIGHT), ("f", body)]);
        let status = |gate| check().arg(&path).args(["--fail-on", gate]).outcome().status.unwrap();
        assert_eq!(["calls", "error", "warning", "never"].map(status), expected, "{body}");
    }
}

#[test]
fn a_baseline_outlasts_a_rebuild_and_excuses_nothing_new() {
    let scratch = Scratch::new();
    let jumps = "test %eax, %eax; jz 1f; push %rax; .cfi_adjust_cfa_offset 8; call *%rdi; ud2; 1:; call *%rdi; ud2";
    let old = [("late", LATE), ("jumps", jumps), ("bare", "nop; ret")];
    let printed = check().arg("--json").arg(library(&scratch, "old.so", 0, &old)).outcome().stdout;
    let baseline = scratch.write("baseline.json", &printed);
    let against = |name, functions: &[(&str, &str)]| {
        let path = library(&scratch, name, 5000, functions);
        let outcome = check()
            .args(["--json", "--fail-on", "warning", "--baseline"])
            .arg(&baseline)
            .arg(path)
            .outcome();
        (outcome.status, errors(&outcome.json_lines(), "function"))
    };
    assert_eq!(against("old.so", &old), (Some(0), vec![]));
    assert_eq!(against("renamed.so", &[old[2], old[1], old[0]]), (Some(0), vec![]));
    assert_eq!(against("old.so", &[("other", LATE), old[0]]), (Some(1), vec![json!("other")]));
    // The message is the same, but now it breaks a call.
    assert_eq!(against("old.so", &[("late", MISSING)]), (Some(1), vec![json!("late")]));

    scratch.write("baseline.json", printed + "functions: 1 agree\n");
    let refused = check().arg("--baseline").arg(&baseline).arg(scratch.join("old.so")).outcome();
    assert!(refused.expect_status(2).stderr.contains("line 5 is not a finding"));
}

#[test]
fn a_folder_gives_its_programs_and_nothing_else() {
    let scratch = Scratch::new();
    std::fs::create_dir_all(scratch.join("deep/er")).unwrap();
    library(&scratch, "deep/er/lib.so", 0, &[("f", MISSING)]);
    library(&scratch, "good.so", 0, &[("g", RIGHT)]);
    std::os::unix::fs::symlink("good.so", scratch.join("good.so.1")).unwrap();
    scratch.write("core.xz", fixture_bytes("faults/sve-core/core.xz"));
    scratch.write("empty", "");

    let report = Report::of(scratch.path());
    assert_eq!((report.agree, report.disagree), (1, 1));
    assert!(report.findings[0]["file"].to_string().contains("deep/er/lib.so"));
    let mut info = Command::new(env!("CARGO_BIN_EXE_unwindx"));
    assert_eq!(info.args(["info", "--json"]).arg(scratch.path()).succeed().json_lines().len(), 2);

    let nothing = Scratch::new();
    assert!(check().arg(nothing.path()).outcome().expect_status(2).stderr.contains("no ELF file"));
}

fn compiled(mut compiler: Command, flags: &[&str], scratch: &Scratch) -> PathBuf {
    let object = scratch.join("shapes.o");
    compiler
        .args(["-c", "-O2", "-ffreestanding", "-fasynchronous-unwind-tables", "-o"])
        .arg(&object);
    compiler.args(flags).arg(fixture("check/shapes.c")).succeed();
    object
}

#[test]
#[ignore = "live: needs clang and the cross gccs"]
fn a_compilers_habit_is_named_and_gets_no_directives() {
    let scratch = Scratch::new();
    let clang = || Command::new("clang");
    for (compiler, flags, name) in [
        (target("x86_64").tool("gcc"), &[][..], "GCC"),
        (target("aarch64").tool("gcc"), &["-g"], "GCC"),
        (target("arm").tool("gcc"), &["-g"], "GCC"),
        (clang(), &["--target=aarch64-linux-gnu"], "LLVM"),
        (clang(), &["--target=s390x-linux-gnu", "-g"], "LLVM"),
    ] {
        let report = Report::of(&compiled(compiler, flags, &scratch));
        assert!(report.disagree > 0, "{flags:?}");
        for error in report.with("severity", "error") {
            assert!(error["habit"].to_string().contains(name) && error["fix"].is_null(), "{error}");
        }
    }
}

#[test]
#[ignore = "live: needs the cross gccs"]
fn info_counts_the_frame_pointers_that_the_compiler_was_told_to_keep() {
    let scratch = Scratch::new();
    for target in all_targets() {
        let counts = |flags: &[&str]| {
            let mut info = Command::new(env!("CARGO_BIN_EXE_unwindx"));
            info.args(["info", "--json"]).arg(compiled(target.tool("gcc"), flags, &scratch));
            let counts = &info.succeed().json()["frame_pointers"];
            (counts["kept"].as_u64().unwrap(), counts["of"].as_u64().unwrap())
        };
        let (kept, of) = counts(match target.key {
            "arm" => &["-marm", "-fno-omit-frame-pointer"],
            "s390x" => &["-mbackchain"],
            _ => &["-fno-omit-frame-pointer"],
        });
        assert!(kept == of && of >= 24, "{}: {kept} of {of}", target.key);
        // Those that allocate or realign need one, and ppc64 always has its back chain.
        let (kept, of) = counts(&["-fomit-frame-pointer"]);
        assert!(
            if target.key.starts_with("ppc64") { kept == of } else { kept <= 6 },
            "{}: {kept}",
            target.key
        );
    }
}
