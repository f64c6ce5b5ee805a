//! Puts the checker's directives into a compiler's code, and lets execution judge the result.

use std::collections::BTreeMap;

use serde_json::Value;
use unwind_test_support::{Target, all_targets, hex, target};

use crate::compiling::{Build, compile, is_ehabi, is_instruction};
use crate::execution::{Cpu, Recording};
use crate::{Report, symbols};

/// A cold part without directives cannot be followed alone.
const FLAGS: &str = "-O2 -fno-pic -fstack-clash-protection -fno-reorder-blocks-and-partition";

/// Applies the edits to the lines that `program` was built from, with its instructions labelled.
fn apply<'a>(
    lines: &[String],
    labels: &BTreeMap<String, u64>,
    edits: impl Iterator<Item = &'a Value>,
) -> Vec<String> {
    let line_at: BTreeMap<u64, usize> = labels
        .iter()
        .filter_map(|(name, &address)| Some((address, name.strip_prefix("line_")?.parse().ok()?)))
        .collect();
    let mut lines = lines.to_vec();
    for edit in edits {
        let directives = edit["directives"]
            .as_array()
            .expect("an edit has directives")
            .iter()
            .filter_map(Value::as_str);
        let inner: Vec<_> = directives.filter(|directive| !directive.ends_with("proc")).collect();
        let (before, inner) = (hex(&edit["before"]), inner.join("; "));
        // What goes before padding goes after the last instruction.
        match line_at.range(..=before).next_back() {
            Some((&address, &line)) if address == before => {
                lines[line].insert_str(0, &format!("{inner}; "))
            }
            Some((_, &line)) => lines[line] += &format!("; {inner}"),
            None => assert_eq!(inner, ""),
        }
    }
    lines
}

fn labelled(lines: &[String]) -> Vec<String> {
    let label = |(at, line): (usize, &String)| match is_instruction(line) {
        true => format!("line_{at}: {line}"),
        false => line.clone(),
    };
    lines.iter().enumerate().map(label).collect()
}

/// Drops the lines that `is_dropped` picks, mends the rest, and requires every step to unwind.
fn mend(key: &str, is_dropped: impl Fn(&str) -> bool, kept: impl Fn(&str) -> bool) {
    let mut lines = compile(target(key), FLAGS);
    lines.retain(|line| !is_ehabi(line));
    let (build, original) = (Build::new(key), labelled(&lines));
    let without = |is_gone: &dyn Fn(&str) -> bool| -> Vec<_> {
        original
            .iter()
            .map(|line| if is_gone(line) { String::new() } else { line.clone() })
            .collect()
    };
    let program = build.link(&without(&is_dropped)).expect("the code assembles");
    let (report, labels) = (Report::of(&program), symbols(&program));
    let findings = report
        .findings
        .iter()
        .filter(|finding| finding["function"] != "_start" && finding["function"] != "exit_now");
    let edits: Vec<_> =
        findings.filter_map(|finding| finding["edits"].as_array()).flatten().collect();
    assert!(edits.len() > 30, "{key}: {} edits", edits.len());

    let mended =
        apply(&without(&|line| is_dropped(line) && !kept(line)), &labels, edits.into_iter());
    let program =
        build.link(&mended).unwrap_or_else(|| panic!("gas takes the directives for {key}"));
    let wrong =
        Recording::of(Cpu::named(key), &program).judge(&program).expect("gimli reads the table");
    assert!(wrong.all.is_empty(), "{key}: {:x?}", wrong.all);
    assert_eq!(Report::of(&program).error_addresses(), [0; 0], "{key}");
}

#[test]
#[ignore = "live: needs the cross gccs and qemu-user"]
fn the_directives_for_functions_with_no_fde_unwind_at_every_step() {
    for Target { key, .. } in all_targets() {
        mend(key, |line| line.starts_with(".cfi_"), |line| line.ends_with("proc"));
    }
}

#[test]
#[ignore = "live: needs the cross gccs and qemu-user"]
fn the_fixes_for_empty_fdes_unwind_at_every_step() {
    for Target { key, .. } in all_targets() {
        mend(key, |line| line.starts_with(".cfi_") && !line.ends_with("proc"), |_| false);
    }
}
