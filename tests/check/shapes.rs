//! Hand-written frames, whose sources name each function's verdict and each error's address.

use std::collections::BTreeSet;

use unwind_test_support::{files_in, fixture};

use crate::{Report, symbols};

#[test]
fn each_function_gets_the_verdict_in_its_name() {
    for path in [".elf", ".o"].into_iter().flat_map(|suffix| files_in(fixture("check"), suffix)) {
        let (report, symbols) = (Report::of(&path), symbols(&path));
        let named = |prefix| symbols.iter().filter(move |(name, _)| name.starts_with(prefix));
        for (prefix, field, value) in [
            ("wrong_", "severity", "error"),
            ("unknown_", "kind", "not-checked"),
            ("bare_", "kind", "missing-fde"),
        ] {
            let found: Vec<_> = report
                .with(field, value)
                .filter_map(|finding| finding["function"].as_str())
                .collect();
            let expected: BTreeSet<_> = named(prefix).map(|(name, _)| name.as_str()).collect();
            assert_eq!(BTreeSet::from_iter(found.iter().copied()), expected, "{path:?}");
            assert_eq!(found.len(), expected.len(), "one cause gives one finding: {path:?}");
        }
        let labelled: BTreeSet<_> = named("error_").map(|(_, &address)| address).collect();
        assert_eq!(BTreeSet::from_iter(report.error_addresses()), labelled, "{path:?}");
        assert_eq!(report.agree, named("right_").count() as u64, "{path:?}");
    }
}

#[test]
fn a_fix_takes_back_an_offset_that_a_change_of_register_would_keep() {
    let report = Report::of(&fixture("check/imports.o"));
    let error = report.with("severity", "error").next().expect("the scratch base is wrong");
    let edits = error["edits"].to_string();
    assert!(edits.contains(".cfi_def_cfa rsp, 16") && edits.contains(".cfi_def_cfa_offset 8"));
}

#[test]
fn gcc_output_agrees_with_its_code() {
    for name in ["x86_64", "i386", "aarch64", "riscv64"] {
        for file in [format!("targets/{name}.so"), format!("targets/{name}.o")] {
            let report = Report::of(&fixture("tables").join(&file));
            let notes = report.with("kind", "not-checked").map(|note| note["function"].to_string());
            assert_eq!(notes.filter(|name| !name.contains("pc_thunk")).count(), 0, "{file}");
            // GCC's rules go on reading rbp after it is popped. `mutation` confirms that by execution.
            let mut errors = report.with("severity", "error");
            assert!(
                errors.all(|error| error["function"] == "realigned" && name == "x86_64"),
                "{file}"
            );
            assert!(report.agree > 0, "{file}");
        }
    }
}

#[test]
fn orc_with_no_dwarf_beside_it_is_not_checked() {
    let report = Report::of(&fixture("tables/orc/6.4.ko"));
    assert_eq!((report.agree, report.disagree), (0, 0));
    assert!(
        report.with("kind", "not-checked").any(|note| note["message"].to_string().contains("ORC"))
    );
}

#[test]
fn other_targets_are_not_checked() {
    for name in ["arm", "ppc64", "ppc64le", "s390x", "other-mips"] {
        let report = Report::of(&fixture(format!("tables/targets/{name}.so")));
        assert_eq!((report.agree, report.disagree), (0, 0), "{name}");
        let note = report.with("kind", "not-checked").next().expect("a note gives the reason");
        assert!(note["message"].to_string().contains("does not follow"), "{note}");
    }
}
