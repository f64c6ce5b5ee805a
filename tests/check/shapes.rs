//! Hand-written frames, whose sources name each function's verdict and each error's address.

use std::collections::BTreeSet;

use unwind_test_support::{Run, files_in, fixture};

use crate::{Report, check, symbols};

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
    for name in ["x86_64", "i386", "aarch64", "arm", "ppc64", "ppc64le", "riscv64", "s390x"] {
        for file in [format!("targets/{name}.so"), format!("targets/{name}.o")] {
            let report = Report::of(&fixture("tables").join(&file));
            let notes = report.with("kind", "not-checked").map(|note| note["function"].to_string());
            assert_eq!(notes.filter(|name| !name.contains("pc_thunk")).count(), 0, "{file}");
            // These are GCC's own faults. `mutation` confirms them by execution.
            for error in report.with("severity", "error") {
                let found = (name, error["function"].as_str().unwrap());
                assert!(
                    [("x86_64", "realigned"), ("arm", "large_frame")].contains(&found),
                    "{error}"
                );
            }
            assert!(report.agree > 0, "{file}");
        }
    }
}

#[test]
fn a_cpu_with_no_calling_convention_is_not_checked_and_that_is_said_first() {
    let path = fixture("tables/targets/other-mips.so");
    let report = Report::of(&path);
    assert_eq!((report.agree, report.disagree), (0, 0));
    let printed = check().arg(path).succeed().stdout;
    let first = printed.lines().next().unwrap_or_default();
    assert!(
        first.contains("(100%) were not checked") && first.contains("does not follow"),
        "{first}"
    );
}
