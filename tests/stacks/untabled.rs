//! The recorded cores again, with their programs' tables taken away. gdb had the tables.

use std::path::{Path, PathBuf};
use std::process::Command;

use object::{Object, ObjectSection};
use unwind_test_support::{Scratch, check_each};

use crate::frames::*;

/// The program with the named sections made into nameless ones of no type.
fn without(core: &Path, sections: &[&str], scratch: &Scratch) -> PathBuf {
    let mut bytes = contents(&core.with_file_name("program"));
    let file = object::File::parse(&*bytes).unwrap();
    let (at, width, size) = if file.is_64() { (0x28, 8, 64) } else { (0x20, 4, 40) };
    let mut digits = bytes[at..at + width].to_vec();
    digits[..usize::from(file.is_little_endian()) * width].reverse();
    let headers = digits.iter().fold(0, |sum, &digit| sum << 8 | usize::from(digit));
    let is_named = |it: &object::Section| sections.contains(&it.name().unwrap());
    let unwanted = Vec::from_iter(file.sections().filter(is_named).map(|it| it.index().0));
    let ranges = Vec::from_iter(
        file.sections()
            .filter(|it| is_named(it) && it.address() != 0)
            .filter_map(|it| it.file_range()),
    );
    unwanted.into_iter().for_each(|index| bytes[headers + index * size..][..8].fill(0));
    ranges.into_iter().for_each(|(at, size)| bytes[at as usize..][..size as usize].fill(0));
    scratch.write("program", bytes)
}

const TABLES: [&str; 5] = [".eh_frame", ".eh_frame_hdr", ".debug_frame", ".sframe", ".ARM.exidx"];

fn followed_cores() -> Vec<PathBuf> {
    // The first moves its stack by hand, and only its table says where to. In the second, a function
    // overwrites r4 with no save; its table is silent, so gdb gives the new value as the caller's.
    let left_out = ["moved.core.gz", "arm-bare/noreturn.core.gz"];
    cores().into_iter().filter(|core| !left_out.iter().any(|it| core.ends_with(it))).collect()
}

#[test]
fn the_code_gives_every_frame_and_saved_register() {
    check_each(followed_cores(), |core| {
        let scratch = Scratch::new();
        let walk = json(unwind(core).arg(without(core, &TABLES, &scratch)));
        let methods = list(&walk["frames"]).iter().map(|frame| frame["method"].as_str().unwrap());
        assert!(methods.into_iter().all(|method| method != "dwarf"));
        difference(&walk, &answers_for(core)).map_or(Ok(()), Err)
    });
}

#[test]
fn with_no_symbols_either_the_frames_that_are_found_are_true() {
    let mut found = 0;
    for core in followed_cores() {
        let scratch = Scratch::new();
        let program = without(&core, &[&TABLES[..], &[".symtab"]].concat(), &scratch);
        let (walk, truth) = (json(unwind(&core).arg(program)), answers_for(&core));
        let count = list(&walk["frames"]).len();
        let truth = without_guesses(&walk, &truth[..count.min(truth.len())]);
        assert_eq!(difference(&walk, &truth), None, "{core:?}");
        found += count - 1;
    }
    assert!(found > 100, "{found}");
}

#[test]
fn a_frame_says_that_it_was_derived() {
    let (scratch, core) = (Scratch::new(), recorded("x86_64-bare/calls.core.gz"));
    let mut command: Command = unwind(&core);
    let walk = json(command.arg(without(&core, &TABLES, &scratch)));
    assert_eq!(walk["frames"][1]["method"], "code");
    assert_says(&walk["frames"][1]["notes"], "derived from its code");
}
