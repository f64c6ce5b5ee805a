//! Where the user is in the lessons.

use std::rc::Rc;

use unwind_protocol::Address;
use unwind_protocol::message::Problem;
use unwind_protocol::scenario::Scenario;

use super::lesson::{Lesson, LessonStep};

#[derive(Clone, Default)]
pub struct Course {
    /// The step that the user asked for, such as `cfa.push`. With none, the lessons are listed.
    pub slug: Option<String>,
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
    pub start: Option<StepStart>,
}

/// A step as it began, which an exercise is measured from.
#[derive(Clone, PartialEq)]
pub struct StepStart {
    /// Differs each time that a step is started.
    pub serial: u32,
    pub pc: Option<Address>,
    pub scenario: Rc<Scenario>,
}

impl Course {
    pub(super) fn go_to(&mut self, slug: Option<String>) {
        *self =
            Self { slug, index: self.index.take(), lesson: self.lesson.take(), ..Self::default() };
    }

    /// The lesson that `slug` names, and the step's position in it.
    pub fn step(&self) -> Option<(&Rc<Lesson>, usize)> {
        let lesson = self.lesson.as_ref()?;
        Some((lesson, lesson.position(self.slug.as_deref()?)?))
    }

    /// The list's entry for the lesson of `slug`, and those after it.
    pub fn entries_onward(&self) -> impl Iterator<Item = &Rc<LessonStep>> {
        let name = self.slug.as_deref().and_then(|slug| slug.split('.').next());
        let entries = self.index.iter().flat_map(|index| &index.steps);
        entries.skip_while(move |entry| Some(entry.slug.as_str()) != name)
    }
}
