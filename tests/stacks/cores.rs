//! Recorded core files: whole, with the wrong files, and damaged.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::Value;
use unwind_core::{Input, Source};
use unwind_protocol::scenario::Method;
use unwind_protocol::scenario::StackSource;
use unwind_stack::Layout;
use unwind_test_support::{Run, Scratch};
use unwind_walk::Process;

use crate::frames::*;

#[test]
fn every_recorded_core_gives_gdbs_frames() {
    assert_none(cores().iter().flat_map(|core| core_differences(core, &[])));
}

/// gdb 13 stops at RISC-V 32's signal frames, but passes those of the same program for RISC-V 64.
#[test]
fn riscv32_passes_its_signal_frames() {
    let walk = json(unwind(recorded(PAST_GDB)).arg(recorded("riscv32-bare/program")));
    let names = |frames: &[Value]| Vec::from_iter(frames.iter().map(|it| it["function"].clone()));
    let wide = answers_for(&recorded("riscv64-bare/signals.core.gz"));
    assert_eq!(names(list(&walk["frames"])), names(&wide));
}

#[test]
fn a_renamed_program_is_found_with_or_without_a_list_of_files() {
    for (build, scene) in
        [("x86_64-barepie-kernel", "noreturn"), ("x86_64-barepie", "calls"), ("arm-bare", "calls")]
    {
        let (scratch, core) = (Scratch::new(), recorded(&format!("{build}/{scene}.core.gz")));
        let renamed = scratch.write("other", contents(&core.with_file_name("program")));
        let walk = json(unwind(&core).arg(renamed));
        assert_frames(&walk, &answers_for(&core));
        assert_eq!(list(&walk["warnings"]).len(), 0);
    }
}

#[test]
fn the_wrong_file_is_named() {
    let cases = [
        (
            "x86_64-bare-kernel/signals",
            "x86_64-bare-fp-sframe-O0",
            "wrong build of /var/tmp/demo/x86_64-bare-kernel/program: its build id is",
        ),
        ("aarch64-bare/calls", "aarch64-bare-pac", "wrong build of ./program: its entry point"),
        ("aarch64-bare/calls", "s390x-bare", "it is for s390x, and the stack is from AArch64"),
    ];
    for (core, build, warning) in cases {
        let mut command = unwind(recorded(&format!("{core}.core.gz")));
        assert_says(command.arg(recorded(build).join("program")).succeed().stderr, warning);
    }
}

#[test]
fn ten_thousand_recursive_calls_are_all_found() {
    let core = recorded("x86_64-bare-kernel/deep.dump.gz");
    let text = unwind(&core).arg(core.with_file_name("program")).succeed().stdout;
    assert_eq!(text.lines().filter(|line| line.contains(" recurse+")).count(), 10_001);
    assert_says(text.lines().find(|line| line.starts_with("stop")).unwrap(), "outermost");
}

#[test]
fn a_missing_program_is_named() {
    for core in ["x86_64-bare-kernel/signals", "ppc64-bare/calls"] {
        let walk = json(&mut unwind(recorded(&format!("{core}.core.gz"))));
        assert_eq!(walk["stop"]["reason"], "missing-module");
        assert_says(&walk["stop"], "program");
    }
}

#[test]
fn a_truncated_core_gives_what_it_has() {
    let (scratch, core) = (Scratch::new(), recorded("s390x-bare/calls.core.gz"));
    let bytes = contents(&core);
    let cut = |size: usize| {
        let mut command = unwind(scratch.write("core", &bytes[..size]));
        command.arg(core.with_file_name("program"));
        command
    };
    let walk = json(&mut cut(8192));
    assert_says(&walk["warnings"], &format!("its last {} bytes are missing", bytes.len() - 8192));
    assert_eq!(walk["frames"][0]["pc"], answers_for(&core)[0]["pc"]);
    assert_eq!(walk["stop"]["reason"], "memory-missing");
    assert_says(refusal(&mut cut(500)), "truncated");
    assert_says(refusal(&mut cut(100)), "truncated");
}

/// A core that goes on for a terabyte, and counts the bytes that are read.
struct Huge {
    head: Vec<u8>,
    read: AtomicU64,
}

impl Source for Huge {
    fn len(&self) -> u64 {
        1 << 40
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> std::io::Result<()> {
        self.read.fetch_add(buffer.len() as u64, Ordering::Relaxed);
        self.head.read_at(offset, buffer)
    }
}

fn frame_count(core: Arc<dyn Source>, program: &Arc<unwind_core::Program>) -> Option<usize> {
    let capture = unwind_stack::open(
        &StackSource::Core { file: String::new(), thread: None },
        Some(&unwind_core::Input { name: "core".to_owned(), source: core }),
        &[],
    )
    .ok()?;
    let layout = Layout::new(&capture, std::slice::from_ref(program), &BTreeMap::new());
    Some(Process::new(capture, layout).walk(Method::Auto).frames.len())
}

pub fn open(path: &std::path::Path) -> Arc<unwind_core::Program> {
    Arc::new(Input::from_bytes("program", contents(path)).open_program().unwrap())
}

#[test]
fn only_the_notes_and_the_words_needed_are_read() {
    let core = recorded("aarch64-bare/calls.core.gz");
    let huge = Arc::new(Huge { head: contents(&core), read: AtomicU64::new(0) });
    let count = frame_count(huge.clone(), &open(&core.with_file_name("program")));
    assert_eq!(count, Some(answers_for(&core).len()));
    assert!(huge.read.load(Ordering::Relaxed) < 16 << 10);
}

pub fn seeded(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })
}

#[test]
fn damaged_headers_and_notes_give_an_error_or_a_first_frame() {
    for name in ["x86_64-bare-kernel/signals", "i386-bare-kernel/signals", "ppc64-bare/calls"] {
        let core = recorded(&format!("{name}.core.gz"));
        let (bytes, program) = (contents(&core), open(&core.with_file_name("program")));
        let damage = prop::collection::vec(
            (0..3000usize, prop_oneof![Just(0xff), any::<u8>()], 1..9usize),
            1..8,
        );
        let survives = |damage: Vec<(usize, u8, usize)>| {
            let mut bytes = bytes.clone();
            damage.into_iter().for_each(|(at, byte, size)| bytes[at..at + size].fill(byte));
            prop_assert_ne!(frame_count(Arc::new(bytes), &program), Some(0));
            Ok(())
        };
        seeded(300).run(&damage, survives).unwrap();
    }
}
