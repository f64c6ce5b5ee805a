//! What the user is looking at, and the actions that change it.
//!
//! This is domain state alone: scroll positions, hovering and drafts stay in their components.

mod opening;
mod stride;
mod visit;
mod workspace;

use std::collections::BTreeMap;
use std::rc::Rc;

use unwind_protocol::explore::{Filter, FunctionView, Layout, Selection, Subject};
use unwind_protocol::message::{FileId, Problem, ProgramId};
use unwind_protocol::scenario::Scenario;
use unwind_protocol::{Address, Format};
use web_sys::Blob;
use yew::prelude::*;

pub use opening::{Goal, Opened, Opening, use_opener};
pub use stride::Stride;
pub use visit::Visit;
pub use workspace::Workspace;

use crate::location::unsaved;
use crate::worker;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Explore,
    Check,
    Playground,
    Designer,
    Lessons,
    Glossary,
}

impl Mode {
    pub const ALL: [Self; 6] = [
        Self::Explore,
        Self::Check,
        Self::Playground,
        Self::Designer,
        Self::Lessons,
        Self::Glossary,
    ];

    /// The name in links.
    pub fn key(self) -> &'static str {
        match self {
            Self::Explore => "explore",
            Self::Check => "check",
            Self::Playground => "playground",
            Self::Designer => "designer",
            Self::Lessons => "lessons",
            Self::Glossary => "glossary",
        }
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mode| mode.key() == key)
    }

    pub fn desk(self) -> Desk {
        match self {
            Self::Explore | Self::Check | Self::Glossary => Desk::Files,
            Self::Playground => Desk::Playground,
            Self::Designer => Desk::Designer,
            Self::Lessons => Desk::Lessons,
        }
    }
}

/// Names a workspace. There are several, so that a lesson does not close the user's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Desk {
    #[default]
    Files,
    Playground,
    Designer,
    Lessons,
}

impl Desk {
    pub const ALL: [Self; 4] = [Self::Files, Self::Playground, Self::Designer, Self::Lessons];
}

#[derive(Clone, Default)]
pub struct State {
    pub mode: Mode,
    workspaces: [Workspace; Desk::ALL.len()],
    pub layout: Layout,
    /// The lesson step on show, such as `cfa.push`. With none, the lessons are listed.
    pub lesson: Option<String>,
    /// What the user typed into the playground and the designer, by name.
    pub texts: Rc<BTreeMap<String, String>>,
    /// Problems that belong to no file.
    pub notices: Vec<Problem>,
    /// The page is inside an iframe, and shows little but the row.
    pub embed: bool,
    /// Texts from just before a reload, which are newer than those of its link.
    unsaved: Vec<(String, String)>,
    /// The last link could not be read, and the user has not moved on since.
    pub link_refused: bool,
    /// Counts the moves that Back should undo, unlike scrubbing and editing.
    pub jumps: u32,
    /// Counts every action, so that states need not be compared.
    revision: u64,
}

impl State {
    pub fn new(layout: Layout, embed: bool, unsaved: Vec<(String, String)>) -> Self {
        Self { layout, embed, unsaved, ..Self::default() }
    }

    /// The workspace of the mode on show.
    pub fn workspace(&self) -> &Workspace {
        self.workspace_at(self.mode.desk())
    }

    pub fn workspace_at(&self, desk: Desk) -> &Workspace {
        &self.workspaces[desk as usize]
    }
}

/// An action applies to the workspace on show, unless it names another.
pub enum Action {
    SetMode(Mode),
    SetLesson(Option<String>),
    Revisit(Visit),
    /// Made by [`App::open`].
    Open(Vec<(FileId, String)>, Opening),
    Opened(Desk, Box<Opened>),
    /// Shows another of the open programs, at this place or else at its overview.
    ShowProgram(ProgramId, Option<Goal>),
    Close(FileId),
    /// Goes to a name, `name+offset` or address, as soon as the program is open.
    Find(String),
    Select(Selection),
    GoTo(Address),
    /// Moves the PC without making a step in the history.
    Scrub(Address),
    /// The same, to a place that depends on the PC.
    Step(Rc<FunctionView>, Stride),
    ShowOverview,
    SetSubject(Subject),
    SetFunction(Rc<FunctionView>),
    SetFormat(Option<Format>),
    SetLayout(Layout),
    SetFilter(Option<Filter>),
    SetScenario(Rc<Scenario>),
    AddRawImage(FileId),
    /// Made by [`App::set_texts`].
    SetTexts(Vec<(String, String)>),
    Notify(Problem),
    Dismiss(Problem),
}

impl Action {
    fn is_jump(&self) -> bool {
        match self {
            Self::Opened(_, opened) => opened.is_jump,
            Self::SetMode(_) | Self::Select(_) | Self::GoTo(_) => true,
            Self::ShowOverview | Self::SetFormat(_) | Self::SetLesson(_) => true,
            _ => false,
        }
    }
}

impl Reducible for State {
    type Action = Action;

    fn reduce(self: Rc<Self>, action: Action) -> Rc<Self> {
        let mut state = Rc::unwrap_or_clone(self);
        state.revision += 1;
        state.jumps += u32::from(action.is_jump());
        state.link_refused &= !action.is_jump() && !matches!(action, Action::Revisit(_));
        let workspace = &mut state.workspaces[state.mode.desk() as usize];
        match action {
            Action::SetMode(mode) => state.mode = mode,
            Action::SetLesson(step) => (state.lesson, state.layout.compare) = (step, false),
            Action::Open(files, how) => state.workspaces[how.desk as usize].open(files, how),
            Action::Revisit(visit) => state.revisit(visit),
            Action::Opened(desk, opened) => state.arrive(desk, *opened),
            Action::ShowProgram(program, goal) => workspace.show(program, goal),
            Action::Close(file) => workspace.close(file),
            Action::Find(text) => workspace.find(text),
            Action::Select(selection) => workspace.select(Some(selection)),
            Action::GoTo(pc) | Action::Scrub(pc) => workspace.move_to(pc),
            Action::Step(view, stride) => {
                if let Some(pc) = workspace.pc().and_then(|pc| stride.destination(&view, pc)) {
                    workspace.move_to(pc);
                }
            }
            Action::ShowOverview => workspace.select(None),
            Action::SetSubject(subject) => workspace.set_subject(subject),
            Action::SetFunction(view) => workspace.function = Some(view),
            Action::SetFormat(format) => workspace.set_format(format),
            Action::SetLayout(layout) => state.layout = layout,
            Action::SetFilter(filter) => workspace.filter = filter,
            Action::SetScenario(scenario) => workspace.scenario = scenario,
            Action::AddRawImage(file) => workspace.raw_images.push(file),
            Action::SetTexts(texts) => Rc::make_mut(&mut state.texts).extend(texts),
            Action::Notify(problem) if state.notices.contains(&problem) => {}
            Action::Notify(problem) => state.notices.push(problem),
            Action::Dismiss(problem) => {
                workspace.problems.retain(|other| *other != problem);
                state.notices.retain(|other| *other != problem);
            }
        }
        Rc::new(state)
    }
}

/// The state as it was at the last render, and the way to change it.
#[derive(Clone)]
pub struct App {
    state: Rc<State>,
    dispatcher: UseReducerDispatcher<State>,
}

impl App {
    pub fn new(handle: &UseReducerHandle<State>) -> Self {
        Self { state: Rc::new(State::clone(handle)), dispatcher: handle.dispatcher() }
    }

    pub fn dispatch(&self, action: Action) {
        self.dispatcher.dispatch(action);
    }

    /// A callback that turns its input into an action.
    pub fn callback<T>(&self, action: impl Fn(T) -> Action + 'static) -> Callback<T> {
        let dispatcher = self.dispatcher.clone();
        Callback::from(move |input| dispatcher.dispatch(action(input)))
    }

    /// Adds to `State::texts`. A render may come too late for a reload, so they are kept at once.
    pub fn set_texts(&self, texts: Vec<(String, String)>) {
        let mut all = BTreeMap::clone(&self.texts);
        all.extend(texts.iter().cloned());
        unsaved::keep(&all);
        self.dispatch(Action::SetTexts(texts));
    }

    /// Opens named blobs: ELF files, archives, links, cores or stacks.
    pub fn open(&self, files: impl IntoIterator<Item = (String, Blob)>, how: Opening) {
        let add = |(name, blob): (String, Blob)| (worker::add_file(name.clone(), blob), name);
        self.dispatch(Action::Open(files.into_iter().map(add).collect(), how));
    }
}

impl std::ops::Deref for App {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl PartialEq for App {
    fn eq(&self, other: &Self) -> bool {
        self.revision == other.revision
    }
}

/// The component is drawn again after every action.
#[hook]
pub fn use_app() -> App {
    use_context::<App>().expect("every component is inside the root")
}
