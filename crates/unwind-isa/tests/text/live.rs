//! Whole C libraries and random words, against the installed objdump.
//!
//! With `--nocapture`, these print the figures of docs/code.md.

use std::path::PathBuf;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use unwind_isa::code::Syntax;
use unwind_test_support::{Run, Scratch, TARGETS, Target};

use crate::compare::{Comparison, sample};
use crate::{objdump, target};

fn compare(tools: Target, file: PathBuf, flags: &[&str]) -> Comparison {
    let options = match tools.key {
        "x86_64" | "i386" => Some("-Mintel"),
        "arm" => Some("-Mreg-names-std"),
        _ => None,
    };
    let output = tools.tool("objdump").arg("-zw").args(options).args(flags).arg(file).succeed();
    let lines = objdump::parse(target(tools.key), &output.stdout);
    Comparison::new(target(tools.key), &lines, Syntax::Intel)
}

/// The whole of ARM's libc.a in one program, which keeps the mapping symbols that objdump needs.
fn static_program(tools: Target, scratch: &Scratch) -> PathBuf {
    let program = scratch.join("static");
    let flags =
        "-Wl,--no-whole-archive,--allow-multiple-definition,--unresolved-symbols=ignore-all";
    let mut gcc = tools.tool("gcc");
    gcc.args(["-static", "-Wl,--whole-archive"]).arg(tools.library("libc.a")).arg(flags);
    gcc.arg("-o").arg(&program).succeed();
    program
}

#[test]
#[ignore = "live: needs each target's objdump and libc"]
fn libc_has_objdumps_boundaries_and_is_decoded() {
    let scratch = Scratch::new();
    for tools in TARGETS {
        let key = tools.key;
        let file = if key == "arm" { static_program(tools, &scratch) } else { tools.libc() };
        let found = compare(tools, file, &["-d"]);
        let decoded = found.percent_without(&found.undecoded);
        let same = found.percent_without(&[&found.undecoded[..], &found.other_text].concat());
        println!(
            "| {key} | {} | {} | {decoded:.3}% | {same:.2}% |",
            found.total,
            found.undecoded.len()
        );
        assert!(found.total > 200_000, "{key}");
        assert!(found.wrong_length.is_empty(), "{key}: {}", sample(&found.wrong_length));
        assert!(found.wrong_flow.is_empty(), "{key}: {}", sample(&found.wrong_flow));
        assert!(decoded >= 99.5, "{key}: {}", sample(&found.undecoded));
        // iced-x86 has its own names for padding and for string instructions.
        let least = if matches!(key, "x86_64" | "i386") { 97.0 } else { 99.5 };
        assert!(same >= least, "{key}: {}", sample(&found.other_text));
    }
}

/// Random words reach the rows of the tables that no C library does.
#[test]
#[ignore = "live: needs each target's objdump"]
fn random_words_that_both_decode_read_alike() {
    let cases: [(&str, &[&str]); 7] = [
        ("aarch64", &["-maarch64"]),
        ("arm", &["-marmv8-a"]),
        ("arm", &["-marmv8-a", "-Mforce-thumb"]),
        ("ppc64", &["-mpowerpc:common64", "-EB", "-Mpower10"]),
        ("riscv64", &["-mriscv:rv64"]),
        ("riscv32", &["-mriscv:rv32"]),
        ("s390x", &["-ms390:64-bit", "-EB"]),
    ];
    let mut bytes = vec![0; 200_000];
    TestRng::deterministic_rng(RngAlgorithm::ChaCha).fill_bytes(&mut bytes);
    let scratch = Scratch::new();
    for (key, machine) in cases {
        let flags = [&["-D", "-bbinary"], machine].concat();
        let found =
            compare(unwind_test_support::target(key), scratch.write("words", &bytes), &flags);
        let (decoded, same) =
            (found.percent_without(&found.undecoded), found.percent_without(&found.other_text));
        println!("{machine:?}: {decoded:.1}% decoded, {:.2}% spelled otherwise", 100.0 - same);
        assert!(found.wrong_length.is_empty(), "{machine:?}: {}", sample(&found.wrong_length));
        assert!(found.wrong_flow.is_empty(), "{machine:?}: {}", sample(&found.wrong_flow));
        assert!(decoded > 70.0, "{machine:?}: {}", sample(&found.undecoded));
        // Mostly ARM constants with an unusual rotation, which objdump leaves unrotated.
        assert!(same > 97.0, "{machine:?}: {}", sample(&found.other_text));
    }
}
