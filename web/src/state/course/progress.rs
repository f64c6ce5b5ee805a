//! What is kept of the lessons between visits. Each step has keys of its own, so tabs do not clash.

use std::collections::HashMap;
use std::rc::Rc;

use super::lesson::LessonStep;
use super::work::Work;
use crate::state::keys;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    /// The prediction was wrong, or the answer was shown.
    Missed,
    Right,
}

impl Grade {
    pub fn key(self) -> &'static str {
        match self {
            Self::Missed => "missed",
            Self::Right => "right",
        }
    }
}

/// A kind of record, of which each step or lesson has one.
#[derive(Clone, Copy)]
pub enum Record {
    Grade,
    Work,
    /// The step at which a lesson was left.
    Place,
}

impl Record {
    pub fn key(self, name: &str) -> String {
        format!("{}.{}.{name}", keys::LESSONS, ["grade", "work", "place"][self as usize])
    }
}

/// The records, by their keys in storage.
#[derive(Clone, Default)]
pub struct Progress(HashMap<String, Rc<str>>);

impl Progress {
    pub fn set(&mut self, key: String, text: Rc<str>) {
        self.0.insert(key, text);
    }

    pub fn get(&self, record: Record, name: &str) -> Option<&str> {
        self.0.get(&record.key(name)).map(|text| &**text)
    }

    pub fn grade(&self, slug: &str) -> Option<Grade> {
        // Earlier releases kept one list of finished steps and lessons.
        let mut finished = self.0.get(keys::LESSONS).into_iter().flat_map(|list| list.split(' '));
        if finished.any(|done| done == slug || slug.split('.').next() == Some(done)) {
            return Some(Grade::Right);
        }
        let key = self.get(Record::Grade, slug)?;
        [Grade::Missed, Grade::Right].into_iter().find(|grade| grade.key() == key)
    }

    /// The grade of each step of a lesson in the list.
    pub fn grades(&self, entry: &LessonStep) -> Vec<Option<Grade>> {
        let steps = entry.field("steps").into_iter().flat_map(|steps| steps.split(' '));
        steps.map(|step| self.grade(&format!("{}.{step}", entry.slug))).collect()
    }

    pub fn work(&self, slug: &str) -> Work {
        self.get(Record::Work, slug).map(Work::parse).unwrap_or_default()
    }
}
