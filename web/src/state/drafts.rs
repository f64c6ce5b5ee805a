//! The texts of the playground or the designer, the one on show, and the way back.
//!
//! A starter, a preset and somebody's link each become a draft beside the others, so none of them
//! takes the place of what the user wrote.

use std::collections::HashMap;
use std::rc::Rc;

use unwind_protocol::TargetName;

use super::undo::{Direction, UndoHistory};

/// Typing that pauses for less than this is one step to undo.
const PAUSE_MS: u64 = 800;
/// The oldest steps go when the texts to undo to come to more than this.
const MOST_UNDO_BYTES: usize = 64 << 20;
/// Less than this is a correction, even if it is most of a short text.
const LEAST_REPLACED: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DraftId(usize);

#[derive(Clone)]
pub struct Draft {
    pub target: TargetName,
    pub text: Rc<str>,
    /// What it began as, if that was not the user's: a starter, a preset, a link or a function.
    origin: Option<Rc<str>>,
    /// When it was last changed, in milliseconds since 1970, or 0 if that is not known.
    pub changed_at: u64,
    /// Its key in the browser's storage, and the text that is there.
    pub(super) stored: Option<(String, Rc<str>)>,
}

impl Draft {
    pub fn given(target: TargetName, text: &str) -> Self {
        let text = Rc::<str>::from(text);
        Self { target, origin: Some(text.clone()), text, changed_at: 0, stored: None }
    }

    pub fn written(target: TargetName, text: Rc<str>, changed_at: u64) -> Self {
        Self { target, text, origin: None, changed_at, stored: None }
    }

    pub fn stored(key: &str, target: TargetName, text: &str, changed_at: u64) -> Self {
        let text = Rc::<str>::from(text);
        Self {
            stored: Some((key.to_owned(), text.clone())),
            ..Self::written(target, text, changed_at)
        }
    }

    /// Whether it holds any of the user's work.
    pub fn is_own(&self) -> bool {
        !self.text.is_empty() && self.origin.as_ref() != Some(&self.text)
    }
}

#[derive(Clone, Default)]
pub struct Drafts {
    all: Rc<Vec<Draft>>,
    shown: Option<DraftId>,
    /// What this tab last showed for each target.
    by_target: HashMap<TargetName, DraftId>,
    history: UndoHistory<(DraftId, Rc<str>)>,
    typed_at: Option<u64>,
}

impl Drafts {
    pub fn shown_id(&self) -> Option<DraftId> {
        self.shown
    }

    pub fn shown(&self) -> Option<&Draft> {
        self.shown.map(|id| self.get(id))
    }

    pub fn get(&self, id: DraftId) -> &Draft {
        &self.all[id.0]
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (DraftId, &Draft)> {
        self.all.iter().enumerate().map(|(index, draft)| (DraftId(index), draft))
    }

    /// The drafts that hold the user's work, the newest first.
    pub fn own(&self) -> Vec<(DraftId, &Draft)> {
        let mut own: Vec<(DraftId, &Draft)> = Vec::new();
        for (id, draft) in self.iter().filter(|(_, draft)| draft.is_own()) {
            let newer = own.partition_point(|(_, other)| other.changed_at > draft.changed_at);
            own.insert(newer, (id, draft));
        }
        own
    }

    /// The user's newest draft for a target, other than the one on show.
    pub fn newest_other(&self, target: TargetName) -> Option<DraftId> {
        let is_other =
            |&(id, draft): &(_, &Draft)| draft.target == target && Some(id) != self.shown;
        self.own().into_iter().find(is_other).map(|(id, _)| id)
    }

    /// What choosing a target leads back to.
    pub fn last_for(&self, target: TargetName) -> Option<DraftId> {
        self.by_target.get(&target).copied().or_else(|| self.newest_other(target))
    }

    pub fn can(&self, direction: Direction) -> bool {
        self.history.next(direction).is_some()
    }

    pub(super) fn stored_as(&self, key: &str) -> Option<DraftId> {
        let has_key =
            |draft: &Draft| draft.stored.as_ref().is_some_and(|(stored, _)| stored == key);
        self.all.iter().position(has_key).map(DraftId)
    }

    /// The drafts of which storage does not hold what it should.
    pub(super) fn unstored(&self) -> Vec<DraftId> {
        let is_behind = |draft: &Draft| match &draft.stored {
            Some((_, text)) => !Rc::ptr_eq(text, &draft.text),
            None => draft.is_own(),
        };
        self.iter().filter(|(_, draft)| is_behind(draft)).map(|(id, _)| id).collect()
    }

    pub(super) fn get_mut(&mut self, id: DraftId) -> &mut Draft {
        &mut Rc::make_mut(&mut self.all)[id.0]
    }

    /// Adds a draft, unless the same text is here already.
    pub(super) fn add(&mut self, draft: Draft) -> DraftId {
        let is_same = |other: &Draft| (other.target, &other.text) == (draft.target, &draft.text);
        let twin = self.all.iter().position(is_same).filter(|_| draft.stored.is_none());
        DraftId(twin.unwrap_or_else(|| {
            Rc::make_mut(&mut self.all).push(draft);
            self.all.len() - 1
        }))
    }

    pub(super) fn show(&mut self, id: DraftId) {
        if self.shown != Some(id) {
            self.record();
            self.turn_to(id);
        }
    }

    /// Shows a text from elsewhere. Even in a new tab, undo then leads to the user's own.
    pub(super) fn show_over_own(&mut self, id: DraftId) {
        if self.shown.is_none() {
            self.turn_to(id);
            self.shown = self.newest_other(self.get(id).target).or(self.shown);
        }
        self.show(id);
    }

    /// Changes the text on show. A run of typing is one step to undo.
    pub(super) fn edit(&mut self, text: Rc<str>, now: u64, is_typed: bool) {
        let Some(id) = self.shown.filter(|&id| self.get(id).text != text) else { return };
        let goes_on = is_typed && self.typed_at.is_some_and(|then| now < then + PAUSE_MS);
        if !goes_on {
            self.record();
        }
        self.typed_at = is_typed.then_some(now);
        self.write(id, text, now);
    }

    /// Takes what the text box holds. Text that replaces most of the user's own is a new draft.
    pub(super) fn type_in(&mut self, text: Rc<str>, now: u64) {
        match self.shown() {
            Some(old) if old.is_own() && is_replaced(&old.text, &text) => {
                let id = self.add(Draft::written(old.target, text, now));
                self.show(id);
                self.typed_at = Some(now);
            }
            _ => self.edit(text, now, true),
        }
    }

    /// Empties a draft, which takes it out of storage. Undo brings it back.
    pub(super) fn discard(&mut self, id: DraftId, now: u64) {
        let Some(shown) = self.shown.filter(|&shown| shown != id) else { return };
        self.show(id);
        self.record();
        self.write(id, "".into(), now);
        self.by_target.retain(|_, last| *last != id);
        self.turn_to(shown);
    }

    pub(super) fn step(&mut self, direction: Direction, now: u64) {
        let Some(current) = self.current() else { return };
        if let Some((id, text)) = self.history.step(direction, current) {
            self.write(id, text, now);
            self.turn_to(id);
        }
    }

    fn current(&self) -> Option<(DraftId, Rc<str>)> {
        self.shown.map(|id| (id, self.get(id).text.clone()))
    }

    fn record(&mut self) {
        let Some(current) = self.current() else { return };
        self.history.record(current);

        let [past, _] = self.history.sides_mut();
        while past.len() > 2
            && past.iter().map(|(_, text)| text.len()).sum::<usize>() > MOST_UNDO_BYTES
        {
            past.remove(0);
        }
    }

    fn turn_to(&mut self, id: DraftId) {
        self.by_target.insert(self.get(id).target, id);
        (self.shown, self.typed_at) = (Some(id), None);
    }

    fn write(&mut self, id: DraftId, text: Rc<str>, now: u64) {
        let draft = self.get_mut(id);
        if draft.text != text {
            (draft.text, draft.changed_at) = (text, now);
        }
    }
}

/// Whether one edit, which turned `old` into `new`, took away most of it.
fn is_replaced(old: &str, new: &str) -> bool {
    let is_same = |(a, b): &(u8, u8)| a == b;
    let head = old.bytes().zip(new.bytes()).take_while(is_same).count();
    let tail = old.bytes().rev().zip(new.bytes().rev()).take_while(is_same).count();

    let removed = old.len().saturating_sub(head + tail);
    removed >= LEAST_REPLACED && removed > old.len() / 2
}
