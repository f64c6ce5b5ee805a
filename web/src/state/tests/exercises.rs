//! From a teacher's screen to a student's browser, and back.

use std::rc::Rc;

use super::tab::Tab;
use crate::state::course::Tone;
use crate::state::course::assignment::{Assignment, Form, Kind, Topic};
use crate::state::intent::{Intent, Learning, Move};
use crate::state::mode::Mode;

/// The return address of `plot` in `cfa.call`.
const RETURN_SLOT: u64 = 0x40_007f_7fd8;

fn form(kind: Kind) -> Form {
    Form { is_open: true, kind, question: "What now?".into(), ..Form::default() }
}

impl Tab {
    /// The exercise in a fresh browser, or why there is none.
    fn set(&mut self, form: Form) -> Result<Self, String> {
        self.act(Intent::Author(form));
        let made = self.page().authoring.made.clone().unwrap().map_err(|it| it.message)?;
        Ok(Self::visit(Rc::default(), &format!("#{}", made.fragment)))
    }

    fn handed_in(&self) -> Self {
        Self::visit(Rc::default(), &self.address())
    }

    fn refusal(&mut self, form: Form) -> String {
        self.set(form).err().expect("there is no link")
    }
}

#[test]
fn a_goal_starts_without_the_teachers_edits() {
    let mut teacher = Tab::at_step("cfa.call");
    let before = teacher.frames();
    assert!(teacher.refusal(form(Kind::Goal)).contains("already reaches"));
    teacher.set_word(RETURN_SLOT, "erase+9");

    let mut student = teacher.set(form(Kind::Goal)).unwrap();
    assert_eq!((student.frames(), student.tone()), (before, None));
    assert!(student.view().frames[1].location.starts_with("draw"));
    student.set_word(RETURN_SLOT, "0");
    assert_eq!(student.handed_in().tone(), Some(Tone::Wrong));

    student.set_word(RETURN_SLOT, "erase+9");
    let marked = student.handed_in();
    assert_eq!((marked.frames(), marked.tone()), (teacher.frames(), Some(Tone::Right)));
    assert!(marked.profile.borrow().storage.is_empty(), "a look at an answer stores nothing");

    student.set_word(RETURN_SLOT, "0");
    assert_eq!(student.handed_in().tone(), Some(Tone::Wrong), "the mark is of the work as it is");
}

#[test]
fn a_prediction_is_tested_on_the_teachers_edits() {
    let mut teacher = Tab::new();
    teacher.act(teacher.return_to("0x10"));
    let mut form = Form { right: "Lost => for good".into(), ..form(Kind::Predict) };
    assert!(teacher.refusal(form.clone()).contains("wrong answer"));
    form.wrong = "Nothing\n\nA crash".into();

    for (position, tone) in [(0, Tone::Wrong), (1, Tone::Right), (2, Tone::Wrong)] {
        let mut student = teacher.set(form.clone()).unwrap();
        assert_ne!(student.frames(), teacher.frames());
        student.learn(Learning::Choose(position));
        assert_eq!(student.tone(), None);
        student.learn(Learning::Show);
        assert_eq!(student.frames(), teacher.frames());
        assert_eq!([student.tone(), student.handed_in().tone()], [Some(tone); 2]);
    }
}

#[test]
fn the_form_outlasts_a_reload() {
    let mut teacher = Tab::new();
    teacher.act(Intent::Author(Form { wrong: "a\nb".into(), ..form(Kind::Predict) }));
    teacher.reload();
    let Form { question, wrong, .. } = &teacher.page().authoring.form;
    assert_eq!([question, wrong], ["What now?", "a\nb"]);
}

#[test]
fn an_exercise_can_start_part_way_through_a_run() {
    let mut teacher = Tab::new();
    teacher.act(Intent::RunExample);
    let before = teacher.frames();
    teacher.act(teacher.return_to("0x10"));

    let mut student = teacher.set(form(Kind::Goal)).unwrap();
    assert_eq!(student.frames(), before);
    student.step(1);
    assert_eq!(student.tone(), Some(Tone::Wrong));
    student.act(student.return_to("0x20"));
    let marked = student.handed_in();
    assert_eq!((marked.frames(), marked.tone()), (student.frames(), Some(Tone::Right)));
}

#[test]
fn an_instruction_can_be_the_goal() {
    let mut teacher = Tab::new();
    let mut student = teacher.set(Form { topic: Topic::Selection, ..form(Kind::Goal) }).unwrap();
    assert_ne!(student.workspace().pc(), teacher.workspace().pc());
    student.act(Intent::Go(Move::To(teacher.workspace().pc().unwrap())));
    assert_eq!(student.handed_in().tone(), Some(Tone::Right));
}

#[test]
fn directives_are_taken_from_a_files_function_or_a_source() {
    for mode in [Mode::Explore, Mode::Playground, Mode::Designer] {
        let mut teacher = Tab::new();
        teacher.show(mode);
        let mut student = teacher.set(form(Kind::Write)).unwrap();
        student.learn(Learning::Offer);
        assert_eq!(student.handed_in().tone(), Some(Tone::Wrong), "{mode:?}");

        if mode != Mode::Playground {
            teacher.act(Intent::OpenInPlayground);
        }
        student.offer(&teacher.text());
        let marked = student.handed_in();
        assert_eq!((marked.text(), marked.tone()), (teacher.text(), Some(Tone::Right)), "{mode:?}");
    }

    let mut teacher = Tab::new();
    teacher.find("fill");
    assert!(teacher.refusal(form(Kind::Write)).contains("nothing to write"));
}

#[test]
fn the_published_form_is_read_and_no_other() {
    let text = "exercise 1\nask: frame 1\nedit: word 0x8 = 0x1\nchoice: a => -\nchoice: b => f+0x4\n\nWhy?\n\nSay.";
    let step = Assignment::parse(text, "").unwrap().lesson.steps[0].clone();
    assert_eq!((step.body.as_str(), step.choices()[1].value), ("Why?\n\nSay.", "f+0x4"));

    for (old, new) in [("exercise 1", "exercise 2"), ("frame 1", "nonsense"), ("word", "byte")] {
        assert!(Assignment::parse(&text.replace(old, new), "").is_none(), "{new}");
    }
}
