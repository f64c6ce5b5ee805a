//! No damage to a file makes the readers panic, or give rows that break the model's promises.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use unwind_core::{Cutter, Input, Program};
use unwind_protocol::Format;

use crate::fixture_files;
use crate::records::assert_tiled;

struct Sample {
    bytes: Vec<u8>,
    /// Where each unwind section lies in the file.
    tables: Vec<std::ops::Range<usize>>,
}

static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    use object::{Object, ObjectSection};
    let sample = |path| {
        let bytes = std::fs::read(path).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let words = ["frame", "ARM.ex", "orc_", "except_table"];
        let is_table = |section: &object::Section| {
            words.iter().any(|word| section.name().unwrap().contains(word))
        };
        let ranges = file.sections().filter(is_table).filter_map(|section| section.file_range());
        let tables = ranges
            .filter(|(_, size)| *size > 0)
            .map(|(start, size)| start as usize..(start + size) as usize)
            .collect();
        Sample { bytes, tables }
    };
    fixture_files().into_iter().map(sample).collect()
});

fn read_everything(program: &Program) {
    for problem in [program.problems(), program.audit()].concat() {
        assert!(!program.image.explain(&problem).is_empty());
    }
    for function in program.functions() {
        assert!(function.start < function.end);
        assert!(!program.describe(function.start).is_empty());
    }
    for table in program.tables() {
        for id in table.ids().take(40) {
            let (entry, rows) = (table.entry(id), table.rows(id).rows);
            assert!(rows.windows(2).all(|pair| pair[0].end <= pair[1].start), "{rows:?}");
            for row in &rows {
                assert!(
                    entry.start <= row.start && row.end <= entry.end,
                    "{row:?} is outside {entry:?}"
                );
                assert!(row.start < row.end || table.format == Format::Ehabi);
                assert!(row.registers.is_sorted_by_key(|each| each.register));
                assert!(!program.wording(table, id).cfa(&row.cfa).is_empty());
            }
            let lsda = table.lsda(id).map(|lsda| lsda.records).unwrap_or_default();
            for record in table.records(id).iter().chain(&lsda) {
                assert_tiled(program, record);
            }
            assert!(table.directives(id).len() >= 2);
            let mut cutter = Cutter::new(program);
            cutter.add_entry(table, id);
            // An excerpt may be refused, but what it shows is never different.
            if let Some(part) = Program::from_excerpt(cutter.finish())
                .ok()
                .as_ref()
                .and_then(|part| part.table(table.format))
            {
                let rules = |rows: &[unwind_core::Row]| {
                    rows.iter().map(|row| (row.start, row.end, row.cfa.clone())).collect::<Vec<_>>()
                };
                assert_eq!(rules(&part.rows(part.ids().next().unwrap()).rows), rules(&rows));
            }
        }
    }
}

fn open(bytes: Vec<u8>) {
    match Input::from_bytes("damaged", bytes).open_program() {
        Ok(program) => read_everything(&program),
        Err(error) => assert!(!error.cause.to_string().is_empty()),
    }
}

#[test]
fn a_wrong_length_costs_no_other_entry() {
    // readelf lists this file's FDEs at these offsets.
    const FDES: [u64; 5] = [0x18, 0x44, 0x58, 0x6c, 0x94];
    let bytes = unwind_test_support::fixture_bytes("cases/signal-at-first-instruction/case.elf");
    let table = SAMPLES.iter().find(|sample| sample.bytes == bytes).unwrap().tables.last().unwrap();
    for length in [0x0c, 0x18, 0x2c, 0x7fff_0000u32] {
        let mut bytes = bytes.clone();
        bytes[table.start + 0x44..][..4].copy_from_slice(&length.to_le_bytes());
        let program = Input::from_bytes("damaged", bytes).open_program().unwrap();
        let entries = program.table(Format::EhFrame).unwrap().entries();
        let others =
            entries.iter().map(|entry| entry.place.offset).filter(|&offset| offset != 0x44);
        assert_eq!(Vec::from_iter(others), [FDES[0], FDES[2], FDES[3], FDES[4]], "{length:#x}");
        assert!(!program.problems().is_empty(), "{length:#x}");
    }
}

/// Bytes that mean something to a length, an opcode or a LEB128 number, or any other.
fn byte() -> impl Strategy<Value = u8> {
    prop_oneof![Just(0), Just(0x7f), Just(0x80), Just(0xff), any::<u8>()]
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn damage_in_a_table(sample: Index, changes in prop::collection::vec((any::<Index>(), any::<Index>(), byte()), 1..8)) {
        let sample = sample.get(&SAMPLES);
        let mut bytes = sample.bytes.clone();
        for (table, offset, byte) in changes.into_iter().filter(|_| !sample.tables.is_empty()) {
            let range = table.get(&sample.tables);
            bytes[range.start + offset.index(range.len())] = byte;
        }
        open(bytes);
    }

    #[test]
    fn damage_anywhere(sample: Index, changes in prop::collection::vec((any::<Index>(), 1..9usize, byte()), 1..40)) {
        let mut bytes = sample.get(&SAMPLES).bytes.clone();
        for (offset, run, byte) in changes {
            let start = offset.index(bytes.len());
            bytes[start..].iter_mut().take(run).for_each(|each| *each = byte);
        }
        open(bytes);
    }

    #[test]
    fn a_file_cut_anywhere(sample: Index, cut: Index) {
        let bytes = &sample.get(&SAMPLES).bytes;
        open(bytes[..cut.index(bytes.len())].to_vec());
    }
}
