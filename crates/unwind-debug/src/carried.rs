//! The lines that a link carries in place of debug info.
//!
//! Links must open for ever: these structures, with `SourceLine` and `Call`, are frozen under the
//! name of their section.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use unwind_core::{LINES_SECTION, Program, SectionExcerpt};
use unwind_protocol::Address;

use crate::lines::{Call, SourceLine};

/// In order of address.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Carried(pub Vec<Stretch>);

#[derive(Serialize, Deserialize)]
pub(crate) struct Stretch {
    pub addresses: Range<u64>,
    pub source: SourceLine,
    pub text: Option<String>,
    pub inlined: Vec<Call>,
}

impl Carried {
    pub fn of(program: &Program) -> Option<Self> {
        let image = &program.image;
        let section = image.section_named(LINES_SECTION).filter(|_| image.is_excerpt)?;
        postcard::from_bytes(&image.read_section(section, 0, section.size).ok()?).ok()
    }

    pub fn at(&self, Address(address): Address) -> Option<&Stretch> {
        let before = self.0.partition_point(|it| it.addresses.start <= address);
        self.0[..before].last().filter(|it| it.addresses.contains(&address))
    }

    /// Only each file's name is kept, because a path can tell about its owner.
    pub fn into_section(mut self) -> Option<SectionExcerpt> {
        for Stretch { source, inlined, .. } in &mut self.0 {
            let others =
                inlined.iter_mut().flat_map(|call| call.source.iter_mut().chain(&mut call.site));
            for line in others.chain([source]) {
                line.file = line.path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
                line.path.clone_from(&line.file);
            }
        }
        self.0.sort_by_key(|it| it.addresses.start);
        self.0.dedup_by_key(|it| it.addresses.start);

        let bytes = postcard::to_allocvec(&self).ok().filter(|_| !self.0.is_empty())?;
        let (name, size, kind) = (LINES_SECTION.to_owned(), bytes.len() as u64, PROGRAM_BITS);
        Some(SectionExcerpt {
            name,
            address: Address(0),
            size,
            kind,
            flags: 0,
            pieces: vec![(0, bytes)],
        })
    }
}

const PROGRAM_BITS: u32 = 1;
