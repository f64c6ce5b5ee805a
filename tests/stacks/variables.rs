//! Source lines, parameters and locals.

use std::path::Path;

use serde_json::{Value, json};
use unwind_test_support::{Run, Scratch, files_in, fixture};

use crate::frames::*;

/// How the scopes of a core's frames differ from gdb's.
pub fn differences(core: &Path) -> Vec<String> {
    let walk = json(unwind(core).arg(core.with_file_name("program")).arg("--variables"));
    let expected = answers_for(core);
    assert_frames(&walk, &expected);
    let (mut differences, mut compared) = (Vec::new(), 0);
    for (frame, theirs) in list(&walk["frames"]).iter().zip(&expected) {
        let Some(scopes) = theirs["scopes"].as_array() else { continue };
        // gdb hides an inlined call that is stopped at its first instruction.
        let own = list(&frame["scopes"]);
        let own = &own[usize::from(frame["pc"] == expected[0]["pc"] && own.len() > scopes.len())..];
        let places = |scopes: &[Value]| {
            Vec::from_iter(scopes.iter().map(|scope| json!([scope["function"], scope["line"]])))
        };
        assert_eq!(places(own), places(scopes), "{}", core.display());
        for (ours, theirs) in own.iter().zip(scopes) {
            let named = |scope: &Value, name: &Value| {
                list(&scope["variables"]).iter().find(|variable| variable["name"] == *name).cloned()
            };
            for variable in list(&ours["variables"]).iter().chain(list(&theirs["variables"])) {
                let name = &variable["name"];
                let (found, wanted) = (named(ours, name), named(theirs, name));
                compared += 1;
                if !found
                    .as_ref()
                    .zip(wanted.as_ref())
                    .is_some_and(|(found, wanted)| agrees(found, wanted))
                {
                    differences.push(format!(
                        "{}: {} is not {}",
                        core.display(),
                        json!(found),
                        json!(wanted)
                    ));
                }
            }
        }
    }
    assert!(compared > 50);
    differences.sort();
    differences.dedup();
    differences
}

fn agrees(ours: &Value, gdb: &Value) -> bool {
    // The source gives these two. gdb's Python takes an array's length from the wrong frame, and
    // gdb does not follow clang's tail calls on AArch64.
    match ours["name"].as_str() {
        Some("varying") => return ours["value"] == "{7, 8, 9}" || !ours["unknown"].is_null(),
        Some("small") if gdb["value"] == "<optimized out>" && ours["value"] == "200 '\\310'" => {
            return true;
        }
        _ => {}
    }
    // gdb gives up on clang's mixed types, and misreads a piece that is wider than its value.
    let is_confused = !gdb["error"].is_null() || gdb["value"].to_string().contains("= <synthetic");
    let is_elsewhere = !gdb["address"].is_null() && ours["address"] != gdb["address"];
    is_confused || comparable(ours) == comparable(gdb) && !is_elsewhere
}

/// gdb has two words for an unknown value, and follows ppc64's function descriptors.
fn comparable(variable: &Value) -> String {
    let value = variable["value"].as_str().expect("a value is text");
    let value = value.strip_prefix('@').and_then(|rest| rest.split(':').next()).unwrap_or(value);
    value.replace("<unavailable>", "<unknown>").replace("<optimized out>", "<unknown>")
}

#[test]
fn recorded_variables_equal_gdbs() {
    let cores = files_in(recorded(""), "variables.core.gz");
    assert_eq!(cores.len(), 5);
    assert_none(cores.iter().flat_map(|core| differences(core)));
}

#[test]
fn a_variable_has_its_type_and_location() {
    let core = recorded("x86_64-bare-kernel-variables/variables.core.gz");
    let text =
        unwind(&core).arg(core.with_file_name("program")).arg("--variables").succeed().stdout;
    for line in [
        "inlined in innermost at variables.c:30",
        "place = 0x0  (long int *; in rdi)",
        "grid = {{1, 2, 3}, {4, 5, -6}}  (int [2][3]; at CFA-",
        "(long int (*)(); worked out, not stored)",
        "arguments = <optimized out>  (char **; the compiler kept no copy of it here)",
    ] {
        assert_says(&text, line);
    }
}

#[test]
fn a_variable_length_array_has_its_length() {
    let core = recorded("x86_64-bare-kernel-variables-O0/variables.core.gz");
    let mut command = unwind(&core);
    command.arg(core.with_file_name("program")).arg("--variables");
    assert_says(command.succeed().stdout, "varying = {7, 8, 9}");
}

fn variables_at(program: &str, pc: u64, rdi: u64) -> Value {
    let scenario = json!({"version": 1, "registers": {"pc": pc, "rsp": "0x7000", "rdi": rdi}});
    let scratch = Scratch::new();
    let walk = json(
        unwind(scratch.write("stack", scenario.to_string()))
            .arg(fixture(program))
            .arg("--variables"),
    );
    let variables = list(&walk["frames"][0]["scopes"][0]["variables"]).iter();
    variables.map(|variable| (variable["name"].as_str().unwrap(), variable.clone())).collect()
}

#[test]
fn typed_operations_work_at_any_width() {
    let rdi = 0x1122_3388_5566_7788_u64;
    let found = variables_at("stacks/widths.elf", 0x1000, rdi);
    let cases = [
        ("three_bytes", 0x66_7788.to_string()),
        ("five_bytes", (0x88_5566_7788_i64 - (1 << 40)).to_string()),
        ("twenty_bytes", "730750818665451459101842416358141509827966271488".to_owned()),
        ("product", (u128::from(rdi).pow(2) >> 64).to_string()),
        ("by_bit_size", "1".to_owned()),
    ];
    for (name, value) in cases {
        assert_eq!(found[name]["value"], value, "{name}");
    }
    assert_says(&found["no_width"]["unknown"], "unknown width");
    assert_says(&found["endless"]["unknown"], "more than 20000 steps");
}

#[test]
fn clangs_odd_integers_are_truncated_as_the_source_says() {
    let found = variables_at("lessons/odd-base-types/case.elf", 0x1500, 0x1122_3388_5566_7788);
    for name in ["a", "b", "c"] {
        assert_eq!(found[name]["value"], 0x66_7788.to_string(), "{name}");
    }
}
