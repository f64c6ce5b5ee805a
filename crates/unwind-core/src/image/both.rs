//! Does two things at once, where there are threads and the work is worth one.

use std::sync::Mutex;
use std::thread;

/// Work on less than a megabyte is done before a thread has started.
pub(crate) fn is_worth_a_thread(size: u64) -> bool {
    size >= 1 << 20 && cfg!(not(target_family = "wasm"))
}

/// `size` is that of the data in bytes. With no thread to be had, `aside` runs last.
pub(crate) fn both<T>(size: u64, aside: impl FnOnce() + Send, main: impl FnOnce() -> T) -> T {
    let aside = Mutex::new(Some(aside));
    let run_once = || aside.lock().ok().and_then(|mut task| task.take()).map(|task| task());
    let result = match is_worth_a_thread(size) {
        true => thread::scope(|scope| {
            thread::Builder::new().spawn_scoped(scope, run_once).ok();
            main()
        }),
        false => main(),
    };
    run_once();
    result
}
