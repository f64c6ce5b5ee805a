//! Reads the lessons that ship with the site, as the page does.

use std::path::PathBuf;

use unwind_protocol::explore::{ListTerms, Term};
use unwind_protocol::message::Query;

use crate::state::course::GALLERY;
use crate::state::course::lesson::Lesson;
use crate::state::course::task::Task;

/// Links to these are out in the world. Add new steps; never rename or remove one.
const PUBLISHED: &str = "call: push call ret frames
    cfa: call push rows saved walk future
    bytes: directives opcodes cie state
    methods: chain omitted sframe orc compare
    signals: noreturn context exact nop
    bug: symptom find checker run silent
    throw: search unhandled noexcept table
    write: push pointer aarch64 riscv
    sframe: register flexible wrong second-stack
    arm: bare rules chain edges
    types: convert name widths
    ppc64: chain grow link leaf virtual elfv2
    hook: address value luck optimised finish
    gallery: alloca realign tail-call signal exception fault wrong
    gallery: x86-64 i386 aarch64 arm ppc64 ppc64le riscv32 riscv64 s390x";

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
        let parts = [Task::of(step).is_some(), !step.attempt.is_empty(), !step.why.is_empty()];
        assert!(parts == [true; 3] || parts == [false; 3], "{}: {parts:?}", step.slug);
        assert!(Task::of(step) != Some(Task::Write) || !step.hint.is_empty(), "{}", step.slug);
    }
}

#[test]
fn the_list_names_each_lessons_steps() {
    for entry in read("", "index").steps.iter().filter(|entry| entry.slug != GALLERY) {
        let steps = read("", &entry.slug).steps;
        let names: Vec<_> = steps.iter().map(|step| step.slug.as_str()).collect();
        assert_eq!(entry.field("steps"), Some(&*names.join(" ")));
    }
}

#[test]
fn the_glossary_finds_every_name_in_the_lessons() {
    let answer = unwind_views::Engine::default().answer(ListTerms { with_names: true }.into());
    let terms = ListTerms::answer(answer.unwrap()).unwrap();
    let first_found = |name: &str| Term::search(&terms, name).first().map(|term| &*term.title);

    let titles =
        [("DW_CFA_offset", "DW_CFA_offset"), ("PC-1", "PC−1"), ("static link", "Static link")];
    for (name, title) in titles.into_iter().chain([(".cfi_offset", ".cfi_offset")]) {
        assert_eq!(first_found(name), Some(title));
    }
    assert_eq!(first_found("DW_OP_nonesuch"), None);

    for lesson in lessons() {
        let text = std::fs::read_to_string(site(&format!("{}.md", lesson.name))).unwrap();
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.');
        let names = words.filter(|word| word.starts_with("DW_") || word.starts_with(".cfi_"));
        for name in names.map(|name| name.trim_end_matches('.')) {
            assert!(first_found(name).is_some(), "{name}, in {}", lesson.name);
        }
    }
}
