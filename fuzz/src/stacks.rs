//! Reads a stack, and walks it with the recorded programs of its target.

use std::collections::BTreeMap;
use std::fs;
use std::hint::black_box;
use std::sync::{Arc, LazyLock};

use unwind_core::Program;
use unwind_protocol::scenario::{Method, Scenario, StackSource};
use unwind_stack::{Layout, Snapshot, scenario_file};
use unwind_test_support::{files_in, fixture};
use unwind_walk::debug_info::Inspector;
use unwind_walk::{Process, Report};

use crate::programs::programs_in;

const FRAMES_DESCRIBED: usize = 4;

static PROGRAMS: LazyLock<Vec<Arc<Program>>> = LazyLock::new(|| {
    let paths = files_in(fixture("stacks/recorded"), "-bare/program");
    paths.iter().flat_map(|path| programs_in(&fs::read(path).expect("it is readable"))).collect()
});

pub(crate) fn core(bytes: &[u8]) {
    if let Ok(snapshot) = unwind_stack::read_core(Arc::new(bytes.to_vec())) {
        walk_with_recorded_programs(snapshot);
    }
}

pub(crate) fn text(bytes: &[u8]) {
    let text = unwind_stack::decode_text(bytes);
    if scenario_file::is_scenario(&text) {
        if let Ok(scenario) = scenario_file::parse(&text, None) {
            walk_scenario(&scenario, &PROGRAMS);
        }
    } else if let Ok(snapshot) = unwind_stack::read_text(&text, None) {
        walk_with_recorded_programs(snapshot);
    }
}

fn walk_with_recorded_programs(snapshot: Snapshot) {
    let mut programs = PROGRAMS.clone();
    programs.retain(|program| program.image.target == snapshot.target);
    let layout = Layout::new(&snapshot, &programs, &BTreeMap::new());
    let process = Process::new(snapshot, layout);
    black_box(unwind_walk::compare(&process));
    walk(&process, Method::Auto);
}

pub(crate) fn walk_scenario(scenario: &Scenario, programs: &[Arc<Program>]) {
    let StackSource::Explicit(state) = &scenario.source else { return };
    let Ok(target) = unwind_stack::target_of(state, None) else { return };
    let snapshot = Snapshot::from_state(state, target).edited(&scenario.edits);
    let layout = Layout::new(&snapshot, programs, &scenario.load_addresses);
    let process = Process::new(snapshot, layout);
    if let Some(frame) = process.walk(scenario.method).frames.first() {
        black_box(unwind_walk::watch::values(&process, frame, &scenario.watches));
    }
    walk(&process, scenario.method);
}

pub(crate) fn walk(process: &Process, method: Method) {
    let walk = process.walk(method);
    let (report, inspector) = (Report::new(process, &walk), Inspector::default());
    black_box((report.stop(), process.words_read(&walk)));
    for index in 0..walk.frames.len().min(FRAMES_DESCRIBED) {
        black_box((report.location(index), report.steps(index), report.slots(index)));
        black_box((report.notes(index), inspector.scopes(process, &walk, index)));
    }
}
