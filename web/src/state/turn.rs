//! What a rule works with.

use unwind_protocol::message::{FileId, Query};

use super::address::Jump;
use super::answers::{Answers, Known};
use super::effect::{Effect, NamedFile, Pace};
use super::errand::Errand;
use super::mode::{Desk, Editor};
use super::page::PageState;
use super::workspace::Workspace;

pub struct Turn {
    pub page: PageState,
    pub answers: Answers,
    pub effects: Vec<Effect>,
    /// In milliseconds since 1970.
    pub now: u64,
    /// The workspace that the rule is about.
    pub desk: Desk,
}

impl Turn {
    pub fn workspace(&self) -> &Workspace {
        self.page.workspace_at(self.desk)
    }

    pub fn workspace_mut(&mut self) -> &mut Workspace {
        self.page.workspace_mut(self.desk)
    }

    pub fn ask<Q: Query<Answer: 'static>>(&mut self, query: Q) -> Known<Q::Answer> {
        self.answers.engine(Pace::Now, query)
    }

    pub fn editor(&self) -> Option<Editor> {
        self.page.editor_at(self.desk)
    }

    pub fn remember(&mut self, key: &'static str, value: &'static str) {
        self.effects.push(Effect::Remember(key.into(), value.into()));
    }

    pub fn add_errand(&mut self, errand: Errand) {
        self.workspace_mut().errands.add(errand);
    }

    /// The engine has it for as long as anything in the state names it.
    pub fn add_file(&mut self, file: NamedFile) -> FileId {
        let id = FileId(self.page.next_serial());
        self.page.files.push(id);
        self.effects.push(Effect::AddFile(id, file));
        id
    }

    /// Marks this as a move that Back should undo.
    pub fn jump(&mut self, jump: Jump) {
        if self.desk == self.page.mode.desk() {
            (self.page.address.jump, self.page.address.is_refused) = (Some(jump), false);
        }
    }
}
