//! The envelopes that the page and the worker exchange.
//!
//! A request names everything that it needs, so a new worker that has been given the same files
//! answers it the same way. Bodies travel as postcard, which is positional: a type that crosses
//! cannot use serde's `tag`, `untagged`, `flatten` or `skip_serializing_if`.

use serde::{Deserialize, Serialize};

pub use crate::id::{FileId, ProgramId};
pub use crate::problem::{Problem, Severity};
use crate::question::Question;
use crate::{check, explore, playground, share, stack};

/// Differs between builds whose messages may differ.
pub const VERSION: &str =
    concat!(env!("CARGO_PKG_VERSION"), "+", env!("UNWIND_PROTOCOL_FINGERPRINT"));

/// A request whose answer has a known type.
pub trait Query: Into<Request> {
    type Answer;

    /// `None` if `response` answers another kind of request.
    fn answer(response: Response) -> Option<Self::Answer>;
}

/// A feature's requests, and their place among those of all features.
pub trait Feature {
    type Response;

    fn wrap(self) -> Request;
    fn unwrap(response: Response) -> Option<Self::Response>;
}

impl<Q: Question<Request: Feature>> From<Q> for Request {
    fn from(question: Q) -> Self {
        question.request().wrap()
    }
}

impl<Q: Question<Request: Feature<Response = Q::Response>>> Query for Q {
    type Answer = Q::Answer;

    fn answer(response: Response) -> Option<Q::Answer> {
        Q::pick(Q::Request::unwrap(response)?)
    }
}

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

        $(impl Feature for $module::Request {
            type Response = $module::Response;

            fn wrap(self) -> Request {
                Request::$variant(self)
            }

            fn unwrap(response: Response) -> Option<Self::Response> {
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
