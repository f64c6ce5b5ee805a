//! An excerpt of a program, as version 1 stores it.

use serde::{Deserialize, Serialize};
use unwind_core::{
    Excerpt, FileKind, ImageExcerpt, Mapping, Relocation, SectionExcerpt, Seed, Segment,
    SymbolExcerpt, SymbolKind,
};
use unwind_isa::{Endian, Target};
use unwind_protocol::{Address, Format, Place, SectionId};

const FILE_KINDS: [FileKind; 3] = [FileKind::Executable, FileKind::Shared, FileKind::Relocatable];
const FORMATS: [Format; 5] =
    [Format::EhFrame, Format::DebugFrame, Format::Sframe, Format::Ehabi, Format::Orc];
const MAPPINGS: [Mapping; 3] = [Mapping::Code, Mapping::Thumb, Mapping::Data];
const SYMBOL_KINDS: [SymbolKind; 6] = [
    SymbolKind::Function,
    SymbolKind::Plt,
    SymbolKind::Label,
    SymbolKind::Data,
    SymbolKind::Descriptor,
    SymbolKind::External,
];
const PT_LOAD: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Program {
    name: String,
    machine: u16,
    is_64: bool,
    is_big_endian: bool,
    flags: u32,
    kind: u8,
    entry: u64,
    build_id: Option<Vec<u8>>,
    loads: Vec<Load>,
    sections: Vec<Section>,
    symbols: Vec<Symbol>,
    mappings: Vec<(u64, u8)>,
    slots: Vec<(u64, String)>,
    relocations: Vec<CodeRelocation>,
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Load {
    flags: u32,
    offset: u64,
    address: u64,
    file_size: u64,
    memory_size: u64,
    alignment: u64,
}

#[derive(Serialize, Deserialize)]
struct Section {
    name: String,
    address: u64,
    size: u64,
    kind: u32,
    flags: u64,
    pieces: Vec<(u64, Vec<u8>)>,
}

#[derive(Serialize, Deserialize)]
struct Symbol {
    name: String,
    address: u64,
    size: u64,
    kind: u8,
    thumb: bool,
    global: bool,
}

#[derive(Serialize, Deserialize)]
struct CodeRelocation {
    at: u64,
    kind: u32,
    symbol: String,
    value: Option<u64>,
    addend: Option<i64>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    format: u8,
    section: u32,
    offset: u64,
    start: u64,
    size: u64,
    leftover: bool,
    context: u64,
}

impl Program {
    pub fn freeze(excerpt: &Excerpt) -> Self {
        let Excerpt { name, image, seeds } = excerpt.clone();
        Self {
            name,
            machine: image.target.machine,
            is_64: image.target.address_size == 8,
            is_big_endian: image.target.endian == Endian::Big,
            flags: image.target.flags,
            kind: number(&FILE_KINDS, &image.kind),
            entry: image.entry.0,
            build_id: image.build_id,
            loads: image.segments.into_iter().map(Load::freeze).collect(),
            sections: image.sections.into_iter().map(Section::freeze).collect(),
            symbols: image.symbols.into_iter().map(Symbol::freeze).collect(),
            mappings: image
                .mappings
                .iter()
                .map(|(at, kind)| (at.0, number(&MAPPINGS, kind)))
                .collect(),
            slots: image.slots.into_iter().map(|(at, name)| (at.0, name)).collect(),
            relocations: image.relocations.into_iter().map(CodeRelocation::freeze).collect(),
            entries: seeds.into_iter().map(Entry::freeze).collect(),
        }
    }

    pub fn thaw(self) -> Option<Excerpt> {
        let endian = if self.is_big_endian { Endian::Big } else { Endian::Little };
        let mapping = |(at, kind)| Some((Address(at), numbered(&MAPPINGS, kind)?));
        let image = ImageExcerpt {
            target: Target::from_elf(self.machine, self.is_64, endian, self.flags),
            kind: numbered(&FILE_KINDS, self.kind)?,
            entry: Address(self.entry),
            build_id: self.build_id,
            segments: self.loads.into_iter().map(Load::thaw).collect(),
            sections: self.sections.into_iter().map(Section::thaw).collect(),
            symbols: self.symbols.into_iter().map(Symbol::thaw).collect::<Option<_>>()?,
            mappings: self.mappings.into_iter().map(mapping).collect::<Option<_>>()?,
            slots: self.slots.into_iter().map(|(at, name)| (Address(at), name)).collect(),
            relocations: self.relocations.into_iter().map(CodeRelocation::thaw).collect(),
        };
        Some(Excerpt {
            name: self.name,
            image,
            seeds: self.entries.into_iter().map(Entry::thaw).collect::<Option<_>>()?,
        })
    }
}

impl Load {
    fn freeze(segment: Segment) -> Self {
        let Segment { flags, offset, address, file_size, memory_size, alignment, .. } = segment;
        Self { flags, offset, address: address.0, file_size, memory_size, alignment }
    }

    fn thaw(self) -> Segment {
        let Self { flags, offset, address, file_size, memory_size, alignment } = self;
        Segment {
            kind: PT_LOAD,
            flags,
            offset,
            address: Address(address),
            file_size,
            memory_size,
            alignment,
        }
    }
}

impl Section {
    fn freeze(section: SectionExcerpt) -> Self {
        let SectionExcerpt { name, address, size, kind, flags, pieces } = section;
        Self { name, address: address.0, size, kind, flags, pieces }
    }

    fn thaw(self) -> SectionExcerpt {
        let Self { name, address, size, kind, flags, pieces } = self;
        SectionExcerpt { name, address: Address(address), size, kind, flags, pieces }
    }
}

impl Symbol {
    fn freeze(symbol: SymbolExcerpt) -> Self {
        let SymbolExcerpt { address, name, size, kind, thumb, global } = symbol;
        Self { name, address: address.0, size, kind: number(&SYMBOL_KINDS, &kind), thumb, global }
    }

    fn thaw(self) -> Option<SymbolExcerpt> {
        let Self { name, address, size, kind, thumb, global } = self;
        Some(SymbolExcerpt {
            address: Address(address),
            name,
            size,
            kind: numbered(&SYMBOL_KINDS, kind)?,
            thumb,
            global,
        })
    }
}

impl CodeRelocation {
    fn freeze(relocation: Relocation) -> Self {
        let Relocation { at, kind, symbol, value, addend } = relocation;
        Self { at: at.0, kind, symbol, value: value.map(|value| value.0), addend }
    }

    fn thaw(self) -> Relocation {
        let Self { at, kind, symbol, value, addend } = self;
        Relocation { at: Address(at), kind, symbol, value: value.map(Address), addend }
    }
}

impl Entry {
    fn freeze(seed: Seed) -> Self {
        let Seed { format, place, start, end, leftover, context } = seed;
        let (format, section, offset) = (number(&FORMATS, &format), place.section.0, place.offset);
        Self { format, section, offset, start: start.0, size: end - start, leftover, context }
    }

    fn thaw(self) -> Option<Seed> {
        let Self { format, section, offset, start, size, leftover, context } = self;
        let (place, end) =
            (Place { section: SectionId(section), offset }, Address(start.checked_add(size)?));
        Some(Seed {
            format: numbered(&FORMATS, format)?,
            place,
            start: Address(start),
            end,
            leftover,
            context,
        })
    }
}

/// A value's number: its position in a list whose order is frozen.
pub(super) fn number<T: PartialEq>(list: &[T], value: &T) -> u8 {
    list.iter().position(|each| each == value).map_or(u8::MAX, |position| position as u8)
}

pub(super) fn numbered<T: Copy>(list: &[T], number: u8) -> Option<T> {
    list.get(usize::from(number)).copied()
}
