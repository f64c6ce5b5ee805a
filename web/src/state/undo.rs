//! The earlier and later versions of a value.

use std::rc::Rc;

const MOST_STEPS: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Undo,
    Redo,
}

/// Copying it is cheap, as the whole state is copied for each errand.
#[derive(Clone)]
pub struct UndoHistory<T> {
    past: Rc<Vec<T>>,
    future: Rc<Vec<T>>,
}

impl<T> Default for UndoHistory<T> {
    fn default() -> Self {
        Self { past: Rc::default(), future: Rc::default() }
    }
}

impl<T: Clone> UndoHistory<T> {
    pub fn record(&mut self, before: T) {
        let past = Rc::make_mut(&mut self.past);
        past.push(before);
        if past.len() > MOST_STEPS {
            past.remove(0);
        }
        self.future = Rc::default();
    }

    /// The version that a step in this direction leads to.
    pub fn next(&self, direction: Direction) -> Option<&T> {
        match direction {
            Direction::Undo => self.past.last(),
            Direction::Redo => self.future.last(),
        }
    }

    /// Takes that step, leaving `now` as the way back.
    pub fn step(&mut self, direction: Direction, now: T) -> Option<T> {
        let (from, to) = match direction {
            Direction::Undo => (&mut self.past, &mut self.future),
            Direction::Redo => (&mut self.future, &mut self.past),
        };
        let version = Rc::make_mut(from).pop()?;
        Rc::make_mut(to).push(now);
        Some(version)
    }

    pub fn versions(&self) -> impl Iterator<Item = &T> {
        self.past.iter().chain(self.future.iter())
    }

    /// The versions that undo leads to and those that redo leads to, each with the nearest last.
    pub fn sides_mut(&mut self) -> [&mut Vec<T>; 2] {
        [Rc::make_mut(&mut self.past), Rc::make_mut(&mut self.future)]
    }
}
