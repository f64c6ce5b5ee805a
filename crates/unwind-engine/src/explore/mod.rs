//! The views of a file and of one function.

mod census;
mod fields;
mod files;
mod function;
mod glossary;
mod lines;
mod list;
mod names;
mod overview;
mod sentence;
mod sheet;
mod timeline;

use std::sync::Arc;

use unwind_core::Program;
use unwind_protocol::explore::{FunctionView, Layout, Request, Response, Subject};
use unwind_protocol::message::{FileId, Problem, ProgramId};

pub use fields::field_view;
pub use files::palette;
pub use overview::overview;
pub use sentence::sentence;
pub(crate) use sheet::subject_at;

use crate::session::Session;
use census::Census;
use sheet::Sheet;

/// How many entries one request for the overview decodes.
const ENTRIES_PER_ROUND: usize = 8_192;

/// What is known about the last program and the last function that were asked about.
#[derive(Default)]
pub(crate) struct Cache {
    index: Option<Index>,
    sheet: Option<Sheet>,
}

struct Index {
    id: ProgramId,
    program: Arc<Program>,
    census: Census,
    finder: list::Finder,
    summary: overview::Summary,
}

impl Cache {
    pub fn forget(&mut self, file: FileId) {
        self.index.take_if(|index| index.id.uses(file));
        self.sheet.take_if(|sheet| sheet.subject.program.uses(file));
    }

    fn index(&mut self, session: &Session, id: ProgramId) -> Result<&mut Index, Problem> {
        let program = session.program(id)?;
        self.index.take_if(|index| !Arc::ptr_eq(&index.program, &program));
        Ok(self.index.get_or_insert_with(|| Index {
            id,
            program,
            census: Census::default(),
            finder: list::Finder::default(),
            summary: overview::Summary::default(),
        }))
    }

    pub fn function(
        &mut self,
        session: &Session,
        subject: Subject,
        layout: Layout,
    ) -> Result<FunctionView, Problem> {
        Ok(function::view(self.sheet(session, subject, Some(layout))?))
    }

    /// With no `layout`, any will do.
    fn sheet(
        &mut self,
        session: &Session,
        subject: Subject,
        layout: Option<Layout>,
    ) -> Result<&Sheet, Problem> {
        let layout = layout.or(self.sheet.as_ref().map(|sheet| sheet.layout)).unwrap_or_default();
        let kept = self.sheet.take().filter(|old| (old.subject, old.layout) == (subject, layout));
        let sheet = match kept {
            Some(sheet) => sheet,
            None => Sheet::new(session.program(subject.program)?, subject, layout)?,
        };
        Ok(self.sheet.insert(sheet))
    }
}

pub(crate) fn answer(
    cache: &mut Cache,
    session: &Session,
    request: Request,
) -> Result<Response, Problem> {
    Ok(match request {
        Request::Identify(ask) => Response::Identify(files::identify(session, &ask.files)?),
        Request::Describe(ask) => {
            Response::Describe(files::describe(ask.program, &*session.program(ask.program)?))
        }
        Request::Summarise(ask) => {
            let Index { program, census, summary, .. } = cache.index(session, ask.program)?;
            census.count(program, ENTRIES_PER_ROUND);
            Response::Summarise(summary.overview(program, census))
        }
        Request::ListFunctions(ask) => {
            let Index { program, census, finder, .. } = cache.index(session, ask.program)?;
            Response::ListFunctions(finder.page(program, census, &ask))
        }
        Request::PrepareSearch(ask) => {
            let Index { program, finder, .. } = cache.index(session, ask.program)?;
            finder.prepare(program);
            Response::PrepareSearch(())
        }
        Request::Find(ask) => {
            let Index { program, finder, .. } = cache.index(session, ask.program)?;
            let pc = finder.find(program, &ask.text)?;
            subject_at(ask.program, program, pc.into())?;
            Response::Find(pc)
        }
        Request::FindMember(ask) => {
            Response::FindMember(files::member_defining(session, ask.file, &ask.text)?)
        }
        Request::Locate(ask) => {
            let subject = subject_at(ask.program, &*session.program(ask.program)?, ask.selection)?;
            let sheet = cache.sheet(session, subject, Some(ask.layout))?;
            Response::Locate(function::point(sheet, ask.selection.pc))
        }
        Request::ShowFunction(ask) => {
            Response::ShowFunction(cache.function(session, ask.subject, ask.layout)?)
        }
        Request::ListLines(ask) => {
            let sheet = cache.sheet(session, ask.subject, Some(ask.layout))?;
            Response::ListLines(lines::page(sheet, ask.range))
        }
        Request::ListFields(ask) => {
            Response::ListFields(fields::page(cache.sheet(session, ask.subject, None)?, &ask))
        }
        Request::StepOpcodes(ask) => {
            Response::StepOpcodes(fields::step(cache.sheet(session, ask.subject, None)?, ask.step)?)
        }
        Request::ShowDirectives(ask) => Response::ShowDirectives(fields::directives(
            cache.sheet(session, ask.subject, None)?,
        )?),
        Request::ListSearchTable(ask) => {
            let program = session.program(ask.program)?;
            Response::ListSearchTable(overview::search_table_page(&program, ask.range))
        }
        Request::ListTerms(_) => Response::ListTerms(glossary::terms()),
    })
}
