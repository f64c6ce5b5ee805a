//! Runs the target that `FUZZ_TARGET` names. They share one program, because most of their
//! code is the same and an instrumented build is slow.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use unwind_fuzz::Target;

static TARGET: LazyLock<&Target> =
    LazyLock::new(|| Target::named(&std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET is set")));

fuzz_target!(|bytes: &[u8]| (TARGET.run)(bytes));

fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let Some(part) = TARGET.part_to_change(&bytes[..size], seed as usize) else {
        return fuzzer_mutate(bytes, size, max_size);
    };
    fuzzer_mutate(&mut bytes[part.clone()], part.len(), part.len());
    size
});
