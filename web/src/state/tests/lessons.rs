//! Lessons are marked by the state that is reached, and reopen where they were left.

use unwind_protocol::Address;
use unwind_protocol::run::Goal;
use unwind_protocol::stack::Home;

use super::samples::{STACK, dump};
use super::tab::{Tab, entry};
use crate::state::course::progress::{Grade, Record};
use crate::state::course::{GALLERY, Tone};
use crate::state::field::Field;
use crate::state::intent::{Direction, Intent, Learning, Move, RunChange, StackChange, Writing};
use crate::state::mode::Mode;
use crate::state::stride::Stride;

/// Where `plot` keeps `rbx` in `cfa.saved`, and a local of its own.
const SAVED_RBX: u64 = 0x40_007f_7fd0;
const LOCAL: u64 = 0x40_007f_7fc0;

impl Tab {
    pub fn at_step(slug: &str) -> Self {
        Self::visit(Default::default(), &format!("#v=1&view=lessons&lesson={slug}"))
    }

    pub fn learn(&mut self, learning: Learning) {
        self.act(Intent::Learn(learning));
    }

    pub fn set_word(&mut self, address: u64, text: &str) {
        self.change(entry(Field::At(Home::Word(address)), text));
    }

    pub fn step(&mut self, count: usize) {
        (0..count).for_each(|_| self.change(StackChange::Run(RunChange::Go(Goal::Step))));
    }

    pub fn tone(&self) -> Option<Tone> {
        self.page().course.attempt.mark.as_ref().map(|mark| mark.tone)
    }

    pub fn grade(&self, slug: &str) -> Option<Grade> {
        self.page().course.progress.grade(slug)
    }

    /// Offers this text, and gives the mark's words.
    pub fn offer(&mut self, text: &str) -> String {
        self.write(Writing::Type(text.into()));
        assert_eq!(self.tone(), None, "nothing is marked as it is typed");
        self.learn(Learning::Offer);
        self.page().course.attempt.mark.clone().unwrap().detail
    }
}

#[test]
fn a_slip_that_is_typed_back_does_no_harm() {
    let mut tab = Tab::at_step("cfa.saved");
    tab.learn(Learning::Choose(1));
    let return_address = tab.frames()[1];
    tab.set_word(SAVED_RBX + 8, "2a");
    tab.set_word(LOCAL, "2a");
    tab.set_word(SAVED_RBX, "2a");
    assert_eq!(tab.tone(), Some(Tone::Astray));

    tab.set_word(SAVED_RBX + 8, &format!("{return_address:x}"));
    assert_eq!((tab.tone(), tab.grade("cfa.saved")), (Some(Tone::Right), Some(Grade::Right)));
}

#[test]
fn a_right_choice_after_the_experiment_is_no_prediction() {
    let mut tab = Tab::at_step("cfa.saved");
    tab.set_word(SAVED_RBX, "2a");
    tab.learn(Learning::Choose(1));
    tab.learn(Learning::Show);
    assert_eq!((tab.tone(), tab.grade("cfa.saved")), (Some(Tone::Shown), Some(Grade::Missed)));
}

#[test]
fn a_stack_pasted_into_a_step_outlasts_a_reload_and_a_restart_can_be_undone() {
    for slug in ["cfa.saved", "cfa.push"] {
        let mut tab = Tab::at_step(slug);
        let (own, text) = (tab.frames(), dump(tab.frames()[0], &[1, 2, 3]));
        tab.change(StackChange::Paste(text.as_str().into()));
        tab.set_word(STACK, "2a");
        tab.reload();
        assert_eq!(tab.workspace().pasted_text(), Some(&*text));
        assert_eq!(tab.workspace().stack.scenario().edits.words[&STACK], 0x2a);

        tab.learn(Learning::Restart);
        assert_eq!((tab.workspace().pasted_text(), tab.frames()), (None, own));
        tab.undo();
        assert_eq!(tab.workspace().pasted_text(), Some(&*text));
    }
}

#[test]
fn the_word_that_holds_the_callers_stack_pointer_is_called_the_back_chain() {
    // In the recorded run, r1 of `outer` is 0x40007f7e80.
    let tab = Tab::at_step("ppc64.grow");
    let word = tab.words().into_iter().find(|word| word.address == 0x40_007f_7e80).unwrap();
    assert_eq!(word.label, "back chain");
}

#[test]
fn handing_in_tests_a_prediction() {
    let mut tab = Tab::at_step("cfa.saved");
    tab.learn(Learning::Choose(1));
    tab.learn(Learning::HandIn);
    assert_eq!(tab.tone(), Some(Tone::Right));
}

#[test]
fn the_playground_gets_what_the_student_wrote() {
    let mut tab = Tab::at_step("write.push");
    let text = tab.text() + "# mine\n";
    tab.write(Writing::Type(text.as_str().into()));
    tab.act(Intent::OpenInPlayground);
    assert_eq!((tab.page().mode, tab.text()), (Mode::Playground, text));
}

#[test]
fn a_choice_after_the_experiment_counts_only_when_it_is_offered() {
    let mut tab = Tab::at_step("cfa.saved");
    tab.set_word(SAVED_RBX, "2a");
    for position in [0, 1, 2] {
        tab.learn(Learning::Choose(position));
        assert_eq!(tab.tone(), None);
    }
    tab.learn(Learning::Show);
    tab.learn(Learning::Choose(1));
    assert_eq!((tab.tone(), tab.grade("cfa.saved")), (Some(Tone::Wrong), Some(Grade::Missed)));

    tab.learn(Learning::Restart);
    assert_eq!(tab.tone(), None);
    tab.learn(Learning::Choose(1));
    tab.learn(Learning::Show);
    assert_eq!(tab.grade("cfa.saved"), Some(Grade::Right));
}

#[test]
fn keys_pass_over_a_goal_without_reaching_it() {
    let (mut tab, goal) = (Tab::at_step("cfa.rows"), Address(0x4000c2));
    let mut passed = Vec::new();
    for _ in 0..8 {
        tab.act(Intent::Go(Move::Stride(Stride::ARROWS[0])));
        passed.extend(tab.workspace().pc());
        assert_eq!(tab.tone(), None);
    }
    assert!(passed.contains(&goal), "{passed:?}");
    tab.learn(Learning::Offer);
    assert_eq!(tab.tone(), Some(Tone::Wrong));
    tab.act(Intent::Go(Move::To(goal)));
    assert_eq!(tab.tone(), Some(Tone::Right));
}

#[test]
fn a_step_reopens_with_its_work() {
    let mut tab = Tab::at_step("cfa.saved");
    tab.learn(Learning::Choose(2));
    tab.set_word(LOCAL, "77");
    let is_whole = |tab: &Tab| {
        let words = &tab.workspace().stack.scenario().edits.words;
        (tab.page().course.attempt.work.choice, words.get(&LOCAL)) == (Some(2), Some(&0x77))
    };

    for mode in [Mode::Glossary, Mode::Playground] {
        tab.show(mode);
        tab.show(Mode::Lessons);
        assert!(is_whole(&tab), "{mode:?}");
    }
    tab.act(Intent::ShowLesson(Some("bytes".into())));
    tab.travel(-1);
    assert!(is_whole(&tab));

    let mut later = Tab::visit(tab.profile.clone(), "#v=1&view=lessons");
    let place = later.page().course.progress.get(Record::Place, "cfa").map(str::to_owned);
    later.act(Intent::ShowLesson(place));
    assert!(is_whole(&later));
}

#[test]
fn progress_from_the_last_release_still_counts() {
    let mut tab = Tab::new();
    let list = " bytes.cie cfa.call cfa.push cfa.rows cfa.saved cfa.walk cfa";
    tab.profile.borrow_mut().storage.insert("unwind-explorer.v1.lessons".into(), list.into());
    tab.show(Mode::Lessons);
    let grades = ["cfa.walk", "bytes.cie", "bytes.state"].map(|slug| tab.grade(slug));
    assert_eq!(grades, [Some(Grade::Right), Some(Grade::Right), None]);
}

#[test]
fn the_checker_marks_directives() {
    let mut tab = Tab::at_step("write.push");
    let given = tab.text();
    let pushed =
        given.replace("push rbx\n", "push rbx\n.cfi_def_cfa_offset 16\n.cfi_offset 3, -16\n");
    let cases = [
        (given.clone(), "line 5 would"),
        (pushed.clone(), "line 11 would"),
        (given.replace("push rbx\n", "push rbx\n.cfi_nonsense\n"), "Line 5 does not assemble"),
        (given.replace("push rbx", "ret"), "Only the"),
        (given.replace("push rbx", ".cfi_undefined rip; push rbx"), "gives up"),
        (given.replace(".cfi_startproc", "").replace(".cfi_endproc", ""), "no function"),
    ];
    for (text, words) in cases {
        let detail = tab.offer(&text);
        assert!(detail.contains(words) && tab.tone() == Some(Tone::Wrong), "{detail} for\n{text}");
    }

    let right = pushed.replace("pop rbx\n", "pop  rbx # mine\n.cfi_adjust_cfa_offset -8\n");
    tab.offer(&right);
    assert_eq!(tab.grade("write.push"), Some(Grade::Right));
    tab.reload();
    assert_eq!((tab.text(), tab.tone()), (right.clone(), Some(Tone::Right)));

    tab.learn(Learning::Restart);
    assert_eq!(tab.text(), given);
    tab.write(Writing::Step(Direction::Undo));
    assert_eq!(tab.text(), right);
}

#[test]
fn each_writing_step_has_a_clue_and_an_answer_that_earns_no_tick() {
    for slug in ["write.push", "write.pointer", "write.aarch64", "write.riscv"] {
        let mut tab = Tab::at_step(slug);
        tab.learn(Learning::Hint);
        assert!(tab.page().course.attempt.clue.is_some(), "{slug}");
        tab.learn(Learning::Show);
        assert_eq!(
            (tab.tone(), tab.grade(slug)),
            (Some(Tone::Shown), Some(Grade::Missed)),
            "{slug}"
        );
    }
}

#[test]
fn every_example_opens_on_a_function_with_callers() {
    let mut tab = Tab::at_step(GALLERY);
    for step in tab.page().course.gallery().unwrap().steps.clone() {
        tab.act(Intent::ShowLesson(Some(step.slug.clone())));
        let name = step.field("show").unwrap().split('+').next().unwrap();
        let function = tab.workspace().function().unwrap_or_else(|| panic!("{}", step.slug));
        assert!(function.name.contains(name), "{}: {}", step.slug, function.name);
        assert!(
            function.stops.contains(&(tab.workspace().pc().unwrap() - function.subject.start)),
            "{}",
            step.slug
        );
        assert!(tab.frames().len() > 1 && tab.problems().is_empty(), "{}", step.slug);
    }
}

#[test]
fn an_experiment_may_run_the_code_and_reopens_part_way() {
    let mut tab = Tab::at_step("cfa.future");
    tab.learn(Learning::Choose(1));
    tab.step(1);
    tab.set_word(SAVED_RBX, "2a");
    tab.step(3);
    assert_eq!((tab.tone(), tab.function()), (None, "draw"));

    tab.reload();
    assert_eq!((tab.tone(), tab.function()), (None, "draw"));
    tab.step(1);
    assert_eq!((tab.tone(), tab.function()), (Some(Tone::Right), "main"));

    tab.learn(Learning::Restart);
    assert_eq!((tab.workspace().stack.run(), tab.function()), (None, "plot"));
    tab.learn(Learning::Choose(0));
    tab.learn(Learning::Show);
    assert_eq!((tab.tone(), tab.function()), (Some(Tone::Wrong), "main"));
}

#[test]
fn one_press_runs_the_example_to_the_place_on_show() {
    let mut tab = Tab::new();
    let pc = tab.workspace().pc();
    tab.act(Intent::RunExample);
    assert_eq!(tab.workspace().pc(), pc);
    assert!(tab.view().run.as_ref().unwrap().position > 0);
    assert!(tab.view().frames[1].location.starts_with("parse_header"));
}
