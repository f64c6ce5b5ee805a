//! Times the walker beside gimli and framehop, on one deep stack through the x86-64 C library.
//!
//! Prints JSON for `cargo xtask bench`. Loading the tables is not timed, and all three walkers
//! must find the same frames.

mod peers;
mod stack;

use std::collections::BTreeMap;
use std::fs;
use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use unwind_core::{Input, Program};
use unwind_protocol::Register;
use unwind_protocol::scenario::Method;
use unwind_stack::{Capture, Layout};
use unwind_walk::Process;

use crate::peers::{Gimli, Library};
use crate::stack::{BOTTOM, Stack};

const FRAMES: usize = 5_000;
const RUNS: usize = 15;

fn main() {
    let bytes = fs::read(unwind_test_support::target("x86_64").libc()).expect("libc is readable");
    let program = Input::from_bytes("libc", bytes.clone()).open_program().expect("libc opens");
    let (program, library) = (Arc::new(program), Library::parse(&bytes));
    let gimli = Gimli::new(&library);
    let [stack, deeper] =
        [FRAMES, 10 * FRAMES].map(|count| Stack::new(&gimli.frames, &gimli.bases, count));
    let (ours, ours_deeper) = (process(&program, &stack), process(&program, &deeper));

    // Memory comes first, while the allocator has no freed blocks to reuse.
    let before = resident_kilobytes();
    let walk = ours.walk(Method::Dwarf);
    let between = resident_kilobytes();
    let deeper_walk = ours_deeper.walk(Method::Dwarf);
    let memory_growth = (resident_kilobytes() - between) / (between - before);
    assert_eq!((walk.frames.len(), deeper_walk.frames.len()), (FRAMES, 10 * FRAMES));
    drop((walk, deeper_walk));

    let pcs = |process: &Process| {
        process.walk(Method::Dwarf).frames.iter().map(|frame| frame.pc).collect()
    };
    let framehop = peers::framehop(&library);
    let ours = nanoseconds_a_frame(&stack, || pcs(&ours));
    let figures = serde_json::json!({
        "ours": ours,
        "gimli": nanoseconds_a_frame(&stack, || gimli.walk(&stack)),
        "framehop": nanoseconds_a_frame(&stack, || framehop(&stack)),
        "time_growth": 10.0 * nanoseconds_a_frame(&deeper, || pcs(&ours_deeper)) / ours,
        "memory_growth": memory_growth,
    });
    println!("{figures}");
}

fn process(program: &Arc<Program>, stack: &Stack) -> Process {
    let mut capture = Capture::new(program.image.target);
    capture.registers.pc = Some(stack.pcs[0]);
    capture.registers.values.extend((0..16).map(|number| (Register(number), BOTTOM)));
    capture.memory.insert(BOTTOM, stack.bytes.clone());
    let at_own_addresses = BTreeMap::from([(program.name.clone(), 0)]);
    let layout = Layout::new(&capture, std::slice::from_ref(program), &at_own_addresses);
    Process::new(capture, layout)
}

fn nanoseconds_a_frame(stack: &Stack, walk: impl Fn() -> Vec<u64>) -> f64 {
    assert!(walk() == stack.pcs, "a walker found other frames");
    let time = |_| {
        let start = Instant::now();
        black_box(walk());
        start.elapsed()
    };
    let mut times: Vec<_> = (0..RUNS).map(time).collect();
    times.sort();
    times[RUNS / 2].as_secs_f64() * 1e9 / stack.pcs.len() as f64
}

fn resident_kilobytes() -> f64 {
    let status = fs::read_to_string("/proc/self/status").expect("this is Linux");
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"));
    line.and_then(|line| line.trim_end_matches("kB").trim().parse().ok()).expect("it has RssAnon")
}
