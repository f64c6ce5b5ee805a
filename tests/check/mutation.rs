//! Changes one directive of a compiler's output at a time, and asks execution whether it matters.
//!
//! `CHANGES` sets how many are tried for each way of compiling.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use unwind_test_support::target;

use crate::Report;
use crate::compiling::{Build, compile, compile_with_llvm, is_instruction};
use crate::execution::{Cpu, Recording, Wrong};

/// For each of the five builds. With fewer, 99% would be a matter of one change.
const DEFAULT_CHANGES: usize = 200;
const GCC_FLAGS: [&str; 4] = [
    "-O0 -fno-pic",
    "-O2 -fPIE -fstack-clash-protection",
    "-O2 -fno-pic -fno-omit-frame-pointer",
    "-Os -fno-pic -fomit-frame-pointer",
];

#[derive(Debug, Default)]
struct Score {
    /// Changes that single-stepping shows to be wrong.
    wrong: usize,
    /// Those with an error at the first wrong address of some call.
    caught: usize,
    /// Those that drew just one error.
    caught_once: usize,
    /// Those whose worst impact is what execution shows.
    weighed: usize,
    /// Those whose error is where a call goes wrong for a second time, or on code that did not run.
    /// One mistake gives one error, at the lowest of the addresses where it starts to show.
    elsewhere: usize,
    /// Changes that no step shows to be wrong, and those of them that drew an error all the same.
    harmless: usize,
    harmless_with_error: usize,
}

/// Drops the directive, changes one of its numbers, or moves it past an instruction.
pub fn change(
    lines: &mut Vec<String>,
    at: usize,
    word: i64,
    random: &mut TestRng,
) -> Option<String> {
    let directive = lines.remove(at);
    let within = |n: &usize| !lines[*n].ends_with("proc");
    let (position, changed) = match random.random_range(0..5) {
        0 => return Some(format!("dropped `{directive}`")),
        1 => (
            (0..at).rev().take_while(within).find(|&n| is_instruction(&lines[n]))?,
            directive.clone(),
        ),
        2 => (
            (at..lines.len()).take_while(within).find(|&n| is_instruction(&lines[n]))? + 1,
            directive.clone(),
        ),
        _ => {
            let (name, operands) =
                directive.split_once(' ').filter(|(name, _)| *name != ".cfi_escape")?;
            let mut operands: Vec<_> = operands.split(',').map(|it| it.trim().to_owned()).collect();
            let chosen = random.random_range(0..operands.len());
            let unit = if chosen == 1 || name == ".cfi_def_cfa_offset" { word } else { 1 };
            let step = [-2, -1, 1, 2][random.random_range(0..4)] * unit;
            operands[chosen] = (operands[chosen].parse::<i64>().ok()? + step).to_string();
            (at, format!("{name} {}", operands.join(", ")))
        }
    };
    let description = format!("`{directive}` became `{changed}`, at line {}", position + 1);
    lines.insert(position, changed);
    Some(description)
}

/// The positions of those that can be changed.
pub fn directives(lines: &[String]) -> Vec<usize> {
    let is_directive = |&at: &usize| lines[at].starts_with(".cfi_") && !lines[at].ends_with("proc");
    (0..lines.len()).filter(is_directive).collect()
}

fn try_changes(
    key: &str,
    name: &str,
    original: &[String],
    random: &mut TestRng,
    score: &mut Score,
) {
    let (build, cpu) = (Build::new(key), Cpu::named(key));
    let program = build.link(original).expect("the compiler's output assembles");
    let recording = Recording::of(cpu, &program);
    // Compilers have faults of their own, and the checker must report just those.
    let Wrong { first: already_wrong, all, .. } =
        recording.judge(&program).expect("gimli reads the table");
    let before = Report::of(&program).error_addresses();
    println!("{key} {name}, unchanged: errors at {before:x?}");
    assert!(before.iter().all(|pc| all.contains(pc)), "wrong at {all:x?}");
    assert!(already_wrong.iter().all(|pc| before.contains(pc)), "wrong at {already_wrong:x?}");

    let has_run = |pc| recording.steps.iter().any(|step| step.registers[usize::from(cpu.pc)] == pc);
    let directives = directives(original);
    let mut left =
        std::env::var("CHANGES").map_or(DEFAULT_CHANGES, |n| n.parse().expect("a number"));
    while left > 0 {
        let (mut lines, at) =
            (original.to_vec(), directives[random.random_range(0..directives.len())]);
        let Some(what) = change(&mut lines, at, cpu.word as i64, random) else { continue };
        let Some(program) = build.link(&lines) else { continue };
        let Some(Wrong { first: wrong, onsets, at_call, .. }) = recording.judge(&program) else {
            continue;
        };
        left -= 1;
        let report = Report::of(&program);
        let mut errors = report.error_addresses();
        errors.retain(|pc| !before.contains(pc));
        let context = format!("{key} {name}, line {}: {what}: errors at {errors:x?}", at + 1);
        if wrong.is_subset(&already_wrong) {
            score.harmless += 1;
            if !errors.is_empty() {
                score.harmless_with_error += 1;
                println!("not shown wrong: {context}");
            }
            continue;
        }
        score.wrong += 1;
        if errors.iter().any(|pc| wrong.contains(pc)) {
            score.caught += 1;
            score.caught_once += usize::from(errors.len() == 1);
            match report.with("impact", "calls").next().is_some() == at_call {
                true => score.weighed += 1,
                false => println!("a call is wrong in the run: {at_call}: {context}"),
            }
        } else if errors.iter().any(|pc| onsets.contains(pc) || !has_run(*pc)) {
            score.elsewhere += 1;
            println!("elsewhere: {context}, wrong at {wrong:x?}");
        } else {
            println!("missed: {context}, wrong at {wrong:x?}");
        }
    }
}

fn measure(key: &str) {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut score = Score::default();
    for flags in GCC_FLAGS {
        try_changes(key, flags, &compile(target(key), flags), &mut random, &mut score);
    }
    // On these, nearly every table that LLVM writes is wrong somewhere already.
    let (name, last) = match key {
        "arm" => ("-O2 -marm", None),
        "ppc64" | "ppc64le" => ("-O3 -mcpu=power9", None),
        "s390x" => ("-O2 -march=z13 -mbackchain", None),
        _ => ("LLVM", Some(compile_with_llvm(target(key)))),
    };
    let last = last.unwrap_or_else(|| compile(target(key), name));
    try_changes(key, name, &last, &mut random, &mut score);
    println!("{key}: {score:?}");
    assert!(score.wrong >= 400, "too few changes matter for a share to mean much: {score:?}");
    assert!(score.caught * 100 >= score.wrong * 99, "{score:?}");
    assert!(score.weighed * 100 >= score.caught * 98, "{score:?}");
}

macro_rules! wrong_directives_are_caught_on {
    ($($key:ident),*) => {$(
        #[test]
        #[ignore = "live: needs gcc, clang, llc and qemu-user"]
        fn $key() {
            measure(stringify!($key));
        }
    )*};
}

wrong_directives_are_caught_on!(
    x86_64, i386, aarch64, arm, ppc64, ppc64le, riscv64, riscv32, s390x
);
