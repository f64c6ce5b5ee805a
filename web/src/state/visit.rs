//! Going somewhere in one move: back to an earlier visit, or to where a link leads.

use std::collections::BTreeMap;
use std::rc::Rc;

use unwind_protocol::explore::{ProgramView, Selection};
use unwind_protocol::scenario::Scenario;
use unwind_protocol::share::{LinkView, Route};

use super::{Desk, Mode, Opened, State};

/// What one step of the browser's history showed.
#[derive(Clone)]
pub struct Visit {
    mode: Mode,
    lesson: Option<String>,
    compare: bool,
    texts: Rc<BTreeMap<String, String>>,
    program: Option<Rc<ProgramView>>,
    selection: Option<Selection>,
    scenario: Rc<Scenario>,
}

impl Mode {
    /// A view that this version does not have falls back on the explorer.
    pub fn of_route(route: &Route) -> Self {
        route.view.as_deref().and_then(Self::from_key).unwrap_or_default()
    }
}

impl State {
    pub fn visit(&self) -> Visit {
        let workspace = self.workspace();
        Visit {
            mode: self.mode,
            lesson: self.lesson.clone(),
            compare: self.layout.compare,
            texts: self.texts.clone(),
            program: workspace.program.clone(),
            selection: workspace.selection,
            scenario: workspace.scenario.clone(),
        }
    }

    /// Whether the visit's file is still open. The other desks make their own programs.
    pub fn can_revisit(&self, visit: &Visit) -> bool {
        let programs = &self.workspace_at(Desk::Files).catalog.programs;
        let is_open = |program: &Rc<ProgramView>| programs.iter().any(|item| item.id == program.id);
        visit.mode.desk() != Desk::Files || visit.program.as_ref().is_none_or(is_open)
    }

    pub(super) fn revisit(&mut self, visit: Visit) {
        (self.mode, self.lesson, self.layout.compare) = (visit.mode, visit.lesson, visit.compare);
        let workspace = &mut self.workspaces[visit.mode.desk() as usize];
        let is_same = workspace.program_id() == visit.program.as_ref().map(|program| program.id);
        match visit.mode.desk() {
            Desk::Lessons => return,
            // They build their program again from the text.
            Desk::Playground | Desk::Designer => self.texts = visit.texts,
            Desk::Files if is_same => {}
            Desk::Files => {
                (workspace.program, workspace.subject, workspace.filter) =
                    (visit.program, None, None)
            }
        }
        workspace.select(visit.selection);
        workspace.scenario = visit.scenario;
    }

    /// Files have been opened, and a link may be among them.
    pub(super) fn arrive(&mut self, desk: Desk, mut opened: Opened) {
        let (link, was_link) = (opened.link.take(), opened.pending.how.is_link);
        if !self.workspaces[desk as usize].finish(opened) {
            return;
        }
        self.link_refused = was_link && link.is_none();
        match link {
            Some(view) => self.follow(view),
            // Rows that stayed on show could be taken for the link's.
            None if was_link => {
                self.mode = Mode::Explore;
                let workspace = &mut self.workspaces[desk as usize];
                (workspace.selection, workspace.subject) = (None, None);
            }
            None => {}
        }
    }

    /// Takes on all of a link but its programs.
    fn follow(&mut self, view: LinkView) {
        self.mode = Mode::of_route(&view.route);
        self.layout.compare = view.route.compare;
        self.embed |= view.route.embed;
        self.lesson = view.route.lesson;
        if !view.texts.is_empty() {
            Rc::make_mut(&mut self.texts)
                .extend(view.texts.into_iter().chain(self.unsaved.drain(..)));
        }
        if matches!(self.mode.desk(), Desk::Playground | Desk::Designer) {
            let workspace = &mut self.workspaces[self.mode.desk() as usize];
            workspace
                .select(view.selection.map(|selection| Selection { entry: None, ..selection }));
            workspace.scenario = Rc::new(view.scenario.unwrap_or_default());
        }
    }
}
