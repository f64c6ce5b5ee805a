//! Sources that nobody would write.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use unwind_protocol::{Format, TargetName};
use unwind_test_support::fixture_text;

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

const SPLINTERS: [&str; 32] = [
    "",
    ",",
    ",,",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "-",
    "#",
    "$",
    "%",
    "!",
    ":",
    "@",
    ".",
    "\\",
    "\"",
    "'",
    "é",
    " ",
    "=",
    "*",
    "0",
    "64",
    "-1",
    "0x80000000",
    "0x7fffffffffffffff",
    "-0x8000000000000000",
    "1f",
    "sp",
];

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn a_damaged_line_is_assembled_or_refused(
        target in select(&TargetName::ALL[..]),
        picks in prop::collection::vec((any::<Index>(), any::<Index>(), 0..6usize, select(&SPLINTERS[..])), 40),
    ) {
        let folder = target.key().replace("ppc64", "ppc64le").replace("lele", "le");
        let text = ["by-hand.s", "gcc.s", "../directives.s"].map(|name| fixture_text(format!("playground/{folder}/{name}"))).concat();
        let lines: Vec<&str> = text.lines().collect();
        for (round, (line, place, length, splinter)) in picks.into_iter().enumerate() {
            let mut chars: Vec<char> = line.get(&lines).chars().collect();
            let start = place.index(chars.len() + 1);
            chars.splice(start..chars.len().min(start + length), splinter.chars());
            let mode = if round % 2 == 0 { "" } else if target == TargetName::Arm { ".thumb" } else if target == TargetName::X86_64 { ".intel_syntax" } else { "" };
            let source = format!("{mode}\n.cfi_startproc\n{}\n1:\n.cfi_endproc", String::from_iter(chars));
            let assembled = unwind_asm::assemble(&source, target);
            prop_assert_eq!(assembled.elf.is_none(), assembled.diagnostics.iter().any(|it| it.is_error));
        }
    }

    #[test]
    fn offsets_and_distances_read_back(
        target in select(&TargetName::ALL[..]),
        words in 1..20_000u64,
        register in 0..300u16,
        slot in -5000..5000i64,
    ) {
        let source = format!(".cfi_startproc\n.skip {words} * 4\n.cfi_offset {register}, {slot} * 8\nnop\n.cfi_endproc");
        let program = crate::assembled(&source, target);
        let table = program.table(Format::EhFrame).unwrap();
        let id = unwind_core::EntryId(0);
        let mut last = None;
        table.for_each_row(id, &mut Default::default(), |row| {
            last = Some((row.start, row.rule(unwind_protocol::Register(register)).cloned()));
            std::ops::ControlFlow::Continue(())
        });
        prop_assume!(target != TargetName::Aarch64 || register != 34);
        prop_assert_eq!(last, Some((table.entry(id).start + words * 4, Some(unwind_core::Rule::Offset(slot * 8)))));
    }
}
