//! The unwind formats. Each module indexes its entries and lowers them to rows.
//!
//! Opening a file finds only each entry's range and place; rows are decoded on demand, so a bad
//! entry costs that entry alone.

mod dwarf;
pub(crate) mod eh_frame_hdr;
pub(crate) mod eh_frame_search;
mod ehabi;
mod leftovers;
pub(crate) mod lsda;
mod orc;
mod pointer;
mod reader;
mod record;
mod sframe;
mod table;

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use unwind_protocol::{Address, Format, Place, SectionId};

pub use record::{Field, FieldRole, Record, RecordKind};
pub use table::{Entry, EntryId, Rows, Step, Table};

use crate::image::Image;
use crate::problem::Problem;
use crate::rules::directives::Directive;
use crate::rules::{EntryInfo, Row};
use pointer::Pointer;

/// One format's way of decoding the entries that it indexed.
trait Decoder: Send + Sync {
    fn info(&self, entry: &Entry) -> EntryInfo;

    /// Builds each row in turn in `row`, and hands it to `sink`.
    fn rows(&self, entry: &Entry, row: &mut Row, sink: &mut Sink);

    fn records(&self, entry: &Entry) -> Vec<Record>;

    /// The state after the opcode at `place`, in a format that has opcodes.
    fn step(&self, _entry: &Entry, _place: Place) -> Option<Step> {
        None
    }

    /// One directive for each opcode, in a format whose opcodes have directives.
    fn directives(&self, _entry: &Entry) -> Option<Vec<Directive>> {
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

/// Takes an entry's rows, and the problems met on the way.
struct Sink<'a> {
    each: &'a mut dyn FnMut(&Row) -> ControlFlow<()>,
    problems: Vec<Problem>,
}

/// An entry's personality routine and the data that it reads.
#[derive(Clone, Copy)]
struct Handler {
    personality: Option<Pointer>,
    lsda: Option<Address>,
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
struct Found {
    sections: Vec<SectionId>,
    /// The version or layout, in words.
    detail: String,
    entries: Vec<Entry>,
    problems: Vec<Problem>,
}

impl Found {
    /// Past this many faults, the bytes are not a table at all.
    const MAX_PROBLEMS: usize = 10_000;

    fn report(&mut self, problem: impl Into<Problem>) {
        if self.problems.len() < Self::MAX_PROBLEMS {
            self.problems.push(problem.into());
        }
    }
}

/// Indexes one format: all of it, or only `seeds`. Gives `None` if the image has no such section.
pub(crate) fn index(image: &Arc<Image>, format: Format, seeds: Option<&[Seed]>) -> Option<Table> {
    let mut found = Found::default();
    let decoder = match format {
        Format::EhFrame | Format::DebugFrame => dwarf::index(image, format, seeds, &mut found),
        Format::Sframe => sframe::index(image, seeds, &mut found),
        Format::Ehabi => ehabi::index(image, seeds, &mut found),
        Format::Orc => orc::index(image, seeds, &mut found),
    };
    let faults = found.sections.iter().flat_map(|&id| image.faults_of(image.section(id)));
    found.problems.splice(..0, faults.collect::<Vec<_>>());
    match seeds {
        None if format.is_dwarf() => leftovers::find(image, &mut found),
        None => {}
        Some(seeds) => {
            let dead: BTreeSet<_> =
                seeds.iter().filter(|seed| seed.leftover).map(|seed| seed.place).collect();
            leftovers::mark(&mut found, |_, entry| dead.contains(&entry.place));
        }
    }
    (!found.sections.is_empty()).then(|| Table::new(Arc::clone(image), format, found, decoder))
}
