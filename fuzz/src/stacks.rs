//! Reads a stack, and walks it with the recorded programs of its target.

use std::collections::BTreeMap;
use std::fs;
use std::hint::black_box;
use std::sync::{Arc, LazyLock};

use unwind_core::{Input, Program};
use unwind_debug::Inspector;
use unwind_explorer::door::{Files, Look};
use unwind_protocol::scenario::{Method, Scenario, StackSource};
use unwind_stack::{Capture, Layout};
use unwind_test_support::{files_in, fixture, fixture_bytes};
use unwind_walk::{Process, Report};

use crate::programs::programs_in;

const FRAMES_DESCRIBED: usize = 4;

static PROGRAMS: LazyLock<Vec<Arc<Program>>> = LazyLock::new(|| {
    let paths = files_in(fixture("stacks/recorded"), "-bare/program");
    paths.iter().flat_map(|path| programs_in(&fs::read(path).expect("it is readable"))).collect()
});

/// A core file, a debugger's text or a scenario file.
pub(crate) fn read(bytes: &[u8]) {
    let input = Input::from_bytes("stack", bytes.to_vec());
    let Ok(scenario) = unwind_stack::recognise(&input, &[]) else { return };
    if let StackSource::Explicit(_) = scenario.source {
        walk_scenario(&scenario, &PROGRAMS);
    } else if let Ok(capture) = unwind_stack::open(&scenario.source, Some(&input), &[]) {
        walk_with_recorded_programs(capture);
    }
}

/// A `perf.data`, with the program that the seed was recorded from.
pub(crate) fn profile(bytes: &[u8]) {
    let mut files = Files::default();
    let [profile, program] =
        [bytes.to_vec(), fixture_bytes("dumps/perf-dwarf/prog")].map(|bytes| {
            let id = files.free_id();
            files.add(id, "file".to_owned(), Arc::new(bytes));
            id
        });
    if let Ok(mut profiling) = files.profile(profile, &[program.into()]) {
        profiling.advance(usize::MAX);
        black_box(profiling.view(Look::default()));
    }
}

fn walk_with_recorded_programs(capture: Capture) {
    let mut programs = PROGRAMS.clone();
    programs.retain(|program| program.image.target == capture.target);
    let layout = Layout::new(&capture, &programs, &BTreeMap::new());
    let process = Process::new(capture, layout);
    black_box(unwind_walk::compare(&process));
    walk(&process, Method::Auto);
}

pub(crate) fn walk_scenario(scenario: &Scenario, programs: &[Arc<Program>]) {
    let Ok(capture) = unwind_stack::open(&scenario.source, None, &[]) else { return };
    let capture = capture.edited(&scenario.edits);
    let layout = Layout::new(&capture, programs, &scenario.load_addresses);
    let process = Process::new(capture, layout);
    if let Some(frame) = process.walk(scenario.method).frames.first() {
        black_box(unwind_walk::watch::values(&process, frame, &scenario.watches));
    }
    walk(&process, scenario.method);
}

pub(crate) fn walk(process: &Process, method: Method) {
    let walk = process.walk(method);
    let (report, inspector) = (Report::new(process, &walk), Inspector::default());
    black_box((report.stop(), report.words_read()));
    for index in 0..walk.frames.len().min(FRAMES_DESCRIBED) {
        black_box((report.location(index), report.steps(index), report.slots(index)));
        black_box((report.notes(index), inspector.scopes(&report, index)));
    }
}
