//! Where the user is in the lessons, or in an exercise that a teacher has set.

pub mod assignment;
pub mod edit;
pub mod lesson;
pub mod probe;
pub mod progress;
pub mod task;
pub mod work;

use std::rc::Rc;

use unwind_protocol::message::Problem;
use unwind_protocol::playground::Source;
use unwind_protocol::stack::Setting;
use unwind_protocol::{Address, Text};

use self::assignment::Assignment;
use self::lesson::{Lesson, LessonStep};
use self::progress::Progress;
use self::task::Task;
use self::work::{Changes, Work};

/// The lesson whose steps are examples, to be looked at in any order.
pub const GALLERY: &str = "gallery";

#[derive(Clone, Default)]
pub struct Course {
    /// The step that the user asked for, such as `cfa.push`. With none, the lessons are listed.
    pub slug: Option<String>,
    /// A teacher's exercise, which is on show in place of any step.
    pub assignment: Option<Rc<Assignment>>,
    /// The list of lessons, once it has been downloaded.
    pub index: Option<Rc<Lesson>>,
    /// The last lesson that was downloaded.
    pub(super) lesson: Option<Rc<Lesson>>,
    pub is_downloading: bool,
    /// Why a download failed.
    pub problem: Option<Problem>,
    /// The step whose files have been given to the workspace.
    pub opened: Option<Rc<LessonStep>>,
    /// Set once they are on show.
    pub start: Option<Rc<StepStart>>,
    pub attempt: Attempt,
    pub progress: Rc<Progress>,
    /// Another tab may have added to the progress since it was read.
    pub(super) has_fresh_progress: bool,
}

/// A step as it began, which an exercise is measured from.
pub struct StepStart {
    pub task: Option<Task>,
    pub pc: Option<Address>,
    pub setting: Setting,
    /// The text to which directives are to be added.
    pub source: Option<Source>,
}

/// How the step on show is going.
#[derive(Clone, Default)]
pub struct Attempt {
    pub work: Work,
    pub mark: Option<Mark>,
    /// What the checker finds wrong with the directives.
    pub clue: Option<Text>,
    /// The work came in a link, and so comes before any that is stored here.
    pub(super) is_linked: bool,
    /// What was last stored, or was there when the step opened.
    pub(super) stored: Option<Work>,
    /// The user has asked for a mark, which waits until what they did is on show.
    pub(super) is_offering: bool,
    /// What they asked that of.
    pub(super) offered: Option<Changes>,
    /// Whether a prediction's experiment had been made, when that was last known.
    pub was_made: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub tone: Tone,
    pub opening: &'static str,
    /// What the simulator or the checker says, with code between backticks.
    pub detail: String,
    /// Of a prediction, what turned out to be so.
    pub reading: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Right,
    Wrong,
    /// The goal is reached, but the page reached it.
    Shown,
    /// What was done cannot be marked.
    Astray,
}

impl Course {
    pub(super) fn go_to(&mut self, slug: Option<String>) {
        *self = Self {
            has_fresh_progress: self.has_fresh_progress && slug.is_some(),
            slug,
            index: self.index.take(),
            lesson: self.lesson.take(),
            progress: self.progress.clone(),
            ..Self::default()
        };
    }

    /// The lesson that `slug` names, and the step's position in it.
    pub fn step(&self) -> Option<(&Rc<Lesson>, usize)> {
        if let Some(assignment) = &self.assignment {
            return Some((&assignment.lesson, 0));
        }
        let lesson = self.lesson.as_ref().filter(|_| self.gallery().is_none())?;
        Some((lesson, lesson.position(self.slug.as_deref()?)?))
    }

    /// The examples, while they are listed.
    pub fn gallery(&self) -> Option<&Rc<Lesson>> {
        self.lesson
            .as_ref()
            .filter(|it| it.name == GALLERY && self.slug.as_deref() == Some(GALLERY))
    }

    /// The list's entry for the lesson of `slug`, and those after it.
    pub fn entries_onward(&self) -> impl Iterator<Item = &Rc<LessonStep>> {
        let name = self.slug.as_deref().and_then(|slug| slug.split('.').next());
        let entries = self.index.iter().flat_map(|index| &index.steps);
        entries.skip_while(move |entry| Some(entry.slug.as_str()) != name)
    }

    pub fn is_writing(&self) -> bool {
        self.start.as_ref().is_some_and(|start| start.source.is_some())
    }
}
