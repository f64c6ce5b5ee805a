//! A set of open files, the place in them that is on show, and the stack to unwind there.

use std::rc::Rc;

use unwind_protocol::check::{Demonstration, FindingItem, Only};
use unwind_protocol::explore::{
    Catalog, Choice, FileItem, FileKind, Filter, FunctionView, LinePage, Order, PointView,
    ProgramItem, ProgramView, Selection, Subject,
};
use unwind_protocol::message::{FileId, Problem, ProgramId};
use unwind_protocol::scenario::StackSource;
use unwind_protocol::stack::{Setting, StackView};
use unwind_protocol::{Address, Format, example};

use super::errand::{Errand, Errands, Purpose};
use super::field::Entry;
use super::intent::{RunChange, StackChange};
use super::picks::Picks;
use super::spot::{FunctionId, Spot};
use super::stack::Stack;
use super::stride::Stride;

#[derive(Clone, Default)]
pub struct Workspace {
    pub(super) errands: Errands,
    /// The user's files. The bundled example is always at hand, and is not among them.
    pub catalog: Rc<Catalog>,
    pub folders: Vec<Rc<Folder>>,
    /// What went wrong in the last attempt to open or find something.
    pub problems: Vec<Problem>,

    pub program: Option<Rc<ProgramView>>,
    /// With no selection, the overview is on show.
    pub selection: Option<Selection>,
    /// The code around the selected PC, or why there is none.
    pub code: Option<Result<Code, Problem>>,

    pub functions: FunctionChoice,
    pub findings: FindingChoice,
    pub diff: DiffChoice,

    pub stack: Stack,
    pub picks: Picks,
    pub walk: Walk,
    /// The table is to go to the selected frame, as soon as its code is known.
    pub(super) follow: Option<Follow>,
    /// Entries that could not be used. Their boxes keep them, with the reason.
    pub(super) refused: Vec<(Entry, Problem)>,
    /// The stack that was built to show a finding, by its serial number.
    pub(super) demonstration: Option<(u32, Rc<Demonstration>)>,
    /// The stack that `picks` and `refused` are about, and a count of how often that has changed.
    stack_id: Option<StackId>,
    pub stack_count: u32,
}

#[derive(Clone)]
pub struct Code {
    pub function: Rc<FunctionView>,
    /// The rules at the PC. While a new answer is on its way, those at the PC before.
    pub point: Rc<PointView>,
    /// Of a function too long to come whole: the lines around the PC, and the first of its row.
    pub lines: Vec<Rc<LinePage>>,
}

/// How the list of functions is narrowed and sorted.
#[derive(Clone, Default)]
pub struct FunctionChoice {
    pub search: String,
    pub filter: Option<Filter>,
    pub order: Order,
    /// Where the keys go on from. Functions can overlap, so the PC does not always tell.
    pub(super) cursor: Option<u32>,
    /// Counts the moves that the list should scroll to.
    pub moves: u32,
}

impl FunctionChoice {
    pub fn choice(&self) -> Choice {
        Choice { search: self.search.clone(), filter: self.filter, order: self.order }
    }
}

#[derive(Clone, Default)]
pub struct FindingChoice {
    pub only: Option<Only>,
    pub asks_about_sframe: bool,
    /// With its position in the list, if that is still known.
    pub picked: Option<(Option<u32>, Rc<FindingItem>)>,
}

#[derive(Clone, Default)]
pub struct DiffChoice {
    /// The old build and the new, once the user has chosen.
    pub builds: Option<[ProgramId; 2]>,
    /// A position in the list of changes.
    pub picked: u32,
}

/// The engine has its files for as long as it is open, and searches them.
pub struct Folder {
    pub name: String,
    /// In order of id, each with its path.
    pub files: Vec<(FileId, String)>,
}

impl Folder {
    pub fn path_of(&self, file: FileId) -> Option<&String> {
        self.files.binary_search_by_key(&file, |&(id, _)| id).ok().map(|at| &self.files[at].1)
    }
}

/// The engine's latest answer about the stack.
#[derive(Clone, Default)]
pub struct Walk {
    /// While a new answer is on its way this is the one before, so that the panel does not flicker.
    pub view: Option<Rc<StackView>>,
    pub problem: Option<Problem>,
    pub is_fresh: bool,
    /// The entries that `view` has yet to show, so that their old values do not flash back.
    pub(super) awaited: Vec<Entry>,
    /// The workspace's `stack_count` when it was asked for.
    pub stack_count: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Follow {
    Quietly,
    /// Back undoes it.
    AsJump,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum StackId {
    Given { serial: u32, thread: Option<u32> },
    Example(FunctionId),
}

impl Workspace {
    pub fn program_id(&self) -> Option<ProgramId> {
        self.program.as_ref().map(|program| program.id)
    }

    pub fn pc(&self) -> Option<Address> {
        self.selection.map(|selection| selection.pc)
    }

    pub fn spot(&self) -> Option<Spot> {
        self.program_id().map(|program| Spot { program, selection: self.selection })
    }

    pub fn function(&self) -> Option<&Rc<FunctionView>> {
        Some(&self.code.as_ref()?.as_ref().ok()?.function)
    }

    pub fn lines_near_pc(&self) -> impl Iterator<Item = &Rc<LinePage>> {
        self.code.iter().flatten().flat_map(|code| &code.lines)
    }

    pub fn subject(&self) -> Option<Subject> {
        self.function().map(|function| function.subject)
    }

    pub fn shows_example(&self) -> bool {
        self.program_id().is_some_and(|program| program.file == example::FILE)
    }

    pub fn is_open(&self, program: ProgramId) -> bool {
        program.file == example::FILE || self.catalog.programs.iter().any(|it| it.id == program)
    }

    /// Whether a program is only the part of a file that a link holds.
    pub fn is_excerpt(&self, program: ProgramId) -> bool {
        self.catalog.links.iter().any(|link| link.file == program.file)
    }

    /// Notes on SFrame are for a file that has it, and for a user who has asked.
    pub fn wants_sframe(&self) -> bool {
        let has_it = self.program.as_ref().is_some_and(|it| it.formats.contains(&Format::Sframe));
        has_it || self.findings.asks_about_sframe
    }

    /// The two builds to compare: those chosen, or else the first two whole files that are open.
    pub fn builds(&self) -> Option<[ProgramId; 2]> {
        let is_whole = |&id: &ProgramId| self.is_open(id) && !self.is_excerpt(id);
        let files = self.catalog.programs.chunk_by(|a, b| a.id.file == b.id.file);
        let mut files = files.map(|programs| programs[0].id).filter(is_whole);
        let chosen = self.diff.builds.filter(|builds| builds.iter().all(is_whole));
        chosen.or_else(|| Some([files.next()?, files.next()?]))
    }

    /// The last profile that was opened, and the programs that its samples may pass through.
    pub fn profile(&self) -> Option<(&FileItem, Vec<ProgramId>)> {
        let file = self.catalog.files.iter().rfind(|file| file.kind == FileKind::Profile)?;
        Some((file, self.modules(None).iter().map(|item| item.id).collect()))
    }

    /// Whether there is a stack to unwind: a real one, or an example for the selected PC.
    pub fn has_stack(&self) -> bool {
        self.selection.is_some() || self.stack.given().is_some()
    }

    pub fn is_busy(&self) -> bool {
        !self.errands.is_empty()
    }

    /// The name of the file being opened, if what was on show should be hidden meanwhile.
    pub fn arriving(&self) -> Option<&str> {
        self.errands.iter().rev().find_map(|errand| match errand {
            Errand::Open(files, Purpose::Chosen | Purpose::Served | Purpose::Link) => {
                files.first().map(|(_, name)| name.as_str())
            }
            Errand::Open(_, Purpose::Folder) if self.stack.given().is_none() => {
                self.folders.last().map(|it| &*it.name)
            }
            _ => None,
        })
    }

    /// Whether a run is on a long way, which the user can cut short.
    pub fn is_running(&self) -> bool {
        self.errands.iter().any(Errand::is_long_run)
    }

    /// What the box of arguments holds.
    pub fn arguments(&self) -> &str {
        let waiting = self.errands.iter().rev().find_map(|errand| match errand {
            Errand::Stack(StackChange::Run(RunChange::Type(text))) => Some(&**text),
            _ => None,
        });
        waiting.or(self.stack.example().map(|example| &*example.arguments)).unwrap_or_default()
    }

    pub fn is_transcribing(&self) -> bool {
        self.errands.iter().any(|errand| matches!(errand, Errand::Transcribe(_)))
    }

    /// What the paste box holds.
    pub fn pasted_text(&self) -> Option<&str> {
        let waiting = self.errands.iter().rev().find_map(|errand| match errand {
            Errand::Stack(StackChange::Paste(text) | StackChange::Retype(text)) => Some(&**text),
            _ => None,
        });
        waiting.or_else(|| self.stack.given()?.text())
    }

    /// What was entered into boxes and is not yet shown as their value: it waits, or was refused.
    pub fn unsettled_entries(&self) -> Vec<(Entry, Option<Problem>)> {
        let queued = self.errands.iter().rev().filter_map(|errand| match errand {
            Errand::Stack(StackChange::Enter(entry)) => Some(entry),
            _ => None,
        });
        let waiting =
            queued.chain(self.walk.awaited.iter().rev()).map(|entry| (entry.clone(), None));
        let refused = self.refused.iter().map(|(entry, why)| (entry.clone(), Some(why.clone())));
        waiting.chain(refused).collect()
    }

    /// What a right table would find, while the stack that shows a finding is on show.
    pub fn demonstration(&self) -> Option<&Demonstration> {
        let (serial, demonstration) = self.demonstration.as_ref()?;
        (self.stack.given()?.serial == *serial).then_some(demonstration)
    }

    /// What the simulator walks.
    pub fn stack_setting(&self) -> Setting {
        let (program, scenario) = (self.program_id(), self.stack.scenario().clone());
        let on_show =
            self.program.iter().map(|it| ProgramItem { id: it.id, name: it.name.clone() });
        match self.stack.given() {
            None => Setting {
                programs: on_show.collect(),
                files: Vec::new(),
                program,
                selection: self.selection,
                scenario,
            },
            Some(given) if given.program.is_some() => {
                Setting { program: given.program, scenario, ..Setting::default() }
            }
            Some(given) => {
                let mut programs = self.modules(given.file);
                programs.extend(on_show.filter(|_| self.shows_example()));
                let is_read =
                    !matches!(*given.source, StackSource::Explicit(_) | StackSource::Text(_));
                let files = given.file.filter(|_| is_read).into_iter().collect();
                Setting { programs, files, program, selection: None, scenario }
            }
        }
    }

    /// The programs that a real stack may pass through. It came in `origin`.
    fn modules(&self, origin: Option<FileId>) -> Vec<ProgramItem> {
        let is_on_show = |item: &ProgramItem| Some(item.id) == self.program_id();
        let is_loadable = |item: &&ProgramItem| {
            item.id.member.is_none() || self.is_excerpt(item.id) || is_on_show(item)
        };
        let loadable: Vec<_> = self.catalog.programs.iter().filter(is_loadable).collect();

        // A link's part and a file of the same name are two builds, which no walk may mix.
        let claim = |item: &ProgramItem| {
            (Some(item.id.file) == origin, is_on_show(item), !self.is_excerpt(item.id))
        };
        let is_outdone = |item: &ProgramItem| {
            loadable.iter().any(|other| other.name == item.name && claim(other) > claim(item))
        };
        loadable.iter().filter(|item| !is_outdone(item)).map(|&item| item.clone()).collect()
    }

    /// The code of the selected frame, if the walk is up to date.
    pub fn frame_code(&self) -> Option<(ProgramId, Address)> {
        let view = self.walk.view.as_ref().filter(|_| self.walk.is_fresh)?;
        view.frames.iter().find(|frame| frame.number == view.selected)?.code
    }

    /// Whether the table's current line holds this address.
    pub fn is_on_line_of(&self, program: ProgramId, address: Address) -> bool {
        let is_same_line =
            |(view, pc): (&Rc<FunctionView>, _)| view.line_at(pc) == view.line_at(address);
        self.program_id() == Some(program)
            && self.function().zip(self.pc()).is_some_and(is_same_line)
    }

    /// Stays in the entry on show for as long as it covers the PC, as another may overlap it.
    pub(super) fn moved_to(&self, pc: Address) -> Selection {
        let format = self.selection.and_then(|selection| selection.format);
        let entry = self.subject().filter(|subject| subject.contains(pc)).and_then(|it| it.entry);
        Selection { pc, format, entry }
    }

    /// Where the arrow keys would lead.
    pub(super) fn neighbours(&self) -> Vec<Selection> {
        let Some((view, pc)) = self.function().zip(self.pc()) else { return Vec::new() };
        let places = Stride::ARROWS.into_iter().filter_map(|stride| stride.destination(view, pc));
        places.filter(|&place| place != pc).map(|place| self.moved_to(place)).collect()
    }

    /// Closes everything.
    pub(super) fn start_again(&mut self) {
        *self = Self { errands: std::mem::take(&mut self.errands), ..Self::default() };
        self.errands.cancel(|_| true);
    }

    /// Passes what the user did in a program to the same code in a fuller or newer form.
    pub(super) fn hand_over(&mut self, old: ProgramId, heir: ProgramId) {
        self.stack.hand_over(old, heir);
        if let Some(StackId::Example(function)) = &mut self.stack_id
            && function.program == old
        {
            function.program = heir;
        }
    }

    /// To be called when the function or the stack has changed: each stack starts at frame 0.
    pub(super) fn turn_to_stack(&mut self) {
        let start = self.subject().map(|subject| subject.start).or(self.pc());
        let function = self.program_id().zip(start);
        let function = function.map(|(program, start)| FunctionId { program, start });
        self.stack.turn_to(function);

        let given = self.stack.given().map(|given| match *given.source {
            StackSource::Core { thread, .. } => StackId::Given { serial: given.serial, thread },
            _ => StackId::Given { serial: given.serial, thread: None },
        });
        let id = given.or(function.map(StackId::Example));
        if id != self.stack_id {
            self.stack_id = id;
            self.stack_count += 1;
            self.picks.start_again();
            self.refused.clear();
            self.walk.awaited.clear();
        }
    }
}
