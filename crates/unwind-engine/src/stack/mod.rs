//! Answers the page's `stack` requests.
//!
//! Every request names its whole [`Setting`]. The last walk is kept, so paging through frames,
//! stepping and inspecting cost no second walk.

mod example;
mod simulation;
mod view;
mod words;

use std::rc::Rc;

use unwind_core::ResolveError;
use unwind_protocol::message::{FileId, Problem};
use unwind_protocol::stack::{FindAddress, Request, Response, Setting};
use unwind_stack::scenario_file;
use unwind_walk::debug_info::Inspector;

pub use example::Examples;
pub use simulation::Simulation;
pub(crate) use view::show;

use crate::session::Session;

#[derive(Default)]
pub(crate) struct Cache {
    examples: Examples,
    inspector: Inspector,
    source: Option<simulation::ReadSource>,
    last: Option<(Setting, Rc<Simulation>)>,
}

impl Cache {
    pub(crate) fn forget(&mut self, file: FileId) {
        let is_used = |(setting, _): &(Setting, _)| {
            setting.files.contains(&file) || setting.programs.iter().any(|item| item.id.uses(file))
        };
        if self.last.as_ref().is_none_or(is_used) {
            *self = Self::default();
        }
    }
}

pub(crate) fn answer(
    cache: &mut Cache,
    session: &Session,
    request: Request,
) -> Result<Response, Problem> {
    Ok(match request {
        Request::ShowStack(query) => Response::ShowStack(view::show(
            &*cache.simulate(session, &query.setting)?,
            &query.focus,
        )),
        Request::CompareMethods(query) => Response::CompareMethods(unwind_walk::compare(
            &cache.simulate(session, &query.setting)?.process,
        )),
        Request::InspectFrame(query) => {
            let Simulation { process, walk, .. } = &*cache.simulate(session, &query.setting)?;
            let frame = query.frame.min(walk.frames.len().saturating_sub(1));
            let watches = &query.setting.scenario.watches;
            Response::InspectFrame(cache.inspector.inspect(process, walk, frame, watches))
        }
        Request::FindAddress(query) => Response::FindAddress(find_address(cache, session, &query)?),
        Request::SaveScenario(query) => {
            let Simulation { unedited, process, walk, .. } =
                &*cache.simulate(session, &query.setting)?;
            let read = process.words_read(walk);
            Response::SaveScenario(scenario_file::write(
                &query.setting.scenario,
                unedited,
                &process.layout,
                &read,
            ))
        }
    })
}

fn find_address(cache: &mut Cache, session: &Session, query: &FindAddress) -> Result<u64, Problem> {
    let process = &cache.simulate(session, &query.setting)?.process;
    let mut first_error = None;
    for module in &process.layout.modules {
        let Some(program) = &module.program else { continue };
        match program.resolve(&query.text) {
            // A number is already an address of the running program.
            Ok(address) if query.text.starts_with(char::is_numeric) => return Ok(address.0),
            Ok(address) => {
                let address = module.to_runtime(address);
                let inside =
                    |callee| cache.examples.return_address_in(process, program, address, callee);
                return Ok(query.callee.and_then(inside).unwrap_or(address));
            }
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    let error = first_error.unwrap_or(ResolveError::NoSuchName(query.text.clone()));
    Err(Problem::error(format!("That is not a hex number, and {error}.")))
}
