//! Changes one directive of a compiler's output at a time, and asks execution whether it matters.
//!
//! `CHANGES` sets how many are tried for each way of compiling.

use std::path::PathBuf;
use std::process::Command;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use unwind_test_support::{Run, Scratch, Target, fixture, target};

use crate::Report;
use crate::execution::{Cpu, Recording};

const DEFAULT_CHANGES: usize = 40;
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
    /// Changes that no step shows to be wrong, and those of them that drew an error all the same.
    harmless: usize,
    harmless_with_error: usize,
}

struct Build {
    target: Target,
    scratch: Scratch,
}

impl Build {
    /// `None` if the assembler refuses the directives.
    fn link(&self, lines: &[String]) -> Option<PathBuf> {
        let start = match self.target.key {
            "aarch64" => "bl drive",
            _ => "call drive",
        };
        let source = format!("{}\n.text\n.globl _start\n_start: {start}\n", lines.join("\n"));
        let (object, program) = (self.scratch.join("shapes.o"), self.scratch.join("shapes"));
        let source = self.scratch.write("shapes.s", source);
        let assembled = self.target.tool("as").arg(source).arg("-o").arg(&object).outcome();
        (assembled.status == Some(0)).then_some(())?;
        self.target.tool("ld").arg("--no-relax").arg(object).arg("-o").arg(&program).succeed();
        Some(program)
    }
}

fn compile(mut compiler: Command, flags: &str) -> Vec<String> {
    compiler.args([
        "-S",
        "-o-",
        "-ffreestanding",
        "-fasynchronous-unwind-tables",
        "-fno-stack-protector",
    ]);
    let assembly = compiler.args(flags.split(' ')).arg(fixture("check/shapes.c")).succeed().stdout;
    assembly
        .lines()
        .map(|line| line.split(" # ").next().unwrap_or(line).trim().to_owned())
        .collect()
}

fn is_instruction(line: &str) -> bool {
    line.starts_with(|first: char| first.is_ascii_lowercase()) && !line.contains(':')
}

/// Drops the directive, changes one of its numbers, or moves it past an instruction.
fn change(lines: &mut Vec<String>, at: usize, word: i64, random: &mut TestRng) -> Option<String> {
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
            let mut operands: Vec<_> = operands.split(", ").map(str::to_owned).collect();
            let chosen = random.random_range(0..operands.len());
            let unit = if chosen == 1 || name == ".cfi_def_cfa_offset" { word } else { 1 };
            let step = [-2, -1, 1, 2][random.random_range(0..4)] * unit;
            operands[chosen] = (operands[chosen].parse::<i64>().ok()? + step).to_string();
            (at, format!("{name} {}", operands.join(", ")))
        }
    };
    let description = format!("`{directive}` became `{changed}` at line {}", position + 1);
    lines.insert(position, changed);
    Some(description)
}

fn try_changes(
    key: &str,
    name: &str,
    original: &[String],
    random: &mut TestRng,
    score: &mut Score,
) {
    let (build, cpu) = (Build { target: target(key), scratch: Scratch::new() }, Cpu::named(key));
    let program = build.link(original).expect("the compiler's output assembles");
    let recording = Recording::of(cpu, &program);
    let judge = |program: &PathBuf| recording.first_wrong_addresses(&std::fs::read(program).ok()?);
    let already_wrong = judge(&program).expect("gimli reads the compiler's table");
    let before = Report::of(&program).error_addresses();
    assert_eq!(before, Vec::from_iter(already_wrong.iter().copied()), "{key} {name}, unchanged");

    let is_directive = |at: &usize| {
        let line = &original[*at];
        line.starts_with(".cfi_") && !line.ends_with("proc") && !line.starts_with(".cfi_sections")
    };
    let directives: Vec<_> = (0..original.len()).filter(is_directive).collect();
    let mut left =
        std::env::var("CHANGES").map_or(DEFAULT_CHANGES, |n| n.parse().expect("a number"));
    while left > 0 {
        let (mut lines, at) =
            (original.to_vec(), directives[random.random_range(0..directives.len())]);
        let Some(what) = change(&mut lines, at, cpu.word as i64, random) else { continue };
        let Some(program) = build.link(&lines) else { continue };
        let Some(wrong) = judge(&program) else { continue };
        left -= 1;
        let mut errors = Report::of(&program).error_addresses();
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
        } else {
            println!("missed: {context}, wrong at {wrong:x?}");
        }
    }
}

fn measure(key: &str, with_clang: bool) {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut score = Score::default();
    for flags in GCC_FLAGS {
        try_changes(key, flags, &compile(target(key).tool("gcc"), flags), &mut random, &mut score);
    }
    if with_clang {
        let flags = format!("--target={} -O2 -fno-addrsig -fno-verbose-asm", target(key).triple);
        try_changes(key, "clang", &compile(Command::new("clang"), &flags), &mut random, &mut score);
    }
    println!("{key}: {score:?}");
    assert!(score.wrong > score.harmless, "{score:?}");
    assert!(score.caught * 100 >= score.wrong * 99, "{score:?}");
}

#[test]
#[ignore = "live: needs gcc, clang and qemu-user"]
fn wrong_directives_are_caught_on_x86_64() {
    measure("x86_64", true);
}

#[test]
#[ignore = "live: needs the cross gcc, clang and qemu-user"]
fn wrong_directives_are_caught_on_i386() {
    measure("i386", true);
}

#[test]
#[ignore = "live: needs the cross gcc and qemu-user"]
fn wrong_directives_are_caught_on_aarch64() {
    measure("aarch64", false);
}

#[test]
#[ignore = "live: needs the cross gcc and qemu-user"]
fn wrong_directives_are_caught_on_riscv64() {
    measure("riscv64", false);
}
