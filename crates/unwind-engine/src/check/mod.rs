//! Answers the page's `check` requests.

mod function;
mod job;

use unwind_protocol::check::{Request, Response};
use unwind_protocol::message::{FileId, Problem, ProgramId};

use crate::session::Session;
use job::Job;

/// The whole-file check of one program.
#[derive(Default)]
pub(crate) struct Cache {
    job: Option<Job>,
}

impl Cache {
    pub fn forget(&mut self, file: FileId) {
        self.job.take_if(|job| job.program.uses(file));
    }

    fn job(&mut self, program: ProgramId) -> &mut Job {
        self.job.take_if(|job| job.program != program);
        self.job.get_or_insert_with(|| Job::new(program))
    }
}

pub(crate) fn answer(
    cache: &mut Cache,
    session: &Session,
    request: Request,
) -> Result<Response, Problem> {
    Ok(match request {
        Request::CheckFunction(query) => {
            let program = session.program(query.subject.program)?;
            Response::CheckFunction(function::report(&program, query.subject))
        }
        Request::DeriveDirectives(query) => {
            let program = session.program(query.subject.program)?;
            Response::DeriveDirectives(function::derive(&program, query.subject)?)
        }
        Request::Demonstrate(query) => {
            let program = session.program(query.subject.program)?;
            Response::Demonstrate(function::demonstrate(&program, &query)?)
        }
        Request::CheckProgram(query) => {
            let (program, job) = (session.program(query.program)?, cache.job(query.program));
            if query.round > 0 {
                job.advance(&program);
            }
            Response::CheckProgram(job.progress(&program, query.marks_from))
        }
        Request::ListFindings(query) => {
            let (program, job) = (session.program(query.program)?, cache.job(query.program));
            job.catch_up(&program, query.checked);
            Response::ListFindings(job.page(&program, query.kind, query.range))
        }
    })
}
