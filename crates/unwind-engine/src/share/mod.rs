//! Answers the page's `share` requests.

use unwind_protocol::message::Problem;
use unwind_protocol::share::{Request, Response};

use crate::session::Session;

#[derive(Default)]
pub(crate) struct Cache {}

pub(crate) fn answer(_: &mut Cache, _: &Session, request: Request) -> Result<Response, Problem> {
    match request {}
}
