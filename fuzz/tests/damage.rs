//! Runs each fuzz target on the inputs that once broke it, and on a seeded round of damaged fixtures.

use std::path::Path;
use std::{fs, panic};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use unwind_fuzz::{TARGETS, Target};
use unwind_test_support::files_in;

/// `PROPTEST_CASES` sets the length of the round.
#[test]
fn damaged_fixtures_break_no_parser() {
    let failures: Vec<String> = TARGETS
        .iter()
        .filter_map(|target| replay(target).and_then(|()| damage(target)).err())
        .collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

/// Runs the inputs kept in `regressions/`, for a target that has any.
fn replay(target: &Target) -> Result<(), String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("regressions").join(target.name);
    for path in if folder.exists() { files_in(folder, "") } else { Vec::new() } {
        let input = fs::read(&path).unwrap();
        panic::catch_unwind(|| (target.run)(&input)).map_err(|_| path.display().to_string())?;
    }
    Ok(())
}

fn damage(target: &Target) -> Result<(), String> {
    let seeds = target.seeds();
    let byte = prop_oneof![any::<u8>(), select(&[0, 0x7f, 0x80, 0xff][..])];
    let changes = vec((any::<usize>(), any::<Index>(), byte, 1..=8usize), 1..6);
    let cases = std::env::var("PROPTEST_CASES").map_or(64, |cases| cases.parse().unwrap());
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("failed-{}", target.name));
    let outcome = TestRunner::new(config).run(&(0..seeds.len(), changes), |(seed, changes)| {
        let mut input = seeds[seed].clone();
        for (choice, place, byte, count) in changes {
            let part = target.part_to_change(&input, choice).unwrap_or(0..input.len());
            let start = part.start + place.index(part.len());
            input[start..part.end.min(start + count)].fill(byte);
        }
        if let Err(cause) = panic::catch_unwind(|| (target.run)(&input)) {
            fs::write(&kept, &input).unwrap();
            panic::resume_unwind(cause);
        }
        Ok(())
    });
    outcome.map_err(|error| format!("{}: {error}; the input is {}", target.name, kept.display()))
}
