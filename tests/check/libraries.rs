//! Debian's own stripped libraries and kernel modules. `docs/check.md` lists their real faults.

use unwind_test_support::{TARGETS, kernels};

use crate::Report;

#[test]
#[ignore = "live: needs the C and C++ libraries of every target"]
fn nearly_all_functions_with_a_table_are_checked_and_right_at_calls() {
    for target in TARGETS {
        for name in ["libc.so.6", "libstdc++.so.6"] {
            let report = Report::of(&target.library(name));
            let Report { agree, disagree, not_checked, .. } = report;
            let notes = report.with("kind", "not-checked");
            let left = notes
                .filter(|it| !it["message"].to_string().contains("cannot be unwound"))
                .count() as u64;
            let key = target.key;
            println!(
                "{key} {name}: {agree} agree, {disagree} disagree, {left} left of {not_checked}"
            );
            assert!(agree > 600 && left * 100 <= agree && disagree * 40 <= agree, "{key} {name}");
            assert_eq!(report.with("impact", "calls").next(), None, "{key} {name}");
        }
    }
}

/// objtool has checked them.
#[test]
#[ignore = "live: needs the kernels"]
fn orc_agrees_with_the_code_that_it_was_made_from() {
    for kernel in kernels() {
        let names = ["modules/overlay.ko", "modules/overlay.ko.xz"];
        let module = names.map(|name| kernel.join(name)).into_iter().find(|path| path.exists());
        let report = Report::of(&module.expect("the kernel has that module"));
        assert!(report.disagree == 0 && report.agree > 20 * report.not_checked, "{kernel:?}");
    }
}
