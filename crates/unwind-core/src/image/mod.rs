//! An image: a target, its sections, its symbols, and bytes at addresses.
//!
//! An ELF file and a permalink each produce one. Bytes are read when first asked for.

pub(crate) mod both;
mod buffer;
mod demangle;
pub(crate) mod dynamic;
pub(crate) mod elf;
pub(crate) mod excerpt;
pub(crate) mod inflate;
mod loaded;
pub(crate) mod packed_core;
pub(crate) mod packed_relocations;
pub(crate) mod relocate;
pub(crate) mod section;
pub(crate) mod symbols;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use unwind_isa::Target;
use unwind_protocol::{Address, Location, Place, SectionId, hex_bytes};

pub use demangle::{demangle, own_identifier};
pub use elf::FileKind;
pub use loaded::{Filling, Fixup};
pub use relocate::{Linked, Relocation};
pub use section::{Section, SectionData, Segment};
pub use symbols::{Mapping, Symbol, SymbolKind, Symbols};

use crate::problem::Problem;
use section::Storage;

/// What `.gnu_debuglink` says about the separate debug file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugLink {
    pub name: String,
    pub crc: u32,
}

pub struct Image {
    pub target: Target,
    pub kind: FileKind,
    pub entry: Address,
    pub build_id: Option<Vec<u8>>,
    pub debug_link: Option<DebugLink>,
    pub segments: Vec<Segment>,
    pub symbols: Symbols,
    /// It was opened for one lookup, and has only the symbols of these addresses.
    pub(crate) symbols_within: Option<Range<Address>>,
    /// The image came from a link, so what it lacks may still be in the file.
    pub is_excerpt: bool,
    /// The sections were worked out from the program headers.
    pub is_headerless: bool,
    pub(crate) problems: Vec<Problem>,
    pub(crate) sections: Vec<Section>,
    /// The loaded sections, in order of address.
    pub(crate) by_address: Vec<SectionId>,
    first_of_kind: BTreeMap<u32, SectionId>,
    pub(crate) linking: Option<relocate::Linking>,
    /// What an excerpt has in place of `linking`.
    carried_relocations: Vec<Relocation>,
    slots: OnceLock<dynamic::Slots>,
}

/// Why there are no bytes at an address.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Absent {
    #[error("the address is in none of the file's sections")]
    Unmapped,
    #[error("this file holds no bytes for that section, as in a separate debug file")]
    NoBytes,
    #[error("not in this link")]
    NotInLink,
    #[error("the file is truncated before that address")]
    Truncated,
    #[error("the file cannot be read: {0}")]
    Unreadable(String),
}

impl Image {
    pub(crate) fn new(target: Target, kind: FileKind) -> Self {
        Self {
            target,
            kind,
            entry: Address(0),
            build_id: None,
            debug_link: None,
            segments: Vec::new(),
            symbols: Symbols::default(),
            symbols_within: None,
            is_excerpt: false,
            is_headerless: false,
            problems: Vec::new(),
            sections: Vec::new(),
            by_address: Vec::new(),
            first_of_kind: BTreeMap::new(),
            linking: None,
            carried_relocations: Vec::new(),
            slots: OnceLock::new(),
        }
    }

    pub(crate) fn add_sections(&mut self, sections: impl IntoIterator<Item = Section>) {
        for section in sections {
            let id = SectionId(self.sections.len() as u32);
            self.first_of_kind.entry(section.kind).or_insert(id);
            self.sections.push(Section { id, ..section });
        }
        // `.tbss` takes no room, and shares its addresses with what follows it.
        let is_tbss = |s: &Section| s.flags & object::elf::SHF_TLS.0 != 0 && !s.has_bytes();
        let mut loaded: Vec<_> =
            self.sections.iter().filter(|s| s.is_loaded() && !is_tbss(s)).collect();
        loaded.sort_by_key(|s| (s.address, s.size != 0, std::cmp::Reverse(s.size)));
        self.by_address = loaded.iter().map(|section| section.id).collect();
    }

    pub fn is_relocatable(&self) -> bool {
        self.kind == FileKind::Relocatable
    }

    /// The faults met in reading the headers and symbols.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    pub fn build_id_hex(&self) -> Option<String> {
        self.build_id.as_deref().map(hex_bytes)
    }

    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// Panics on an id from another image.
    pub fn section(&self, id: SectionId) -> &Section {
        &self.sections[id.0 as usize]
    }

    /// The first section of that name that has bytes.
    pub fn section_named(&self, name: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.is_named(name) && section.has_bytes())
    }

    /// The section that marks a program as Go's.
    pub fn go_section(&self) -> Option<&Section> {
        self.sections
            .iter()
            .find(|it| it.name == ".go.buildinfo" || it.name.ends_with(".gopclntab"))
    }

    pub(crate) fn section_of_kind(&self, kind: object::elf::SectionType) -> Option<&Section> {
        self.sections.get(self.first_of_kind.get(&kind.0)?.0 as usize)
    }

    /// The loaded sections that start at or before `address`, nearest first.
    fn sections_before(&self, address: Address) -> impl Iterator<Item = &Section> {
        // Sections nest only in overlays and in images made from program headers.
        const NESTING: usize = 24;
        let count = self.by_address.partition_point(|&id| self.section(id).address <= address);
        self.by_address[..count].iter().rev().take(NESTING).map(|&id| self.section(id))
    }

    pub fn section_at(&self, address: Address) -> Option<&Section> {
        self.sections_before(address).find(|section| section.contains(address))
    }

    pub fn code_section_at(&self, address: Address) -> Option<&Section> {
        self.sections_before(address).find(|s| s.is_code() && s.contains(address))
    }

    pub fn is_code(&self, address: Address) -> bool {
        self.code_section_at(address).is_some()
    }

    pub fn place_of(&self, address: Address) -> Option<Place> {
        self.section_at(address).map(|section| section.place(address - section.address))
    }

    pub fn address_of(&self, place: Place) -> Address {
        self.section(place.section).address + place.offset
    }

    /// The address just past a relocatable file's section counts as part of it.
    pub fn location(&self, address: Address) -> Location<'_> {
        let nearest = self.is_relocatable().then(|| self.sections_before(address).next());
        match nearest.flatten().filter(|section| address <= section.end()) {
            Some(section) => {
                Location { section: Some(&section.name), offset: address - section.address }
            }
            None => Location { section: None, offset: address.0 },
        }
    }

    /// As in `.eh_frame+0x88`.
    pub fn describe_place(&self, place: Place) -> String {
        format!("{}+{:#x}", self.section(place.section).name, place.offset)
    }

    /// A problem's place and cause, as one line.
    pub fn explain(&self, problem: &Problem) -> String {
        match problem.place {
            Some(place) => format!("{}: {}", self.describe_place(place), problem.message),
            None => problem.message.clone(),
        }
    }

    /// What went wrong in reading a section, if it has been read.
    pub(crate) fn faults_of(&self, section: &Section) -> Vec<Problem> {
        let faults = section.cache.get().map_or(&[][..], |data| &data.faults);
        faults.iter().map(|fault| Problem::damage(fault).at(section.place(0))).collect()
    }

    /// Whether this is the kind of file that `objcopy --only-keep-debug` writes.
    pub fn is_debug_file(&self) -> bool {
        let mut code = self.sections.iter().filter(|s| s.is_code() && s.size > 0).peekable();
        !self.is_excerpt && code.peek().is_some() && code.all(|section| !section.has_bytes())
    }

    /// Whether the code at `address` is Thumb, if a symbol says.
    pub fn is_thumb(&self, address: Address) -> Option<bool> {
        let by_mapping = self.mapping_at(address).filter(|&mapping| mapping != Mapping::Data);
        let function =
            self.symbols.function_at(address).filter(|(it, _)| it.kind == SymbolKind::Function);
        by_mapping
            .map(|mapping| mapping == Mapping::Thumb)
            .or(function.map(|(symbol, _)| symbol.thumb))
    }

    /// What the last mapping symbol of the same section says.
    pub fn mapping_at(&self, address: Address) -> Option<Mapping> {
        let mappings = self.symbols.mappings();
        let &(at, mapping) =
            mappings[..mappings.partition_point(|&(at, _)| at <= address)].last()?;
        (at >= self.section_at(address)?.address).then_some(mapping)
    }

    /// A whole section, read once. In a relocatable file, all but code has its relocations applied.
    pub fn data<'a>(&self, section: &'a Section) -> &'a Arc<SectionData> {
        section.cache.get_or_init(|| {
            let (mut bytes, fault) = section.load();
            let mut faults = Vec::from_iter(fault);
            if !section.is_code() {
                faults.extend(self.apply_relocations(section, &mut bytes));
            }
            Arc::new(SectionData { faults, ..SectionData::whole(bytes) })
        })
    }

    /// Up to `len` bytes of a section from `offset`, reading no more of the file than it must.
    pub fn read_section(
        &self,
        section: &Section,
        offset: u64,
        len: u64,
    ) -> Result<Vec<u8>, Absent> {
        let needs_whole = section.cache.get().is_some() || self.has_data_relocations(section);
        let bytes = match &section.storage {
            Storage::Absent => return Err(Absent::NoBytes),
            Storage::Unreadable(reason) => return Err(Absent::Unreadable(reason.clone())),
            Storage::Plain(stored) if !needs_whole => stored
                .read_up_to(offset, len)
                .map_err(|error| Absent::Unreadable(error.to_string()))?,
            _ => {
                let rest = self.data(section).from(offset);
                rest[..usize::try_from(len).map_or(rest.len(), |len| len.min(rest.len()))].to_vec()
            }
        };
        match (bytes.is_empty() && len > 0, self.is_excerpt) {
            (false, _) => Ok(bytes),
            (true, true) => Err(Absent::NotInLink),
            (true, false) => Err(Absent::Truncated),
        }
    }

    /// Up to `len` bytes at an address: fewer where its section ends. Code is as stored, unrelocated.
    pub fn read(&self, address: Address, len: u64) -> Result<Vec<u8>, Absent> {
        let missing = if self.is_excerpt { Absent::NotInLink } else { Absent::Unmapped };
        let section = self.section_at(address).ok_or(missing)?;
        self.read_section(section, address - section.address, len)
    }

    /// The unsigned integer of `width` bytes at an address.
    pub fn read_uint(&self, address: Address, width: u8) -> Option<u64> {
        let bytes = self.read(address, width.min(8).into()).ok()?;
        (bytes.len() == usize::from(width)).then(|| self.target.endian.read(&bytes))
    }
}
