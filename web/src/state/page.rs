//! All that the components draw from.
//!
//! Scroll positions, hovering and a box's text before Enter stay in their components.

use std::collections::HashMap;
use std::rc::Rc;

use unwind_protocol::explore::Layout;
use unwind_protocol::message::{FileId, Problem};
use unwind_protocol::scenario::StackSource;
use unwind_protocol::share::Route;

use super::address::{AddressBar, Linked};
use super::bench::Bench;
use super::course::Course;
use super::course::assignment::{ANSWER_PART, Authoring, EXERCISE_PART, SCENE_PART};
use super::errand::Errand;
use super::mode::{Desk, Editor, Mode, Panes};
use super::workspace::Workspace;

/// Copying it is cheap: all that is large is shared.
#[derive(Clone, Default)]
pub struct PageState {
    pub mode: Mode,
    pub layout: Layout,
    /// The page is inside an iframe, and shows little but the row.
    pub embed: bool,
    pub panes: Panes,
    /// The user came with no link or file, and has not closed the introduction.
    pub is_welcoming: bool,
    /// Problems that belong to no file.
    pub notices: Vec<Problem>,
    pub course: Course,
    pub authoring: Authoring,
    workspaces: [Workspace; Desk::ALL.len()],
    benches: [Bench; Editor::Exercise as usize + 1],

    pub(super) address: AddressBar,
    pub(super) storage: Storage,
    /// The files that the engine has been given.
    pub(super) files: Vec<FileId>,
    /// The last number that was given to a file, a stack or a stored draft.
    pub(super) serial: u32,
    /// Counts the updates that may have changed what is on show.
    pub revision: u64,
}

/// What is known of the browser's storage.
#[derive(Clone, Default)]
pub(super) struct Storage {
    /// Keeps this tab's keys apart from any other's.
    pub tab: u32,
    /// The preferences and this tab's records, as they were when the page loaded.
    pub at_start: Rc<HashMap<String, String>>,
    /// The records that have been written since.
    pub written: HashMap<String, Rc<str>>,
    /// The stack whose text was last written, so that an unchanged text costs nothing.
    pub pasted: Option<(Desk, Option<Rc<StackSource>>)>,
}

impl PageState {
    /// The workspace of the mode on show.
    pub fn workspace(&self) -> &Workspace {
        self.workspace_at(self.mode.desk())
    }

    pub fn workspace_at(&self, desk: Desk) -> &Workspace {
        &self.workspaces[desk as usize]
    }

    pub(super) fn workspace_mut(&mut self, desk: Desk) -> &mut Workspace {
        &mut self.workspaces[desk as usize]
    }

    /// The editor of the mode on show.
    pub fn editor(&self) -> Option<Editor> {
        self.editor_at(self.mode.desk())
    }

    pub(super) fn editor_at(&self, desk: Desk) -> Option<Editor> {
        let is_writing = desk == Desk::Lessons && self.course.is_writing();
        desk.editor().or(is_writing.then_some(Editor::Exercise))
    }

    pub fn bench(&self, editor: Editor) -> &Bench {
        &self.benches[editor as usize]
    }

    pub(super) fn bench_mut(&mut self, editor: Editor) -> &mut Bench {
        &mut self.benches[editor as usize]
    }

    pub(super) fn notify(&mut self, problem: Problem) {
        if !self.notices.contains(&problem) {
            self.notices.push(problem);
            self.revision += 1;
        }
    }

    pub(super) fn next_serial(&mut self) -> u32 {
        self.serial += 1;
        self.serial
    }

    /// Whether the screen has yet to show what the address bar says.
    pub(super) fn is_arriving(&self) -> bool {
        let awaits_program = self.mode.desk().editor().is_some_and(|editor| {
            let bench = self.bench(editor);
            let is_on_its_way = bench.is_assembling() || self.workspace().is_busy();
            bench.arrival.is_some() && bench.trouble.is_none() && is_on_its_way
        });
        awaits_program || self.workspace_at(Desk::Files).errands.iter().any(Errand::is_travel)
    }

    /// What a link to the screen is made from.
    pub fn linked(&self) -> Linked {
        let desk = self.mode.desk();
        let route = Route {
            view: (self.mode != Mode::Explore).then(|| self.mode.key().to_owned()),
            lesson: self.course.slug.clone().filter(|_| desk == Desk::Lessons),
            compare: self.layout.compare,
            embed: self.embed,
            ..Route::default()
        };

        let draft = desk.editor().and_then(|editor| self.bench(editor).drafts.shown());
        let texts = match (desk, draft) {
            (Desk::Playground, Some(draft)) => {
                vec![("target", draft.target.key().into()), ("source", draft.text.clone())]
            }
            (_, Some(draft)) => vec![("design", draft.text.clone())],
            (_, None) => Vec::new(),
        };

        let mut parts = Vec::from_iter(self.panes.part().map(|(name, key)| (name, key.into())));
        if let Some(assignment) = self.course.assignment.as_ref().filter(|_| desk == Desk::Lessons)
        {
            let answer = Some(self.course.attempt.work.to_string()).filter(|it| !it.is_empty());
            parts.push((EXERCISE_PART, assignment.text.clone()));
            parts.push((SCENE_PART, assignment.scene.clone()));
            parts.extend(answer.map(|answer| (ANSWER_PART, answer.into())));
        }

        // A lesson's step sets its own file, row and stack.
        let workspace = Some(self.workspace()).filter(|_| desk != Desk::Lessons);
        Linked {
            route,
            setting: workspace.map(Workspace::stack_setting).unwrap_or_default(),
            selection: workspace.and_then(|it| {
                it.selection.filter(|_| it.stack_setting().program == it.program_id())
            }),
            texts,
            parts,
        }
    }
}
