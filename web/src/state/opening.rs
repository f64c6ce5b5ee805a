//! Carries out what a workspace is waiting for: opening files, and going to a place in them.
//!
//! The wish is state, not a running task. A search typed while a file is still opening amends
//! the wish, and the result of the older one is ignored.

use std::rc::Rc;

use unwind_protocol::explore::{
    Catalog, Describe, FileKind, Find, FindMember, Identify, LinkItem, ListFunctions, ProgramView,
    Selection,
};
use unwind_protocol::message::{FileId, Problem, ProgramId};
use unwind_protocol::scenario::{Scenario, StackSource};
use unwind_protocol::share::{LinkView, MatchBuild};
use unwind_protocol::{Address, Format, hex_bytes};
use yew::platform::spawn_local;
use yew::prelude::*;

use super::{Action, App, Desk, Workspace};
use crate::worker::{self, ask};

/// How to open files. By default they join the user's others, and a new program's overview shows.
#[derive(Clone, Default)]
pub struct Opening {
    pub desk: Desk,
    /// Close the workspace's other files.
    pub replace: bool,
    /// The files come with the app, and make way for the next ones.
    pub bundled: bool,
    /// Keep the old views up until the new ones are ready, and make no step in the history.
    pub quietly: bool,
    /// Keep showing the same program, as when libraries are added for a stack.
    pub stay: bool,
    /// The file is a link. If it cannot be read, no rows stay on show.
    pub is_link: bool,
    pub goal: Option<Goal>,
    pub format: Option<Format>,
    pub scenario: Option<Rc<Scenario>>,
}

/// Where to go in a program.
#[derive(Clone, Debug, PartialEq)]
pub enum Goal {
    /// A name, `name+offset` or address, as typed into the search box.
    Named(String),
    At(Address),
    /// The same PC and stack if a function is still there, or else the first function.
    Same,
}

#[derive(Clone, Default)]
pub(super) struct Pending {
    pub arrived: Vec<FileId>,
    pub show: Option<ProgramId>,
    pub how: Opening,
}

pub struct Opened {
    pub(super) pending: Rc<Pending>,
    pub(super) catalog: Rc<Catalog>,
    pub(super) program: Option<Rc<ProgramView>>,
    pub(super) selection: Option<Selection>,
    /// `None` leaves the stack as it is.
    pub(super) scenario: Option<Rc<Scenario>>,
    pub(super) problems: Vec<Problem>,
    pub(super) is_jump: bool,
    /// A link that was among the new files.
    pub(super) link: Option<LinkView>,
    /// A link whose file was not the one that the user opened straight after it.
    passed_over: Option<LinkView>,
}

/// Starts work on each new wish, and takes closed files away from the engine.
#[hook]
pub fn use_opener(app: &App) {
    let started = use_mut_ref(<[Option<Rc<Pending>>; Desk::ALL.len()]>::default);
    let known = use_mut_ref(Vec::<FileId>::new);
    let app = app.clone();
    use_effect(move || {
        for (desk, started) in Desk::ALL.into_iter().zip(&mut *started.borrow_mut()) {
            let workspace = app.workspace_at(desk);
            if let Some(pending) = workspace.pending.clone()
                && !started.as_ref().is_some_and(|started| Rc::ptr_eq(started, &pending))
            {
                *started = Some(pending.clone());
                let (app, workspace) = (app.clone(), workspace.clone());
                spawn_local(async move {
                    let opened = carry_out(&workspace, pending).await;
                    app.dispatch(Action::Opened(desk, Box::new(opened)));
                });
            }
        }
        let in_use = files_in_use(&app);
        let closed = known.replace(in_use.clone()).into_iter().filter(|id| !in_use.contains(id));
        closed.for_each(worker::remove_file);
    });
}

fn files_in_use(app: &App) -> Vec<FileId> {
    let of_desk = |desk| {
        let workspace = app.workspace_at(desk);
        let on_show = workspace.catalog.files.iter().map(|file| file.id);
        workspace.files.iter().map(|&(id, _)| id).chain(on_show)
    };
    Desk::ALL.into_iter().flat_map(of_desk).collect()
}

async fn carry_out(before: &Workspace, pending: Rc<Pending>) -> Opened {
    let mut opened = Opened {
        catalog: before.catalog.clone(),
        program: before.program.clone(),
        selection: before.selection,
        scenario: None,
        problems: Vec::new(),
        link: None,
        passed_over: None,
        is_jump: !pending.how.quietly,
        pending,
    };
    let files: Vec<FileId> = before.files.iter().map(|&(id, _)| id).collect();
    if let Err(problem) = opened.fill_in(before, files).await {
        opened.problems.push(problem);
    }
    opened
}

impl Opened {
    async fn fill_in(&mut self, before: &Workspace, files: Vec<FileId>) -> Result<(), Problem> {
        if !before.catalog.files.iter().map(|file| file.id).eq(files.iter().copied()) {
            self.catalog = Rc::new(ask(Identify { files }).await?);
            let is_new = |(file, _): &&(FileId, Problem)| self.pending.arrived.contains(file);
            let new = self.catalog.problems.iter().filter(is_new);
            self.problems = new.map(|(_, problem)| problem.clone()).collect();
        }
        let link = self.link_to_follow();
        let linked = link.as_ref().and_then(|link| link.shown);
        let mut chosen = linked.or_else(|| self.choose_program(before.program_id()));
        if let (Some(program), Some(Goal::Named(text))) = (&mut chosen, &self.pending.how.goal) {
            program.member = member_with(*program, text).await?;
        }
        if chosen != before.program_id() {
            (self.program, self.selection) = (None, None);
            if let Some(program) = chosen {
                self.program = Some(Rc::new(ask(Describe { program }).await?));
            }
            self.carry_over(before, link.is_some()).await;
        }
        if let Some(LinkItem { view, shown, .. }) = link {
            if shown.is_some() {
                self.selection = view.selection;
                self.scenario = Some(Rc::new(view.scenario.clone().unwrap_or_default()));
            }
            self.link = Some(view);
        }
        self.choose_scenario(before);
        let (Some(program), Some(goal)) = (chosen, &self.pending.how.goal) else { return Ok(()) };
        let format = self.pending.how.format.or(before.selection.and_then(|old| old.format));
        let pc = resolve(goal, program, before.pc()).await?;
        self.selection = pc.map(|pc| Selection { pc, format, entry: None });
        Ok(())
    }

    /// The link among the new files, unless the user has opened another program since.
    fn link_to_follow(&mut self) -> Option<LinkItem> {
        let is_new = |file: FileId| self.pending.arrived.contains(&file);
        let link = self.catalog.links.iter().rfind(|link| is_new(link.file))?;
        let later = self
            .catalog
            .programs
            .iter()
            .filter(|item| is_new(item.id.file) && item.id.file > link.file);
        let later: Vec<_> = later.map(|item| item.id).collect();
        if link.shown.is_some_and(|shown| later.contains(&shown)) || later.is_empty() {
            return Some(link.clone());
        }
        self.passed_over = link.shown.map(|_| link.view.clone());
        None
    }

    fn choose_program(&self, current: Option<ProgramId>) -> Option<ProgramId> {
        let ids = || self.catalog.programs.iter().map(|program| program.id);
        let same_as =
            |wanted: ProgramId| ids().find(|id| id.uses(wanted.file) && id.member == wanted.member);
        let is_link = |file| self.catalog.links.iter().any(|link| link.file == file);
        let new = ids().find(|id| self.pending.arrived.contains(&id.file) && !is_link(id.file));
        let current = current.and_then(same_as);
        let kept = current.filter(|_| self.pending.how.stay);
        self.pending.show.and_then(same_as).or(kept).or(new).or(current).or_else(|| ids().next())
    }

    /// Keeps the place and the stack if the new program is the old one in a fuller form.
    async fn carry_over(&mut self, before: &Workspace, follows_link: bool) {
        if let (Some(old), Some(new)) = (&before.program, &self.program) {
            let completes_link = old.sparse && !new.sparse && !follows_link;
            let same_build = match completes_link {
                true => ask(MatchBuild { excerpt: old.id, file: new.id }).await == Ok(true),
                false => old.build_id.is_some() && old.build_id == new.build_id,
            };
            if same_build || (new.id.uses(old.id.file) && new.id.member == old.id.member) {
                self.selection = before.selection.map(|old| Selection { entry: None, ..old });
                return;
            }
            if completes_link && self.pending.arrived.contains(&new.id.file) {
                self.problems.push(different_build(&old.name, old.build_id.as_deref(), new));
            }
        }
        if let (Some(LinkView { program: Some(name), build_id, .. }), Some(new)) =
            (&self.passed_over, &self.program)
        {
            self.problems.push(different_build(name, build_id.as_deref(), new));
        }
        let is_made_up = matches!(before.scenario.source, StackSource::Example { .. });
        let came_with_link = before.program.as_ref().is_some_and(|old| old.sparse);
        let how = &self.pending.how;
        let only_switched = self.pending.show.is_some() || how.stay;
        let is_stale = is_made_up || how.replace || (came_with_link && !only_switched);
        if is_stale && how.goal != Some(Goal::Same) {
            self.scenario = Some(Rc::default());
        }
    }

    fn choose_scenario(&mut self, before: &Workspace) {
        let files = &self.catalog.files;
        let arrived = files.iter().filter(|file| self.pending.arrived.contains(&file.id));
        let in_a_file = arrived.filter_map(|file| file.scenario.clone()).next_back().map(Rc::new);
        let is_open = |name: &str| files.iter().any(|f| f.kind == FileKind::Core && f.name == name);
        let core_closed =
            matches!(&before.scenario.source, StackSource::Core { file, .. } if !is_open(file));
        let new = self.pending.how.scenario.clone().or(in_a_file);
        self.scenario = new.or(core_closed.then(Rc::default)).or(self.scenario.take());
    }
}

/// In an archive, a name that the member on show lacks leads to the member that has it.
async fn member_with(program: ProgramId, text: &str) -> Result<Option<u32>, Problem> {
    if program.member.is_none() || ask(Find { program, text: text.to_owned() }).await.is_ok() {
        return Ok(program.member);
    }
    Ok(ask(FindMember { file: program.file, text: text.to_owned() }).await?.or(program.member))
}

fn different_build(linked: &str, linked_id: Option<&[u8]>, file: &ProgramView) -> Problem {
    let words = |id: Option<&[u8]>| id.map_or("none".to_owned(), hex_bytes);
    let evidence = match (linked_id, file.build_id.as_deref()) {
        (None, None) => "neither has a build id, and their bytes differ".to_owned(),
        (theirs, ours) => {
            format!("its build id is {}, and the link's is {}", words(ours), words(theirs))
        }
    };
    Problem::warning(format!(
        "{} is a different build from the link's {linked}: {evidence}.",
        file.name
    ))
}

async fn resolve(
    goal: &Goal,
    program: ProgramId,
    old: Option<Address>,
) -> Result<Option<Address>, Problem> {
    match goal {
        Goal::At(pc) => Ok(Some(*pc)),
        Goal::Named(text) => ask(Find { program, text: text.clone() }).await.map(Some),
        Goal::Same => {
            let (filter, search) = (None, String::new());
            let first =
                ListFunctions { program, filter, search, range: 0..1, centre: None, around: old };
            let page = ask(first).await?;
            Ok(page.around.and(old).or(page.items.first().map(|function| function.start)))
        }
    }
}
