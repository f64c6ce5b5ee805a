//! Linux's ORC tables, in each layout.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use unwind_test_support::{Run, Scratch, files_in, kernels};

use crate::cli::{answer, answered, row_at, table, table_fixture, unwindx};
use crate::model::{Cfa, Row, check_each, equal};
use crate::oracles::objtool::{self, Place, RBP, RIP};
use crate::oracles::symbols;

const LAYOUTS: [&str; 6] =
    ["6.2-guessed", "6.3", "6.4", "6.4-guessed", "renumbered", "renumbered-guessed"];

/// The places where the rules change, with the rules that objtool prints.
fn changes(rows: BTreeMap<Place, Option<Row>>) -> Vec<(Place, Option<String>)> {
    let mut changes: Vec<(Place, Option<String>)> = Vec::new();
    for (place, mut row) in rows {
        if let Some(row) = &mut row {
            row.registers.retain(|number, _| [RBP, RIP].contains(number));
        }
        let row = row.filter(|row| row.cfa != Cfa::Undefined || !row.registers.is_empty());
        let rules = row.map(|row| row.to_string());
        let before = changes.last().filter(|((section, _), _)| *section == place.0);
        if before.and_then(|(_, rules)| rules.as_ref()) != rules.as_ref() {
            changes.push((place, rules));
        }
    }
    changes
}

fn equals_objtool(file: &Path, oracle: BTreeMap<Place, Option<Row>>) -> Result<(), String> {
    let mut ours = BTreeMap::new();
    for entry in table(file, &["orc"])? {
        let section = entry.section.unwrap_or_default();
        ours.entry((section.clone(), entry.end)).or_insert(None);
        ours.extend(entry.rows.into_iter().map(|row| ((section.clone(), row.start), Some(row))));
    }
    let (ours, oracle) = (changes(ours), changes(oracle));
    assert!(!oracle.is_empty(), "objtool printed nothing for {file:?}");
    let differing = ours.iter().zip(&oracle).find(|(ours, oracle)| ours != oracle);
    match differing {
        Some((ours, oracle)) => Err(format!("ours is {ours:x?}, but objtool's is {oracle:x?}")),
        None => equal(ours.len(), oracle.len()),
    }
}

fn recorded_module() -> BTreeMap<Place, Option<Row>> {
    objtool::parse(&answer(&table_fixture("orc/6.4.ko"), "orc"))
}

#[test]
fn modules_equal_objtool() {
    check_each(answered("orc", "orc"), |file| {
        equals_objtool(file, objtool::parse(&answer(file, "orc")))
    });
}

#[test]
fn every_layout_of_a_module_gives_the_same_rows() {
    let names = LAYOUTS.map(|layout| format!("{layout}.ko"));
    check_each(names.iter().map(String::as_str).chain(["6.4-signed.ko.xz"]), |name| {
        equals_objtool(&table_fixture(&format!("orc/{name}")), recorded_module())
    });
}

#[test]
fn every_layout_of_a_kernel_gives_the_same_rows_at_exact_addresses() {
    let recorded = answer(&table_fixture("orc/6.4.vmlinux"), "symbols");
    let symbols = symbols::parse(&recorded);
    let mut linked = BTreeMap::new();
    for ((section, offset), row) in recorded_module() {
        let base = symbols[if section == ".text" { "framed" } else { "init" }].start;
        linked.insert((String::new(), base + offset), row);
    }
    check_each(LAYOUTS.into_iter().chain(["6.4-stripped"]), |layout| {
        let file = table_fixture(&format!("orc/{layout}.vmlinux"));
        equals_objtool(&file, linked.clone())?;
        equal(row_at(&file, "0xffffffff81000005")?.start, 0xffff_ffff_8100_0004)
    });
}

#[test]
fn a_layout_is_called_a_guess_exactly_when_no_header_names_it() {
    check_each(LAYOUTS, |layout| {
        let scratch = Scratch::new();
        let bytes = fs::read(table_fixture(&format!("orc/{layout}.ko"))).unwrap();
        let info = unwindx("info", &scratch.write("module.ko", bytes), &[]).expect_status(0);
        equal((info.stdout + &info.stderr).contains("guess"), layout.ends_with("guessed"))
    });
}

fn dump(kernel: &Path, file: &Path) -> BTreeMap<Place, Option<Row>> {
    let mut objtool = Command::new(kernel.join("objtool"));
    objtool::parse(&objtool.arg("--dump=orc").arg(file).succeed().stdout)
}

#[test]
#[ignore = "live: needs Debian's kernels and objtool"]
fn real_modules_equal_objtool() {
    let names = ["kvm", "kvm-intel", "aesni-intel", "xfs", "tun"];
    check_each(
        kernels().flat_map(|kernel| names.map(|name| (kernel.clone(), name))),
        |(kernel, name)| {
            let scratch = Scratch::new();
            let plain = kernel.join(format!("modules/{name}.ko"));
            if plain.exists() {
                return equals_objtool(&plain, dump(kernel, &plain));
            }
            let packed = plain.with_added_extension("xz");
            Command::new("xz")
                .arg("-d")
                .arg(scratch.write("m.ko.xz", fs::read(&packed).unwrap()))
                .succeed();
            equals_objtool(&packed, dump(kernel, &scratch.join("m.ko")))
        },
    );
}

#[test]
#[ignore = "live: needs Debian's kernels and objtool"]
fn real_kernels_equal_objtool() {
    check_each(kernels(), |kernel| {
        let scratch = Scratch::new();
        let vmlinux = unpack_boot_image(&kernel.join("vmlinuz"), &scratch);
        // objtool prints nothing for a file with no symbol table.
        let with_symbols = scratch.join("with-symbols");
        Command::new("objcopy")
            .arg("--add-symbol=any=0")
            .arg(&vmlinux)
            .arg(&with_symbols)
            .succeed();
        equals_objtool(&vmlinux, dump(kernel, &with_symbols))
    });
}

/// Follows the x86 boot protocol's header to the compressed kernel, which ends with its size.
fn unpack_boot_image(image: &Path, scratch: &Scratch) -> PathBuf {
    let bytes = fs::read(image).unwrap();
    let word = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize;
    let start = (usize::from(bytes[0x1f1]) + 1) * 512 + word(0x248);
    let (tool, name) = match bytes[start] {
        0x02 => ("lz4", "vmlinux.lz4"),
        0xfd => ("xz", "vmlinux.xz"),
        _ => ("zstd", "vmlinux.zst"),
    };
    let packed = scratch.write(name, &bytes[start..start + word(0x24c) - 4]);
    let mut unpack = Command::new(tool);
    unpack.arg("-dc").arg(packed).stdout(fs::File::create(scratch.join("vmlinux")).unwrap());
    assert!(unpack.status().expect("the tool is installed").success(), "{unpack:?}");
    scratch.join("vmlinux")
}
