//! Holds what the assembler makes of a source against gas's object file.
//!
//! Bytes under one of gas's relocations are not compared, as we fill in what we can. The tables,
//! which are compared too, are read with the relocations applied.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use object::{Object, ObjectSection, SectionIndex};
use unwind_protocol::TargetName;
use unwind_protocol::playground::StatementKind;
use unwind_test_support::Run;

use crate::unwindx;

/// How much was compared.
#[derive(Debug, Default)]
pub struct Tally {
    pub entries: usize,
    pub instructions: usize,
    pub opaque: usize,
}

#[track_caller]
pub fn with_gas(source: &Path, target: TargetName, gas_object: &Path, tally: &mut Tally) {
    let context = format!("{} for {}", source.display(), target.key());
    let text = fs::read_to_string(source).unwrap();
    let assembled = unwind_asm::assemble(&text, target);
    let Some(ours) = &assembled.elf else { panic!("{context}: {:#?}", assembled.diagnostics) };
    let theirs = fs::read(gas_object).unwrap();
    let (ours, theirs) =
        (object::File::parse(&ours[..]).unwrap(), object::File::parse(&theirs[..]).unwrap());
    let lines: Vec<&str> = text.lines().collect();

    for placement in assembled.placements.iter().filter(|it| it.kind != StatementKind::Directive) {
        tally.instructions += 1;
        let section = ours.section_by_index(SectionIndex(placement.section as usize)).unwrap();
        let expected = theirs.section_by_name(section.name().unwrap()).unwrap();
        let range = placement.offset as usize..(placement.offset + placement.size) as usize;
        let (made, wanted) = (
            section.data().unwrap().get(range.clone()),
            expected.data().unwrap().get(range.clone()),
        );
        // gas writes `mov r0, r0` for `nop` before ARMv6K, and we do not follow `.arch`.
        let is_old_nop = target == TargetName::Arm && wanted == Some(&[0, 0, 0xa0, 0xe1][..]);
        if placement.kind != StatementKind::Instruction {
            tally.opaque += 1;
        } else if made != wanted
            && !is_old_nop
            && !expected.relocations().any(|(at, _)| range.contains(&(at as usize)))
        {
            let line = placement.line;
            panic!(
                "{context}, line {line}: {}\nours {made:02x?}\ngas's {wanted:02x?}",
                lines[line as usize - 1]
            );
        }
    }
    for (name, format) in
        [(".eh_frame", "eh_frame"), (".debug_frame", "debug_frame"), (".ARM.exidx", "ehabi")]
    {
        let Some(expected) = theirs.section_by_name(name).filter(|section| section.size() > 0)
        else {
            assert!(
                ours.section_by_name(name).is_none_or(|section| section.size() == 0),
                "{context}: {name}"
            );
            continue;
        };
        let made = ours.section_by_name(name).unwrap_or_else(|| panic!("{context}: no {name}"));
        assert_eq!(
            unrelocated(&made, &expected),
            unrelocated(&expected, &expected),
            "{context}: {name}"
        );
        let flags = ["--json", "--format", format];
        let made = unwindx()
            .arg("assemble")
            .arg(source)
            .args(["--target", target.key()])
            .args(flags)
            .succeed();
        let expected = unwindx().arg("table").arg(gas_object).args(flags).succeed();
        assert_eq!(
            made.stdout.lines().count(),
            expected.stdout.lines().count(),
            "{context}: {name}"
        );
        for (made, expected) in made.stdout.lines().zip(expected.stdout.lines()) {
            assert_eq!(made, expected, "{context}: {name}");
            tally.entries += 1;
        }
    }
}

/// The section's bytes, with zeros where `gas` has an address or a length to relocate.
fn unrelocated(section: &object::Section, gas: &object::Section) -> Vec<u8> {
    // RISC-V relocates advances too, but gas leaves their true values in place.
    let is_advance = |number| matches!(number, 37 | 38 | 52..=55);
    let offsets = gas.relocations().filter_map(|(offset, relocation)| match relocation.flags() {
        object::RelocationFlags::Elf { r_type }
            if r_type.0 == 0 || is_advance(r_type.0) && relocation.size() < 32 =>
        {
            None
        }
        _ => Some(offset as usize),
    });
    let offsets: BTreeSet<usize> = offsets.flat_map(|offset| offset..offset + 4).collect();
    let bytes = section.data().unwrap().iter().enumerate();
    bytes.map(|(offset, &byte)| if offsets.contains(&offset) { 0 } else { byte }).collect()
}
