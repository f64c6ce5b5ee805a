//! An image made of parts of another, with every byte at its original address.

use std::ops::Range;
use std::sync::Arc;

use unwind_isa::Target;
use unwind_protocol::Address;

use super::section::Storage;
use super::{
    FileKind, Image, Mapping, Relocation, Section, SectionData, Segment, Symbol, SymbolKind,
    dynamic,
};

/// A section that only excerpts have, for what debug info says of their code.
pub const LINES_SECTION: &str = ".unwindx.lines";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageExcerpt {
    pub target: Target,
    pub kind: FileKind,
    pub entry: Address,
    pub build_id: Option<Vec<u8>>,
    pub segments: Vec<Segment>,
    pub sections: Vec<SectionExcerpt>,
    pub symbols: Vec<SymbolExcerpt>,
    pub mappings: Vec<(Address, Mapping)>,
    /// The names of what some pointer slots will hold.
    pub slots: Vec<(Address, String)>,
    /// Those in the code of a relocatable file, or in the data of another, in order of address.
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SectionExcerpt {
    pub name: String,
    pub address: Address,
    pub size: u64,
    pub kind: u32,
    pub flags: u64,
    /// Offsets and bytes, inflated and relocated, in order and apart.
    pub pieces: Vec<(u64, Vec<u8>)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SymbolExcerpt {
    pub address: Address,
    pub name: String,
    pub size: u64,
    pub kind: SymbolKind,
    pub thumb: bool,
    pub global: bool,
}

/// How an excerpt contradicts itself.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExcerptError {
    #[error("the bytes of {0} overlap or lie outside it")]
    StrayBytes(String),
    #[error("an entry lies outside its section")]
    StrayEntry,
}

impl SectionExcerpt {
    fn into_section(self) -> Result<Section, ExcerptError> {
        // Far above any real section, and far enough below 2^64 that no offset in one wraps.
        const MAX_SIZE: u64 = 1 << 56;
        let mut end = 0;
        for (offset, bytes) in &self.pieces {
            let is_in_order = *offset >= end;
            end = offset.saturating_add(bytes.len() as u64);
            if !is_in_order || end > self.size.min(MAX_SIZE) {
                return Err(ExcerptError::StrayBytes(self.name.clone()));
            }
        }
        let section = Section::new(&self.name, self.address, self.size, Storage::Excerpt);
        let pieces = self.pieces.into_iter().map(|(offset, bytes)| (offset, bytes.into()));
        section
            .cache
            .get_or_init(|| Arc::new(SectionData { pieces: pieces.collect(), faults: Vec::new() }));
        Ok(Section { kind: self.kind, flags: self.flags, ..section })
    }
}

impl Image {
    /// Whether each of this excerpt's sections and bytes is the same in `whole`.
    pub fn is_part_of(&self, whole: &Image) -> bool {
        let is_in_whole = |section: &Section| {
            let same = |other: &&Section| {
                (&other.name, other.address, other.size)
                    == (&section.name, section.address, section.size)
            };
            whole.sections.iter().find(same).is_some_and(|other| {
                let mut pieces = self.data(section).pieces.iter();
                pieces.all(|(offset, bytes)| {
                    whole.read_section(other, *offset, bytes.len() as u64).as_deref()
                        == Ok(&**bytes)
                })
            })
        };
        self.target == whole.target
            && !self.sections.is_empty()
            && self.sections.iter().all(|it| it.name == LINES_SECTION || is_in_whole(it))
    }

    /// In an excerpt, the run of bytes that holds `address`.
    pub fn piece_around(&self, address: Address) -> Option<Range<Address>> {
        let section = self.section_at(address).filter(|_| self.is_excerpt)?;
        let mut pieces = self.data(section).pieces.iter().map(|(offset, bytes)| {
            let start = section.address + *offset;
            start..start.saturating_add(bytes.len() as u64)
        });
        pieces.find(|piece| piece.contains(&address))
    }

    pub(crate) fn from_excerpt(excerpt: ImageExcerpt) -> Result<Self, ExcerptError> {
        let mut image = Self::new(excerpt.target, excerpt.kind);
        image.is_excerpt = true;
        image.entry = excerpt.entry;
        image.build_id = excerpt.build_id;
        image.segments = excerpt.segments;
        image.carried_relocations = excerpt.relocations;
        image.slots.get_or_init(|| dynamic::Slots::named(excerpt.slots));
        let sections = excerpt.sections.into_iter().map(SectionExcerpt::into_section);
        image.add_sections(sections.collect::<Result<Vec<_>, _>>()?);
        let mut symbols = std::mem::take(&mut image.symbols);
        symbols.add_named(excerpt.symbols.into_iter().map(|each| {
            let symbol = Symbol::unnamed(each.address, each.size, each.kind);
            (Symbol { thumb: each.thumb, global: each.global, ..symbol }, each.name)
        }));
        excerpt
            .mappings
            .into_iter()
            .for_each(|(address, mapping)| symbols.add_mapping(address, mapping));
        symbols.index(&image);
        image.symbols = symbols;
        Ok(image)
    }
}
