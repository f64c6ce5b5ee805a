//! The envelopes that the page and the worker exchange.
//!
//! A request names everything that it needs, so a new worker that has been given the same files
//! answers it the same way. Bodies travel as postcard, which is positional: a type that crosses
//! cannot use serde's `tag`, `untagged`, `flatten` or `skip_serializing_if`.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{check, explore, playground, share, stack};

/// Differs between builds whose messages may differ.
pub const VERSION: &str =
    concat!(env!("CARGO_PKG_VERSION"), "+", env!("UNWIND_PROTOCOL_FINGERPRINT"));

/// A file that the engine has been given. An id is never used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileId(pub u32);

/// All that it takes to open one program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ProgramId {
    pub file: FileId,
    /// Its position in the file, if that is an archive.
    pub member: Option<u32>,
    /// The separate debug file that belongs to it.
    pub debug: Option<FileId>,
}

impl ProgramId {
    pub fn uses(self, file: FileId) -> bool {
        self.file == file || self.debug == Some(file)
    }
}

impl From<FileId> for ProgramId {
    fn from(file: FileId) -> Self {
        Self { file, member: None, debug: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Error,
    Warning,
}

/// Something to tell the user: what went wrong, and where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub severity: Severity,
    pub message: String,
}

impl Problem {
    pub fn error(message: impl fmt::Display) -> Self {
        Self { severity: Severity::Error, message: message.to_string() }
    }

    pub fn warning(message: impl fmt::Display) -> Self {
        Self { severity: Severity::Warning, message: message.to_string() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}

/// A request whose answer has a known type.
pub trait Query: Into<Request> {
    type Answer;

    /// `None` if `response` answers another kind of request.
    fn answer(response: Response) -> Option<Self::Answer>;
}

/// Declares a feature's `Request` and `Response`, from each question and the type of its answer.
macro_rules! queries {
    ($feature:ident: $($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* $(,)? } -> $answer:ty;)*) => {
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[allow(clippy::large_enum_variant, reason = "one is alive at a time")]
        pub enum Request {
            $($name($name),)*
        }

        #[derive(Debug, serde::Serialize, serde::Deserialize)]
        #[allow(clippy::large_enum_variant, reason = "one is alive at a time")]
        pub enum Response {
            $($name($answer),)*
        }

        $($(#[$doc])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct $name {
            $(pub $field: $type,)*
        }

        impl From<$name> for $crate::message::Request {
            fn from(query: $name) -> Self {
                Self::$feature(Request::$name(query))
            }
        }

        impl $crate::message::Query for $name {
            type Answer = $answer;

            fn answer(response: $crate::message::Response) -> Option<$answer> {
                match response {
                    $crate::message::Response::$feature(Response::$name(answer)) => Some(answer),
                    _ => None,
                }
            }
        })*
    };
}

pub(crate) use queries;

macro_rules! features {
    ($($variant:ident => $module:ident,)*) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[allow(clippy::large_enum_variant, reason = "one is alive at a time")]
        pub enum Request {
            $($variant($module::Request),)*
        }

        #[derive(Debug, Serialize, Deserialize)]
        #[allow(clippy::large_enum_variant, reason = "one is alive at a time")]
        pub enum Response {
            $($variant($module::Response),)*
        }

        $(impl From<$module::Request> for Request {
            fn from(request: $module::Request) -> Self {
                Self::$variant(request)
            }
        }

        impl Query for $module::Request {
            type Answer = $module::Response;

            fn answer(response: Response) -> Option<Self::Answer> {
                match response {
                    Response::$variant(answer) => Some(answer),
                    _ => None,
                }
            }
        })*
    };
}

features! {
    Explore => explore,
    Stack => stack,
    Check => check,
    Share => share,
    Playground => playground,
}

pub type Reply = Result<Response, Problem>;

/// What the page posts. `Js` carries a browser object: a `Blob` or a `Uint8Array`.
#[derive(Debug, Serialize, Deserialize)]
pub enum ToWorker<Js> {
    AddFile {
        id: FileId,
        name: String,
        blob: Js,
    },
    RemoveFile(FileId),
    /// The body is a [`Request`], or for the assembler a [`playground::Job`].
    Ask {
        id: u32,
        body: Js,
    },
}

/// What the worker posts. `Ready` must keep its form, as a page of any version has to read it.
#[derive(Debug, Serialize, Deserialize)]
pub enum FromWorker<Js> {
    Ready {
        version: String,
    },
    /// Sent before the work starts, which tells a busy worker from a dead one.
    Received {
        id: u32,
    },
    /// The body is a [`Reply`], or the same with a [`playground::Outcome`].
    Answer {
        id: u32,
        body: Js,
    },
    Panicked {
        message: String,
    },
}
