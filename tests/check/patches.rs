//! Applies the offered patch with `patch`, assembles again, and lets execution judge the result.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use unwind_test_support::{Run, Scratch, all_targets, target};

use crate::compiling::{Build, compile, is_ehabi};
use crate::execution::{Cpu, Recording};
use crate::mutation::{change, directives};
use crate::{Report, check};

const ROUNDS: usize = 6;
/// They mostly fall in different functions.
const CHANGES_IN_A_ROUND: usize = 10;

pub fn apply_patch(folder: &Path, program: &Path) {
    let patch = check().current_dir(folder).arg("--patch").arg(program).outcome().stdout;
    let mut command = Command::new("patch");
    command.current_dir(folder).args(["-p1", "--fuzz=0", "--binary"]);
    command.outcome_with_input(patch.as_bytes()).expect_status(0);
}

/// The same table, with each offset of the CFA given as an adjustment.
fn relative(lines: &[String], at_entry: i64) -> Vec<String> {
    let (mut offset, mut remembered) = (at_entry, Vec::new());
    let last_number = |line: &str| line.rsplit([' ', ',']).next().unwrap().parse::<i64>().unwrap();
    let convert = |line: &String| {
        match line.split(' ').next().unwrap_or_default() {
            ".cfi_startproc" => offset = at_entry,
            ".cfi_remember_state" => remembered.push(offset),
            ".cfi_restore_state" => offset = remembered.pop().unwrap(),
            ".cfi_def_cfa" => offset = last_number(line),
            ".cfi_def_cfa_offset" => {
                let before = std::mem::replace(&mut offset, last_number(line));
                return format!(".cfi_adjust_cfa_offset {}", offset - before);
            }
            _ => {}
        }
        line.clone()
    };
    lines.iter().map(convert).collect()
}

#[test]
#[ignore = "live: needs the cross gccs, patch and qemu-user"]
fn a_patch_leaves_no_error_and_no_wrong_step() {
    for target in all_targets() {
        let (build, cpu) = (Build::new(target.key), Cpu::named(target.key));
        let absolute = compile(target, "-O2 -fno-pic -fno-reorder-blocks-and-partition");
        let at_entry = cpu.link.map_or(cpu.word as i64, |_| cpu.cfa_offset as i64);
        let sources = [relative(&absolute, at_entry), absolute];
        let recording = Recording::of(cpu, &build.link(&sources[0]).expect("it assembles"));
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[9; 32]);

        for round in 0..ROUNDS {
            let mut lines = sources[round % 2].clone();
            for _ in 0..CHANGES_IN_A_ROUND {
                let (mut changed, places) = (lines.clone(), directives(&lines));
                let at = places[random.random_range(0..places.len())];
                if change(&mut changed, at, cpu.word as i64, &mut random).is_some()
                    && !lines[at].contains("_state")
                    && build.link(&changed).is_some()
                {
                    lines = changed;
                }
            }
            build.link(&lines);
            let program = build.link_again(&["-g"]).expect("it assembles");
            assert!(Report::of(&program).disagree > 0, "{} {round}", target.key);

            apply_patch(build.folder(), &program);
            let program = build.link_again(&["-g"]).expect("gas takes the directives");
            let left = Report::of(&program);
            assert_eq!(
                Vec::from_iter(left.with("severity", "error")),
                [&serde_json::Value::Null; 0],
                "{} {round}",
                target.key
            );
            let wrong = recording.judge(&program).expect("gimli reads the table").all;
            assert!(wrong.is_empty(), "{} {round}: {wrong:x?}", target.key);
        }
    }
}

/// By readelf: where each function's callee-saved registers lie, and its frame's size as "sp".
/// Those that count from a frame pointer are left out.
fn ehabi_frames(program: &Path) -> BTreeMap<String, BTreeMap<String, i64>> {
    let text = target("arm").tool("readelf").arg("-u").arg(program).succeed().stdout;
    let frame = |entry: &str| {
        let name = entry.split(['<', '>']).nth(1).filter(|_| !entry.contains("vsp = r"))?;
        let (mut slots, mut sp) = (BTreeMap::new(), 0);
        for line in entry.lines() {
            sp += line.split_once("vsp = vsp + ").map_or(0, |(_, it)| it.parse().unwrap());
            let list = line.split(['{', '}']).nth(1).into_iter().flat_map(|it| it.split(", "));
            for register in list {
                slots.extend(
                    (!["r0", "r1", "r2", "r3"].contains(&register))
                        .then(|| (register.to_owned(), sp)),
                );
                let doubles =
                    register.split('-').filter_map(|it| it.strip_prefix('D')?.parse::<i64>().ok());
                sp += doubles
                    .clone()
                    .max()
                    .zip(doubles.min())
                    .map_or(4, |(high, low)| 8 * (high - low + 1));
            }
        }
        slots.insert("sp".to_owned(), sp);
        slots.contains_key("r14").then(|| (name.to_owned(), slots))
    };
    text.split("\n\n").filter_map(frame).collect()
}

#[test]
#[ignore = "live: needs ARM's gcc and patch"]
fn a_patch_gives_an_ehabi_entry_what_gcc_gave_it() {
    let build = Build::new("arm");
    let mut lines = compile(target("arm"), "-O2 -fno-pic");
    lines.retain(|line| !line.starts_with(".cfi_"));
    let right = ehabi_frames(&build.link(&lines).expect("it assembles"));

    lines.retain(|line| !is_ehabi(line) || line.starts_with(".fn"));
    build.link(&lines);
    let program = build.link_again(&["-g"]).expect("it assembles");
    let report = Report::of(&program);
    assert!(report.disagree > 20 && report.with("impact", "between-calls").count() == 0);

    apply_patch(build.folder(), &program);
    let program = build.link_again(&["-g"]).expect("gas takes the directives");
    assert_eq!(Report::of(&program).disagree, 0);
    let mended = ehabi_frames(&program);
    let both = Vec::from_iter(right.keys().filter(|&name| mended.contains_key(name)));
    assert!(both.len() > 10, "{both:?}");
    both.into_iter().for_each(|name| assert_eq!(mended[name], right[name], "{name}"));
}

const MACRO: &str = ".macro enter\r\npush %rbx\r\npush %rbp\r\n.endm\r\n\
    .type f, @function\r\nf: .cfi_startproc\r\n  enter\r\n  pop %rbp\r\n  pop %rbx\r\n  ret\r\n.cfi_endproc\r\n.size f, .-f\r\n\
    .type g, @function\r\ng:\r\n  push %rbx\r\n  .p2align 4\r\n1:\r\n  call *%rdi\r\n  jz 1b\r\n  pop %rbx\r\n  ret\r\n.size g, .-g";

#[test]
fn a_patch_keeps_the_files_habits_and_stays_out_of_macros_and_changed_files() {
    let scratch = Scratch::new();
    let source = scratch.write("my case.s", MACRO);
    let object = scratch.join("case.o");
    let assemble = || Command::new("as").arg("-g").arg(&source).arg("-o").arg(&object).succeed();
    let patched = || {
        let findings = Report::of(&object).findings;
        let patched = findings.into_iter().filter(|it| it["patch"].is_string());
        Vec::from_iter(patched.map(|it| it["function"].to_string()))
    };
    assemble();
    assert_eq!(patched(), ["\"g\""]);

    scratch.write("my case.s", format!("\r\n{MACRO}"));
    assert_eq!(patched(), [""; 0]);

    scratch.write("my case.s", MACRO);
    assemble();
    apply_patch(scratch.path(), &object);
    let text = std::fs::read_to_string(&source).unwrap();
    assert!(
        text.contains(
            "  push %rbx\r\n  .cfi_def_cfa_offset 16\r\n  .cfi_offset rbx, -16\r\n  .p2align"
        ),
        "{text}"
    );
    assemble();
    let report = Report::of(&object);
    assert_eq!((report.agree, report.disagree, report.not_checked), (1, 1, 0));
}
