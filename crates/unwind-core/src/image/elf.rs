//! Turns ELF structures of either class into plain values.
//!
//! `object::File::parse` fails whole when one table is damaged, and reads more than is needed,
//! so each table is read here on its own, through `object`'s structure definitions.

use std::collections::BTreeMap;
use std::sync::Arc;

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{
    Crel, CrelIterator, Dyn, FileHeader, NoteIterator, ProgramHeader, RelrIterator, SectionHeader,
    Sym,
};
use object::{Endianness, Pod};
use unwind_isa::{Endian, Target};
use unwind_protocol::Address;

use super::section::{Section, SectionData, Segment, Storage};
use crate::image::packed_relocations::{SHT_ANDROID_REL, SHT_ANDROID_RELA, unpack};
use crate::problem::Problem;
use crate::source::{Source, Window};

type Elf32 = FileHeader32<Endianness>;
type Elf64 = FileHeader64<Endianness>;

/// Section names are cut here, so that a damaged string table cannot multiply itself.
const MAX_SECTION_NAME: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Executable,
    /// A shared library or a position-independent executable.
    Shared,
    Relocatable,
    Core,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HeaderError {
    #[error("cannot be read: {0}")]
    Unreadable(String),
    #[error("the file is truncated: it has {has} bytes, and an ELF header takes {needs}")]
    Truncated { has: usize, needs: usize },
    #[error(
        "the ELF header is damaged: the class at offset 4 is {0}, not 1 (32-bit) or 2 (64-bit)"
    )]
    Class(u8),
    #[error("the ELF header is damaged: the byte order at offset 5 is {0}, not 1 or 2")]
    ByteOrder(u8),
}

pub struct Headers {
    pub target: Target,
    pub kind: FileKind,
    pub entry: Address,
    /// How many program headers the file claims. `segments` has those that could be read.
    pub segment_count: u64,
    pub segments: Vec<Segment>,
    pub(crate) sections: Vec<Section>,
    pub(crate) problems: Vec<Problem>,
}

impl Headers {
    /// Of a table that claims more program headers, only this many are read.
    pub const MAX_SEGMENTS: u64 = 1 << 20;

    /// The source must start with ELF's magic number. A core's sections are not read.
    pub fn read(source: &Arc<dyn Source>) -> Result<Self, HeaderError> {
        let head =
            source.read_up_to(0, 64).map_err(|error| HeaderError::Unreadable(error.to_string()))?;
        match head.get(4) {
            Some(1) => headers_of::<Elf32>(source, &head),
            Some(2) | None => headers_of::<Elf64>(source, &head),
            Some(&class) => Err(HeaderError::Class(class)),
        }
    }
}

fn headers_of<Elf: FileHeader<Endian = Endianness>>(
    source: &Arc<dyn Source>,
    head: &[u8],
) -> Result<Headers, HeaderError> {
    let cut = HeaderError::Truncated { has: head.len(), needs: size_of::<Elf>() };
    let (header, _) = object::pod::from_bytes::<Elf>(head).or(Err(cut))?;
    let (e, endian) = match head[5] {
        1 => (Endianness::Little, Endian::Little),
        2 => (Endianness::Big, Endian::Big),
        other => return Err(HeaderError::ByteOrder(other)),
    };
    let is_64 = header.is_type_64();
    let target = Target::from_elf(header.e_machine(e).0, is_64, endian, header.e_flags(e).0);
    let kind = match header.e_type(e) {
        elf::ET_REL => FileKind::Relocatable,
        elf::ET_DYN => FileKind::Shared,
        elf::ET_CORE => FileKind::Core,
        _ => FileKind::Executable,
    };
    let mut problems = Vec::new();
    // Numbers too large for the file header are kept in the first section header.
    let first = table::<Elf::SectionHeader>(
        source,
        "section",
        header.e_shoff(e).into(),
        1,
        &mut Vec::new(),
    );
    let first = items::<Elf::SectionHeader>(&first).first();
    let sections = match kind {
        FileKind::Core => Vec::new(),
        _ => sections(source, header, first, e, &mut problems),
    };
    let segment_count = match (header.e_phnum(e), first) {
        (elf::PN_XNUM, Some(first)) => first.sh_info(e).into(),
        (count, _) => u64::from(count),
    };
    let (offset, count) = (header.e_phoff(e).into(), segment_count.min(Headers::MAX_SEGMENTS));
    let bytes = table::<Elf::ProgramHeader>(source, "program", offset, count, &mut problems);
    let segments = items::<Elf::ProgramHeader>(&bytes).iter().map(|segment| Segment {
        kind: segment.p_type(e).0,
        flags: segment.p_flags(e).0,
        offset: segment.p_offset(e).into(),
        address: Address(segment.p_vaddr(e).into()),
        file_size: segment.p_filesz(e).into(),
        memory_size: segment.p_memsz(e).into(),
        alignment: segment.p_align(e).into(),
    });
    let entry = Address(header.e_entry(e).into());
    Ok(Headers {
        target,
        kind,
        entry,
        sections,
        segment_count,
        segments: segments.collect(),
        problems,
    })
}

fn sections<Elf: FileHeader<Endian = Endianness>>(
    source: &Arc<dyn Source>,
    header: &Elf,
    first: Option<&Elf::SectionHeader>,
    e: Endianness,
    problems: &mut Vec<Problem>,
) -> Vec<Section> {
    let offset = header.e_shoff(e).into();
    let mut count = u64::from(header.e_shnum(e));
    let mut names_index = u32::from(header.e_shstrndx(e).0);
    if let Some(first) = first {
        if count == 0 {
            count = first.sh_size(e).into();
        }
        if names_index == u32::from(elf::SHN_XINDEX.0) {
            names_index = first.sh_link(e);
        }
    }
    let bytes = table::<Elf::SectionHeader>(source, "section", offset, count, problems);
    let headers = items::<Elf::SectionHeader>(&bytes);
    let names = headers.get(names_index as usize).filter(|h| h.sh_type(e) == elf::SHT_STRTAB);
    let names =
        names.and_then(|h| source.read_up_to(h.sh_offset(e).into(), h.sh_size(e).into()).ok());
    let Some(names) = names.filter(|names| !names.is_empty()) else {
        if headers.len() > 1 && headers.len() as u64 == count {
            problems.push(Problem::damage(format!(
                "the section headers at {offset:#x} are damaged: section {names_index} should \
                 hold their names, and does not"
            )));
        }
        return Vec::new();
    };
    let names = SectionData::whole(names);
    let convert = |header: &Elf::SectionHeader| {
        let size = header.sh_size(e).into();
        let storage = match header.sh_type(e) {
            elf::SHT_NOBITS | elf::SHT_NULL => Storage::Absent,
            _ => stored(source, header.sh_offset(e).into(), size),
        };
        let name = names.from(header.sh_name(e).into());
        let name = name[..name.len().min(MAX_SECTION_NAME)].split(|&byte| byte == 0).next();
        let name = String::from_utf8_lossy(name.unwrap_or_default());
        Section {
            kind: header.sh_type(e).0,
            flags: header.sh_flags(e).0,
            link: header.sh_link(e),
            info: header.sh_info(e),
            alignment: header.sh_addralign(e).into(),
            ..Section::new(&name, Address(header.sh_addr(e).into()), size, storage)
        }
    };
    headers.iter().map(convert).collect()
}

pub(crate) fn stored(source: &Arc<dyn Source>, offset: u64, size: u64) -> Storage {
    Storage::Plain(Arc::new(Window::new(Arc::clone(source), offset, size)))
}

/// As much of a header table as the file has.
fn table<T>(
    source: &Arc<dyn Source>,
    what: &str,
    offset: u64,
    count: u64,
    problems: &mut Vec<Problem>,
) -> Vec<u8> {
    if offset == 0 {
        return Vec::new();
    }
    let size = count.saturating_mul(size_of::<T>() as u64);
    let bytes = source.read_up_to(offset, size).unwrap_or_default();
    if (bytes.len() as u64) < size {
        problems.push(Problem::damage(format!(
            "the file is truncated: it ends at {:#x}, but its {what} headers should run from \
             {offset:#x} to {:#x}",
            source.len(),
            offset.saturating_add(size),
        )));
    }
    bytes
}

/// The whole items in `bytes`.
pub(crate) fn items<T: Pod>(bytes: &[u8]) -> &[T] {
    let count = bytes.len() / size_of::<T>();
    object::pod::slice_from_bytes(bytes, count).map_or(&[], |(items, _)| items)
}

pub(crate) fn endianness(target: Target) -> Endianness {
    match target.endian {
        Endian::Little => Endianness::Little,
        Endian::Big => Endianness::Big,
    }
}

#[derive(Clone, Copy)]
pub(crate) struct RawSymbol {
    pub name: u32,
    pub value: u64,
    pub size: u64,
    pub kind: elf::SymbolType,
    pub binding: elf::SymbolBind,
    pub section: elf::SymbolSection,
}

impl RawSymbol {
    /// Or weak.
    pub fn is_global(&self) -> bool {
        self.binding != elf::STB_LOCAL
    }
}

pub(crate) fn symbol_size(target: Target) -> u64 {
    if target.address_size == 8 { 24 } else { 16 }
}

pub(crate) fn symbol(target: Target, table: &[u8], index: usize) -> Option<RawSymbol> {
    fn get<S: Sym + Pod>(e: S::Endian, table: &[u8], index: usize) -> Option<RawSymbol> {
        let symbol = items::<S>(table).get(index)?;
        Some(RawSymbol {
            name: symbol.st_name(e),
            value: symbol.st_value(e).into(),
            size: symbol.st_size(e).into(),
            kind: symbol.st_type(),
            binding: symbol.st_bind(),
            section: symbol.st_shndx(e),
        })
    }
    match target.address_size {
        8 => get::<elf::Sym64<Endianness>>(endianness(target), table, index),
        _ => get::<elf::Sym32<Endianness>>(endianness(target), table, index),
    }
}

pub(crate) fn symbols(target: Target, table: &[u8]) -> impl Iterator<Item = RawSymbol> {
    (0..).map_while(move |index| symbol(target, table, index))
}

#[derive(Clone, Copy)]
pub(crate) struct RawRelocation {
    pub offset: u64,
    pub symbol: u32,
    pub kind: u32,
    /// `None` where the addend is in the bytes being relocated.
    pub addend: Option<i64>,
}

pub(crate) fn is_relocation_table(kind: u32) -> bool {
    [elf::SHT_REL.0, elf::SHT_RELA.0, elf::SHT_CREL.0, SHT_ANDROID_REL, SHT_ANDROID_RELA]
        .contains(&kind)
}

pub(crate) fn relocations(target: Target, kind: u32, table: &[u8]) -> Vec<RawRelocation> {
    match target.address_size {
        size if matches!(kind, SHT_ANDROID_REL | SHT_ANDROID_RELA) => {
            unpack(table, size, kind == SHT_ANDROID_RELA)
        }
        8 => relocations_of::<Elf64>(target, kind, table),
        _ => relocations_of::<Elf32>(target, kind, table),
    }
}

fn relocations_of<Elf: FileHeader<Endian = Endianness>>(
    target: Target,
    kind: u32,
    table: &[u8],
) -> Vec<RawRelocation> {
    let e = endianness(target);
    let mips64el = target.arch.linking.has_split_info && target.endian == Endian::Little;
    let plain = |r: Crel, has_addend: bool| RawRelocation {
        offset: r.r_offset,
        symbol: r.r_sym,
        kind: r.r_type.0,
        addend: has_addend.then_some(r.r_addend),
    };
    if kind == elf::SHT_RELA.0 {
        let all = items::<Elf::Rela>(table).iter();
        all.map(|r| plain(Crel::from_rela(r, e, mips64el), true)).collect()
    } else if kind == elf::SHT_REL.0 {
        items::<Elf::Rel>(table).iter().map(|r| plain(Crel::from_rel(r, e), false)).collect()
    } else {
        let Ok(all) = CrelIterator::new(table) else { return Vec::new() };
        let has_addend = all.is_rela();
        all.map_while(Result::ok).map(|r| plain(r, has_addend)).collect()
    }
}

/// Those of an `SHT_RELR` table.
pub(crate) fn relative_relocations(target: Target, table: &[u8]) -> Vec<RawRelocation> {
    let (e, kind) = (endianness(target), target.arch.linking.dynamic.relative.0);
    let at = |offset: u64| RawRelocation { offset, symbol: 0, kind, addend: None };
    match target.address_size {
        8 => RelrIterator::<Elf64>::new(e, items(table)).map(at).collect(),
        _ => RelrIterator::<Elf32>::new(e, items(table)).map(|offset| at(offset.into())).collect(),
    }
}

/// The dynamic table's values by tag.
pub(crate) fn dynamic_tags(target: Target, table: &[u8]) -> BTreeMap<i64, u64> {
    fn read<D: Dyn + Pod>(e: D::Endian, table: &[u8]) -> BTreeMap<i64, u64> {
        let pairs = items::<D>(table).iter().map(|entry| (entry.d_tag(e).0, entry.d_val(e).into()));
        pairs.take_while(|&(tag, _)| tag != elf::DT_NULL.0).collect()
    }
    match target.address_size {
        8 => read::<elf::Dyn64<Endianness>>(endianness(target), table),
        _ => read::<elf::Dyn32<Endianness>>(endianness(target), table),
    }
}

/// The owner, the type and the body of each note, up to the first that is cut short.
pub fn notes(
    target: Target,
    alignment: u64,
    bytes: &[u8],
) -> impl Iterator<Item = (&[u8], elf::NoteType, &[u8])> {
    let e = endianness(target);
    let mut notes = NoteIterator::<Elf64>::new(e, if alignment == 8 { 8 } else { 4 }, bytes).ok();
    let notes = std::iter::from_fn(move || notes.as_mut()?.next().ok()?);
    notes.map(move |note| (note.name(), note.n_type(e), note.desc()))
}

/// The build id among the notes in `bytes`.
pub fn build_id(target: Target, alignment: u64, bytes: &[u8]) -> Option<Vec<u8>> {
    let mut notes = notes(target, alignment, bytes);
    let found = notes.find(|&(owner, kind, _)| owner == b"GNU" && kind == elf::NT_GNU_BUILD_ID);
    found.map(|(.., id)| id.to_vec())
}
