//! Prints many entries in order, on every core.

use std::io::{self, Write};
use std::sync::mpsc;

use unwind_core::{EntryId, Problem};

use super::job::{Job, Paper};

/// Entries in one piece of work.
const BATCH: usize = 512;
/// With more, they only wait for the one that writes.
const MAX_WORKERS: usize = 8;
/// How many batches a worker may be ahead of the others.
const PAPERS: usize = 8;

impl Job<'_> {
    /// Does `task` meanwhile. Returns the problems found in the entries.
    pub fn print(
        self,
        ids: &[EntryId],
        out: &mut dyn Write,
        task: impl FnOnce() + Send,
    ) -> io::Result<Vec<Problem>> {
        let print_one = if self.how.json { Job::json } else { Job::text };
        let fill = move |batch: &[EntryId], mut paper: Paper| {
            paper.bytes.clear();
            batch.iter().for_each(|&id| print_one(self, id, &mut paper));
            paper
        };
        let mut problems = Vec::new();
        let mut emit = |paper: &mut Paper| {
            problems.append(&mut paper.problems);
            out.write_all(&paper.bytes)
        };
        if ids.len() <= BATCH {
            task();
            return emit(&mut fill(ids, Paper::default())).map(|()| problems);
        }
        let workers = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS);
        std::thread::scope(|scope| {
            scope.spawn(task);
            // Each worker takes every nth batch, and gets its papers back once they are written.
            let start = |worker| {
                let ((blank_in, blank_out), (filled_in, filled_out)) =
                    (mpsc::channel(), mpsc::channel());
                (0..PAPERS).for_each(|_| drop(blank_in.send(Paper::default())));
                let batches = ids.chunks(BATCH).skip(worker).step_by(workers);
                scope.spawn(move || {
                    batches
                        .zip(blank_out)
                        .all(|(batch, paper)| filled_in.send(fill(batch, paper)).is_ok())
                });
                (blank_in, filled_out)
            };
            let lanes: Vec<_> = (0..workers).map(start).collect();
            for (blank, filled) in lanes.iter().cycle().take(ids.len().div_ceil(BATCH)) {
                let mut paper = filled.recv().map_err(io::Error::other)?;
                emit(&mut paper)?;
                // A worker that has no more batches is gone, and needs no paper.
                let _ = blank.send(paper);
            }
            io::Result::Ok(())
        })?;
        Ok(problems)
    }
}
