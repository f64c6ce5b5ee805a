//! First inputs, from the fixtures.

use std::fs;
use std::path::PathBuf;

use unwind_core::{Input, Opened};
use unwind_protocol::TargetName;
use unwind_test_support::{files_in, fixture, repository};

/// Larger inputs slow the fuzzer more than they teach it.
const MAX_SEED: usize = 32 << 10;
const MAX_CORE: usize = 1 << 20;

fn contents(paths: impl IntoIterator<Item = PathBuf>) -> impl Iterator<Item = Vec<u8>> {
    paths.into_iter().map(|path| fs::read(path).expect("the fixture is readable"))
}

/// ELF files, archives and compressed files: all that is not text.
pub(crate) fn files() -> Vec<Vec<u8>> {
    let paths = ["tables", "cases", "lessons", "check"].map(|folder| files_in(fixture(folder), ""));
    contents(paths.concat()).filter(|file| file.len() <= MAX_SEED && file.contains(&0)).collect()
}

pub(crate) fn cores() -> Vec<Vec<u8>> {
    let inflate = |packed| match Input::from_bytes("core", packed).open() {
        Ok(Opened::Other(core, _)) => core.source.read_up_to(0, MAX_CORE as u64).ok(),
        _ => None,
    };
    let paths =
        ["calls.core.gz", "variables.core.gz"].map(|name| files_in(fixture("stacks"), name));
    contents(paths.concat()).filter_map(inflate).collect()
}

pub(crate) fn with_lines() -> Vec<Vec<u8>> {
    let paths = [".so", ".elf", ".debug"].map(|ending| files_in(fixture("dumps"), ending));
    contents(paths.concat()).collect()
}

pub(crate) fn minidumps() -> Vec<Vec<u8>> {
    contents(files_in(fixture("dumps"), ".dmp")).collect()
}

/// Whole, and cut to the first few samples.
pub(crate) fn profiles() -> Vec<Vec<u8>> {
    let whole = contents(files_in(fixture("dumps"), "perf.data"));
    whole.flat_map(|file| [file[..MAX_SEED].to_vec(), file]).collect()
}

pub(crate) fn texts() -> Vec<Vec<u8>> {
    let pasted: Vec<_> = contents(files_in(fixture("stacks/pasted"), ".txt")).collect();
    let registers = fs::read(fixture("stacks/pasted/gdb-registers.txt")).expect("it is readable");
    let mut seeds: Vec<_> = pasted.iter().map(|text| [&registers[..], text].concat()).collect();
    seeds.extend(pasted);
    seeds.extend(contents(files_in(fixture("stacks/scenarios"), ".json")));
    let dumps = [".txt", "tombstone_00"].map(|ending| files_in(fixture("dumps"), ending));
    seeds.extend(contents(dumps.concat()));
    seeds.iter_mut().for_each(|seed| seed.truncate(MAX_SEED));
    seeds
}

/// Each source after the byte that picks a target for which it assembles, or else the first.
pub(crate) fn sources() -> Vec<Vec<u8>> {
    let paths = ["tests/fixtures", "web"].map(|folder| files_in(repository().join(folder), ".s"));
    let with_target = |source: Vec<u8>| {
        let text = String::from_utf8_lossy(&source);
        let fits = |&target: &TargetName| unwind_asm::assemble(&text, target).elf.is_some();
        [&[TargetName::ALL.iter().position(fits).unwrap_or(0) as u8], &source[..]].concat()
    };
    contents(paths.concat()).filter(|source| source.len() <= MAX_SEED).map(with_target).collect()
}
