//! The views of a file and of one function.

mod files;

use unwind_protocol::explore::{Request, Response};
use unwind_protocol::message::{FileId, Problem};

pub use files::palette;

use crate::session::Session;

#[derive(Default)]
pub(crate) struct Cache {}

impl Cache {
    pub fn forget(&mut self, _: FileId) {}
}

pub(crate) fn answer(
    _: &mut Cache,
    session: &Session,
    request: Request,
) -> Result<Response, Problem> {
    Ok(match request {
        Request::Identify(ask) => Response::Identify(files::identify(session, &ask.files)?),
        Request::Describe(ask) => {
            Response::Describe(files::describe(ask.program, &*session.program(ask.program)?))
        }
        Request::Find(ask) => Response::Find(
            session.program(ask.program)?.resolve(&ask.text).map_err(Problem::error)?,
        ),
        _ => return Err(Problem::error("This view is not available.")),
    })
}
