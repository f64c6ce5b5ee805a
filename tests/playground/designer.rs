//! The frame designer's programs, run under qemu with gdb unwinding at every instruction.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use unwind_asm::design;
use unwind_protocol::playground::Design;
use unwind_test_support::{Run, Scratch, fixture, repository, target};

use crate::compare::{Tally, with_gas};

fn preset(name: &str) -> Design {
    let path = repository().join(format!("web/src/state/presets/{name}.frame"));
    Design::parse(&fs::read_to_string(path).unwrap()).unwrap()
}

fn designs() -> Vec<Design> {
    let presets = ["arm-static-link", "arm-gcc", "aarch64", "x86_64", "x86_64-bare", "riscv64"];
    let odd = [("arm", "r7"), ("aarch64", "x28"), ("x86_64", "r15"), ("riscv64", "s11")].into_iter().flat_map(|(key, saved)| {
        [
            format!("- return-address\n- saved {saved}\n- local 5001 large\n- frame-pointer\n* local 3 odd\n- outgoing 9000 out"),
            "* incoming 24 first\n- incoming 8 second\n- return-address\n- frame-pointer".to_owned(),
            "- return-address".to_owned(),
        ]
        .map(|slots| Design::parse(&format!("frame 1 {key}\n{slots}")).unwrap())
    });
    let floats = [("arm", "v1", "d8"), ("aarch64", "w19", "d15"), ("riscv64", "x9", "fs11")].map(
        |(key, alias, float)| {
            let slots =
                format!("- return-address\n- saved {float}\n- saved {alias}\n- local 4000 large");
            Design::parse(&format!("frame 1 {key}\n{slots}")).unwrap()
        },
    );
    presets.into_iter().map(preset).chain(odd).chain(floats).collect()
}

#[test]
fn the_static_link_preset_has_the_offsets_of_the_lessons_frame() {
    // With L locals the CFA is fp, the old fp is at CFA-(4L+4) and lr is at CFA-(4L+8).
    let designed = design(&preset("arm-static-link")).unwrap();
    for directive in [
        ".cfi_def_cfa fp, 0",
        ".cfi_offset fp, -16",
        ".cfi_offset lr, -20",
        ".cfi_def_cfa_offset 32",
    ] {
        assert!(designed.function.contains(directive), "{directive} in {}", designed.function);
    }
}

#[test]
fn a_design_survives_its_text_form_and_the_checker_agrees_with_its_program() {
    let scratch = Scratch::new();
    for frame in designs() {
        assert_eq!(Design::parse(&frame.to_string()).as_ref(), Some(&frame));
        let designed = design(&frame).unwrap();
        assert_eq!(
            unwind_asm::assemble(&designed.function, frame.target).diagnostics,
            [],
            "{frame}"
        );
        let object = scratch.write("frame.o", &designed.elf);
        let lines = crate::unwindx().args(["check", "--json"]).arg(object).succeed().json_lines();
        let agreeing = lines.last().unwrap()["summary"]["agree"].as_u64().unwrap();
        assert!(frame.target.key() == "arm" || agreeing >= 3, "{frame}{lines:?}");
    }
}

#[test]
fn a_double_takes_two_words_on_arm_and_any_name_gives_a_constant() {
    let text = "frame 1 arm\n- return-address\n- saved d8\n- local 4 счётчик";
    let code = design(&Design::parse(text).unwrap()).unwrap().function;
    for line in ["vstr d8, [sp, #4]", ".cfi_offset d8, -12", ".equ FRAME_SLOT_3, 0"] {
        assert!(code.contains(line), "{line} in {code}");
    }
}

#[test]
fn a_frame_that_cannot_work_is_refused_with_the_reason() {
    let cases = [
        ("arm\n- local 4 x", "one slot for the return address"),
        ("x86_64\n- local 8 x\n- return-address", "the call pushes the return address"),
        ("arm\n* return-address", "a slot for the caller's"),
        ("arm\n- return-address\n- incoming 4 x", "from the caller go at the top"),
        ("aarch64\n- return-address\n- saved x0", "\"x0\" is not a callee-saved register"),
        ("arm\n- return-address\n- saved d7", "fp, d8"),
        ("arm\n- return-address\n- saved v1\n- saved r4", "r4 is saved twice"),
        ("riscv64\n- return-address\n- frame-pointer\n- saved fp", "s0 is saved twice"),
        ("arm\n- return-address\n- local 4294967295 x", "the most is 65000"),
    ];
    for (text, words) in cases {
        let fault =
            design(&Design::parse(&format!("frame 1 {text}")).unwrap()).unwrap_err().to_string();
        assert!(fault.contains(words), "{text}: {fault}");
    }
}

/// How many instructions were run, and at how many gdb's backtrace was not the real one.
fn steps_and_faults(key: &str, source: &str, scratch: &Scratch) -> (u64, u64) {
    let target = target(key);
    let (source, object, program) =
        (scratch.write("frame.s", source), scratch.join("frame.o"), scratch.join("frame"));
    target.tool("as").arg(&source).arg("-o").arg(&object).succeed();
    target.tool("ld").arg(&object).arg("-o").arg(&program).succeed();
    let socket = scratch.join("gdb.socket");
    fs::remove_file(&socket).ok();
    let mut qemu =
        target.qemu().arg("-g").arg(&socket).arg(&program).stderr(Stdio::null()).spawn().unwrap();
    while !socket.exists() && qemu.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    let mut gdb = Command::new("gdb-multiarch");
    gdb.args(["-batch", "-nx", "-ex", &format!("target remote {}", socket.display()), "-x"]);
    let outcome = gdb.arg(fixture("playground/step.py")).arg(&program).outcome();
    qemu.kill().ok();
    qemu.wait().unwrap();
    let counts = outcome
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("steps and faults: ")?.split_once(' '));
    let (steps, faults) = counts.unwrap_or_else(|| panic!("{outcome:?}"));
    (steps.parse().unwrap(), faults.parse().unwrap())
}

#[test]
#[ignore = "live: needs the cross binutils, qemu-user and gdb-multiarch"]
fn gdb_unwinds_every_instruction_of_a_designed_program() {
    let scratch = Scratch::new();
    let mut total = 0;
    for frame in designs() {
        let program = design(&frame).unwrap().program.text;
        let (steps, faults) = steps_and_faults(frame.target.key(), &program, &scratch);
        assert!(steps >= 12 && faults == 0, "{faults} of {steps} steps for\n{program}");
        total += steps;
        let mut tally = Tally::default();
        with_gas(&scratch.join("frame.s"), frame.target, &scratch.join("frame.o"), &mut tally);
        assert_eq!(tally.opaque, 0, "{program}");
    }
    println!("{total} steps in {} programs", designs().len());
}

#[test]
#[ignore = "live: needs the cross binutils, qemu-user and gdb-multiarch"]
fn gdb_goes_wrong_without_the_register_rules() {
    let scratch = Scratch::new();
    for frame in ["arm-gcc", "aarch64", "x86_64", "riscv64"].map(preset) {
        let program = design(&frame).unwrap().program.text;
        let kept: Vec<_> =
            program.lines().filter(|line| !line.contains(".cfi_offset")).chain([""]).collect();
        assert_ne!(
            steps_and_faults(frame.target.key(), &kept.join("\n"), &scratch).1,
            0,
            "{frame}"
        );
    }
}
