//! The unwind formats. Each module indexes its entries and lowers them to rows.
//!
//! Opening a file finds only each entry's range and place; rows are decoded on demand, so a bad
//! entry costs that entry alone.

mod decoder;
mod dwarf;
pub(crate) mod eh_frame_hdr;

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

use std::sync::Arc;

use unwind_protocol::Format;

pub use decoder::{Entry, Progress, Seed, Traits};
pub use record::{Field, FieldRole, Record, RecordKind};
pub use table::{EntryId, Rows, Table};

use crate::image::Image;
use decoder::Found;

/// Each format's module, in the order of [`Format::ALL`].
static FORMATS: [&Traits; Format::ALL.len()] =
    [&dwarf::TRAITS, &dwarf::TRAITS, &sframe::TRAITS, &ehabi::TRAITS, &orc::TRAITS];

pub fn traits(format: Format) -> &'static Traits {
    FORMATS[format as usize]
}

/// Indexes one format: all of it, or only `seeds`. Gives `None` if the image has no such section.
pub(crate) fn index(image: &Arc<Image>, format: Format, seeds: Option<&[Seed]>) -> Option<Table> {
    let mut found = Found::default();
    let decoder = (traits(format).index)(image, format, seeds, &mut found);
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
    (!found.sections.is_empty())
        .then(|| Table::new(Arc::clone(image), format, traits(format), found, decoder))
}
