//! From a setting to a walk: reads the source, lays the edits over it, and places the modules.

use std::rc::Rc;
use std::sync::Arc;

use unwind_core::{Input, Program};
use unwind_isa::Target;
use unwind_protocol::Address;
use unwind_protocol::message::{FileId, Problem, ProgramId};
use unwind_protocol::scenario::{Scenario, StackSource};
use unwind_protocol::stack::Setting;
use unwind_stack::{Layout, Snapshot, read_core, read_raw, read_text};
use unwind_walk::{CALLER_LIMIT, Process, Walk};

use super::Cache;
use crate::session::Session;

pub struct Simulation {
    pub scenario: Rc<Scenario>,
    /// The source, without the user's edits.
    pub unedited: Snapshot,
    pub process: Process,
    pub walk: Walk,
    /// The programs, by their modules' `file`.
    pub programs: Vec<ProgramId>,
    /// An example's return addresses, innermost first.
    pub callers: Vec<Address>,
    /// The first of them was chosen for want of a real call.
    pub has_stand_in: bool,
}

/// A source as it was read, with what the reading depended on.
pub(super) struct ReadSource {
    key: (StackSource, Vec<FileId>, Option<Target>),
    snapshot: Snapshot,
}

impl Cache {
    pub(crate) fn simulate(
        &mut self,
        session: &Session,
        setting: &Setting,
    ) -> Result<Rc<Simulation>, Problem> {
        if let Some((_, simulation)) = self.last.as_ref().filter(|(last, _)| last == setting) {
            return Ok(simulation.clone());
        }
        // A deep walk is large, so the old one goes first.
        self.last = None;
        let scenario = setting.scenario.clone();
        let (mut process, programs, callers) = match &scenario.source {
            StackSource::Example { callers } => self.example(session, setting, callers)?,
            _ => self.real(session, setting)?,
        };
        let is_chosen = scenario.source == StackSource::default();
        let has_stand_in = is_chosen
            && setting.selection.zip(callers.first()).is_some_and(|(selection, &caller)| {
                self.examples.is_stand_in(selection.pc, caller)
            });
        let edited = process.snapshot.edited(&scenario.edits);
        let unedited = std::mem::replace(&mut process.snapshot, edited);
        let walk = process.walk(scenario.method);
        let simulation = Rc::new(Simulation {
            scenario,
            unedited,
            process,
            walk,
            programs,
            callers,
            has_stand_in,
        });
        self.last = Some((setting.clone(), simulation.clone()));
        Ok(simulation)
    }

    fn example(
        &mut self,
        session: &Session,
        setting: &Setting,
        callers: &[Address],
    ) -> Result<Loaded, Problem> {
        let Some((id, selection)) = setting.program.zip(setting.selection) else {
            return Err(Problem::error("Select a function to get an example stack."));
        };
        if callers.len() > CALLER_LIMIT {
            return Err(Problem::error(format!(
                "An example can have at most {CALLER_LIMIT} callers."
            )));
        }
        let (process, callers) = self.examples.make(&session.program(id)?, selection, callers);
        Ok((process, vec![id], callers))
    }

    fn real(&mut self, session: &Session, setting: &Setting) -> Result<Loaded, Problem> {
        let ids = setting.programs.iter().map(|item| item.id);
        let (ids, programs): (Vec<_>, Vec<Arc<Program>>) =
            ids.filter_map(|id| Some((id, session.program(id).ok()?))).unzip();
        let on_show = setting.program.and_then(|id| session.program(id).ok());
        let snapshot = self.read(session, setting, on_show.map(|program| program.image.target))?;
        let scenario = &setting.scenario;
        let layout =
            Layout::new(&snapshot.edited(&scenario.edits), &programs, &scenario.load_addresses);
        Ok((Process::new(snapshot, layout), ids, Vec::new()))
    }

    fn read(
        &mut self,
        session: &Session,
        setting: &Setting,
        target: Option<Target>,
    ) -> Result<Snapshot, Problem> {
        let (source, thread) = match setting.scenario.source.clone() {
            StackSource::Core { file, thread } => {
                (StackSource::Core { file, thread: None }, thread)
            }
            other => (other, None),
        };
        let key = (source, setting.files.clone(), target);
        let read = match self.source.take().filter(|read| read.key == key) {
            Some(read) => read,
            None => ReadSource { snapshot: read_source(session, &key.0, &key.1, target)?, key },
        };
        let snapshot = &self.source.insert(read).snapshot;
        match thread {
            Some(_) => snapshot.with_thread(thread).map_err(Problem::error),
            None => Ok(snapshot.clone()),
        }
    }
}

/// A process before the user's edits, its programs, and an example's callers.
type Loaded = (Process, Vec<ProgramId>, Vec<Address>);

fn read_source(
    session: &Session,
    source: &StackSource,
    files: &[FileId],
    target: Option<Target>,
) -> Result<Snapshot, Problem> {
    let named = |name: &str| {
        let is_it = |&id: &FileId| session.raw_file(id).is_ok_and(|input| input.name == name);
        let id = files.iter().copied().rfind(is_it);
        id.ok_or_else(|| Problem::error(format!("The stack is in {name}, which is not open.")))
    };
    let no_target = || {
        Problem::error("Open the program that this stack belongs to, as the stack names no CPU.")
    };
    match source {
        StackSource::Core { file, .. } => {
            let Input { name, source } = session.file(named(file)?)?;
            read_core(source).map_err(|error| Problem::error(format!("{name}: {error}")))
        }
        StackSource::Text(text) => read_text(text, target).map_err(Problem::error),
        StackSource::Raw { file, base } => Ok(read_raw(
            session.raw_file(named(file)?)?.source,
            *base,
            target.ok_or_else(no_target)?,
        )),
        StackSource::Explicit(state) => {
            let named = state
                .target
                .map(Target::from)
                .filter(|_| state.target != target.and_then(Target::name));
            Ok(Snapshot::from_state(state, named.or(target).ok_or_else(no_target)?))
        }
        StackSource::Example { .. } => target.map(Snapshot::new).ok_or_else(no_target),
    }
}
