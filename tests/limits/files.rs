//! Files that claim, or would cost, far more than their size.

use unwind_test_support::{Outcome, check_each, fixture_bytes};

use crate::build::{eh_frame, shared_names, with_section};

const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
const ZSTD_BLOCK: usize = 128 << 10;

fn run(command: &str, file: &[u8]) -> Outcome {
    crate::run(&[command], &[file])
}

/// Each file must get an orderly exit from `info` and `table`, and from `table` its phrase too.
fn expect_messages(cases: &[(&str, Vec<u8>, &str)]) {
    let runs = cases.iter().flat_map(|case| ["info", "table"].map(|command| (case.0, command)));
    check_each(runs, |(name, command)| {
        let (_, file, phrase) = cases.iter().find(|case| case.0 == *name).unwrap();
        let Outcome { status, stderr, .. } = run(command, file);
        let is_said = *command == "info" && status == Some(0) || stderr.contains(phrase);
        let is_orderly = matches!(status, Some(0 | 2)) && is_said;
        is_orderly.then_some(()).ok_or(format!("status {status:?}: {stderr:.400}"))
    });
}

/// A zstd frame with no size given. A block is its kind (0 raw, 1 one byte repeated), size and data.
fn zstd(blocks: &[(usize, usize, &[u8])]) -> Vec<u8> {
    let mut frame = [&ZSTD_MAGIC[..], &[0, 0x38]].concat();
    for (index, (kind, size, data)) in blocks.iter().enumerate() {
        let is_last = usize::from(index + 1 == blocks.len());
        frame.extend(&(size << 3 | kind << 1 | is_last).to_le_bytes()[..3]);
        frame.extend(*data);
    }
    frame
}

fn uleb128_in_three_bytes(value: usize) -> [u8; 3] {
    [value as u8 | 0x80, (value >> 7) as u8 | 0x80, (value >> 14) as u8]
}

#[test]
fn what_compressed_data_claims_is_checked_before_it_is_believed() {
    let claim = 3u64 << 30;
    let section = |codec: u64| [codec, claim, 8, 0].map(u64::to_le_bytes).concat();
    let zdebug = [b"ZLIB", &claim.to_be_bytes()[..], &[0x78, 0x9c, 3, 0]].concat();
    let wrap = |inner: Vec<u8>, _| zstd(&[(0, inner.len(), &inner)]);
    let plain = fixture_bytes("tables/spellings/plain.so");
    expect_messages(&[
        (
            "zlib section",
            with_section("spellings/sections-zlib.so", ".debug_frame", &section(1), None),
            "limit",
        ),
        (
            "zstd section",
            with_section("spellings/sections-zstd.so", ".debug_frame", &section(2), None),
            "limit",
        ),
        (
            "zdebug section",
            with_section("spellings/sections-zlib-gnu.so", ".zdebug_frame", &zdebug, None),
            "limit",
        ),
        ("4 GiB of zeros", zstd(&vec![(1, ZSTD_BLOCK, &[0][..]); 32 << 10]), "limit"),
        ("2 GiB zstd window", [&ZSTD_MAGIC[..], &[0, 0xa8, 1, 0, 0]].concat(), "zstd"),
        ("compressed 50 times", (0..50).fold(plain, wrap), "times over"),
    ]);
}

#[test]
fn sizes_and_counts_are_checked_against_the_file() {
    let sframe = [&[0xe2, 0xde, 2, 5, 3, 0, 0xf8, 0][..], &[0xff; 12], &[0; 64]].concat();
    expect_messages(&[
        (
            "section of 3 GiB",
            with_section("dwarf/opcodes.elf", ".eh_frame", &[], Some(3 << 30)),
            ".eh_frame",
        ),
        (
            "symbols of 3 GiB",
            with_section("dwarf/opcodes.elf", ".symtab", &[], Some(3 << 30)),
            ".symtab",
        ),
        (
            "four billion SFrame FDEs",
            with_section("spellings/plain.so", ".sframe", &sframe, None),
            ".sframe",
        ),
    ]);
}

#[test]
fn symbols_cannot_multiply_one_long_name() {
    let one_name = with_section("lsda/x86_64.so", ".dynstr", &vec![b'a'; 16 << 20], None);
    expect_messages(&[
        ("200,000 names of 1 MiB", shared_names(200_000, 1 << 20), "names overlap"),
        ("six PLT entries of 16 MiB", one_name, "PLT entries' names"),
    ]);
}

#[test]
fn a_row_has_a_bounded_state() {
    let save = |register| [&[0x05], &uleb128_in_three_bytes(register)[..], &[1, 0x41]].concat();
    let many_registers: Vec<u8> = (0..60_000).flat_map(save).collect();
    expect_messages(&[
        ("a million remembered states", eh_frame(&[], &[0x0a; 1 << 20], 1), "remember"),
        ("60,000 registers", eh_frame(&[], &many_registers, 1), "registers"),
    ]);
}

/// `cargo xtask bench scaling` measures how their cost grows.
#[test]
fn awkward_tables_are_read_to_the_end() {
    let expression = |operations: &[u8], count| {
        let body = [&[0x77, 0], operations.repeat(count).as_slice()].concat();
        [&[0x0f], &uleb128_in_three_bytes(body.len())[..], &body].concat()
    };
    let (dup_plus, deref, step) = ([0x12, 0x22], [0x06], [0x41, 0x0e, 16, 0x41, 0x0e, 8]);
    let long_rule_in_every_row =
        [expression(&deref, 2_000), [0x41, 0x83, 1, 0x41, 0xc3].repeat(200)];
    let cases = [
        ("a long CIE that many FDEs share", eh_frame(&[0x0e, 8].repeat(2_000), &[], 200)),
        ("an expression that doubles at each step", eh_frame(&[], &expression(&dup_plus, 90), 1)),
        ("a deeply nested expression", eh_frame(&[], &expression(&deref, 1 << 20), 1)),
        ("a long expression in every row", eh_frame(&[], &long_rule_in_every_row.concat(), 1)),
        ("many rows in one FDE", eh_frame(&[], &step.repeat(1_000), 1)),
    ];
    let runs = (0..cases.len()).flat_map(|index| ["info", "table"].map(|command| (index, command)));
    check_each(
        runs.map(|(index, command)| (cases[index].0, command, index)),
        |&(_, command, index)| {
            let Outcome { status, stderr, .. } = run(command, &cases[index].1);
            (status == Some(0)).then_some(()).ok_or(format!("status {status:?}: {stderr:.400}"))
        },
    );
}
