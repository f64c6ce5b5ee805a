//! Permalinks and exports.

mod make;
mod open;
mod pictures;

use std::ops::Range;

use unwind_link::{Data, Link};
use unwind_protocol::explore::Subject;
use unwind_protocol::message::Problem;
use unwind_protocol::scenario::StackSource;
use unwind_protocol::share::{MadeLink, MakeLink, Request, Response, TableExport};

pub use make::Draft;
pub use open::{OpenedLink, same_build};

use crate::print::{Job, Look, Sheet};
use crate::session::Session;
use crate::{explore, stack};

/// All of a stack's memory.
const EVERYTHING: Range<u64> = 0..u64::MAX;

pub(crate) fn answer(
    functions: &mut explore::Cache,
    stacks: &mut stack::Cache,
    session: &Session,
    request: Request,
) -> Result<Response, Problem> {
    Ok(match request {
        Request::MakeLink(ask) => Response::MakeLink(make_link(stacks, session, ask)?),
        Request::MatchBuild(ask) => Response::MatchBuild(same_build(
            &*session.program(ask.excerpt)?,
            &*session.program(ask.file)?,
        )),
        Request::ExportTable(ask) => {
            Response::ExportTable(export_table(session, ask.subject, ask.kind)?)
        }
        Request::ExportTimeline(ask) => {
            let function = functions.function(session, ask.subject, ask.layout)?;
            let palette = explore::palette(session.program(ask.subject.program)?.image.target);
            Response::ExportTimeline(pictures::timeline(&function, ask.pc, &palette))
        }
        Request::ExportStack(ask) => {
            let simulation = stacks.simulate(session, &ask.setting)?;
            let palette = explore::palette(simulation.process.snapshot.target);
            Response::ExportStack(pictures::stack(
                &stack::show(&simulation, &Default::default()),
                &palette,
            ))
        }
    })
}

/// A link's fault as a sentence.
pub(crate) fn refusal(error: unwind_link::LinkError) -> Problem {
    let cause = error.to_string();
    Problem::error(format!("{}{}.", cause[..1].to_uppercase(), &cause[1..]))
}

fn make_link(
    stacks: &mut stack::Cache,
    session: &Session,
    ask: MakeLink,
) -> Result<MadeLink, Problem> {
    let MakeLink { setting, selection, route, texts, extent } = ask;
    let program = setting.program.map(|id| session.program(id)).transpose()?;
    let simulation = extent.stack.then(|| stacks.simulate(session, &setting).ok());
    let has_texts = !texts.is_empty();
    let mut draft = Draft::new(Link { route, data: Data { texts, ..Data::default() } });
    match (&program, selection) {
        (Some(program), Some(selection)) => draft.show(program, selection, extent.code),
        (Some(program), None) => drop(draft.cutter(program)),
        (None, _) => {}
    }
    match &simulation {
        Some(Some(simulation)) => draft.add_walk(simulation, extent),
        Some(None) => draft.add_scenario(&setting.scenario),
        None => {}
    }
    let (mut link, mut contents) = draft.finish();
    if has_texts {
        // The source rebuilds the whole program, which chooses its own callers as it is edited.
        if let (Some(stack), StackSource::Example { .. }) =
            (&mut link.data.stack, &setting.scenario.source)
        {
            stack.scenario.source = setting.scenario.source.clone();
        }
        contents.insert(0, "All that you typed".to_owned());
    }
    Ok(MadeLink { fragment: link.fragment().map_err(refusal)?, contents })
}

fn export_table(session: &Session, subject: Subject, kind: TableExport) -> Result<String, Problem> {
    let program = session.program(subject.program)?;
    let entry = subject.entry.and_then(|entry| program.entry(entry));
    let (table, id) =
        entry.ok_or_else(|| Problem::error("This function has no table to export."))?;
    let job =
        Job::new(&program, table, Look { colour: false, demangle: kind != TableExport::Json });
    let mut sheet = Sheet::default();
    match kind {
        TableExport::Text => job.text(id, &mut sheet),
        TableExport::Json => job.json(id, &mut sheet),
        TableExport::Markdown => return Ok(job.markdown(id)),
    }
    Ok(String::from_utf8_lossy(&sheet.bytes).into_owned())
}
