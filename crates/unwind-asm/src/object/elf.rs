//! Writes the laid-out object as a relocatable ELF file.
//!
//! The file is for reading, not for linking: debug sections other than `.debug_frame` are left
//! out. An operand that only a real linker could fill in is marked by a relocation of type 0.

use std::collections::HashMap;

use object::write::{self, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SymbolFlags, SymbolScope, elf};
use unwind_isa::Endian;

use super::fixup::Relocation;
use super::{Binding, LateProblem, Object, Position, Section, SectionId, SymbolId, SymbolKind};
use crate::error::Problem;
use crate::expr::{Base, Expr};

pub(crate) struct File {
    pub bytes: Vec<u8>,
    /// Each section's index in the section headers.
    pub indices: HashMap<SectionId, u32>,
}

struct Writer<'a> {
    object: &'a Object,
    file: write::Object<'static>,
    sections: HashMap<SectionId, write::SectionId>,
    externals: HashMap<SymbolId, write::SymbolId>,
}

impl Object {
    pub fn write(&self) -> Result<File, Vec<LateProblem>> {
        let mut writer = Writer::new(self);
        let mut problems = Vec::new();
        let mut relocations = Vec::new();
        let mut indices = HashMap::new();
        let mut index = 1;
        for (id, section) in (0..).map(SectionId).zip(&self.sections) {
            if section.flags & Section::ALLOC != 0
                || !section.name.starts_with(".debug_")
                || section.name == ".debug_frame"
            {
                let (bytes, needed) = self.contents(id, &mut problems);
                writer.add_section(id, bytes);
                indices.insert(id, index);
                // A section's relocations come straight after it.
                index += 1 + u32::from(!needed.is_empty());
                relocations.extend(needed.into_iter().map(|relocation| (id, relocation)));
            }
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        let bytes = writer.finish(relocations);
        let failure =
            |error: write::Error| (self.statement.clone(), Problem::Raised(error.to_string()));
        let mut bytes = bytes.map_err(|error| vec![failure(error)])?;
        self.link_sections(&mut bytes, &indices);
        Ok(File { bytes, indices })
    }

    fn contents(
        &self,
        id: SectionId,
        problems: &mut Vec<LateProblem>,
    ) -> (Vec<u8>, Vec<Relocation>) {
        let section = self.section(id);
        let mut bytes = Vec::new();
        let mut fixups = Vec::new();
        for index in section.order() {
            let fragment = &section.fragments[index];
            let start = bytes.len();
            fixups.extend(fragment.fixups.iter().map(|(fixup, at)| (start, fixup.clone(), at)));
            bytes.extend(&fragment.bytes);
            let Some((tail, statement)) = &fragment.tail else { continue };
            let end = Position { section: id, fragment: index, offset: fragment.bytes.len() };
            match self.settled(tail, end, fragment.tail_size) {
                Ok(piece) => {
                    let start = bytes.len();
                    fixups.extend(piece.fixups.into_iter().map(|fixup| (start, fixup, statement)));
                    bytes.extend(piece.bytes);
                }
                Err(problem) => problems.push((statement.clone(), problem)),
            }
        }
        let mut relocations = Vec::new();
        for (start, fixup, statement) in fixups {
            let offset = start + fixup.offset;
            let word = &mut bytes[offset..offset + fixup.field.size];
            match fixup.apply(self, (id, offset as u64), word) {
                Ok(relocation) => relocations.extend(relocation),
                Err(problem) => problems.push((statement.clone(), problem)),
            }
        }
        (bytes, relocations)
    }

    /// Sets `sh_link` of each `.ARM.exidx`, for which the writer has no field.
    fn link_sections(&self, file: &mut [u8], indices: &HashMap<SectionId, u32>) {
        const E_SHOFF: usize = 32;
        const HEADER_SIZE: usize = 40;
        const SH_LINK: usize = 24;
        let endian = self.target.endian;
        for (id, &index) in indices {
            if let Some(&code) = self.section(*id).describes.and_then(|code| indices.get(&code)) {
                let headers = endian.read(&file[E_SHOFF..][..4]) as usize;
                let field = headers + index as usize * HEADER_SIZE + SH_LINK;
                endian.write(code.into(), &mut file[field..][..4]);
            }
        }
    }
}

impl<'a> Writer<'a> {
    fn new(object: &'a Object) -> Self {
        let size = object.target.address_size;
        let fits = |it: &&Architecture| it.address_size().is_some_and(|own| own.bytes() == size);
        let architecture = *object
            .dialect
            .architectures
            .iter()
            .find(fits)
            .expect("a dialect lists each of its sizes");
        let is_big = object.target.endian == Endian::Big;
        let endian = if is_big { Endianness::Big } else { Endianness::Little };
        let mut file = write::Object::new(BinaryFormat::Elf, architecture, endian);
        let e_flags = elf::FileFlags(object.target.flags);
        file.flags = object::FileFlags::Elf { os_abi: elf::ELFOSABI_NONE, abi_version: 0, e_flags };
        Self { object, file, sections: HashMap::new(), externals: HashMap::new() }
    }

    fn add_section(&mut self, id: SectionId, bytes: Vec<u8>) {
        let section = self.object.section(id);
        let name = section.name.replace('\0', "").into_bytes();
        let added = self.file.add_section(Vec::new(), name, object::SectionKind::Data);
        let sh_type = section.describes.map_or(elf::SHT_PROGBITS, |_| elf::SHT_ARM_EXIDX);
        let sh_flags = elf::SectionFlags(section.flags);
        self.file.section_mut(added).flags = object::SectionFlags::Elf { sh_type, sh_flags };
        // The writer pads the file to each section's alignment, which nothing here needs.
        self.file.set_section_data(added, bytes, section.alignment.min(64));
        self.sections.insert(id, added);
    }

    fn finish(mut self, relocations: Vec<(SectionId, Relocation)>) -> write::Result<Vec<u8>> {
        for (id, symbol) in self.object.symbols.iter() {
            if let Ok(value) = Expr::Symbol(id).value(self.object)
                && let (Some(Base::Section(section)), None) = (value.plus, value.minus)
                && let Some(&section) = self.sections.get(&section)
                && !symbol.is_temporary()
            {
                self.add_symbol(id, SymbolSection::Section(section), value.number as u64);
            }
        }
        for (section, Relocation { offset, kind, base, addend }) in relocations {
            let symbol = self.symbol_for(base);
            let flags = object::RelocationFlags::Elf { r_type: kind };
            let relocation = write::Relocation { offset, symbol, addend, flags };
            self.file.add_relocation(self.sections[&section], relocation)?;
        }
        self.file.write()
    }

    fn symbol_for(&mut self, base: Base) -> write::SymbolId {
        match base {
            Base::Section(id) | Base::Fragment(id, _) => {
                let text = self.sections[&SectionId(0)];
                self.file.section_symbol(self.sections.get(&id).copied().unwrap_or(text))
            }
            Base::Undefined(id) => {
                let known = self.externals.get(&id).copied();
                let symbol =
                    known.unwrap_or_else(|| self.add_symbol(id, SymbolSection::Undefined, 0));
                self.externals.insert(id, symbol);
                symbol
            }
        }
    }

    fn add_symbol(&mut self, id: SymbolId, section: SymbolSection, offset: u64) -> write::SymbolId {
        let symbol = &self.object.symbols[id];
        let constant = |expr: &Option<Expr>| expr.as_ref()?.constant(self.object);
        let (binding, scope) = match symbol.binding {
            Binding::Local if section != SymbolSection::Undefined => (0, SymbolScope::Compilation),
            Binding::Weak => (2, SymbolScope::Dynamic),
            _ => (1, SymbolScope::Dynamic),
        };
        let kind = match symbol.kind {
            SymbolKind::Untyped => 0,
            SymbolKind::Object => 1,
            SymbolKind::Function => 2,
            SymbolKind::IndirectFunction => 10,
        };
        let local_entry = constant(&symbol.local_entry).and_then(i64::checked_ilog2).unwrap_or(0);
        self.file.add_symbol(write::Symbol {
            name: symbol.name.replace('\0', "").into_bytes(),
            value: offset | u64::from(symbol.is_thumb && kind >= 2),
            size: constant(&symbol.size).unwrap_or(0) as u64,
            kind: object::SymbolKind::Unknown,
            scope,
            weak: symbol.binding == Binding::Weak,
            section,
            flags: SymbolFlags::Elf {
                st_info: elf::SymbolInfo(binding << 4 | kind),
                st_other: elf::SymbolOther((local_entry as u8 & 7) << 5),
            },
        })
    }
}
