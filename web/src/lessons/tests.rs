//! Reads the lessons that ship with the site, as the page does.

use std::path::PathBuf;

use super::probe::{Edit, Probe};
use crate::state::lesson::Lesson;

/// Links to these are out in the world. Add new steps; never rename or remove one.
const PUBLISHED: &str = "cfa: call push rows saved walk
    bytes: directives opcodes cie state
    methods: chain omitted sframe orc compare
    signals: noreturn context exact nop
    bug: symptom find checker silent
    sframe: register flexible wrong second-stack
    arm: bare rules chain edges
    types: convert name widths
    ppc64: chain link leaf virtual elfv2
    hook: address value luck optimised";

fn site(path: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "lessons/site", path].iter().collect()
}

fn read(name: &str, file: &str) -> Lesson {
    let text = std::fs::read_to_string(site(&format!("{file}.md"))).unwrap();
    Lesson::parse(name, &text).unwrap_or_else(|| panic!("{file}.md is no lesson"))
}

fn lessons() -> Vec<Lesson> {
    read("", "index").steps.iter().map(|entry| read(&entry.slug, &entry.slug)).collect()
}

#[test]
fn every_published_link_still_leads_to_a_step() {
    let lessons = lessons();
    for (lesson, steps) in PUBLISHED.lines().map(|line| line.trim().split_once(": ").unwrap()) {
        for slug in steps.split(' ').map(|step| format!("{lesson}.{step}")) {
            assert!(lessons.iter().any(|lesson| lesson.position(&slug).is_some()), "{slug}");
        }
    }
}

#[test]
fn every_step_has_its_files_and_a_whole_exercise_or_none() {
    for step in lessons().iter().flat_map(|lesson| &lesson.steps) {
        for (folder, name) in step.files() {
            assert!(site(folder).join(&name).is_file(), "{}: {name}", step.slug);
        }
        let parts = [
            step.field("ask").and_then(Probe::parse).is_some(),
            step.field("edit").and_then(Edit::parse).is_some(),
            step.field("answer").is_some_and(|answer| !answer.is_empty()),
            !step.attempt.is_empty(),
            !step.why.is_empty(),
        ];
        assert!(parts == [true; 5] || parts == [false; 5], "{}: {parts:?}", step.slug);
    }
}
