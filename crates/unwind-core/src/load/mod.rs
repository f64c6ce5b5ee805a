//! Builds an image from an ELF file, and joins debug files to it.

mod eh_frame_search;
mod headerless;
mod near;
mod plt;
mod symbol_table;

use std::sync::Arc;

use object::elf as consts;
use unwind_protocol::Address;

use crate::image::both::{both, is_worth_a_thread};
use crate::image::elf::{HeaderError, Headers};
use crate::image::inflate::Codec;
use crate::image::section::{Section, Storage};
use crate::image::{DebugLink, FileKind, Image, elf, relocate};
use crate::problem::Problem;
use crate::source::Source;

/// No build id lies further than this into a run of notes.
const MAX_NOTES: u64 = 64 << 10;

/// Processors that have build attributes keep them in a section of this type.
const SHT_ATTRIBUTES: consts::SectionType = consts::SectionType(0x7000_0003);

impl Image {
    /// Reads the headers and symbols of an ELF file. Fails only if its first header is unusable.
    ///
    /// With `near`, it may leave out the symbols that are far from that address.
    pub(crate) fn load(
        source: &Arc<dyn Source>,
        near: Option<Address>,
    ) -> Result<Self, HeaderError> {
        let mut image = Self::load_outer(source, near)?;
        if let Some(section) = image.section_named(".gnu_debugdata") {
            let place = section.place(0);
            match load_embedded(section) {
                Ok(embedded) => image.adopt(embedded),
                Err(cause) => image.problems.push(cause.at(place)),
            }
        }
        Ok(image)
    }

    fn load_outer(source: &Arc<dyn Source>, near: Option<Address>) -> Result<Self, HeaderError> {
        let mut headers = Headers::read(source)?;
        let mut image = Self::new(headers.target, headers.kind);
        image.entry = headers.entry;
        image.segments = headers.segments;
        image.problems = headers.problems;
        if image.kind == FileKind::Core {
            return Ok(image);
        }
        for section in &mut headers.sections {
            section.read_compression_header(image.target);
        }
        if image.is_relocatable() {
            image.linking = Some(relocate::lay_out(image.target, &mut headers.sections));
        }
        image.add_sections(headers.sections);
        if !image.is_relocatable() && image.by_address.is_empty() {
            headerless::add_sections(&mut image, source);
        }
        if let Some(flags) = image.target.arch.attribute_flags
            && let Some(attributes) = image.section_of_kind(SHT_ATTRIBUTES)
        {
            image.target.flags |= flags(image.data(attributes).bytes());
        }
        image.build_id = image.find_build_id();
        image.debug_link = image.find_debug_link();
        image.symbols_within = near.and_then(|address| near::around(&image, address));
        let table = image.section_named(".eh_frame").filter(|table| is_worth_a_thread(table.size));
        let (mut symbols, problems) = match table.filter(|_| !image.is_relocatable()) {
            Some(table) => {
                both(table.size, || _ = image.data(table), || symbol_table::read(&image))
            }
            None => symbol_table::read(&image),
        };
        image.problems.extend(problems);
        let unnamed = plt::add_symbols(&image, &mut symbols);
        image.problems.extend(unnamed);
        symbols.index(&image);
        image.symbols = symbols;
        image.report_unreadable_symbols();
        Ok(image)
    }

    fn find_build_id(&self) -> Option<Vec<u8>> {
        self.sections.iter().filter(|s| s.kind == consts::SHT_NOTE.0).find_map(|section| {
            let notes = self.read_section(section, 0, MAX_NOTES).ok()?;
            elf::build_id(self.target, section.alignment, &notes)
        })
    }

    fn find_debug_link(&self) -> Option<DebugLink> {
        let data = self.data(self.section_named(".gnu_debuglink")?);
        let name = data.string(0);
        let crc = data.from((name.len() as u64 + 1).next_multiple_of(4)).get(..4)?;
        let name = String::from_utf8_lossy(name).into_owned();
        Some(DebugLink { name, crc: self.target.endian.read(crc) as u32 })
    }

    fn report_unreadable_symbols(&mut self) {
        let kinds = [consts::SHT_SYMTAB.0, consts::SHT_DYNSYM.0];
        let tables = self.sections.iter().filter(|section| kinds.contains(&section.kind));
        let parts = tables.flat_map(|table| [Some(table), self.sections.get(table.link as usize)]);
        let problems: Vec<_> = parts.flatten().flat_map(|part| self.faults_of(part)).collect();
        self.problems.extend(problems);
    }

    /// Takes over the symbols and the debug sections of this file's debug file.
    pub(crate) fn adopt(&mut self, mut debug: Image) {
        let mut wanted = Vec::new();
        for section in &debug.sections {
            let name = section.name.replacen(".zdebug_", ".debug_", 1);
            if (name.starts_with(".debug_") || name == ".gnu_debugaltlink")
                && section.has_bytes()
                && self.section_named(&name).is_none()
            {
                if debug.is_relocatable() {
                    // Only the debug file knows how to relocate its sections.
                    debug.data(section);
                }
                wanted.push(section.id);
            }
        }
        let sections = std::mem::take(&mut debug.sections);
        self.add_sections(sections.into_iter().filter(|section| wanted.contains(&section.id)));
        let mut symbols = std::mem::take(&mut self.symbols);
        symbols.merge(debug.symbols);
        symbols.index(self);
        self.symbols = symbols;
        let unplaced = |problem| Problem { place: None, ..problem };
        self.problems.extend(debug.problems.into_iter().map(unplaced));
    }
}

/// Opens the xz-compressed ELF file that `.gnu_debugdata` holds.
fn load_embedded(section: &Section) -> Result<Image, Problem> {
    let Storage::Plain(packed) = &section.storage else {
        return Err(Problem::damage("it is not stored as plain xz data"));
    };
    let inflated =
        Codec::Xz.inflate(&**packed, None).map_err(|error| Problem::damage(error.to_string()))?;
    if let Some(failure) = inflated.failure {
        return Err(Problem::damage(failure));
    }
    if !inflated.bytes.starts_with(&consts::ELFMAG) {
        return Err(Problem::damage("it does not hold an ELF file"));
    }
    Image::load_outer(&(Arc::new(inflated.bytes) as Arc<dyn Source>), None)
        .map_err(|error| Problem::damage(error.to_string()))
}
