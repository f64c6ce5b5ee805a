//! All that can happen to the page.

use std::collections::HashMap;
use std::rc::Rc;

use unwind_protocol::check::{Demonstrate, Edit, FindingItem, Only};
use unwind_protocol::explore::{Filter, Layout, Order};
use unwind_protocol::message::{FileId, Problem, ProgramId};
use unwind_protocol::playground::Source;
use unwind_protocol::run::Goal;
use unwind_protocol::scenario::{Method, Scenario};
use unwind_protocol::{Address, Format, TargetName};

use super::course::assignment::Form;
use super::design::SlotChange;
use super::drafts::DraftId;
use super::effect::{NamedFile, QuestionId, Reply};
use super::field::{Entry, Field};
use super::mode::{Mode, Panes};
use super::picks::Pick;
use super::stride::{ListMove, Stride};
pub use super::undo::Direction;
use super::workspace::DiffChoice;

/// An intent applies to the workspace on show, unless it is about the user's files.
pub enum Intent {
    Start(Start),
    /// The browser has gone to another step of its history, which has this number and fragment.
    Travel(Option<u64>, String),
    Answered(QuestionId, Box<Reply>),
    Wake,

    SetMode(Mode),
    SetLayout(Layout),
    Notify(Problem),
    Dismiss(Problem),
    /// Downloads again what failed or hangs.
    Retry,

    /// Those whose names have a `/` lie in a folder, and are opened only if they are needed.
    OpenFiles(Vec<NamedFile>),
    /// The files that `unwindx open` serves, and the place that it was asked to show.
    OpenServed(Vec<NamedFile>, Option<String>),
    /// Opens cores, libraries or scenario files, and stays at the program on show.
    AddFilesForStack(Vec<NamedFile>),
    /// Opens another build beside the one on show, even if they have the same name.
    AddBuild(Vec<NamedFile>),
    OpenRawImage(NamedFile),
    /// Text that was pasted outside any box: a link or a stack.
    Paste(String),
    CloseFile(FileId),
    /// By its first file.
    CloseFolder(FileId),
    ShowProgram(ProgramId),

    TypeSearch(String),
    SetFilter(Option<Filter>),
    SetOrder(Order),
    NarrowFindings(Option<Only>),
    AskAboutSframe,
    SetDiff(DiffChoice),
    /// Leaves the view on show for this code, in the explorer.
    Explore(ProgramId, Address),
    Go(Move),
    Stack(StackChange),
    Pick(Pick),

    Write(Writing),
    /// Turns the function on show into source.
    OpenInPlayground,
    /// Shows a source from elsewhere in the playground.
    OpenSource(Source),

    ShowLesson(Option<String>),
    Learn(Learning),
    /// What the form for a teacher's exercise now holds.
    Author(Form),
    /// Runs the bundled example from `main`, as far as the selected instruction.
    RunExample,
    CloseWelcome,
    SetPanes(Panes),
}

/// For the step on show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Learning {
    /// A prediction, by its position. It may change until it has been tested.
    Choose(usize),
    /// Asks for a mark.
    Offer,
    Hint,
    /// Makes the experiment, or reaches the goal.
    Show,
    /// Has the work marked as it stands, so that its link opens with the mark.
    HandIn,
    Restart,
}

/// What the browser knows when the page loads.
#[derive(Default)]
pub struct Start {
    pub fragment: String,
    /// The number of this step of the history. It has one only if this tab has shown it before.
    pub step: Option<u64>,
    /// `unwindx open` serves a file, which is on its way.
    pub awaits_file: bool,
    pub is_embedded: bool,
    /// The preferences, and what this tab kept before it was reloaded.
    pub kept: HashMap<String, String>,
    /// A random number, which keeps this tab's keys apart from any other's.
    pub tab: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Move {
    /// To a name, `name+offset` or address. A link is opened.
    Find(String),
    /// To an address, in the entry on show for as long as that covers it.
    To(Address),
    /// The same, without making a step in the history.
    Scrub(Address),
    Stride(Stride),
    /// To a place on the map of one format's coverage.
    InFormat(Address, Format),
    Format(Format),
    Overview,
    /// To a function of the list, by its position and its start.
    Function(u32, Address),
    InFunctions(ListMove),
    Finding(u32, Rc<FindingItem>),
    /// Through the findings of as many functions as have been checked.
    InFindings(ListMove, u32),
    /// To the code of the selected frame.
    ToFrame,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StackChange {
    /// A word, register, load address or caller.
    Enter(Entry),
    /// Gives up an entry that was refused.
    Abandon(Field),
    /// What the paste box holds after most of it was replaced: a new stack, or a link.
    Paste(Rc<str>),
    /// What it holds after a smaller change.
    Retype(Rc<str>),
    UseExample,
    RemoveCaller(usize),
    SelectThread(u32),
    /// Of an open profile, the sample with this number, and this frame of it.
    SelectSample(FileId, u32, usize),
    SetMethod(Method),
    /// Past the end of the list, a new watch. Empty text removes one.
    SetWatch(usize, String),
    FollowThrow(bool),
    /// Throws this type, or with no name, the stack's own exception.
    Throw(String),
    Reset,
    Step(Direction),
    /// Shows the stack on which a finding's table goes wrong.
    Demonstrate(Demonstrate),
    /// A lesson's experiment.
    Load(Box<Scenario>),
    Run(RunChange),
}

#[derive(Clone, Debug, PartialEq)]
pub enum RunChange {
    /// What the box of arguments holds.
    Type(Rc<str>),
    /// Starts a run from a call of the function on show.
    Call,
    /// With no run, one starts from the stack on show.
    Go(Goal),
    ToSelection,
    /// The next slice of a long way.
    GoOn(Goal),
    Pause,
    Back,
    /// Says whether a branch on an unknown is taken.
    Choose(bool),
    Interrupt,
    Restart,
    End,
}

/// For the playground or the designer, whichever is on show.
#[derive(Clone, Debug, PartialEq)]
pub enum Writing {
    /// What the source box holds.
    Type(Rc<str>),
    /// The caret has moved to this line.
    Caret(u32),
    Slot(SlotChange),
    SetTarget(TargetName),
    /// Takes the text on show to the target that it seems to be for.
    Retarget(TargetName),
    /// The target's starter, or one of its presets.
    Preset(usize),
    Show(DraftId),
    Discard(DraftId),
    Step(Direction),
    ApplyFix(Vec<Edit>),
    DeriveDirectives,
}
