//! The known hard cases. Each one's `expect.md` says how its answer was confirmed.

use serde_json::json;
use unwind_test_support::{files_in, fixture};

use crate::{Report, symbols};

#[test]
fn only_the_wrong_cases_draw_errors() {
    for path in
        ["cases", "lessons"].into_iter().flat_map(|folder| files_in(fixture(folder), ".elf"))
    {
        let expected: &[u64] = match path.to_string_lossy() {
            name if name.contains("missing-cfi-after-push") => &[0x4000ca],
            name if name.contains("cfa-offset-after-expression") => &[0x4000ca],
            name if name.contains("v2-wrong") => &[0x40019f],
            _ => &[],
        };
        assert_eq!(Report::of(&path).error_addresses(), expected, "{path:?}");
    }
}

#[test]
fn an_error_names_the_instruction_the_truth_and_the_fix() {
    let report = Report::of(&fixture("cases/missing-cfi-after-push/case.elf"));
    let error = report.with("severity", "error").next().expect("there is an error");
    assert_eq!(error["kind"], "cfa-mismatch");
    assert_eq!(error["function"], "forgetful");
    assert_eq!(error["blamed"], "0x4000c9");
    assert_eq!(error["message"], "after push rbx the CFA is rsp+24, but the table says rsp+16");
    assert_eq!(error["fix"], ".cfi_adjust_cfa_offset 8; .cfi_offset rbx, -24");
    let reverse = json!({ "before": "0x4000d0", "directives": [".cfi_adjust_cfa_offset -8", ".cfi_restore rbx"] });
    assert_eq!(error["edits"][1], reverse);
    assert_eq!((report.agree, report.disagree, report.not_checked), (1, 1, 1));
}

#[test]
fn structural_faults_are_warnings() {
    let cases: &[(&str, &str, Option<&str>)] = &[
        ("missing-cfi-after-push", "missing-fde", Some("no_fde")),
        ("exidx-covers-neighbour", "missing-fde", Some("undescribed")),
        ("cfa-offset-after-expression", "illegal-sequence", Some("after_register")),
        ("cfa-offset-after-expression", "illegal-sequence", Some("after_offset")),
        ("zero-length-fde", "empty-fde", Some("empty")),
        ("zero-length-fde", "stale-eh-frame-hdr", Some("real")),
        ("overlapping-fdes-at-zero", "leftover-fde", None),
        ("zero-terminator-mid-section", "early-terminator", None),
    ];
    for &(case, kind, symbol) in cases {
        let path = fixture(format!("cases/{case}/case.elf"));
        let pc = symbol.map(|symbol| format!("{:#x}", symbols(&path)[symbol]));
        let report = Report::of(&path);
        let found = report
            .with("kind", kind)
            .find(|finding| pc.as_ref().is_none_or(|pc| finding["pc"] == *pc));
        assert_eq!(
            found.map(|finding| &finding["severity"]),
            Some(&json!("warning")),
            "{case} {kind}"
        );
    }
}

#[test]
fn a_return_address_in_a_register_needs_sframe_3() {
    let report = Report::of(&fixture("lessons/return-address-in-register/case.elf"));
    let mut notes = report.with("kind", "not-expressible-in-sframe");
    let note = notes.find(|note| note["function"] == "ra_in_rbx").expect("there is a note");
    assert_eq!(note["pc"], "0x40016f");
    let message = note["message"].to_string();
    assert!(
        message.contains("only SFrame 3")
            && message.contains("in rbx")
            && message.contains("innermost")
    );
}

#[test]
fn sframe_from_ordinary_code_agrees_with_dwarf() {
    for name in
        ["x86_64-v2.so", "x86_64-v3.so", "x86_64-v3.o", "aarch64-v2-pcrel.so", "lld-mixed.so"]
    {
        let report = Report::of(&fixture("tables/sframe").join(name));
        assert_eq!(report.with("kind", "table-mismatch").count(), 0, "{name}");
        assert!(report.agree > 0, "{name}");
    }
}
