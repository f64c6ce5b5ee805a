//! What a format's module provides, and the types that it provides it in.

use std::ops::ControlFlow;
use std::sync::Arc;

use unwind_isa::Directive;
use unwind_protocol::{Address, Format, Place, SectionId};

use super::pointer::Pointer;
use super::record::Record;
use crate::image::Image;
use crate::problem::Problem;
use crate::rules::{EntryInfo, Row};

/// All that the other modules know of a format.
pub struct Traits {
    pub(super) index: Indexer,
    /// Its fields and opcodes, for the glossary.
    pub(crate) terms: &'static str,
    /// What its entry is called, and that word's key in the glossary.
    pub entry_noun: (&'static str, &'static str),
    /// What an entry's own records are called, and those that it shares.
    pub record_titles: [&'static str; 2],
    /// An entry has no size, and covers everything up to the next.
    pub runs_on: bool,
    /// An entry's rows may describe one block, which repeats.
    pub(super) may_repeat: bool,
    /// It is worked out from the code and not from directives, so it may rightly differ from DWARF.
    pub is_from_code: bool,
    /// Where an entry has one row: the directives that give it, if any can.
    pub write_entry: Option<EntryWriter>,
}

pub type EntryWriter = fn(&Row) -> Option<Vec<String>>;

/// Finds the format's entries: all of them, or only the seeds.
pub(super) type Indexer = fn(&Arc<Image>, Format, Option<&[Seed]>, &mut Found) -> Box<dyn Decoder>;

impl Traits {
    pub(super) const fn new(index: Indexer, terms: &'static str) -> Self {
        let (entry_noun, record_titles) = (("FDE", "fde"), ["Entry", "Header"]);
        let (runs_on, may_repeat, is_from_code) = (false, false, false);
        Self {
            index,
            terms,
            entry_noun,
            record_titles,
            runs_on,
            may_repeat,
            is_from_code,
            write_entry: None,
        }
    }
}

/// One format's way of decoding the entries that it indexed.
pub(super) trait Decoder: Send + Sync {
    fn info(&self, entry: &Entry) -> EntryInfo;

    /// Builds each row in turn in `row`, and hands it to `sink`.
    fn rows(&self, entry: &Entry, row: &mut Row, sink: &mut Sink);

    fn records(&self, entry: &Entry) -> Vec<Record>;

    /// The state after the opcode at `place`, in a format that has opcodes.
    fn step(&self, _entry: &Entry, _place: Place) -> Option<Progress> {
        None
    }

    /// One directive for each opcode, in a format whose opcodes have directives.
    fn directives(&self, _entry: &Entry) -> Option<Vec<(Address, Directive)>> {
        None
    }

    fn handler(&self, _entry: &Entry) -> Option<Handler> {
        None
    }

    /// What `Seed::context` must hold for this entry to be indexed again.
    fn context(&self, _entry: &Entry) -> u64 {
        0
    }
}

/// An FDE, an EHABI entry, or the ORC entries of one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub start: Address,
    pub end: Address,
    /// Where it is stored.
    pub place: Place,
    /// It describes code that the linker discarded, so no lookup finds it.
    pub leftover: bool,
    /// The decoder's own index: of a CIE, an SFrame unit, or the first ORC entry.
    pub(super) part: u32,
}

impl Entry {
    pub(super) fn new(start: Address, end: Address, place: Place, part: usize) -> Self {
        Self { start, end, place, leftover: false, part: part as u32 }
    }

    pub fn contains(&self, pc: Address) -> bool {
        (self.start..self.end).contains(&pc)
    }

    pub fn size(&self) -> u64 {
        self.end - self.start
    }
}

/// The state of an entry's program after one opcode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The row being built. Its `start` is the current location.
    pub row: Row,
    /// The remembered states, oldest first.
    pub remembered: Vec<Row>,
}

/// Takes an entry's rows, and the problems met on the way.
pub(super) struct Sink<'a> {
    pub each: &'a mut dyn FnMut(&Row) -> ControlFlow<()>,
    pub problems: Vec<Problem>,
}

/// An entry's personality routine and the data that it reads.
#[derive(Clone, Copy)]
pub(super) struct Handler {
    pub personality: Option<Pointer>,
    pub lsda: Option<Address>,
    /// The data's types are stored as ARM stores them.
    pub is_ehabi: bool,
}

/// What finds an entry again when the rest of its table is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seed {
    pub format: Format,
    pub place: Place,
    /// Used by the formats in which an entry's extent depends on its neighbours.
    pub start: Address,
    pub end: Address,
    pub leftover: bool,
    /// The offset of an SFrame unit, or the number of an ORC layout.
    pub context: u64,
}

/// What indexing a format's sections gives.
#[derive(Default)]
pub(super) struct Found {
    pub sections: Vec<SectionId>,
    /// The version or layout, in words.
    pub detail: String,
    pub entries: Vec<Entry>,
    pub problems: Vec<Problem>,
}

impl Found {
    /// Past this many faults, the bytes are not a table at all.
    const MAX_PROBLEMS: usize = 10_000;

    pub fn report(&mut self, problem: impl Into<Problem>) {
        if self.problems.len() < Self::MAX_PROBLEMS {
            self.problems.push(problem.into());
        }
    }
}
