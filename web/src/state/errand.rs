//! Work that needs the engine's answers before it can change a workspace.
//!
//! A workspace does its errands in turn, and each changes the page all at once or not yet. So a
//! search typed while a file opens runs in that file, and no key is lost to a slow answer.

use std::collections::VecDeque;
use std::rc::Rc;

use unwind_protocol::Address;
use unwind_protocol::message::{FileId, ProgramId};
use unwind_protocol::playground::{ListCode, Outcome, Source};

use super::address::Visit;
use super::bench::DraftText;
use super::course::lesson::LessonStep;
use super::intent::{Move, RunChange, StackChange};
use super::spot::Spot;

pub enum Errand {
    Open(Vec<(FileId, String)>, Purpose),
    OpenRawImage(FileId, String),
    OpenExample,
    Close(FileId),
    CloseFolder(FileId),
    Show(Spot),
    ShowProgram(ProgramId),
    Go(Move),
    /// Goes to the selected frame's code, unasked.
    Follow(ProgramId, Address),
    Stack(StackChange),
    Revisit(Visit),
    /// Shows the program that the assembler made of a draft.
    Build(FileId, DraftText, Rc<Outcome>),
    DeriveDirectives(DraftText),
    Transcribe(ListCode),
    OpenSource(Source),
    OpenLesson(Vec<FileId>, Rc<LessonStep>),
}

/// Why files are being opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The user chose or dropped them.
    Chosen,
    ForStack,
    /// None are named: the folders are searched for what is needed.
    Folder,
    /// To compare with the program on show.
    OtherBuild,
    Served,
    /// The text of a link that the user pasted.
    Link,
    /// Other pasted text, which may be a stack.
    Pasted,
    /// The link in the address bar, after Back or as the page loads.
    Address,
    /// The same, when the page has been reloaded.
    Reload,
}

impl Purpose {
    pub fn is_link(self) -> bool {
        self == Self::Link || self.is_address()
    }

    pub fn is_address(self) -> bool {
        matches!(self, Self::Address | Self::Reload)
    }
}

impl Errand {
    pub fn files(&self) -> Vec<FileId> {
        match self {
            Self::Open(files, _) => files.iter().map(|&(id, _)| id).collect(),
            Self::OpenRawImage(file, _) | Self::Build(file, ..) => vec![*file],
            Self::OpenLesson(files, _) => files.clone(),
            _ => Vec::new(),
        }
    }

    /// Whether it carries out Back, Forward or the loading of the page.
    pub fn is_travel(&self) -> bool {
        match self {
            Self::Open(_, purpose) => purpose.is_address(),
            other => matches!(other, Self::Revisit(_)),
        }
    }

    pub fn is_long_run(&self) -> bool {
        matches!(self, Self::Stack(StackChange::Run(RunChange::GoOn(_))))
    }

    /// Whether it was typed into the stack on screen, and so must not wait for that to change.
    fn is_about_screen(&self) -> bool {
        use StackChange::{Enter, Retype, Run, SetWatch};
        matches!(self, Self::Stack(Enter(_) | Retype(_) | SetWatch(..) | Run(RunChange::Type(_))))
    }

    /// One errand that does the work of this and then `next`.
    fn then(&self, next: &Self) -> Option<Move> {
        let (Self::Go(first), Self::Go(second)) = (self, next) else { return None };
        match (first, second) {
            (Move::Scrub(_), Move::Scrub(_)) => Some(second.clone()),
            (Move::InFunctions(a), Move::InFunctions(b)) => a.then(*b).map(Move::InFunctions),
            (Move::InFindings(a, _), Move::InFindings(b, checked)) => {
                Some(Move::InFindings(a.then(*b)?, *checked))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Default)]
pub struct Errands {
    queue: VecDeque<Rc<Errand>>,
    added: u32,
}

impl Errands {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Errand> {
        self.queue.iter().map(|errand| &**errand)
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// How many there have been.
    pub fn added(&self) -> u32 {
        self.added
    }

    pub fn add(&mut self, errand: Errand) {
        self.added += 1;
        if errand.is_about_screen() {
            let last_change =
                self.queue.iter().rposition(|other| matches!(**other, Errand::Stack(_)));
            return self.queue.insert(last_change.map_or(0, |last| last + 1), Rc::new(errand));
        }

        // Keys can come faster than answers. The first errand is under way, so it is left to finish.
        let last = self.queue.back().filter(|_| self.queue.len() > 1);
        let joined = last.and_then(|last| last.then(&errand));
        if joined.is_some() {
            self.queue.pop_back();
        }
        self.queue.push_back(Rc::new(joined.map_or(errand, Errand::Go)));
    }

    pub fn take_first(&mut self) -> Option<Rc<Errand>> {
        self.queue.pop_front()
    }

    /// Takes the first errand if it is a search, and gives what that is for.
    pub fn take_search(&mut self) -> Option<Move> {
        let Errand::Go(search @ Move::Find(_)) = &**self.queue.front()? else { return None };
        let search = search.clone();
        self.queue.pop_front();
        Some(search)
    }

    pub fn cancel(&mut self, is_cancelled: impl Fn(&Errand) -> bool) {
        self.queue.retain(|errand| !is_cancelled(errand));
    }
}
