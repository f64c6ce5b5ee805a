//! Fresh programs with each target's real run-time. gdb saw which landing pads ran.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use unwind_test_support::{Run, Scratch, check_each, fixture, target};

use crate::{throw, throw_from_link, unwindx};

/// Each scene that terminates, the reason, and the function that was written to be the cause.
const FAILURES: [(&str, &str, Option<&str>); 9] = [
    ("no_handler", "no-handler", None),
    ("rethrown_unhandled", "no-handler", None),
    ("in_thread", "no-handler", None),
    ("noexcept_direct", "noexcept", Some("promises")),
    ("noexcept_after_cleanup", "noexcept", Some("promises")),
    ("noexcept_with_try", "noexcept", Some("promises_and_catches")),
    ("not_allowed", "noexcept", Some("specifies")),
    ("c_no_tables", "no-unwind-data", Some("c_without_tables")),
    ("c_debug_frame", "no-unwind-data", Some("c_with_debug_frame")),
];

/// A stripped program and a link are tried on these.
const SAMPLE: [&str; 6] = [
    "library_base",
    "virtual_base",
    "pointer_to_base",
    "noexcept_with_try",
    "c_cleanup",
    "c_no_tables",
];

/// Each is left to end the program, with the type that it throws.
const CRASHES: [(&str, &str); 6] = [
    ("no_handler", "Late"),
    ("rethrown_unhandled", "Late"),
    ("in_thread", "Late"),
    ("noexcept_after_cleanup", "Late"),
    ("not_allowed", "int"),
    ("c_no_tables", "int"),
];

struct Recording {
    folder: Scratch,
    libraries: Vec<PathBuf>,
    answers: serde_json::Map<String, Value>,
}

impl Recording {
    fn new(build: &str, crashes: &[&str]) -> Self {
        let folder = Scratch::new();
        let mut recorder = Command::new("python3");
        recorder
            .arg(fixture("throws/record.py"))
            .arg(folder.path())
            .arg(build)
            .args(crashes)
            .succeed();

        let target = target(build.split('-').next().unwrap());
        let names = ["libstdc++.so.6", "libgcc_s.so.1", "libc.so.6"].into_iter();
        let libraries =
            names.filter(|_| !build.contains("static")).map(|it| target.library(it)).collect();
        let answers = serde_json::from_slice(&fs::read(folder.join("answers")).unwrap()).unwrap();
        Self { folder, libraries, answers }
    }

    fn arguments(&self, stack: &str, program: &str) -> Vec<PathBuf> {
        [vec![self.folder.join(stack), self.folder.join(program)], self.libraries.clone()].concat()
    }

    fn at_throw(&self, scene: &str, program: &str) -> Vec<PathBuf> {
        self.arguments(&format!("{scene}.json"), program)
    }

    /// The outcome, and each pad with its stack pointer, its selector and the registers that calls keep.
    fn agrees(&self, scene: &str, ours: &Value) -> Result<(), String> {
        let real = &self.answers[scene];
        let [our_pads, real_pads] = [ours, real].map(|it| it["landing_pads"].as_array().unwrap());
        let is_same = |(ours, real): (&Value, &Value)| {
            let mut registers = real["registers"].as_object().unwrap().iter();
            (&ours["pc"], &ours["sp"]) == (&real["pc"], &real["sp"])
                && registers.all(|(name, value)| ours["registers"][name]["value"] == *value)
        };

        let agrees = ours["outcome"] == real["outcome"]
            && our_pads.len() == real_pads.len()
            && our_pads.iter().zip(real_pads).all(is_same);
        agrees.then_some(()).ok_or_else(|| format!("gdb saw {real}, but we say {ours}"))
    }

    fn decider(&self, scene: &str) -> (Value, Value) {
        match FAILURES.iter().find(|(name, ..)| *name == scene) {
            Some((_, reason, function)) => (json!(reason), json!(function)),
            None => {
                let handler = self.answers[scene]["landing_pads"].as_array().unwrap().last();
                (Value::Null, handler.unwrap()["function"].clone())
            }
        }
    }

    fn has_decider(&self, scene: &str, ours: &Value) -> Result<(), String> {
        let whole = |name: &Value| json!(name.as_str().map(|name| name.trim_end_matches(".cold")));
        let (reason, function) = self.decider(scene);
        let agrees = ours["reason"] == reason && whole(&ours["function"]) == whole(&function);
        agrees
            .then_some(())
            .ok_or_else(|| format!("expected {reason} in {function}, but we say {ours}"))
    }
}

fn check_build(build: &str) {
    let crashes = Vec::from_iter(CRASHES.iter().map(|(scene, _)| *scene).chain([
        "by_hand",
        "while_unwinding",
        "in_cleanup",
        "in_handler",
    ]));
    let recording = Recording::new(build, &crashes);
    assert_eq!(recording.answers.len(), 32, "gdb saw every scene");

    check_each(recording.answers.keys(), |scene| {
        let ours = throw(&recording.at_throw(scene, "program"), &[]);
        recording.agrees(scene, &ours).and_then(|()| recording.has_decider(scene, &ours))
    });
    check_each(SAMPLE, |scene| {
        let stripped = recording.at_throw(scene, "stripped/program");
        recording.agrees(scene, &throw(&stripped, &[]))?;
        recording
            .agrees(scene, &throw_from_link(&stripped, &[]))
            .map_err(|why| format!("link: {why}"))
    });

    check_each(CRASHES, |(scene, thrown)| {
        let arguments = recording.arguments(&format!("{scene}.core"), "program");
        for mut ours in [throw(&arguments, &[]), throw_from_link(&arguments, &[])] {
            // On ARM, clang's `__clang_call_terminate` loses its return address.
            if build.starts_with("arm-clang") && *scene == "noexcept_after_cleanup" {
                assert_eq!(ours["function"].take(), Value::Null);
                ours["function"] = json!("promises");
            }
            recording.has_decider(scene, &ours)?;
            (ours["type"] == *thrown)
                .then_some(())
                .ok_or_else(|| format!("{thrown} was thrown: {ours}"))?;
        }
        Ok(())
    });
    let stripped = throw(&recording.arguments("no_handler.core", "stripped/program"), &[]);
    assert_eq!([&stripped["type"], &stripped["reason"]], ["Late", "no-handler"]);

    // Two exceptions are in flight, and the destructor's is the one that ends the program.
    let second = throw(&recording.arguments("while_unwinding.core", "program"), &[]);
    assert_eq!([&second["type"], &second["reason"]], ["Late", "noexcept"]);

    for (scene, words) in
        [("in_cleanup", "no handler had taken"), ("in_handler", "while a handler")]
    {
        let ours = throw(&recording.arguments(&format!("{scene}.core"), "program"), &[]);
        assert_eq!([&ours["type"], &ours["outcome"]], ["int", "terminate"], "{ours}");
        assert!(ours["message"].as_str().unwrap().contains(words), "{ours}");
    }

    let by_hand = unwindx("throw", &recording.arguments("by_hand.core", "program"), &[]);
    assert!(by_hand.expect_status(2).stderr.contains("called std::terminate itself"));
}

macro_rules! builds {
    ($($name:ident: $build:literal,)*) => {$(
        #[test]
        #[ignore = "live: needs g++ and clang++ for the target, qemu-user and gdb-multiarch"]
        fn $name() {
            check_build($build);
        }
    )*};
}

builds! {
    x86_64_gcc_dynamic: "x86_64-gcc-pie",
    x86_64_clang_static: "x86_64-clang-static",
    aarch64_gcc_static: "aarch64-gcc-static",
    aarch64_clang_dynamic: "aarch64-clang-fixed-O0",
    arm_gcc_dynamic: "arm-gcc-pie",
    arm_clang_static: "arm-clang-static",
}

#[test]
#[ignore = "live: needs g++ and gdb-multiarch"]
fn a_missing_or_stale_index_ends_the_search() {
    for (build, function, cure) in [
        ("x86_64-gcc-pie-noindex", "_Z5raiseIiEvv", "--eh-frame-hdr"),
        ("x86_64-gcc-pie-stale", "outer", "libunwind"),
    ] {
        let recording = Recording::new(build, &[]);
        check_each(SAMPLE, |scene| {
            recording.agrees(scene, &throw(&recording.at_throw(scene, "program"), &[]))
        });

        let arguments = recording.at_throw("no_conversion", "program");
        for ours in [throw(&arguments, &[]), throw_from_link(&arguments, &[])] {
            assert_eq!(recording.agrees("no_conversion", &ours), Ok(()));
            assert_eq!([&ours["reason"], &ours["function"]], ["no-unwind-data", function]);
            assert!(ours["advice"].as_str().unwrap().contains(cure), "{ours}");
        }
    }
}

#[test]
#[ignore = "live: needs rustc and gdb-multiarch"]
fn a_rust_panic_is_caught_and_then_may_not_unwind() {
    let recording = Recording::new("x86_64-rustc", &[]);
    let cases = [("0", "program"), ("1", "program"), ("0", "stripped/program")];
    check_each(cases, |(scene, program)| {
        let ours = throw(&recording.at_throw(scene, program), &[]);
        assert_eq!(ours["type"], "Rust panic");
        recording.agrees(scene, &ours)
    });
    assert_eq!(
        [&recording.answers["0"]["outcome"], &recording.answers["1"]["outcome"]],
        ["caught", "terminate"]
    );
}
