//! Calls into other files, and the other ways in which a run ends. The answers follow from C.

use unwind_protocol::TargetName;
use unwind_test_support::{Run, Scratch, TARGETS, check_each};

use crate::building::compile;
use crate::run;

/// A function, its argument, how its run ends, and its result if C fixes that.
const CASES: [(&str, &str, &str, Option<&str>); 19] = [
    ("prints", "4", "returned", Some("0x6")),
    ("copies", "9", "returned", Some("0x9")),
    ("survives", "4", "returned", Some("0x5")),
    ("length", "\"hello\"", "returned", Some("0x5")),
    ("reads", "[8]", "returned", Some("0x0")),
    ("takes_result", "4", "returned", None),
    ("tail", "4", "returned", None),
    ("lends", "4", "returned", None),
    ("lent_before", "4", "returned", None),
    ("exposes", "4", "returned", None),
    ("is_called_back", "4", "returned", None),
    ("counts", "4", "returned", None),
    ("sets_imported", "4", "returned", None),
    ("lends_a_buffer", "4", "returned", None),
    ("passes_hooks", "4", "returned", None),
    ("halves", "4", "returned", None),
    ("branches", "4", "unknown-branch", None),
    ("leaves", "4", "never-returns", None),
    ("spins", "0", "step-limit", None),
];

#[test]
#[ignore = "live: needs the compilers"]
fn what_another_file_may_change_is_unknown_and_the_rest_is_kept() {
    let builds =
        TARGETS.into_iter().flat_map(|target| ["-O0", "-O2"].map(|level| (target.key, level)));
    check_each(builds, |&(key, level)| {
        let (folder, target) = (Scratch::new(), unwind_test_support::target(key));
        let object = compile(
            &folder,
            target,
            "gcc",
            "outside.c",
            &format!("{level} -fPIC -fno-semantic-interposition"),
        );
        let library = folder.join("outside.so");
        target.tool("gcc").args(["-shared", "-o"]).arg(&library).arg(&object).succeed();

        let mut failures = String::new();
        for (file, (function, argument, reason, result)) in
            [&library, &object].into_iter().flat_map(|file| CASES.map(|case| (file, case)))
        {
            let (lines, end) = run(file, function, &["--arg", argument, "--steps", "2000"]);
            let has_depth =
                reason != "returned" || lines.last().is_some_and(|last| last["depth"] == 0);
            if end["stop"]["reason"] != reason || end["result"].as_str() != result || !has_depth {
                failures += &format!("\n{:?} {function}: {end}", file.file_name());
            }
        }
        failures.is_empty().then_some(()).ok_or(failures)
    });
}

#[test]
#[ignore = "live: needs gcc"]
fn endless_recursion_and_a_null_pointer_end_the_run() {
    let folder = Scratch::new();
    let object = compile(&folder, TARGETS[0], "gcc", "outside.c", "-O1");
    assert_eq!(run(&object, "sinks", &["--arg", "1"]).1["stop"]["reason"], "stack-overflow");
    assert_eq!(run(&object, "reads", &["--arg", "0"]).1["stop"]["reason"], "fault");
}

#[test]
fn an_instruction_that_the_playground_cannot_encode_ends_the_run() {
    let folder = Scratch::new();
    let thumb = (TargetName::from_key("arm").unwrap(), ".syntax unified\n.thumb\n.thumb_func\n");
    for (target, preamble) in TargetName::ALL.map(|it| (it, "")).into_iter().chain([thumb]) {
        let source = format!("{preamble}f:\n nop\n nonesuch\n nop\n nop\n");
        let object = folder.write("f.o", unwind_asm::assemble(&source, target).elf.unwrap());
        let (lines, end) = run(&object, "f", &[]);
        let reason = end["stop"]["reason"].as_str().unwrap();
        assert!(["unsupported", "trap"].contains(&reason) && lines.len() == 2, "{target:?}: {end}");
    }
}

#[test]
#[ignore = "live: needs gcc"]
fn a_resolver_is_not_taken_for_its_function() {
    let folder = Scratch::new();
    let source = "static int one(void) { return 1; }\nstatic void *pick(void) { return one; }\n\
        int picked(void) __attribute__((ifunc(\"pick\")));\n";
    let (source, library) = (folder.write("picked.c", source), folder.join("picked.so"));
    TARGETS[0].tool("gcc").args(["-shared", "-fPIC", "-o"]).arg(&library).arg(source).succeed();
    let message = |name| run(&library, name, &[]).1["stop"]["message"].to_string();
    assert!(message("picked").contains("resolver") && !message("one").contains("resolver"));
}
