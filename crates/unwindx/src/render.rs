//! Prints many entries in order, on every core.

use std::io::{self, Write};
use std::sync::mpsc;

use unwind_core::{EntryId, Problem};
use unwind_engine::print::{Job, Sheet};
use unwind_isa::text::Syntax;

use crate::output::Output;

/// Entries in one piece of work.
const BATCH: usize = 512;
/// With more, they only wait for the one that writes.
const MAX_WORKERS: usize = 8;
/// How many batches a worker may be ahead of the others.
const SHEETS: usize = 8;

#[derive(clap::Args, Clone, Copy, Default)]
pub(crate) struct Extras {
    /// Show the instructions beside the rows
    #[arg(long)]
    code: bool,
    /// Write x86 instructions in AT&T syntax
    #[arg(long, requires = "code")]
    att: bool,
    /// Show each field's bytes, name, value and arithmetic
    #[arg(long)]
    bytes: bool,
}

impl Extras {
    pub fn add_to(self, job: Job) -> Job {
        let syntax = if self.att { Syntax::Att } else { Syntax::Intel };
        Job { code: self.code.then_some(syntax), bytes: self.bytes, ..job }
    }
}

/// Returns the problems found in the entries.
pub(crate) fn print(job: Job, ids: &[EntryId], out: &mut Output) -> io::Result<Vec<Problem>> {
    print_during(|| (), job, ids, out)
}

/// The same, with another task done meanwhile.
pub(crate) fn print_during(
    task: impl FnOnce() + Send,
    job: Job,
    ids: &[EntryId],
    out: &mut Output,
) -> io::Result<Vec<Problem>> {
    let print_one = if out.json { Job::json } else { Job::text };
    let fill = move |batch: &[EntryId], mut sheet: Sheet| {
        sheet.bytes.clear();
        batch.iter().for_each(|&id| print_one(job, id, &mut sheet));
        sheet
    };
    let mut problems = Vec::new();
    let mut emit = |sheet: &mut Sheet| {
        problems.append(&mut sheet.problems);
        out.write_all(&sheet.bytes)
    };
    if ids.len() <= BATCH {
        task();
        return emit(&mut fill(ids, Sheet::default())).map(|()| problems);
    }
    let workers = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS);
    std::thread::scope(|scope| {
        scope.spawn(task);
        // Each worker takes every nth batch, and gets its sheets back once they are written.
        let start = |worker| {
            let ((blank_in, blank_out), (filled_in, filled_out)) =
                (mpsc::channel(), mpsc::channel());
            (0..SHEETS).for_each(|_| drop(blank_in.send(Sheet::default())));
            let batches = ids.chunks(BATCH).skip(worker).step_by(workers);
            scope.spawn(move || {
                batches
                    .zip(blank_out)
                    .all(|(batch, sheet)| filled_in.send(fill(batch, sheet)).is_ok())
            });
            (blank_in, filled_out)
        };
        let lanes: Vec<_> = (0..workers).map(start).collect();
        for (blank, filled) in lanes.iter().cycle().take(ids.len().div_ceil(BATCH)) {
            let mut sheet = filled.recv().map_err(io::Error::other)?;
            emit(&mut sheet)?;
            // A worker that has no more batches is gone, and needs no sheet.
            let _ = blank.send(sheet);
        }
        io::Result::Ok(())
    })?;
    Ok(problems)
}
