//! An exercise that a teacher has set: the form that makes one, and its parts in a link.
//!
//! `docs/links.md` gives the form of those parts, which must stay readable for ever.

use std::rc::Rc;

use unwind_protocol::message::Problem;
use unwind_protocol::share::MadeLink;

use super::lesson::{Lesson, LessonStep};
use super::task::Task;

pub const EXERCISE_PART: &str = "exercise";
pub const SCENE_PART: &str = "scene";
pub const ANSWER_PART: &str = "answer";
pub const HEADER: &str = "exercise 1\n";

pub struct Assignment {
    /// Fields as a lesson's step has them, a blank line, and the question.
    pub text: Rc<str>,
    /// What the student is given: a link to a row and a stack, or a source.
    pub scene: Rc<str>,
    /// The same as a lesson of one step.
    pub lesson: Rc<Lesson>,
}

impl Assignment {
    /// `None` if it is damaged, or from a later version.
    pub fn parse(text: &str, scene: &str) -> Option<Self> {
        let (fields, question) = text.strip_prefix(HEADER)?.split_once("\n\n")?;
        let mut step = LessonStep {
            slug: format!("link-{:016x}", fingerprint(&[text, scene])),
            title: "Exercise".to_owned(),
            fields: fields.to_owned(),
            body: question.to_owned(),
            ..LessonStep::default()
        };
        step.predict = step.fields("choice").flat_map(|choice| ["\n- ", choice]).collect();
        step.hint = step.field("hint").unwrap_or_default().to_owned();
        Task::of(&step)?;

        let lesson = Lesson { name: String::new(), title: String::new(), steps: vec![step.into()] };
        Some(Self { text: text.into(), scene: scene.into(), lesson: lesson.into() })
    }
}

/// FNV-1a. It names stored work, so it never changes.
fn fingerprint(texts: &[&str]) -> u64 {
    let bytes = texts.iter().flat_map(|text| text.bytes());
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Predict,
    Goal,
    Write,
}

/// What a prediction or a goal is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Topic {
    #[default]
    Backtrace,
    Stop,
    Frame,
    Watch,
    Selection,
}

/// What the teacher has filled in. It is kept while the dialog is closed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Form {
    pub is_open: bool,
    pub kind: Kind,
    pub topic: Topic,
    pub question: String,
    pub hint: String,
    /// The register or expression to watch.
    pub watch: String,
    /// The right choice in the teacher's words, if not in the simulator's.
    pub right: String,
    /// One on each line.
    pub wrong: String,
}

impl Form {
    /// All that is typed.
    pub fn texts(&mut self) -> [&mut String; 5] {
        [&mut self.question, &mut self.hint, &mut self.watch, &mut self.right, &mut self.wrong]
    }
}

#[derive(Clone, Default)]
pub struct Authoring {
    pub form: Form,
    /// What the simulator reads on the teacher's screen, and that as a sentence.
    pub reading: Option<(String, String)>,
    /// The link, or what it still needs.
    pub made: Option<Result<Rc<MadeLink>, Problem>>,
    /// Whether that is of the form as it now stands.
    pub is_fresh: bool,
}
