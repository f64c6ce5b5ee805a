//! Debian's own stripped libraries. `docs/check.md` lists the faults that they really have.

use unwind_test_support::target;

use crate::Report;

const LIBRARIES: [&str; 4] = ["libc.so.6", "libm.so.6", "libstdc++.so.6", "libgomp.so.1"];

#[test]
#[ignore = "live: needs the C and C++ libraries of x86-64 and AArch64"]
fn nearly_all_functions_are_checked_and_agree() {
    for key in ["x86_64", "aarch64"] {
        for name in LIBRARIES {
            let Report { agree, disagree, not_checked, .. } =
                Report::of(&target(key).library(name));
            let all = agree + disagree + not_checked;
            println!("{key} {name}: {agree} agree, {disagree} disagree, {not_checked} not checked");
            assert!(
                all > 400 && not_checked * 100 <= all * 3 && disagree * 1000 <= all * 2,
                "{key} {name}"
            );
        }
    }
}
