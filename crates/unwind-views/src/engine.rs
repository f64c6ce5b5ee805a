//! Puts each of the page's requests to the door.

use std::sync::Arc;

use unwind_explorer::door::{
    Builds, Check, Error, Files, Index, Look, Printing, Profiling, Sheet, Source, Unwinder,
    glossary,
};
use unwind_protocol::explore::{Catalog, Layout, Subject};
use unwind_protocol::message::{FileId, Problem, ProgramId, Query, Reply, Request, Response};
use unwind_protocol::{check, explore, playground, share, stack};

use crate::pictures;

/// How many entries one request for the overview decodes.
const ENTRIES_PER_ROUND: usize = 8_192;
const SAMPLES_PER_ROUND: usize = 2_000;

/// The open files, and what is known of the last program, function and stack asked about.
#[derive(Default)]
pub struct Engine {
    files: Files,
    index: Option<Index>,
    sheet: Option<Sheet>,
    check: Option<Check>,
    builds: Option<Builds>,
    profile: Option<(FileId, Vec<ProgramId>, Profiling)>,
    unwinder: Unwinder,
}

/// What is kept, if it is still wanted. If not, it goes before the new one is made.
fn kept<T>(
    slot: &mut Option<T>,
    is_wanted: impl Fn(&T) -> bool,
    make: impl Fn() -> Result<T, Error>,
) -> Result<&mut T, Error> {
    let value = slot.take().filter(is_wanted).map_or_else(make, Ok)?;
    Ok(slot.insert(value))
}

impl Engine {
    /// Nothing is read until a request names the file.
    pub fn add_file(&mut self, id: FileId, name: String, source: Arc<dyn Source>) {
        self.files.add(id, name, source);
        // It may be the source of the function on show.
        self.sheet.take_if(|sheet| sheet.binary.has_lines());
    }

    pub fn remove_file(&mut self, id: FileId) {
        self.files.remove(id);
        self.index.take_if(|index| index.binary.id.uses(id));
        self.sheet.take_if(|sheet| sheet.subject.program.uses(id) || sheet.binary.has_lines());
        self.check.take_if(|check| check.binary.id.uses(id));
        self.builds.take_if(|builds| builds.checks.iter().any(|it| it.binary.id.uses(id)));
        self.profile
            .take_if(|(file, programs, _)| *file == id || programs.iter().any(|it| it.uses(id)));
        self.unwinder.forget(id);
    }

    pub fn ask<Q: Query>(&mut self, query: Q) -> Result<Q::Answer, Problem> {
        let answer = Q::answer(self.answer(query.into())?);
        answer.ok_or_else(|| Problem::error("The engine answered another question."))
    }

    pub fn answer(&mut self, request: Request) -> Reply {
        Ok(match request {
            Request::Explore(request) => Response::Explore(self.explore(request)?),
            Request::Stack(request) => Response::Stack(self.stack(request)?),
            Request::Check(request) => Response::Check(self.check(request)?),
            Request::Playground(request) => Response::Playground(self.playground(request)?),
            Request::Share(request) => Response::Share(self.share(request)?),
        })
    }

    fn index(&mut self, id: ProgramId) -> Result<&mut Index, Error> {
        kept(&mut self.index, |index| index.binary.id == id, || Ok(self.files.binary(id)?.index()))
    }

    fn whole_check(&mut self, id: ProgramId) -> Result<&mut Check, Error> {
        kept(&mut self.check, |check| check.binary.id == id, || Ok(self.files.binary(id)?.check()))
    }

    /// With no `layout`, any will do.
    fn sheet(&mut self, subject: Subject, layout: Option<Layout>) -> Result<&mut Sheet, Error> {
        let layout = layout.or(self.sheet.as_ref().map(|sheet| sheet.layout)).unwrap_or_default();
        let make = || Sheet::new(&self.files.binary(subject.program)?, subject, layout);
        kept(&mut self.sheet, |sheet| (sheet.subject, sheet.layout) == (subject, layout), make)
    }

    /// The playground and the designer build their own program from a link's text.
    fn catalog(&self, files: &[FileId]) -> Catalog {
        let mut catalog = self.files.identify(files);
        for link in catalog.links.iter_mut().filter(|link| !link.view.texts.is_empty()) {
            link.shown = None;
            catalog.programs.retain(|program| program.id.file != link.file);
        }
        catalog
    }

    fn members(&self, archive: FileId) -> Vec<ProgramId> {
        self.catalog(&[archive]).programs.iter().map(|member| member.id).collect()
    }

    fn explore(&mut self, request: explore::Request) -> Result<explore::Response, Error> {
        use explore::{Request, Response};
        Ok(match request {
            Request::Identify(ask) => Response::Identify(self.catalog(&ask.files)),
            Request::Gather(ask) => {
                Response::Gather(self.files.gather(&ask.open, ask.stack.as_ref()))
            }
            Request::Browse(ask) => Response::Browse(self.files.browse(&ask.files)),
            Request::Describe(ask) => Response::Describe(self.files.binary(ask.program)?.view()),
            Request::Summarise(ask) => {
                Response::Summarise(self.index(ask.program)?.overview(ENTRIES_PER_ROUND))
            }
            Request::ListFunctions(ask) => {
                Response::ListFunctions(self.index(ask.program)?.functions(&ask))
            }
            Request::PrepareSearch(ask) => {
                self.index(ask.program)?.prepare_search();
                Response::PrepareSearch(())
            }
            Request::Find(ask) => Response::Find(self.index(ask.program)?.find(&ask.text)?),
            Request::FindMember(ask) => {
                let found = self.files.defining(&self.members(ask.program.file), &ask.text);
                let own = found.iter().find(|&&member| member == ask.program);
                Response::FindMember(own.or(found.first()).copied())
            }
            Request::FindCode(ask) => {
                let has_code = |&id: &_| self.files.binary_once(id).is_ok_and(|it| it.has_code());
                Response::FindCode(self.members(ask.file).into_iter().find(has_code))
            }
            Request::Locate(ask) => {
                let subject = self.files.binary(ask.program)?.subject_at(ask.selection)?;
                Response::Locate(self.sheet(subject, Some(ask.layout))?.point(ask.selection.pc))
            }
            Request::ShowFunction(ask) => {
                Response::ShowFunction(self.sheet(ask.subject, Some(ask.layout))?.view())
            }
            Request::ListLines(ask) => {
                Response::ListLines(self.sheet(ask.subject, Some(ask.layout))?.lines(ask.range))
            }
            Request::ListFields(ask) => {
                Response::ListFields(self.sheet(ask.subject, None)?.fields(&ask))
            }
            Request::StepOpcodes(ask) => {
                Response::StepOpcodes(self.sheet(ask.subject, None)?.step(ask.step)?)
            }
            Request::ShowDirectives(ask) => {
                Response::ShowDirectives(self.sheet(ask.subject, None)?.directives()?)
            }
            Request::ListSearchTable(ask) => {
                Response::ListSearchTable(self.files.binary(ask.program)?.search_table(ask.range))
            }
            Request::ListTerms(query) => Response::ListTerms(glossary(query.with_names)),
        })
    }

    fn stack(&mut self, request: stack::Request) -> Result<stack::Response, Error> {
        use stack::{Request, Response};
        let mut unwind = |setting| self.unwinder.unwind(&self.files, setting);
        Ok(match &request {
            Request::ShowStack(ask) => Response::ShowStack(unwind(&ask.setting)?.show(&ask.focus)),
            Request::CompareMethods(ask) => {
                Response::CompareMethods(unwind(&ask.setting)?.compare())
            }
            Request::InspectFrame(ask) => {
                Response::InspectFrame(unwind(&ask.setting)?.inspect(ask.frame))
            }
            Request::ListThreads(ask) => {
                Response::ListThreads(unwind(&ask.setting)?.thread_groups())
            }
            Request::WriteBacktrace(ask) => {
                Response::WriteBacktrace(unwind(&ask.setting)?.backtrace())
            }
            Request::WalkProfile(stack::WalkProfile { file, programs, .. }) => {
                let is_wanted = |(own, with, _): &(_, _, _)| own == file && with == programs;
                let open = || Ok((*file, programs.clone(), self.files.profile(*file, programs)?));
                let (.., profiling) = kept(&mut self.profile, is_wanted, open)?;
                profiling.advance(SAMPLES_PER_ROUND);
                Response::WalkProfile(profiling.view(Look { colour: false, demangle: true }))
            }
            Request::RunOn(ask) => {
                Response::RunOn(self.unwinder.run_on(&self.files, &ask.setting, ask.goal)?)
            }
            Request::ShowThrow(ask) => {
                Response::ShowThrow(unwind(&ask.setting)?.show_throw(ask.step))
            }
            Request::ListTypes(ask) => Response::ListTypes(unwind(&ask.setting)?.types()),
            Request::SaveScenario(ask) => Response::SaveScenario(unwind(&ask.setting)?.save()),
            Request::FindAddress(ask) => {
                Response::FindAddress(self.unwinder.find_address(&self.files, ask)?)
            }
        })
    }

    fn check(&mut self, request: check::Request) -> Result<check::Response, Error> {
        use check::{Request, Response};
        let binary = |subject: Subject| self.files.binary(subject.program);
        Ok(match request {
            Request::CheckFunction(ask) => {
                let mut report = binary(ask.subject)?.check_function(ask.subject);
                let whole = self.check.as_ref().filter(|it| it.binary.id == ask.subject.program);
                if let Some(check) = whole.filter(|_| ask.after_program) {
                    check.attribute(&mut report.findings);
                }
                Response::CheckFunction(report)
            }
            Request::DeriveDirectives(ask) => {
                Response::DeriveDirectives(binary(ask.subject)?.derive(ask.subject)?)
            }
            Request::Demonstrate(ask) => {
                Response::Demonstrate(binary(ask.subject)?.demonstrate(&ask)?)
            }
            Request::CheckProgram(ask) => {
                let check = self.whole_check(ask.program)?;
                if ask.round > 0 {
                    check.advance();
                }
                Response::CheckProgram(check.progress(ask.marks_from))
            }
            Request::ListFindings(ask) => {
                let check = self.whole_check(ask.program)?;
                check.catch_up(ask.checked);
                Response::ListFindings(check.page(ask.only.as_ref(), ask.range))
            }
            Request::DiffBuilds(check::DiffBuilds { builds: [old, new], range, .. }) => {
                let is_wanted =
                    |it: &Builds| it.checks.each_ref().map(|it| it.binary.id) == [old, new];
                let check = |id| self.files.binary(id).map(|binary| binary.check());
                let begin = || Ok(Builds::new([check(old)?, check(new)?]));
                Response::DiffBuilds(kept(&mut self.builds, is_wanted, begin)?.page(range)?)
            }
        })
    }

    fn playground(&self, request: playground::Request) -> Result<playground::Response, Error> {
        use playground::{Request, Response};
        Ok(match request {
            Request::LocateSections(ask) => {
                Response::LocateSections(self.files.binary(ask.program)?.section_addresses())
            }
            Request::ListCode(ask) => Response::ListCode(
                self.files.binary(ask.subject.program)?.list_code(ask.subject, ask.att_syntax)?,
            ),
        })
    }

    fn share(&mut self, request: share::Request) -> Result<share::Response, Error> {
        use share::{Request, Response};
        let files = &self.files;
        Ok(match request {
            Request::MakeLink(ask) => Response::MakeLink(files.link(&mut self.unwinder, ask)?),
            Request::MatchBuild(ask) => Response::MatchBuild(
                files.binary(ask.excerpt)?.is_part_of(&files.binary(ask.file)?),
            ),
            Request::ExportTable(ask) => {
                let look = Look { colour: false, demangle: ask.kind != share::TableExport::Json };
                let how = Printing { look, ..Printing::default() };
                let binary = files.binary(ask.subject.program)?;
                ask.subject.entry.ok_or(Error::NoEntry)?;

                let entries = self.sheet(ask.subject, Some(ask.layout))?.entries();
                let texts = entries.into_iter().map(|it| binary.entry_text(it, how, ask.kind));
                let between = if ask.kind == share::TableExport::Markdown { "\n" } else { "" };
                Response::ExportTable(texts.collect::<Result<Vec<_>, _>>()?.join(between))
            }
            Request::ExportTimeline(ask) => {
                let palette = files.binary(ask.subject.program)?.palette();
                let sheet = self.sheet(ask.subject, Some(ask.layout))?;
                let (function, point) = (sheet.view(), sheet.point(ask.pc));
                Response::ExportTimeline(pictures::timeline(&function, &point, &palette))
            }
            Request::ExportStack(ask) => {
                let unwound = self.unwinder.unwind(files, &ask.setting)?;
                Response::ExportStack(pictures::stack(
                    &unwound.show(&ask.focus),
                    &unwound.palette(),
                ))
            }
        })
    }
}
