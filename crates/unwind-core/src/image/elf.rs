//! Turns ELF structures of either class into plain values.
//!
//! `object::File::parse` fails whole when one table is damaged, and reads more than is needed,
//! so each table is read here on its own, through `object`'s structure definitions.

use std::sync::Arc;

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{
    Crel, CrelIterator, FileHeader, NoteIterator, ProgramHeader, SectionHeader, Sym,
};
use object::{Endianness, Pod};
use unwind_isa::{Endian, Target};
use unwind_protocol::Address;

use super::FileKind;
use super::section::{Section, SectionData, Segment, Storage};
use crate::problem::Problem;
use crate::source::{Source, Window};

type Elf32 = FileHeader32<Endianness>;
type Elf64 = FileHeader64<Endianness>;

/// Section names are cut here, so that a damaged string table cannot multiply itself.
const MAX_SECTION_NAME: usize = 4096;

pub(super) struct Headers {
    pub target: Target,
    pub kind: FileKind,
    pub entry: Address,
    pub sections: Vec<Section>,
    pub segments: Vec<Segment>,
    pub problems: Vec<Problem>,
}

pub(super) fn headers(source: &Arc<dyn Source>) -> Result<Headers, String> {
    let head = source.read_up_to(0, 64).map_err(|error| format!("cannot be read: {error}"))?;
    match head.get(4) {
        Some(1) => headers_of::<Elf32>(source, &head),
        Some(2) | None => headers_of::<Elf64>(source, &head),
        Some(class) => Err(format!(
            "the ELF header is damaged: the class at offset 4 is {class}, not 1 (32-bit) or 2 (64-bit)"
        )),
    }
}

fn headers_of<Elf: FileHeader<Endian = Endianness>>(
    source: &Arc<dyn Source>,
    head: &[u8],
) -> Result<Headers, String> {
    let (header, _) = object::pod::from_bytes::<Elf>(head).map_err(|()| {
        let (has, needs) = (head.len(), size_of::<Elf>());
        format!("the file is truncated: it has {has} bytes, and an ELF header takes {needs}")
    })?;
    let (e, endian) = match head[5] {
        1 => (Endianness::Little, Endian::Little),
        2 => (Endianness::Big, Endian::Big),
        other => {
            return Err(format!(
                "the ELF header is damaged: the byte order at offset 5 is {other}, not 1 or 2"
            ));
        }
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
    let sections = sections(source, header, e, &mut problems);
    let (offset, count) = (header.e_phoff(e).into(), header.e_phnum(e).into());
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
    Ok(Headers { target, kind, entry, sections, segments: segments.collect(), problems })
}

fn sections<Elf: FileHeader<Endian = Endianness>>(
    source: &Arc<dyn Source>,
    header: &Elf,
    e: Endianness,
    problems: &mut Vec<Problem>,
) -> Vec<Section> {
    let offset = header.e_shoff(e).into();
    let mut count = u64::from(header.e_shnum(e));
    let mut names_index = u32::from(header.e_shstrndx(e).0);
    // Numbers too large for the file header are kept in the first section header.
    let first = table::<Elf::SectionHeader>(source, "section", offset, 1, &mut Vec::new());
    if let [first] = items::<Elf::SectionHeader>(&first) {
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

pub(super) fn stored(source: &Arc<dyn Source>, offset: u64, size: u64) -> Storage {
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
fn items<T: Pod>(bytes: &[u8]) -> &[T] {
    let count = bytes.len() / size_of::<T>();
    object::pod::slice_from_bytes(bytes, count).map_or(&[], |(items, _)| items)
}

fn endianness(target: Target) -> Endianness {
    match target.endian {
        Endian::Little => Endianness::Little,
        Endian::Big => Endianness::Big,
    }
}

#[derive(Clone, Copy)]
pub(super) struct RawSymbol {
    pub name: u32,
    pub value: u64,
    pub size: u64,
    pub kind: elf::SymbolType,
    pub binding: elf::SymbolBind,
    pub section: elf::SymbolSection,
}

pub(super) fn symbol_size(target: Target) -> u64 {
    if target.address_size == 8 { 24 } else { 16 }
}

pub(super) fn symbol(target: Target, table: &[u8], index: usize) -> Option<RawSymbol> {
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

pub(super) fn symbols(target: Target, table: &[u8]) -> impl Iterator<Item = RawSymbol> {
    (0..).map_while(move |index| symbol(target, table, index))
}

#[derive(Clone, Copy)]
pub(super) struct RawRelocation {
    pub offset: u64,
    pub symbol: u32,
    pub kind: u32,
    /// `None` where the addend is in the bytes being relocated.
    pub addend: Option<i64>,
}

pub(super) fn is_relocation_table(kind: u32) -> bool {
    [elf::SHT_REL.0, elf::SHT_RELA.0, elf::SHT_CREL.0].contains(&kind)
}

pub(super) fn relocations(target: Target, kind: u32, table: &[u8]) -> Vec<RawRelocation> {
    match target.address_size {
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
    let mips64el = target.machine == elf::EM_MIPS.0 && target.endian == Endian::Little;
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

/// The build id among the notes in `bytes`.
pub(super) fn build_id(target: Target, alignment: u64, bytes: &[u8]) -> Option<Vec<u8>> {
    let e = endianness(target);
    let mut notes =
        NoteIterator::<Elf64>::new(e, if alignment == 8 { 8 } else { 4 }, bytes).ok()?;
    std::iter::from_fn(|| notes.next().ok().flatten())
        .find(|note| note.name() == b"GNU" && note.n_type(e) == elf::NT_GNU_BUILD_ID)
        .map(|note| note.desc().to_vec())
}
