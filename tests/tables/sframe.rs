//! SFrame, in each version.

use std::path::Path;

use unwind_test_support::{Binutils, Run, Scratch, target};

use crate::cli::{answer, answered, entries_of, table, table_fixture, unwindx};
use crate::model::{Entry, check_each, compare, equal};
use crate::oracles::frames;
use crate::oracles::readelf_sframe::{self, AARCH64, AMD64, Abi, S390X};

fn abi_of(file: &Path) -> Abi {
    match file.file_name().unwrap().to_str().unwrap().split('-').next() {
        Some("aarch64") => AARCH64,
        Some("s390x") => S390X,
        _ => AMD64,
    }
}

#[test]
fn every_version_equals_readelf() {
    check_each(answered("sframe", "sframe"), |file| {
        let oracle = readelf_sframe::parse(&answer(file, "sframe"), abi_of(file));
        compare(&table(file, &["sframe"])?, &oracle, &|_| {})
    });
}

/// readelf reads only the first of several units, and misplaces the starts in old objects.
#[test]
fn concatenated_units_and_old_objects_equal_their_dwarf() {
    check_each(answered("sframe", "frames"), |file| {
        let ours = table(file, &["sframe"])?;
        let mut dwarf = frames::parse(&answer(file, "frames"));
        // Before version 3, gas drops or garbles `realigned`; and only GNU ld describes the PLT.
        let doubtful = |entry: &Entry| entry.rows.iter().any(|row| row.to_string().contains("exp"));
        dwarf.retain(|entry| !doubtful(entry));
        let is_realigned = |entry: &Entry| entry.name.as_deref() == Some("realigned");
        let ours: Vec<_> = ours.into_iter().filter(|entry| !is_realigned(entry)).collect();
        dwarf.iter_mut().for_each(|entry| entry.format = "sframe".into());
        compare(&ours, &dwarf, &|row| {
            frames::blur(row);
            row.registers.retain(|number, _| [AMD64.fp, AMD64.ra].contains(number));
        })
    });
}

#[test]
fn a_pc_mask_entry_repeats_its_rows_in_every_block() {
    check_each(["v1", "v2", "v2-pcrel", "v3"], |version| {
        let file = table_fixture(&format!("sframe/x86_64-{version}.so"));
        let recorded = readelf_sframe::parse(&answer(&file, "sframe"), AMD64);
        let plt = recorded.iter().find(|entry| entry.repeat.is_some()).unwrap();
        for (offset, cfa) in [(32, "r7+8"), (42, "r7+8"), (43, "r7+16"), (47, "r7+16")] {
            let place = format!("{:#x}", plt.start + offset);
            let found = entries_of(&unwindx("at", &file, &[&place, "--format=sframe", "--json"]))?;
            equal(found[0].rows[0].to_string(), format!("{cfa} r16=c-8"))?;
        }
        Ok(())
    });
}

#[test]
#[ignore = "live: needs GCC, and binutils 2.40, 2.43, 2.45 and 2.46"]
fn freshly_assembled_code_equals_the_matching_readelf() {
    let releases = [None, Some(Binutils::V2_43), Some(Binutils::V2_45), Some(Binutils::V2_46)];
    let options = ["-O0", "-Os", "-O3"];
    check_each(
        releases.iter().flat_map(|release| options.map(|option| (release, option))),
        |(release, option)| {
            let scratch = Scratch::new();
            let run = |name: &str, arguments: &[&str]| {
                let mut tool =
                    release.map_or(target("x86_64").tool(name), |release| release.tool(name));
                tool.args(arguments).current_dir(scratch.path()).succeed().stdout
            };
            let mut gcc = target("x86_64").tool("gcc");
            gcc.args([option, "-fPIC", "-S", "-o"]).arg(scratch.join("a.s"));
            gcc.arg(table_fixture("frames.c")).succeed();
            run("as", &["--gsframe", "a.s", "-o", "a.o"]);
            run("ld", &["-shared", "a.o", "-o", "a.so"]);
            let oracle = readelf_sframe::parse(&run("readelf", &["--sframe", "a.so"]), AMD64);
            compare(&table(&scratch.join("a.so"), &["sframe"])?, &oracle, &|_| {})
        },
    );
}
