//! What the state asks of the world, and what comes back.

use std::any::Any;
use std::borrow::Cow;
use std::rc::Rc;

use unwind_protocol::message::{FileId, Problem, Request, Response};
use unwind_protocol::playground::{Job, Outcome};

pub enum Effect {
    /// Hands a file to the engine.
    AddFile(FileId, NamedFile),
    RemoveFile(FileId),
    Ask(QuestionId, Rc<Question>, Pace),
    /// The answer is no longer wanted.
    Withdraw(QuestionId),
    RestartAssembler,
    /// Numbers the step of the browser's history that is on show, or adds one after it.
    MarkStep {
        step: u64,
        is_new: bool,
    },
    /// Writes the fragment of the address bar.
    WriteAddress {
        step: u64,
        fragment: String,
    },
    /// Asks for an `Intent::Wake` after this many milliseconds, in place of any asked for before.
    WakeIn(u32),
    /// Keeps a small preference, if the browser lets it.
    Remember(Cow<'static, str>, Cow<'static, str>),
    /// Stores one version of a draft, and then removes the version before.
    StoreDraft {
        new: Option<(String, Rc<str>)>,
        old: Option<String>,
    },
    /// Keeps a text for this tab alone. An empty one is removed.
    KeepInTab {
        key: String,
        text: Rc<str>,
        is_typed: bool,
    },
}

#[derive(Clone)]
pub struct NamedFile {
    pub name: String,
    pub contents: Contents,
}

impl NamedFile {
    pub fn new(name: &str, bytes: impl Into<Rc<[u8]>>) -> Self {
        Self { name: name.to_owned(), contents: Contents::Bytes(bytes.into()) }
    }
}

#[derive(Clone)]
pub enum Contents {
    Bytes(Rc<[u8]>),
    /// The browser's handle on a file that the user chose. The state only passes it on.
    Handle(Rc<dyn Any>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct QuestionId(pub u32);

#[derive(PartialEq)]
#[allow(clippy::large_enum_variant, reason = "each is boxed as a whole")]
pub enum Question {
    Engine(Request),
    Assembler(Job),
    /// One of the site's own files, by its path.
    Download(String),
    /// All that is stored under keys that start with this.
    Stored(String),
}

#[allow(clippy::large_enum_variant, reason = "one is alive at a time")]
pub enum Answer {
    Engine(Response),
    Assembler(Outcome),
    Download(Vec<u8>),
    Stored(Vec<(String, String)>),
}

pub type Reply = Result<Answer, Problem>;

/// How soon a question is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pace {
    Now,
    /// It may take long, and the user is not waiting for it: it goes alone, after those.
    Later,
    /// Its answer may never be needed: it goes alone and last, and starts no worker.
    Ahead,
}
