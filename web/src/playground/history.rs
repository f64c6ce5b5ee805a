//! Undo and redo. The browser's own cannot span a fix, a starter or a change of target.
//!
//! It outlives the component, so a source that replaced the draft from elsewhere can be undone.

use std::cell::RefCell;

use unwind_protocol::playground::Source;

/// Typing that pauses for less than this is one step.
const PAUSE_MS: f64 = 800.0;
const MOST_BYTES: usize = 32 << 20;

#[derive(Default)]
struct History {
    /// The last is the source on show.
    done: Vec<Source>,
    undone: Vec<Source>,
    last_typed: Option<f64>,
}

thread_local! {
    static HISTORY: RefCell<History> = RefCell::default();
}

pub fn is_empty() -> bool {
    HISTORY.with_borrow(|history| history.done.is_empty())
}

pub fn record(source: &Source, is_typed: bool) {
    HISTORY.with_borrow_mut(|history| {
        if history.done.last() == Some(source) {
            return;
        }
        let now = is_typed.then(js_sys::Date::now);
        if now.zip(history.last_typed).is_some_and(|(now, last)| now - last < PAUSE_MS) {
            history.done.pop();
        }
        history.done.push(source.clone());
        (history.undone, history.last_typed) = (Vec::new(), now);
        while history.done.len() > 2
            && history.done.iter().map(|it| it.text.len()).sum::<usize>() > MOST_BYTES
        {
            history.done.remove(0);
        }
    });
}

/// Whether there is a step to undo, and one to redo.
pub fn available() -> (bool, bool) {
    HISTORY.with_borrow(|history| (history.done.len() > 1, !history.undone.is_empty()))
}

/// The source to show after an undo, or a redo.
pub fn step(backwards: bool) -> Option<Source> {
    HISTORY.with_borrow_mut(|History { done, undone, last_typed }| {
        *last_typed = None;
        match backwards {
            true if done.len() > 1 => undone.extend(done.pop()),
            true => return None,
            false => done.push(undone.pop()?),
        }
        done.last().cloned()
    })
}
