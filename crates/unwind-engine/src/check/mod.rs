//! Answers the page's `check` requests.

use unwind_protocol::check::{Request, Response};
use unwind_protocol::message::Problem;

use crate::session::Session;

#[derive(Default)]
pub(crate) struct Cache {}

pub(crate) fn answer(_: &mut Cache, _: &Session, request: Request) -> Result<Response, Problem> {
    match request {}
}
