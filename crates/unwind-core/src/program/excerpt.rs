//! Cuts out of a program just what some of its entries need, and makes a program of that again.
//!
//! An excerpt holds original bytes and not rows, so a fix to a decoder improves old ones too.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use unwind_protocol::{Address, Format, Place, SectionId};

use super::Program;
use crate::formats::{self, EntryId, Record, Seed, Table};
use crate::image::excerpt::{ExcerptError, ImageExcerpt, SectionExcerpt, SymbolExcerpt};
use crate::image::{Image, Mapping, Relocation, Section, Symbol, SymbolKind};

/// An entry that covers many functions, as in EHABI, brings the names of only this many.
const MAX_NEIGHBOURS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// The file's name, without its folders.
    pub name: String,
    pub image: ImageExcerpt,
    /// Their places count the excerpt's sections.
    pub seeds: Vec<Seed>,
}

/// Gathers the parts of a program that go into an excerpt.
pub struct Cutter<'a> {
    program: &'a Program,
    entries: BTreeSet<(Format, EntryId)>,
    /// The sections to mention, and the ranges of each to carry.
    ranges: BTreeMap<SectionId, Vec<Range<u64>>>,
    symbols: BTreeSet<SymbolExcerpt>,
    mappings: BTreeSet<(Address, Mapping)>,
    slots: BTreeMap<Address, String>,
    relocations: Vec<Relocation>,
    segments: bool,
}

impl<'a> Cutter<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self {
            program,
            entries: BTreeSet::new(),
            ranges: BTreeMap::new(),
            symbols: BTreeSet::new(),
            mappings: BTreeSet::new(),
            slots: BTreeMap::new(),
            relocations: Vec::new(),
            segments: false,
        }
    }

    /// The function around `pc`: its name, and its entry in every format.
    pub fn add_function(&mut self, pc: Address) {
        self.add_name(pc);
        for table in self.program.tables() {
            if let Some(id) = table.find(pc) {
                self.add_entry(table, id);
            }
        }
    }

    /// One entry, with its shared records, its exception table and its name.
    pub fn add_entry(&mut self, table: &Table, id: EntryId) {
        if !self.entries.insert((table.format, id)) {
            return;
        }
        let (program, entry) = (self.program, table.entry(id));
        self.add_place(entry.place, 0);
        table.records(id).iter().for_each(|record| self.add_record(record));
        if let Some(lsda) = table.lsda(id) {
            lsda.records.iter().for_each(|record| self.add_record(record));
            for (pointer, name) in lsda.names {
                if pointer.indirect {
                    self.slots.insert(pointer.address, name);
                } else {
                    self.add_label(pointer.address, name);
                }
            }
        }
        self.add_section_at(entry.start);
        if let Some(symbol) = program.entry_symbol(entry).filter(|_| !entry.leftover) {
            self.add_symbol(symbol);
        }
        for problem in program.neighbours_covered(table, id).take(MAX_NEIGHBOURS) {
            problem.pc.into_iter().for_each(|pc| self.add_name(pc));
        }
    }

    /// Whatever names `address`.
    pub fn add_name(&mut self, address: Address) {
        let symbols = &self.program.image.symbols;
        self.add_section_at(address);
        let around = symbols.function_at(address).map(|(symbol, _)| symbol);
        around
            .into_iter()
            .chain(symbols.at(address).first())
            .for_each(|symbol| self.add_symbol(symbol));
    }

    pub fn add_symbol(&mut self, symbol: &Symbol) {
        let symbols = &self.program.image.symbols;
        // A function with no size ends at the next, which an excerpt may not have.
        let implied = symbols
            .function_at(symbol.address)
            .filter(|(best, _)| *best == symbol && symbol.size == 0);
        self.symbols.insert(SymbolExcerpt {
            address: symbol.address,
            name: symbols.name(symbol).into_owned(),
            size: implied.map_or(symbol.size, |(_, end)| end - symbol.address),
            kind: symbol.kind,
            thumb: symbol.thumb,
            global: symbol.global,
        });
    }

    /// A name that may be in no symbol table.
    pub fn add_label(&mut self, address: Address, name: String) {
        let kind = SymbolKind::External;
        self.symbols.insert(SymbolExcerpt {
            address,
            name,
            size: 0,
            kind,
            thumb: false,
            global: true,
        });
    }

    /// Whatever names an address in an instruction, in code or in data.
    pub fn add_reference(&mut self, address: Address) {
        let image = &*self.program.image;
        self.add_name(address);
        let nearest = image.symbols.within(Address(0)..address).last();
        nearest
            .filter(|symbol| address - symbol.address < symbol.size)
            .inspect(|symbol| self.add_symbol(symbol));
    }

    /// The name of what the pointer at `slot` leads to, if that is known.
    pub fn add_slot(&mut self, slot: Address) {
        self.slots.extend(self.program.image.pointee_name(slot).map(|name| (slot, name)));
    }

    /// The bytes at some addresses.
    pub fn add_bytes(&mut self, range: Range<Address>) {
        if let Some(place) = self.program.image.place_of(range.start) {
            self.add_place(place, range.end - range.start);
        }
    }

    /// The bytes at some addresses, and what the dynamic linker makes of them.
    pub fn add_data(&mut self, range: Range<Address>) {
        let image = &*self.program.image;
        let overlaps = |it: &&Section| it.address < range.end && range.start < it.end();
        for section in image.by_address.iter().map(|&id| image.section(id)).filter(overlaps) {
            let (start, end) = (range.start.max(section.address), range.end.min(section.end()));
            let size = if section.has_bytes() { end - start } else { 0 };
            self.add_place(section.place(start - section.address), size);
        }
        self.relocations.extend(image.dynamic_relocations(range.clone()));
        self.relocations
            .extend(image.relocations_in(range).into_iter().filter(|_| image.is_relocatable()));
    }

    /// Machine code, with the labels, mapping symbols and relocations that it is read by.
    pub fn add_code(&mut self, range: Range<Address>) {
        let image = &*self.program.image;
        image.go_section().inspect(|section| self.add_section_at(section.address));
        self.add_bytes(range.clone());
        image.symbols.within(range.clone()).iter().for_each(|symbol| self.add_symbol(symbol));
        let mappings = image.symbols.mappings();
        let first = mappings.partition_point(|(at, _)| *at <= range.start).saturating_sub(1);
        self.mappings.extend(mappings[first..].iter().take_while(|(at, _)| *at < range.end));
        for relocation in image.relocations_in(range) {
            // A call to a ppc64 function descriptor leads on to the code that it points at.
            let target =
                relocation.value.map(|value| value + relocation.addend.unwrap_or(0) as u64);
            if let Some(slot) = target.filter(|&target| {
                image.section_at(target).is_some_and(|section| section.name == ".opd")
            }) {
                self.add_bytes(slot..slot + 8);
            }
            self.relocations.push(relocation);
        }
    }

    /// The symbols that a run starts from: its data pointer, and those that its `arguments` name.
    pub fn add_linkage(&mut self, arguments: &str) {
        let image = &*self.program.image;
        let name = image.target.semantics().and_then(|semantics| semantics.data_pointer);
        if let Some((address, (_, name))) = image.data_pointer().zip(name) {
            self.add_label(address, name.to_owned());
        }
        let words = arguments
            .split(|c: char| c.is_whitespace() || ",&()".contains(c))
            .filter(|it| !it.is_empty());
        words
            .filter_map(|word| image.symbols.named(word).next())
            .for_each(|symbol| self.add_symbol(symbol));
    }

    /// Where the file's code is and how it is loaded, which a walk of a real stack asks about.
    pub fn add_layout(&mut self) {
        let image = &*self.program.image;
        self.segments = true;
        for section in
            image.sections().iter().filter(|section| section.is_code() && !image.is_relocatable())
        {
            self.add_place(section.place(0), 0);
        }
    }

    fn add_section_at(&mut self, address: Address) {
        let image = &*self.program.image;
        let section = image.code_section_at(address).or_else(|| image.section_at(address));
        // An empty entry may stand at the very end of its section.
        let section = section.or_else(|| image.code_section_at(Address(address.0.checked_sub(1)?)));
        section.into_iter().for_each(|section| self.add_place(section.place(0), 0));
    }

    fn add_place(&mut self, place: Place, len: u64) {
        let ranges = self.ranges.entry(place.section).or_default();
        match ranges.last_mut() {
            _ if len == 0 => {}
            Some(last) if last.end == place.offset => last.end = last.end.saturating_add(len),
            _ => ranges.push(place.offset..place.offset.saturating_add(len)),
        }
    }

    fn add_record(&mut self, record: &Record) {
        for field in &record.fields {
            field
                .offsets
                .iter()
                .for_each(|&offset| self.add_place(Place { offset, ..field.place }, 1));
        }
        record.dependencies.iter().for_each(|&(place, len)| self.add_place(place, len));
    }

    pub fn finish(mut self) -> Excerpt {
        let (program, image) = (self.program, &*self.program.image);
        let ids: Vec<_> = self.ranges.keys().copied().collect();
        let seed = |&(format, id): &(Format, EntryId)| {
            let mut seed = program.table(format)?.seed(id);
            seed.place.section = SectionId(ids.binary_search(&seed.place.section).ok()? as u32);
            Some(seed)
        };
        self.relocations.sort_by_key(|relocation| relocation.at);
        self.relocations.dedup();
        let loads = image.segments.iter().filter(|segment| self.segments && segment.is_load());
        Excerpt {
            name: file_name(&program.name).to_owned(),
            seeds: self.entries.iter().filter_map(seed).collect(),
            image: ImageExcerpt {
                target: image.target,
                kind: image.kind,
                entry: image.entry,
                build_id: image.build_id.clone(),
                segments: loads.copied().collect(),
                sections: self
                    .ranges
                    .into_iter()
                    .map(|(id, ranges)| cut_section(image, id, ranges))
                    .collect(),
                symbols: self.symbols.into_iter().collect(),
                mappings: self.mappings.into_iter().collect(),
                slots: self.slots.into_iter().collect(),
                relocations: self.relocations,
            },
        }
    }
}

/// A path may hold the user's name, and is no business of whoever gets the excerpt.
fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn cut_section(image: &Image, id: SectionId, mut ranges: Vec<Range<u64>>) -> SectionExcerpt {
    let section = image.section(id);
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let touches = later.start <= earlier.end;
        if touches {
            earlier.end = earlier.end.max(later.end);
        }
        touches
    });
    let read = |range: Range<u64>| {
        Some((range.start, image.read_section(section, range.start, range.end - range.start).ok()?))
    };
    SectionExcerpt {
        name: section.name.clone(),
        address: section.address,
        size: section.size,
        kind: section.kind,
        flags: section.flags,
        pieces: ranges.into_iter().filter_map(read).collect(),
    }
}

impl Program {
    /// Fails if the excerpt contradicts itself.
    pub fn from_excerpt(excerpt: Excerpt) -> Result<Self, ExcerptError> {
        let program = Self::new(excerpt.name, Image::from_excerpt(excerpt.image)?);
        let sections = program.image.sections();
        let is_sound = |seed: &Seed| {
            seed.start <= seed.end
                && sections
                    .get(seed.place.section.0 as usize)
                    .is_some_and(|s| seed.place.offset < s.size)
        };
        if !excerpt.seeds.iter().all(is_sound) {
            return Err(ExcerptError::StrayEntry);
        }
        for format in Format::ALL {
            let seeds: Vec<_> =
                excerpt.seeds.iter().copied().filter(|seed| seed.format == format).collect();
            let index = || formats::index(&program.image, format, Some(&seeds));
            program.tables[format as usize]
                .get_or_init(|| (!seeds.is_empty()).then(index).flatten());
        }
        Ok(program)
    }
}
