//! The command's options.

use unwind_test_support::{Run, Scratch, fixture, hex};

use crate::frames::*;
use crate::pasted;

fn scene(name: &str) -> std::process::Command {
    let core = recorded(&format!("{name}.core.gz"));
    let mut command = unwind(&core);
    command.arg(core.with_file_name("program"));
    command
}

#[test]
fn a_raw_image_takes_its_registers_from_set() {
    let expected = pasted::expected();
    let first = &expected[0];
    let mut command = unwind(format!(
        "{}@{:#x}",
        fixture("stacks/pasted/stack.bin").display(),
        hex(&first["sp"])
    ));
    command.arg(format!(
        "{}@{:#x}",
        fixture("stacks/pasted/program").display(),
        pasted::load_address()
    ));
    assert_says(refusal(&mut command), "--set pc=");
    let saved =
        first["registers"].as_object().unwrap().iter().map(|(name, value)| (&**name, value));
    for (name, value) in saved.chain([("pc", &first["pc"]), ("sp", &first["sp"])]) {
        command.arg(format!("--set={name}={:#x}", hex(value)));
    }
    assert_frames(&json(&mut command), &expected);
}

#[test]
fn an_edited_return_address_changes_the_caller() {
    let expected = answers_for(&recorded("x86_64-bare/calls.core.gz"));
    let edit = format!("{:#x}={:#x}", hex(&expected[0]["sp"]), hex(&expected[2]["pc"]));
    let walk = json(scene("x86_64-bare/calls").args(["--set", &edit]));
    assert_eq!(walk["frames"][1]["function"], expected[2]["function"]);
}

#[test]
fn a_watch_is_evaluated_in_every_frame() {
    let walk = json(scene("ppc64-bare/calls").args([
        "--watch",
        "fp = sp + 72",
        "--watch",
        "[fp - 9*8]",
        "--watch",
        "r3",
    ]));
    let expected = answers_for(&recorded("ppc64-bare/calls.core.gz"));
    // The back chain at [sp] is the caller's stack pointer.
    for index in 1..expected.len() - 1 {
        let watches = &walk["frames"][index]["watches"];
        assert_eq!(watches[1]["value"], expected[index + 1]["sp"]);
        assert_says(&watches[2]["unknown"], "r3 is unknown");
    }
}

#[test]
fn each_method_gives_gdbs_program_counters() {
    let cases = [
        ("x86_64-bare-fp-sframe-O0/calls", "sframe", 4),
        ("x86_64-bare-fp-sframe-O0/calls", "frame-pointer", 9),
        ("arm-bare-ehabi/calls", "ehabi", 9),
    ];
    for (name, method, count) in cases {
        let walk = json(scene(name).args(["--method", method]));
        let expected = answers_for(&recorded(&format!("{name}.core.gz")));
        assert_eq!(walk["frames"][1]["method"], method);
        for (index, frame) in expected[..count].iter().enumerate() {
            assert_eq!(walk["frames"][index]["pc"], frame["pc"], "{method}, frame {index}");
        }
    }
}

#[test]
fn the_back_chain_parts_from_dwarf_above_a_leaf() {
    let walk = json(scene("ppc64-bare/calls").arg("--compare"));
    assert_eq!(walk["methods"][1]["method"], "frame-pointer");
    assert_eq!(walk["methods"][1]["parts"]["frame"], 1);
    assert_says(
        scene("ppc64-bare/calls").arg("--compare").succeed().stdout,
        "! back chain, at frame 1",
    );
}

#[test]
fn text_shows_frames_registers_and_steps() {
    let text = scene("x86_64-bare-kernel/moved").args(["--registers", "--steps"]).succeed().stdout;
    for part in [
        "stopped by SIGSEGV",
        " leaf at scenes.c:8",
        "saved at 0x",
        "breg12 (r12)",
        "stop (outermost)",
    ] {
        assert_says(&text, part);
    }
}

#[test]
fn an_unusable_call_says_what_to_do() {
    let program = recorded("arm-bare/program");
    assert_says(refusal(&mut unwind(&program)), "a program, not a stack");
    assert_says(
        refusal(unwind(fixture("stacks/pasted/stack.bin")).arg(&program)),
        "FILE@0xADDRESS",
    );
    assert_says(
        refusal(scene("arm-bare/calls").args(["--thread", "0"])),
        "there is no thread 0; the threads are",
    );
    assert_says(refusal(scene("arm-bare/calls").arg("--set=rax=0x1")), "ARM has no register `rax`");
    assert_says(refusal(scene("arm-bare/calls").arg("--set=r4=10")), "in hex, with 0x");
}

#[test]
#[ignore = "live: needs objcopy for x86-64"]
fn a_debug_file_alone_asks_for_its_binary() {
    let (core, scratch) = (recorded("x86_64-bare/calls.core.gz"), Scratch::new());
    let debug = scratch.join("program.debug");
    let mut objcopy = std::process::Command::new("objcopy");
    objcopy.arg("--only-keep-debug").arg(core.with_file_name("program")).arg(&debug).succeed();
    assert_says(&json(unwind(&core).arg(&debug))["stop"], "Add the binary too");
}
