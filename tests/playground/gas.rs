//! Addresses, instruction bytes, table bytes and rows, against gas's.

use std::fs;
use std::process::Command;

use unwind_protocol::playground::StatementKind;
use unwind_test_support::{Run, Scratch, Target, all_targets, files_in, fixture, repository};

use crate::compare::{Tally, with_gas};
use crate::name_of;

#[test]
fn every_recorded_source_assembles_as_gas_did() {
    for target in all_targets() {
        let mut tally = Tally::default();
        for object in files_in(fixture(format!("playground/{}", target.key)), ".o") {
            let own = object.with_extension("s");
            let source = if own.exists() { own } else { fixture("playground/directives.s") };
            with_gas(&source, name_of(target), &object, &mut tally);
        }
        assert!(
            tally.entries > 30 && tally.opaque * 8 < tally.instructions,
            "{}: {tally:?}",
            target.key
        );
    }
}

fn gas(target: Target) -> Command {
    let mut gas = target.tool("as");
    gas.args(target.key.starts_with("ppc64").then_some("-mpower10"));
    // clang names the architecture on gas's command line, and not in its output.
    gas.args((target.key == "arm").then_some("-march=armv7-a+fp"));
    gas
}

#[test]
#[ignore = "live: needs gas"]
fn operands_that_gas_refuses_are_not_encoded_as_others() {
    let scratch = Scratch::new();
    let x86_64 = all_targets().into_iter().find(|target| target.key == "x86_64").unwrap();
    for (template, good, bad) in [
        ("vaddps %zmm0, %zmm1, %zmm2@", "{%k1}", "{%k0}"),
        ("vaddps %zmm0, %zmm1, %zmm2{%k1}@", "{z}", "{%k2}"),
        ("mov @:8(%rbx), %ecx", "%fs", "%rax"),
        ("mov (%rbx,%rcx@), %ecx", ",2", ",2,4"),
        (".intel_syntax noprefix; mov ecx, [rax+rbx+@]", "8", "rdx"),
        (".intel_syntax noprefix; mov ecx, [rax+rbx*2+@]", "8", "rdx*4"),
    ] {
        for part in [good, bad] {
            let text = template.replace('@', part) + "\n";
            let mut gas = gas(x86_64);
            gas.arg(scratch.write("one.s", &text)).arg("-o").arg(scratch.join("one.o"));
            assert_eq!(gas.output().unwrap().status.success(), part == good, "gas: {text}");

            let placements = unwind_asm::assemble(&text, name_of(x86_64)).placements;
            let is_encoded = placements.iter().any(|it| it.kind == StatementKind::Instruction);
            assert_eq!(is_encoded, part == good, "{text}");
        }
    }
}

/// Each is added to `-g1 -S`.
fn flag_sets(key: &str) -> Vec<&'static str> {
    let own: &[&str] = match key {
        "x86_64" => &[
            "-O2 -masm=intel",
            "-O3 -march=skylake-avx512",
            "-O2 -fcf-protection -fno-pie",
            "-O2 -mcmodel=large",
        ],
        "i386" => &["-O0 -masm=intel", "-O2 -fno-pie -msse2"],
        "aarch64" => &["-O2 -mbranch-protection=standard", "-O3 -march=armv8.2-a+sve"],
        "arm" => &["-O2 -marm", "-O0 -marm", "-O2 -mthumb -funwind-tables", "-O0 -mthumb"],
        "ppc64le" => &["-O2 -mcpu=power10"],
        "riscv64" | "riscv32" => &["-O2 -msave-restore", "-O2 -fno-pie -mno-relax"],
        "s390x" => &["-O3 -march=z14"],
        _ => &[],
    };
    [&["-O0", "-Os -fPIC -fstack-protector-all", "-O3 -ffunction-sections"], own].concat()
}

#[test]
#[ignore = "live: needs the cross compilers and clang"]
fn fresh_compiler_output_assembles_as_gas_does() {
    let scratch = Scratch::new();
    let (source, object) = (scratch.join("out.s"), scratch.join("out.o"));
    for target in all_targets() {
        let mut tally = Tally::default();
        for flags in flag_sets(target.key) {
            let mut clang = Command::new("clang");
            clang.arg(format!("--target={}", target.llvm_triple())).arg("-fno-integrated-as");
            // gas cannot assemble clang's DWARF 5 range lists for RISC-V.
            clang.args(target.key.starts_with("riscv").then_some("-gdwarf-4"));
            // After inline assembly, clang's Intel syntax is not something that gas can read.
            let clang = (!flags.contains("intel")).then_some(clang);
            for mut compiler in [target.tool("gcc")].into_iter().chain(clang) {
                compiler.args(["-g1", "-S", "-ffreestanding"]).args(flags.split(' '));
                compiler.arg(fixture("tables/frames.c")).arg("-o").arg(&source).succeed();
                gas(target).arg(&source).arg("-o").arg(&object).succeed();
                println!("{compiler:?}");
                with_gas(&source, name_of(target), &object, &mut tally);
            }
        }
        println!("{}: {tally:?}", target.key);
        assert!(tally.entries > 60, "{}: {tally:?}", target.key);
    }
}

#[test]
#[ignore = "live: needs the cross assemblers"]
fn the_starters_assemble_as_gas_does() {
    let scratch = Scratch::new();
    for target in all_targets() {
        let name = target.key.trim_end_matches("le");
        let text = fs::read(repository().join(format!("crates/unwind-protocol/starters/{name}.s")))
            .unwrap();
        let (source, object) = (scratch.write("starter.s", text), scratch.join("starter.o"));
        gas(target).arg(&source).arg("-o").arg(&object).succeed();
        let mut tally = Tally::default();
        with_gas(&source, name_of(target), &object, &mut tally);
        assert_eq!((tally.entries, tally.opaque), (2, 0), "{}", target.key);
    }
}
