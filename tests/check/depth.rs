//! The stack's depth on the timeline, against sources that state it and against execution.

use std::collections::BTreeSet;
use std::sync::Arc;

use unwind_core::Input;
use unwind_explorer::door::{Binary, Sheet};
use unwind_protocol::explore::{Height, Layout, Trace};
use unwind_protocol::{Address, TargetName};
use unwind_test_support::{fixture_bytes, target};

use crate::compiling::{Build, compile};
use crate::execution::{Cpu, Recording};

fn open(elf: Vec<u8>) -> Binary {
    Arc::new(Input::from_bytes("f", elf).open_program().unwrap()).into()
}

fn sheet_at(binary: &Binary, pc: Address) -> Sheet {
    Sheet::new(binary, binary.subject_at(pc.into()).unwrap(), Layout::default()).unwrap()
}

/// The sheet of a function `f` that has this body.
fn sheet_of(key: &str, body: &str) -> Sheet {
    let source = format!(".type f, %function\nf: {body}\n.size f, . - f\n");
    let assembled = unwind_asm::assemble(&source, TargetName::from_key(key).unwrap());
    let binary = open(assembled.elf.expect(body));
    sheet_at(&binary, binary.index().find("f").unwrap())
}

fn words(trace: &Trace) -> String {
    let height = |height| match height {
        Height::Depth(bytes) => bytes.to_string(),
        Height::RunTime => "varies".to_owned(),
        Height::Offset(bytes) => format!("({bytes})"),
        Height::Unknown => "?".to_owned(),
    };
    let steps = trace.steps.iter().map(|it| format!("{} {}", height(it.height), it.label));
    Vec::from_iter(steps.map(|step| step.trim().to_owned())).join(", ")
}

const WITH_FRAME_POINTER: &str = ".cfi_startproc; push %rbp; .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16; mov %rsp, %rbp; .cfi_def_cfa_register rbp; push %rbx; .cfi_offset rbx, -24";
const LEAVE: &str = "leave; .cfi_def_cfa rsp, 8; ret; .cfi_endproc";

#[test]
fn the_height_is_the_depth_whatever_the_rule_is_based_on() {
    let cases = [
        (
            "x86_64",
            format!("{WITH_FRAME_POINTER}; sub $40, %rsp; nop; {LEAVE}"),
            "8 rsp+8, 16 rsp+16, 16 rbp+16, 24 rbp+16, 64 rbp+16, 8 rsp+8",
        ),
        (
            "x86_64",
            format!("{WITH_FRAME_POINTER}; sub %rdi, %rsp; push %rax; lea -8(%rbp), %rsp; {LEAVE}"),
            "8 rsp+8, 16 rsp+16, 16 rbp+16, 24 rbp+16, varies rbp+16, 24 rbp+16, 8 rsp+8",
        ),
        (
            "x86_64",
            format!("{WITH_FRAME_POINTER}; and $-64, %rsp; {LEAVE}"),
            "8 rsp+8, 16 rsp+16, 16 rbp+16, 24 rbp+16, varies rbp+16, 8 rsp+8",
        ),
        (
            "aarch64",
            ".cfi_startproc; stp x29, x30, [sp, #-16]!; .cfi_def_cfa_offset 16; mov x29, sp
             .cfi_def_cfa_register x29; sub sp, sp, #96; mov sp, x29; ldp x29, x30, [sp], #16
             .cfi_def_cfa sp, 0; ret; .cfi_endproc"
                .to_owned(),
            "0 sp+0, 16 sp+16, 16 x29+16, 112 x29+16, 16 x29+16, 0 sp+0",
        ),
        (
            "arm",
            ".syntax unified; .fnstart; push {r4, lr}; .save {r4, lr}; sub sp, sp, #8; .pad #8
             add sp, sp, #8; pop {r4, pc}; .fnend"
                .to_owned(),
            "0 sp+16, 8 sp+16, 16 sp+16, 8 sp+16",
        ),
        // With no table there are no labels.
        (
            "x86_64",
            "push %rbx; sub $16, %rsp; add $16, %rsp; pop %rbx; ret".to_owned(),
            "8, 16, 32, 16, 8",
        ),
    ];
    for (key, body, expected) in cases {
        let timeline = sheet_of(key, &body).view().timeline;
        assert_eq!(words(&timeline.depth), expected, "{body}");
        // An EHABI entry describes only the finished frame.
        assert_eq!((timeline.fallback, timeline.stated.is_some()), (None, key == "arm"), "{body}");
    }
}

#[test]
fn a_wrong_table_is_drawn_beside_the_true_depth() {
    let body = ".cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; push %rax; pop %rax; pop %rbx
        .cfi_def_cfa_offset 8; ret; .cfi_endproc";
    let timeline = sheet_of("x86_64", body).view().timeline;
    assert_eq!(words(&timeline.depth), "8 rsp+8, 16 rsp+16, 24 rsp+16, 16 rsp+16, 8 rsp+8");
    assert_eq!(words(&timeline.stated.unwrap()), "8 rsp+8, 16 rsp+16, 8 rsp+8");
}

#[test]
fn a_frame_that_holds_scalable_vectors_has_no_depth_in_bytes() {
    // It is `addvl sp, sp, #-1`, `addvl sp, sp, #1` and `ret`.
    let binary = open(fixture_bytes("check/aarch64.elf"));
    let sheet = sheet_at(&binary, binary.index().find("right_scalable_frame").unwrap());
    let heights = Vec::from_iter(sheet.view().timeline.depth.steps.iter().map(|it| it.height));
    assert_eq!(heights, [Height::Depth(0), Height::RunTime, Height::Depth(0)]);
}

#[test]
fn padding_has_no_depth_and_leaves_no_gap() {
    let body = ".cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; jmp 1f; nop; nop
        1: pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc";
    let sheet = sheet_of("x86_64", body);
    let view = sheet.view();
    assert_eq!(words(&view.timeline.depth), "8 rsp+8, 16 rsp+16, 8 rsp+8");

    let heights = [1, 2, 4].map(|line| sheet.point(view.line_start(line).unwrap()).height);
    assert_eq!(heights, [Height::Depth(16), Height::Unknown, Height::Depth(16)]);
}

#[test]
fn code_that_cannot_be_followed_gets_the_rules_offsets_and_a_reason() {
    let body = format!("{WITH_FRAME_POINTER}; .cfi_signal_frame; sub $40, %rsp; {LEAVE}");
    let timeline = sheet_of("x86_64", &body).view().timeline;
    assert_eq!(words(&timeline.depth), "(8) rsp+8, (16) rsp+16, (16) rbp+16, (8) rsp+8");
    assert!(timeline.fallback.unwrap().contains("signal frame"));
}

#[test]
#[ignore = "live: needs the cross compilers and qemu-user"]
fn every_depth_is_the_one_that_single_stepping_finds() {
    for key in
        ["x86_64", "i386", "aarch64", "arm", "ppc64", "ppc64le", "riscv64", "riscv32", "s390x"]
    {
        for flags in ["-O0 -fno-pic", "-O2 -fno-pic -fno-omit-frame-pointer", "-Os -fno-pic"] {
            let (build, cpu) = (Build::new(key), Cpu::named(key));
            let program = build.link(&compile(target(key), flags)).unwrap();
            let binary = open(std::fs::read(&program).unwrap());

            // The s390x ABI puts the CFA this far above the caller's stack pointer.
            let above = if key == "s390x" { 160 } else { 0 };
            let steps = Recording::of(cpu, &program).steps.into_iter().map(|step| {
                let register = |number: u16| step.registers[usize::from(number)];
                (
                    Address(register(cpu.pc)),
                    (step.call.sp + above).wrapping_sub(register(cpu.sp)) as i64,
                )
            });
            let (mut sheet, mut fixed, mut varying, mut unknown) = (None::<Sheet>, 0, 0, 0);
            for (pc, depth) in BTreeSet::from_iter(steps) {
                sheet.take_if(|sheet| !sheet.subject.contains(pc));
                match sheet.get_or_insert_with(|| sheet_at(&binary, pc)).point(pc).height {
                    Height::RunTime => varying += 1,
                    // The targets of a computed `goto` cannot always be found.
                    Height::Offset(_) | Height::Unknown => unknown += 1,
                    height => {
                        assert_eq!(
                            height,
                            Height::Depth(depth),
                            "{key} {flags}: {}",
                            binary.describe(pc)
                        );
                        fixed += 1;
                    }
                }
            }
            let counts = format!("{key} {flags}: {fixed} right, {varying} vary, {unknown} unknown");
            println!("{counts}");
            assert!(0 < varying && varying < fixed / 5 && unknown < fixed / 10, "{counts}");
        }
    }
}
