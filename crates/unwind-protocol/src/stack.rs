//! The simulator's views.
//!
//! A bare `u64` address here is one of the running program, as in [`crate::scenario`].

mod report;
mod throw;

use std::collections::BTreeSet;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use report::*;
pub use throw::*;

use crate::explore::{ProgramItem, Selection};
use crate::id::{FileId, ProgramId};
use crate::problem::Problem;
use crate::profile::ProfileView;
use crate::question::queries;
use crate::run::{Goal, Progress, RunView};
use crate::scenario::{Method, Scenario};
use crate::{Address, Register, Text};

queries! {
    ShowStack { setting: Setting, focus: Focus } -> StackView;
    CompareMethods { setting: Setting } -> Comparison;
    /// One frame's variables, and the scenario's watches as that frame sees them.
    InspectFrame { setting: Setting, frame: usize } -> Inspection;
    /// The address in the running program that a name, `name+offset` or number stands for.
    /// With `callee`, a bare name stands for a return address in that function.
    FindAddress { setting: Setting, text: String, callee: Option<u64> } -> u64;
    /// Takes the scenario's run some way towards a goal.
    RunOn { setting: Setting, goal: Goal } -> Progress;
    ListThreads { setting: Setting } -> Vec<ThreadGroup>;
    /// Every frame, as the CLI prints it.
    WriteBacktrace { setting: Setting } -> String;
    /// Each `round` walks some more samples, until the profile is finished.
    WalkProfile { file: FileId, programs: Vec<ProgramId>, round: u32 } -> ProfileView;
    /// The scenario's throw at one of its steps. There is none if nothing says what is thrown.
    ShowThrow { setting: Setting, step: usize } -> Option<ThrowView>;
    /// The types that the stack's files know.
    ListTypes { setting: Setting } -> Vec<String>;
    /// The text of a scenario file.
    SaveScenario { setting: Setting } -> String;
}

/// All that a walk depends on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub programs: Vec<ProgramItem>,
    /// The files that a scenario can name: cores and raw images.
    pub files: Vec<FileId>,
    /// The program on show.
    pub program: Option<ProgramId>,
    /// Where an example stack is stopped. No other stack depends on it.
    pub selection: Option<Selection>,
    pub scenario: Rc<Scenario>,
}

/// The part of a walk that is on show.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Focus {
    /// The selected frame. Past the end, the last one.
    pub frame: usize,
    /// Each adds [`Focus::REVEALED_WORDS`] words to the list, from this address up.
    pub revealed: BTreeSet<u64>,
    pub with_steps: bool,
}

impl Focus {
    /// Frames are listed in pages of this many.
    pub const PAGE: usize = 50;
    pub const REVEALED_WORDS: u64 = 16;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StackView {
    pub source: SourceView,
    /// Bytes in a word.
    pub word_size: u8,
    /// The memory around the selected frame, highest address first.
    pub lines: Vec<StackLine>,
    /// The methods that the open files allow.
    pub methods: Vec<(Method, String)>,
    pub frame_count: usize,
    pub selected: usize,
    /// The page that holds the selected frame.
    pub frames: Vec<FrameView>,
    pub stop: StopView,
    /// The selected frame's.
    pub registers: Vec<RegisterView>,
    /// From the selected frame to its caller, if they were asked for.
    pub steps: Vec<WalkStep>,
    pub run: Option<RunView>,
}

/// What is known of a stack before it is walked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceView {
    pub caption: String,
    pub problems: Vec<Problem>,
    /// What was made of the source.
    pub understood: Vec<String>,
    pub threads: Vec<(u32, String)>,
    pub thread: Option<u32>,
    pub modules: Vec<ModuleView>,
    /// An example's return addresses, innermost first, each with its name.
    pub callers: Vec<(Address, String)>,
}

/// Threads that have the same frames.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThreadGroup {
    pub threads: Vec<u32>,
    pub signal: Option<String>,
    /// The places of the innermost.
    pub frames: Vec<String>,
    pub frame_count: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModuleView {
    pub name: String,
    pub load_address: u64,
    /// How the load address was found.
    pub basis: String,
    /// The user has not added the file.
    pub is_missing: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StackLine {
    Word(WordView),
    /// Words that are left out. Adding `reveal` to the focus shows some of them.
    Gap {
        label: String,
        reveal: u64,
        frame: Option<usize>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WordView {
    pub address: u64,
    pub value: Option<u64>,
    pub is_edited: bool,
    /// The instruction that has just run wrote it.
    pub is_changed: bool,
    /// The frame that the word lies in.
    pub frame: Option<usize>,
    pub role: Option<SlotRole>,
    /// It holds the selected frame's return address, or the stack pointer points at it.
    pub is_key: bool,
    /// What the tables say that it holds.
    pub label: String,
    /// The selected frame's stack pointer and CFA, where they point at this word.
    pub pointers: Text,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameView {
    pub number: usize,
    pub pc: u64,
    pub cfa: Option<u64>,
    pub location: String,
    /// Its line in its own function, as in `demo.c:7`.
    pub source: Option<String>,
    /// The calls inlined there, innermost first, as in `slot_at at ring.h:5`.
    pub inlined: Vec<String>,
    /// Where its rules come from.
    pub basis: String,
    /// The frame's code, if it is in an open file.
    pub code: Option<(ProgramId, Address)>,
    /// For the selected frame its CFA, and for its caller what was recovered.
    pub details: Vec<Text>,
    pub notes: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegisterView {
    pub name: String,
    /// `None` for the PC.
    pub register: Option<Register>,
    pub value: Option<u64>,
    /// Where the value came from, or why it is unknown.
    pub origin: Text,
    /// What an edit changes, if the value is stored anywhere.
    pub home: Option<Home>,
    pub is_edited: bool,
    /// The instruction that has just run changed it.
    pub is_changed: bool,
}

/// Something that the user can edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Home {
    Pc,
    Register(Register),
    Word(u64),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inspection {
    /// The source file and line, or why there are no variables.
    pub heading: String,
    pub variables: Vec<VariableView>,
    /// The value of each watch, or why it has none.
    pub watches: Vec<Result<String, String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VariableView {
    pub name: String,
    pub type_name: String,
    pub value: String,
    pub location: String,
    /// Its address, if it lies in memory.
    pub slot: Option<u64>,
}
