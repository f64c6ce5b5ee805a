//! ARM's exception tables.

use std::path::Path;

use unwind_test_support::{Binutils, Run, target};

use crate::cli::{answer, answered, table, table_fixture};
use crate::model::{Cfa, check_each, compare, equal};
use crate::oracles::readelf_ehabi;

fn equals_readelf(file: &Path, dump: &str) -> Result<(), String> {
    let mut ours = table(file, &["ehabi"])?;
    for entry in &mut ours {
        entry.end = entry.start + 1;
    }
    let (mut oracle, undecoded) = (readelf_ehabi::parse(dump), readelf_ehabi::undecoded(dump));
    for entry in ours.iter_mut().chain(&mut oracle).filter(|entry| undecoded.contains(&entry.start))
    {
        entry.rows.clear();
    }
    compare(&ours, &oracle, &|row| {
        // Where the stack pointer is popped it is the CFA, and need not be listed again.
        if row.cfa == Cfa::Expression {
            row.registers.remove(&13);
        }
    })
}

#[test]
fn every_opcode_and_model_equals_readelf() {
    check_each(answered("", "ehabi"), |file| equals_readelf(file, &answer(file, "ehabi")));
}

#[test]
fn an_entry_runs_up_to_the_next() {
    let entries = table(&table_fixture("ehabi/opcodes.elf"), &["ehabi"]).unwrap();
    check_each(entries.windows(2), |pair| equal(pair[0].end, pair[1].start));
}

#[test]
#[ignore = "live: needs ARM's libc and libstdc++, and binutils 2.46"]
fn real_libraries_equal_readelf() {
    let names = ["libc.so.6", "libc.a", "libstdc++.so.6"];
    check_each(names.map(|name| target("arm").library(name)), |file| {
        equals_readelf(file, &Binutils::V2_46.tool("readelf").arg("-u").arg(file).succeed().stdout)
    });
}
