//! Tests of the walker on made-up stacks. Real stacks are compared with gdb in `tests/stacks`.

mod examples;
mod situations;

use std::path::Path;
use std::sync::Arc;

use unwind_core::{Input, Program};
use unwind_stack::{Capture, Layout};
use unwind_walk::Process;

fn open(path: &Path) -> Option<Arc<Program>> {
    let bytes = std::fs::read(path).expect("the file is readable");
    Input::from_bytes("program", bytes).open_program().ok().map(Arc::new)
}

/// A process with the program at its own addresses, and no registers or memory.
fn empty_process(program: &Arc<Program>) -> Process {
    let capture = Capture::new(program.image.target);
    let layout = Layout::new(&capture, std::slice::from_ref(program), &Default::default());
    Process::new(capture, layout)
}
