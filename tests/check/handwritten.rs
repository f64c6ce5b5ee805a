//! Assembly as people and other compilers write it. gas and readelf judge the fixes.

use std::process::Command;

use unwind_test_support::{Run, Scratch, hex};

use crate::{Report, symbols};

/// Each line is an instruction and its directives.
const RELATIVE: [&str; 15] = [
    "push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset rbx, -16",
    "push %rdi; .cfi_adjust_cfa_offset 8",
    "sub $40, %rsp; .cfi_adjust_cfa_offset 40",
    "mov %rsi, %rbx",
    "call *%rbx",
    "test %eax, %eax",
    "jz 1f; .cfi_remember_state",
    "add $48, %rsp; .cfi_adjust_cfa_offset -48",
    "pop %rbx; .cfi_adjust_cfa_offset -8; .cfi_restore rbx",
    "ret; .cfi_restore_state",
    "1: add $40, %rsp; .cfi_adjust_cfa_offset -40",
    "pop %rdi; .cfi_adjust_cfa_offset -8",
    "pop %rbx; .cfi_adjust_cfa_offset -8; .cfi_restore rbx",
    "xor %eax, %eax",
    "ret",
];

/// The report, the address of each line, and readelf's CFA rules.
fn build(name: &str, lines: &[String]) -> (Report, Vec<u64>, Vec<String>) {
    let body: String = (0..).zip(lines).map(|(at, line)| format!("l{at}: {line}\n")).collect();
    let source = format!(
        ".type {name}, @function\n{name}: .cfi_startproc\n{body}.cfi_endproc\n.size {name}, . - {name}\n"
    );
    let scratch = Scratch::new();
    let object = scratch.join("case.o");
    Command::new("as").arg(scratch.write("case.s", source)).arg("-o").arg(&object).succeed();
    let rows = Command::new("readelf").arg("-wF").arg(&object).succeed().stdout;
    let rows = rows.lines().filter(|row| row.contains(" rsp+")).map(|row| row[..25].to_owned());
    let labels = symbols(&object);
    (
        Report::of(&object),
        (0..lines.len()).map(|at| labels[&format!("l{at}")]).collect(),
        rows.collect(),
    )
}

#[test]
fn one_missing_or_wrong_adjustment_is_mended_by_one() {
    let right = RELATIVE.map(str::to_owned);
    let (_, _, rows) = build("f", &right);
    for (at, line) in RELATIVE.iter().enumerate() {
        let Some((before, rest)) = line.split_once(".cfi_adjust_cfa_offset ") else { continue };
        let after = rest.split_once(';').map_or("", |(_, after)| after);
        for instead in ["", ".cfi_adjust_cfa_offset 64"] {
            let mut lines = right.clone();
            lines[at] = format!("{before}{instead};{after}");
            let (report, addresses, _) = build("f", &lines);
            let edits = Vec::from_iter(
                report.findings.iter().filter_map(|it| it["edits"].as_array()).flatten(),
            );
            let [edit] = edits[..] else { panic!("{}: {edits:?}", lines[at]) };
            let [directive] = &edit["directives"].as_array().unwrap()[..] else { panic!("{edit}") };
            assert_eq!(hex(&edit["before"]), addresses[at + 1]);
            lines[at] = match directive.as_str().unwrap() {
                relative if relative.contains("adjust") => {
                    format!("{before}{relative};{instead};{after}")
                }
                absolute => format!("{before}{instead};{absolute};{after}"),
            };
            assert_eq!(build("f", &lines).2, rows, "{}", lines[at]);
        }
    }
}

/// rbx is an argument, which is spilled and passed on.
const SPILL: &str = "sub $8, %rsp; .cfi_adjust_cfa_offset 8; mov %rbx, (%rsp); mov %rax, %rbx; \
    call g; mov (%rsp), %rbx; add $8, %rsp; .cfi_adjust_cfa_offset -8";

#[test]
fn a_spill_is_no_save_where_nothing_is_callee_saved() {
    let verdict = |name, more: &str| {
        let (report, ..) = build(name, &[format!("{SPILL}; {more}; jmp g")]);
        (report.agree, report.disagree, report.not_checked)
    };
    assert_eq!(verdict("in_c", ""), (0, 1, 0));
    assert_eq!(verdict("camlList.map_271", ""), (1, 0, 0));
    assert_eq!(verdict("preserve_none", "inc %r12"), (0, 0, 1));
    assert_eq!(verdict("forgets_r12", "inc %r12; ret"), (0, 1, 0));
}

/// As GCC writes a function with a frame pointer and two ways out.
const ABSOLUTE: [&str; 10] = [
    "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset 6, -16",
    "mov %rsp, %rbp; .cfi_def_cfa_register 6",
    "test %edi, %edi",
    "jz 1f",
    "pop %rbp; .cfi_remember_state; .cfi_def_cfa 7, 8",
    "ret; .cfi_restore_state",
    "1: call *%rsi",
    "sub $16, %rsp",
    "leave; .cfi_def_cfa 7, 8",
    "ret",
];

#[test]
fn a_fix_knows_what_a_remembered_state_undoes() {
    let edits = |source: &[&str], line: usize, gone: &str| {
        let mut lines = Vec::from_iter(source.iter().map(|&line| line.to_owned()));
        lines[line] = lines[line].replace(gone, "");
        let (report, addresses, _) = build("f", &lines);
        let edits = report.findings.iter().filter_map(|it| it["edits"].as_array()).flatten();
        let line_of = |before| addresses.iter().position(|&at| at == hex(before)).unwrap();
        Vec::from_iter(edits.map(|it| format!("{} {}", line_of(&it["before"]), it["directives"])))
    };
    assert_eq!(edits(&ABSOLUTE, 4, ".cfi_def_cfa 7, 8"), [r#"5 [".cfi_def_cfa rsp, 8"]"#]);

    // The first comes too late to be remembered, and the second is harmless if it is put earlier.
    let mut source = RELATIVE;
    (source[2], source[6]) =
        ("sub $40, %rsp; .cfi_adjust_cfa_offset 40; .cfi_remember_state", "jz 1f");
    assert_eq!(
        edits(&source, 2, ".cfi_adjust_cfa_offset 40"),
        [r#"3 [".cfi_adjust_cfa_offset 40"]"#, r#"10 [".cfi_def_cfa_offset 64"]"#]
    );
}
