//! Where a patch lands in its source, when it is refused, and whose fault a finding is said to be.

use std::path::Path;
use std::process::Command;

use unwind_test_support::{Run, Scratch, target};

use crate::patches::apply_patch;
use crate::{Report, check};

/// Each `; ` starts a line.
fn function(name: &str, body: &str) -> String {
    let body = body.replace("; ", "\n");
    format!(
        ".type {name}, %function\n{name}:\n.cfi_startproc\n{body}\n.cfi_endproc\n.size {name}, .-{name}\n"
    )
}

fn build(mut compiler: Command, folder: &Path, arguments: &str) -> Report {
    compiler
        .current_dir(folder)
        .args(["-g", "-c", "-o", "case.o"])
        .args(arguments.split(' '))
        .succeed();
    Report::of(&folder.join("case.o"))
}

fn gcc() -> Command {
    Command::new("gcc")
}

/// What `--patch` prints, and its warnings.
fn patch(folder: &Path, object: &str) -> (String, String) {
    let outcome = check().current_dir(folder).args(["--patch", object]).outcome();
    (outcome.stdout, outcome.stderr)
}

const MISSING: &str = "push %rax; call *%rdi; pop %rax; ret";

#[test]
fn a_patch_mends_relative_saves_and_every_configuration() {
    let late = "push %rbx; mov %rdi, %rbx; .cfi_adjust_cfa_offset 8; .cfi_rel_offset rbx, 0; \
        call *%rbx; pop %rbx; .cfi_adjust_cfa_offset -8; .cfi_restore rbx; ret";
    let opened = "push %rax; #ifdef X; inc %eax; #endif; call *%rdi; pop %rax; ret";
    let closed = "#ifdef X; push %rax; pop %rax; #endif; ret";
    for body in [late, opened, closed] {
        let scratch = Scratch::new();
        scratch.write("case.S", function("f", body));
        assert_eq!(build(gcc(), scratch.path(), "-DX case.S").disagree, 1);
        assert_eq!(patch(scratch.path(), "case.o").1, "");
        apply_patch(scratch.path(), &scratch.join("case.o"));
        for arguments in ["-DX case.S", "case.S"] {
            assert_eq!(build(gcc(), scratch.path(), arguments).agree, 1, "{arguments}: {body}");
        }
    }
}

#[test]
fn a_changed_source_gets_no_patch_even_if_it_is_the_older() {
    let scratch = Scratch::new();
    let source = scratch.write("case.s", function("f", MISSING));
    build(gcc(), scratch.path(), "case.s");
    for (body, date) in
        [(format!("nop; {MISSING}"), "2001-01-01"), (MISSING.replace("rax", "rcx"), "next year")]
    {
        scratch.write("case.s", function("f", &body));
        Command::new("touch").args(["-d", date]).arg(&source).succeed();
        let (patch, warning) = patch(scratch.path(), "case.o");
        assert!(patch.is_empty() && warning.contains("has changed"), "{patch}{warning}");
    }
}

#[test]
fn a_function_that_was_not_followed_to_its_end_gets_no_patch() {
    let scratch = Scratch::new();
    let body = "push %rax; jmp 1f+1; 1: mov $0x90909090, %eax; pop %rax; ret";
    let described = function("f", body);
    for source in [described.replace(".cfi_startproc", "").replace(".cfi_endproc", ""), described] {
        scratch.write("case.s", source);
        build(gcc(), scratch.path(), "case.s");
        let (patch, warning) = patch(scratch.path(), "case.o");
        assert!(patch.is_empty() && warning.contains("leave the table wrong"), "{patch}{warning}");
    }
}

#[test]
fn a_source_outside_the_build_folder_has_its_name_in_the_project() {
    let scratch = Scratch::new();
    let folder = scratch.join("build");
    std::fs::create_dir(&folder).unwrap();
    scratch.write("case.s", function("f", MISSING));
    build(gcc(), &folder, "../case.s");
    assert!(patch(scratch.path(), "build/case.o").0.starts_with("--- a/case.s\n"));
    assert!(patch(&folder, "case.o").1.contains("outside this folder"));
    let log = check().current_dir(scratch.path()).args(["--sarif", "build"]).outcome().stdout;
    assert!(log.contains(r#""uri":"case.s""#), "{log}");

    // A copy that sorts first is the new one, however the folder is spelled.
    let accepted = check().current_dir(&folder).args(["--json", "case.o"]).outcome().stdout;
    std::fs::copy(folder.join("case.o"), folder.join("a.o")).unwrap();
    let mut against = check();
    against.args(["--json", "--baseline"]).arg(scratch.write("baseline.json", accepted));
    let lines = against.arg(&folder).outcome().json_lines();
    assert!(lines.len() == 2 && lines[0]["file"].to_string().contains("/a.o"), "{lines:?}");
}

#[test]
#[ignore = "live: needs clang, lld and the cross gccs"]
fn code_by_hand_beside_compiled_code_has_no_habit_and_keeps_its_fix() {
    let scratch = Scratch::new();
    let body = "str x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset 30, -16; blr x0; ldr x30, [sp], 16; ret";
    let named = |at| format!(".globl f{at}\n{}", function(&format!("f{at}"), body));
    scratch.write("hand.s", (0..12).map(named).collect::<String>());
    let inline = |at| {
        format!(
            "__attribute__((naked)) void n{at}(void) {{\n__asm__(\"{}\");\n}}\n",
            body.replace("; ", "\\n")
        )
    };
    scratch.write("inline.c", (0..4).map(inline).collect::<String>());
    scratch.write("compiled.c", "void k(void) {}");
    for (arguments, count) in [
        ("-shared -nostdlib -fuse-ld=lld hand.s compiled.c", 12),
        ("-shared -nostdlib -fuse-ld=lld -s hand.s compiled.c", 12),
        ("-g -c inline.c", 4),
    ] {
        let mut clang = Command::new("clang");
        clang.current_dir(scratch.path()).args(["--target=aarch64-linux-gnu", "-o", "case"]);
        clang.args(arguments.split(' ')).succeed();
        let report = Report::of(&scratch.join("case"));
        let mended = report
            .with("severity", "error")
            .filter(|it| it["habit"].is_null() && it["fix"].is_string());
        assert_eq!(mended.count(), count, "{arguments}");
    }
}

#[test]
#[ignore = "live: needs clang and patch"]
fn clang_takes_the_directives_of_a_patch() {
    for (key, body) in [
        ("x86_64", "push %rbx; xor %ebx, %ebx; pop %rbx; ret"),
        ("aarch64", "stp d8, d9, [sp, -16]!; fmov d8, x0; ldp d8, d9, [sp], 16; ret"),
        ("arm", "push {r4, lr}; vpush {d8}; mov r4, r0; blx r4; vpop {d8}; pop {r4, pc}"),
        ("ppc64le", "std 31, -8(1); li 31, 0; ld 31, -8(1); blr"),
        ("riscv64", "add sp, sp, -16; sd s1, 0(sp); li s1, 0; ld s1, 0(sp); add sp, sp, 16; ret"),
        ("s390x", "ldgr %f0, %r12; lghi %r12, 0; lgdr %r12, %f0; br %r14"),
    ] {
        let scratch = Scratch::new();
        scratch.write("case.s", function("f", body));
        let arguments = format!("--target={} case.s", target(key).llvm_triple());
        assert_eq!(build(Command::new("clang"), scratch.path(), &arguments).disagree, 1, "{key}");
        apply_patch(scratch.path(), &scratch.join("case.o"));
        assert_eq!(build(Command::new("clang"), scratch.path(), &arguments).agree, 1, "{key}");
    }
}

#[test]
#[ignore = "live: needs ppc64le's gcc"]
fn the_linkers_save_routines_need_no_table() {
    let scratch = Scratch::new();
    let source =
        scratch.write("case.s", format!(".abiversion 2\n{}", function("f", "b _restgpr1_29")));
    let program = scratch.join("case");
    target("ppc64le")
        .tool("gcc")
        .args(["-nostdlib", "-static", "-o"])
        .arg(&program)
        .arg(source)
        .succeed();
    assert_eq!(Report::of(&program).with("kind", "missing-fde").next(), None);
}
