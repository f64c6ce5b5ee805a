//! Answers the page's `stack` requests.

use unwind_protocol::message::Problem;
use unwind_protocol::stack::{Request, Response};

use crate::session::Session;

#[derive(Default)]
pub(crate) struct Cache {}

pub(crate) fn answer(_: &mut Cache, _: &Session, request: Request) -> Result<Response, Problem> {
    match request {}
}
