//! Which steps and lessons the user has finished, kept in the browser between visits.

use crate::browser::storage::Store;
use crate::state::lesson::Lesson;

const KEY: &str = "unwind-explorer.v1.lessons";

/// The names of finished steps and lessons, with spaces between them.
#[derive(Clone, PartialEq)]
pub struct Progress(String);

impl Progress {
    pub fn recall() -> Self {
        Self(Store::Local.get(KEY).unwrap_or_default())
    }

    pub fn has(&self, slug: &str) -> bool {
        self.0.split(' ').any(|done| done == slug)
    }

    /// Adds a step, and its lesson if that was the last one. Another tab may have added others.
    pub fn with(&self, slug: &str, lesson: &Lesson) -> Self {
        let mut progress = Self::recall();
        self.0.split(' ').chain([slug]).for_each(|slug| progress.add(slug));
        if lesson.steps.iter().all(|step| progress.has(&step.slug)) {
            progress.add(&lesson.name);
        }
        Store::Local.set(KEY, &progress.0);
        progress
    }

    fn add(&mut self, slug: &str) {
        if !self.has(slug) {
            self.0.extend([" ", slug]);
        }
    }
}
