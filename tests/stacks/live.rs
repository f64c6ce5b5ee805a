//! Fresh programs with each target's real C library, crashed and compared with gdb.

use std::path::PathBuf;
use std::process::Command;

use unwind_test_support::{Run, Scratch, TARGETS, fixture, target};

use crate::frames::*;
use crate::{steps, variables};

fn record(scratch: &Scratch, build: &str, scenes: &[&str]) -> PathBuf {
    Command::new("python3")
        .arg(fixture("stacks/record.py"))
        .arg(scratch.path())
        .arg(build)
        .args(scenes)
        .succeed();
    scratch.join(build)
}

fn differences(build: &str, scenes: &[&str]) -> Vec<String> {
    let scratch = Scratch::new();
    let folder = record(&scratch, build, scenes);
    let target = target(build.split('-').next().unwrap());
    let mut libraries = Vec::from_iter(build.contains("pie").then(|| target.libc()));
    // Without a vDSO, i386 makes its system calls in the dynamic linker.
    libraries.extend((build == "i386-pie").then(|| target.library("ld-linux.so.2")));
    let cores = scenes.iter().map(|scene| folder.join(format!("{scene}.core")));
    cores.flat_map(|core| core_differences(&core, &libraries)).collect()
}

#[test]
#[ignore = "live: needs cross compilers, qemu-user and gdb-multiarch"]
fn static_programs_under_qemu() {
    let scenes = ["abort", "signals", "altstack", "threads"];
    // The RISC-V cores that record.py writes hold one thread.
    let scenes = |key| if key == "riscv64" { &scenes[..3] } else { &scenes[..] };
    assert_none(
        TARGETS
            .iter()
            .flat_map(|target| differences(&format!("{}-static", target.key), scenes(target.key))),
    );
}

#[test]
#[ignore = "live: needs cross compilers, qemu-user and gdb-multiarch"]
fn position_independent_programs_under_qemu() {
    let scenes = ["calls", "abort", "altstack"];
    // Attached to qemu for x86, gdb finds no libraries, so it cannot record signals there.
    let scenes = |key| if matches!(key, "x86_64" | "i386") { &scenes[..2] } else { &scenes[..] };
    assert_none(
        TARGETS
            .iter()
            .flat_map(|target| differences(&format!("{}-pie", target.key), scenes(target.key))),
    );
}

#[test]
#[ignore = "live: needs gcc, clang, gdb-multiarch and a kernel that writes core files"]
fn cores_from_the_kernel_and_gcore() {
    let scenes = ["noreturn", "abort", "signals", "altstack", "threads", "vdso", "moved", "null"];
    let builds = ["x86_64-pie-kernel", "x86_64-pie-gcore", "x86_64-static-kernel-clang"];
    assert_none(builds.iter().flat_map(|build| differences(build, &scenes)));
}

#[test]
#[ignore = "live: needs cross compilers, qemu-user and gdb-multiarch"]
fn signed_return_addresses() {
    assert_none(differences("aarch64-static-pac", &["calls", "noreturn"]));
}

#[test]
#[ignore = "live: needs cross compilers, clang, qemu-user and gdb-multiarch"]
fn variables_on_other_targets() {
    let scratch = Scratch::new();
    let gcc = TARGETS
        .iter()
        .flat_map(|target| ["", "-O0"].map(|level| format!("{}-bare{level}", target.key)));
    let others = [
        "x86_64-bare-kernel-dwarf4",
        "x86_64-barepie-kernel-clang-dwarf4",
        "aarch64-bare-clang",
        "aarch64-bare-clang-O0",
    ];
    // At -O0, s390x's leaf keeps its stack pointer in a float register, which qemu does not dump.
    // The RISC-V cores that record.py writes lack the data and float registers that gdb saw.
    let builds = gcc
        .filter(|build| build != "s390x-bare-O0" && !build.starts_with("riscv64"))
        .chain(others.map(String::from));
    assert_none(builds.flat_map(|build| {
        variables::differences(
            &record(&scratch, &format!("{build}-variables"), &["variables"]).join("variables.core"),
        )
    }));
}

#[test]
#[ignore = "live: needs cross compilers, clang, qemu-user and gdb-multiarch"]
fn other_builds_are_right_at_every_instruction() {
    let scratch = Scratch::new();
    for build in ["x86_64-bare-kernel-O0", "aarch64-bare", "aarch64-bare-O0"] {
        steps::check(&record(&scratch, build, &["returns"]).join("returns.jsonl"));
    }
}
