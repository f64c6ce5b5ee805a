//! A set of open files, the place in them that is on show, and the stack to unwind there.

use std::rc::Rc;

use unwind_protocol::explore::{
    Catalog, FileKind, Filter, FunctionView, ProgramItem, ProgramView, Selection, Subject,
};
use unwind_protocol::message::{FileId, Problem, ProgramId};
use unwind_protocol::scenario::{Edits, Scenario, StackSource};
use unwind_protocol::stack::Setting;
use unwind_protocol::{Address, Format};

use super::Stride;
use super::opening::{Goal, Opened, Opening, Pending};

#[derive(Clone, Default)]
pub struct Workspace {
    /// The files by name, those still being opened included.
    pub(super) files: Vec<(FileId, String)>,
    pub(super) pending: Option<Rc<Pending>>,
    pub catalog: Rc<Catalog>,
    pub program: Option<Rc<ProgramView>>,
    /// With no selection, the overview is on show.
    pub selection: Option<Selection>,
    /// The code around the selected PC, once the engine has found it.
    pub subject: Option<Subject>,
    /// Its lines, once they have been drawn.
    pub(super) function: Option<Rc<FunctionView>>,
    pub filter: Option<Filter>,
    pub scenario: Rc<Scenario>,
    /// Files of bare stack bytes. They are in no catalog, as nothing tells what they are.
    pub(super) raw_images: Vec<FileId>,
    /// What went wrong in the last attempt to open or find something.
    pub problems: Vec<Problem>,
    /// The files came with the app, and make way for any that the user opens.
    pub bundled: bool,
}

impl Workspace {
    pub fn program_id(&self) -> Option<ProgramId> {
        self.program.as_ref().map(|program| program.id)
    }

    pub fn pc(&self) -> Option<Address> {
        self.selection.map(|selection| selection.pc)
    }

    /// Whether there is a stack to unwind: a real one, or an example for the selected PC.
    pub fn has_stack(&self) -> bool {
        self.selection.is_some() || !matches!(self.scenario.source, StackSource::Example { .. })
    }

    /// What the simulator walks.
    pub fn stack_setting(&self) -> Setting {
        let is_example = matches!(self.scenario.source, StackSource::Example { .. });
        let cores = self.catalog.files.iter().filter(|file| file.kind == FileKind::Core);
        let is_linked = |id: ProgramId| self.catalog.links.iter().any(|link| link.file == id.file);
        let is_loadable = |item: &&ProgramItem| {
            let is_in_archive = item.id.member.is_some() && !is_linked(item.id);
            Some(item.id) == self.program_id() || !(is_example || is_in_archive)
        };
        Setting {
            programs: self.catalog.programs.iter().filter(is_loadable).cloned().collect(),
            files: cores.map(|file| file.id).chain(self.raw_images.iter().copied()).collect(),
            program: self.program_id(),
            selection: self.selection.filter(|_| is_example),
            scenario: self.scenario.clone(),
        }
    }

    /// Whether files are being opened, or a name is being looked up.
    pub fn is_busy(&self) -> bool {
        self.pending.is_some()
    }

    pub fn is_opening_link(&self) -> bool {
        self.pending.as_ref().is_some_and(|pending| pending.how.is_link)
    }

    /// The name of the file being opened, if what was on show should be hidden meanwhile.
    pub fn arriving(&self) -> Option<&str> {
        let pending = self.pending.as_ref().filter(|pending| !pending.how.quietly)?;
        let is_new = |(id, _): &&(FileId, String)| pending.arrived.contains(id);
        self.files.iter().find(is_new).map(|(_, name)| name.as_str())
    }

    pub(super) fn open(&mut self, files: Vec<(FileId, String)>, how: Opening) {
        let mut arrived: Vec<FileId> = files.iter().map(|&(id, _)| id).collect();
        if how.replace || self.bundled {
            self.files.clear();
        } else if let Some(earlier) = &self.pending {
            arrived.extend(&earlier.arrived);
        }
        self.files.retain(|(_, old)| files.iter().all(|(_, new)| new != old));
        self.files.extend(files);
        self.bundled = how.bundled;
        self.problems.clear();
        self.pending = Some(Rc::new(Pending { arrived, how, ..Pending::default() }));
    }

    pub(super) fn show(&mut self, program: ProgramId, goal: Option<Goal>) {
        self.amend_pending(|pending| (pending.show, pending.how.goal) = (Some(program), goal));
    }

    pub(super) fn find(&mut self, text: String) {
        self.amend_pending(|pending| pending.how.goal = Some(Goal::Named(text)));
    }

    pub(super) fn close(&mut self, file: FileId) {
        self.files.retain(|&(id, _)| id != file);
        self.amend_pending(|_| ());
    }

    fn amend_pending(&mut self, change: impl FnOnce(&mut Pending)) {
        let mut pending = self.pending.as_deref().cloned().unwrap_or_default();
        change(&mut pending);
        self.pending = Some(Rc::new(pending));
    }

    /// Returns false if a later wish has overtaken this one.
    pub(super) fn finish(&mut self, opened: Opened) -> bool {
        if !self.pending.as_ref().is_some_and(|pending| Rc::ptr_eq(pending, &opened.pending)) {
            return false;
        }
        self.pending = None;
        self.files.retain(|&(id, _)| opened.catalog.files.iter().any(|file| file.id == id));
        if self.program_id() != opened.program.as_ref().map(|program| program.id) {
            (self.subject, self.filter) = (None, None);
        }
        (self.catalog, self.program) = (opened.catalog, opened.program);
        self.select(opened.selection);
        self.problems = opened.problems;
        if let Some(scenario) = opened.scenario {
            self.scenario = scenario;
        }
        true
    }

    /// An example's edits were made to fit one function, and would only break another's.
    fn drop_edits_unless_at(&mut self, pc: Option<Address>) {
        let is_example = matches!(self.scenario.source, StackSource::Example { .. });
        let is_leaving = self.subject.is_some_and(|old| pc.is_none_or(|pc| !old.contains(pc)));
        if is_example && is_leaving && !self.scenario.edits.is_empty() {
            Rc::make_mut(&mut self.scenario).edits = Edits::default();
        }
    }

    /// Whether the table's current line holds this address, or has yet to be drawn.
    pub fn is_on_line_of(&self, address: Address) -> bool {
        self.function()
            .zip(self.pc())
            .is_none_or(|(view, pc)| view.line_at(pc) == view.line_at(address))
    }

    pub(super) fn select(&mut self, selection: Option<Selection>) {
        self.drop_edits_unless_at(selection.map(|selection| selection.pc));
        self.selection = selection;
        self.subject = self.subject.filter(|_| selection.is_some());
        self.problems.clear();
    }

    /// Stays in the entry on show for as long as it covers the PC, as another may overlap it.
    fn moved_to(&self, pc: Address) -> Selection {
        let format = self.selection.and_then(|selection| selection.format);
        let entry = self.subject.filter(|subject| subject.contains(pc)).and_then(|s| s.entry);
        Selection { pc, format, entry }
    }

    pub(super) fn move_to(&mut self, pc: Address) {
        self.drop_edits_unless_at(Some(pc));
        self.selection = Some(self.moved_to(pc));
    }

    fn function(&self) -> Option<&FunctionView> {
        self.function.as_deref().filter(|view| Some(view.subject) == self.subject)
    }

    /// Where the arrow keys would lead.
    pub fn neighbours(&self) -> Vec<Selection> {
        let Some((view, pc)) = self.function().zip(self.pc()) else { return Vec::new() };
        let mut places = Vec::new();
        for place in Stride::ARROWS.into_iter().filter_map(|stride| stride.destination(view, pc)) {
            if place != pc && !places.contains(&place) {
                places.push(place);
            }
        }
        places.into_iter().map(|place| self.moved_to(place)).collect()
    }

    pub(super) fn set_subject(&mut self, subject: Subject) {
        if self.program_id() == Some(subject.program) && self.selection.is_some() {
            let before = self.subject.replace(subject);
            if before.is_some_and(|old| old.start != subject.start) {
                self.release_linked_callers();
            }
        }
    }

    /// A link fixes its example's callers, but in a whole file each function has its own.
    fn release_linked_callers(&mut self) {
        let mut linked = self.catalog.links.iter().filter_map(|link| link.view.scenario.as_ref());
        let is_linked = linked.any(|scenario| scenario.source == self.scenario.source);
        let is_whole = self.program.as_ref().is_some_and(|program| !program.sparse);
        if is_linked && is_whole && matches!(self.scenario.source, StackSource::Example { .. }) {
            Rc::make_mut(&mut self.scenario).source = StackSource::default();
        }
    }

    pub(super) fn set_format(&mut self, format: Option<Format>) {
        self.selection = self.selection.map(|old| Selection { pc: old.pc, format, entry: None });
    }
}
