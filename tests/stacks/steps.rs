//! A program stopped at every instruction, against a record of its real calls and returns.

use std::path::Path;

use unwind_protocol::Address;
use unwind_protocol::scenario::Method;
use unwind_stack::{Layout, scenario_file};
use unwind_test_support::hex;
use unwind_walk::Process;

use crate::cores::open;
use crate::frames::*;

pub fn check(record: &Path) {
    let program = open(&record.with_file_name("program"));
    let target = program.image.target;
    let steps = answers(record);
    assert!(steps.len() > 200 && steps.iter().any(|step| list(&step["callers"]).len() >= 6));
    for step in steps {
        let scenario = scenario_file::parse(&step["scenario"].to_string(), None).unwrap();
        let capture = unwind_stack::open(&scenario.source, None, &[target]).unwrap();
        let layout =
            Layout::new(&capture, std::slice::from_ref(&program), &scenario.load_addresses);
        let walk = Process::new(capture, layout).walk(Method::Auto);
        let (callers, at) = (list(&step["callers"]), &step["scenario"]["registers"]["pc"]);
        // gcc's table for a realigned frame goes on reading through rbp after popping it.
        let place = program.name_of(Address(hex(at))).unwrap();
        let rbp = step["scenario"]["registers"].get("rbp");
        if place.name == "realigned"
            && place.offset > 32
            && rbp == Some(&callers[0]["registers"]["rbp"])
        {
            continue;
        }
        // The record starts in main, which has a caller too.
        assert!(walk.frames.len() > callers.len() + 1, "at {at}: {:?}", walk.stop);
        for (frame, real) in walk.frames[1..].iter().zip(callers) {
            assert_eq!(
                (frame.pc, frame.sp()),
                (hex(&real["pc"]), Some(hex(&real["sp"]))),
                "at {at}"
            );
            for (name, value) in real["registers"].as_object().unwrap() {
                let found = frame.register(target.register(name).unwrap()).value();
                assert_eq!(found, Some(hex(value)), "{name} of {:#x}, at {at}", frame.pc);
            }
        }
    }
}

#[test]
fn x86_64_is_right_at_every_instruction() {
    check(&recorded("x86_64-bare-kernel/returns.jsonl.gz"));
}

#[test]
fn aarch64_with_signed_returns_is_right_at_every_instruction() {
    check(&recorded("aarch64-bare-pac/returns.jsonl.gz"));
}
