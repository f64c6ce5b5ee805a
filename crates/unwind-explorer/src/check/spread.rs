//! Runs the checker over many functions, on every core.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use unwind_check::Checker;
use unwind_core::{Function, Program};

/// A thread takes this many functions at a time.
const BATCH: usize = 16;

/// What `add` gathered from each batch of functions, in order. `task` is done meanwhile.
pub(crate) fn over_functions<T: Default + Send>(
    program: &Program,
    functions: &[Function],
    task: impl FnOnce(),
    add: impl Fn(&mut T, &mut Checker, &Function) + Sync,
) -> impl Iterator<Item = T> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut checker = Checker::new(program);
        let batch = || {
            let (position, mut gathered) = (next.fetch_add(1, Ordering::Relaxed), T::default());
            for function in functions.chunks(BATCH).nth(position)? {
                add(&mut gathered, &mut checker, function);
            }
            Some((position, gathered))
        };
        Vec::from_iter(std::iter::from_fn(batch))
    };

    // A browser's worker has one.
    let threads =
        thread::available_parallelism().map_or(1, usize::from).min(functions.len().div_ceil(BATCH));
    let mut batches = thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        task();
        let mut batches = work();
        for other in others {
            batches.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        batches
    });
    batches.sort_unstable_by_key(|&(position, _)| position);
    batches.into_iter().map(|(_, gathered)| gathered)
}
