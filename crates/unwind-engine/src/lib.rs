//! Answers requests with display-ready views, for the page and the terminal alike.
//!
//! Each feature has a folder, with plain functions over a program and an `answer` for the page.
#![doc(hidden)]

pub mod check;
pub mod code;
pub mod explore;
pub mod playground;
pub mod print;
pub mod share;
pub mod stack;

mod session;

use std::sync::Arc;

use unwind_core::{Input, Source};
use unwind_protocol::message::{FileId, Problem, Query, Reply, Request, Response};

use session::Session;

/// The files that it has been given, and whatever is worth keeping between requests.
#[derive(Default)]
pub struct Engine {
    session: Session,
    explore: explore::Cache,
    stack: stack::Cache,
    check: check::Cache,
}

impl Engine {
    /// Nothing is read until a request names the file.
    pub fn add_file(&mut self, id: FileId, name: String, source: Arc<dyn Source>) {
        self.session.add(id, Input { name, source });
    }

    pub fn remove_file(&mut self, id: FileId) {
        self.session.remove(id);
        self.explore.forget(id);
        self.stack.forget(id);
        self.check.forget(id);
    }

    pub fn ask<Q: Query>(&mut self, query: Q) -> Result<Q::Answer, Problem> {
        let answer = Q::answer(self.answer(query.into())?);
        answer.ok_or_else(|| Problem::error("The engine answered another question."))
    }

    pub fn answer(&mut self, request: Request) -> Reply {
        let session = &self.session;
        match request {
            Request::Explore(request) => {
                explore::answer(&mut self.explore, session, request).map(Response::Explore)
            }
            Request::Stack(request) => {
                stack::answer(&mut self.stack, session, request).map(Response::Stack)
            }
            Request::Check(request) => {
                check::answer(&mut self.check, session, request).map(Response::Check)
            }
            Request::Playground(request) => {
                playground::answer(session, request).map(Response::Playground)
            }
            Request::Share(request) => {
                share::answer(&mut self.explore, &mut self.stack, session, request)
                    .map(Response::Share)
            }
        }
    }
}
