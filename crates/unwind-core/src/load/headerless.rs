//! Works out the sections of a file that has no section headers, as a loader would.
//!
//! Program headers give the code, the notes and the unwind indexes, and the dynamic table gives
//! symbols and relocations. Nothing gives the size of `.eh_frame`, so its entries are followed.

use std::collections::BTreeMap;
use std::sync::Arc;

use object::elf as consts;

use unwind_protocol::{Address, Format};

use super::eh_frame_search;
use crate::formats::eh_frame_hdr;
use crate::image::packed_relocations::{SHT_ANDROID_REL, SHT_ANDROID_RELA};
use crate::image::section::{Section, Segment};
use crate::image::{Image, dynamic, elf};
use crate::problem::{Problem, ProblemKind};
use crate::source::Source;

pub(super) fn add_sections(image: &mut Image, source: &Arc<dyn Source>) {
    image.is_headerless = true;
    let named = image.segments.iter().enumerate().filter_map(|(index, segment)| {
        let (name, kind) = match consts::ProgramType(segment.kind) {
            consts::PT_LOAD => (format!("segment {index}"), consts::SHT_PROGBITS),
            consts::PT_NOTE => (".note".into(), consts::SHT_NOTE),
            consts::PT_DYNAMIC => (".dynamic".into(), consts::SHT_DYNAMIC),
            consts::PT_GNU_EH_FRAME => (".eh_frame_hdr".into(), consts::SHT_PROGBITS),
            consts::PT_GNU_SFRAME => (".sframe".into(), consts::SHT_PROGBITS),
            consts::PT_ARM_EXIDX if image.target.arch.own_format == Some(Format::Ehabi) => {
                (".ARM.exidx".into(), consts::SHT_ARM_EXIDX)
            }
            _ => return None,
        };
        let storage = elf::stored(source, segment.offset, segment.file_size);
        let mut section = Section::new(&name, segment.address, segment.file_size, storage);
        section.kind = kind.0;
        section.alignment = segment.alignment;
        section.flags |= if segment.is_code() { consts::SHF_EXECINSTR.0 } else { 0 };
        Some(section)
    });
    let named: Vec<_> = named.filter(|section| section.size > 0).collect();
    image.add_sections(named);
    add_eh_frame(image, source);
    add_dynamic_tables(image, source);
}

fn holder(image: &Image, address: Address) -> Option<&Segment> {
    image
        .segments
        .iter()
        .find(|s| s.is_load() && s.address <= address && address - s.address < s.file_size)
}

/// Part of a loaded segment, as a section.
fn carve(
    image: &Image,
    source: &Arc<dyn Source>,
    name: &str,
    at: Address,
    size: u64,
) -> Option<Section> {
    let segment = holder(image, at)?;
    let into = at - segment.address;
    let size = size.min(segment.file_size - into);
    Some(Section::new(name, at, size, elf::stored(source, segment.offset.checked_add(into)?, size)))
}

fn add_eh_frame(image: &mut Image, source: &Arc<dyn Source>) {
    let rest_from = |start| {
        let rest = carve(image, source, ".eh_frame", start, u64::MAX)?;
        Some(rest.load().0)
    };
    let stated = eh_frame_hdr::Index::read(image).and_then(Result::ok).and_then(|index| {
        let start = index.eh_frame?;
        let last = index.pairs().map(|pair| pair.fde).max().map_or(0, |fde| fde - start);
        Some((start, eh_frame_search::extent(image.target, &rest_from(start)?, last)))
    });
    let searched = || {
        image.segments.iter().filter(|segment| segment.is_load()).find_map(|segment| {
            let (offset, size) = eh_frame_search::find(image.target, &rest_from(segment.address)?)?;
            Some((segment.address + offset, size))
        })
    };
    let Some((start, size)) = stated.or_else(searched) else { return };
    if stated.is_none() {
        let message = format!(
            "no header says where .eh_frame is; a search found a run of CIEs and FDEs at {start}"
        );
        image.problems.push(Problem::new(ProblemKind::Guess, message));
    }
    image.add_sections(carve(image, source, ".eh_frame", start, size));
}

fn add_dynamic_tables(image: &mut Image, source: &Arc<dyn Source>) {
    let tags = dynamic::tags(image);
    let tag = |tag: consts::DynamicTag| tags.get(&tag.0).copied();
    let add = |image: &mut Image, name, kind: consts::SectionType, at: Option<u64>, size, link| {
        let section = carve(image, source, name, Address(at?), Option::unwrap_or(size, 0))?;
        image.add_sections([Section { kind: kind.0, link, ..section }]);
        Some(image.sections.len() as u32 - 1)
    };
    let (at, size) = (tag(consts::DT_STRTAB), tag(consts::DT_STRSZ));
    let Some(strings) = add(image, ".dynstr", consts::SHT_STRTAB, at, size, 0) else { return };
    let count = symbol_count(image, &tags).unwrap_or(0);
    let size = Some(count.saturating_mul(elf::symbol_size(image.target)));
    let at = tag(consts::DT_SYMTAB);
    let Some(symbols) = add(image, ".dynsym", consts::SHT_DYNSYM, at, size, strings) else {
        return;
    };
    add(
        image,
        ".gnu.version",
        consts::SHT_GNU_VERSYM,
        tag(consts::DT_VERSYM),
        Some(count.saturating_mul(2)),
        symbols,
    );
    let plt_is_rela = tag(consts::DT_PLTREL) == Some(consts::DT_RELA.0 as u64);
    let plt_kind = if plt_is_rela { consts::SHT_RELA } else { consts::SHT_REL };
    for (name, kind, at, size) in [
        (".rela.dyn", consts::SHT_RELA, consts::DT_RELA, consts::DT_RELASZ),
        (".rel.dyn", consts::SHT_REL, consts::DT_REL, consts::DT_RELSZ),
        (
            ".rela.dyn",
            consts::SectionType(SHT_ANDROID_RELA),
            consts::DynamicTag(0x6000_0011),
            consts::DynamicTag(0x6000_0012),
        ),
        (
            ".rel.dyn",
            consts::SectionType(SHT_ANDROID_REL),
            consts::DynamicTag(0x6000_000f),
            consts::DynamicTag(0x6000_0010),
        ),
        (
            if plt_is_rela { ".rela.plt" } else { ".rel.plt" },
            plt_kind,
            consts::DT_JMPREL,
            consts::DT_PLTRELSZ,
        ),
    ] {
        add(image, name, kind, tag(at), tag(size), symbols);
    }
}

/// The number of dynamic symbols, which no tag states.
fn symbol_count(image: &Image, tags: &BTreeMap<i64, u64>) -> Option<u64> {
    let tag = |tag: consts::DynamicTag| tags.get(&tag.0).copied().map(Address);
    if let Some(hash) = tag(consts::DT_HASH) {
        // The second word counts the symbols.
        let width = image.target.arch.linking.hash_word;
        return image.read_uint(hash + u64::from(width), width);
    }
    let from_hash = tag(consts::DT_GNU_HASH).and_then(|table| count_in_gnu_hash(image, table));
    // With nothing exported the hash table is empty; linkers put the strings after the symbols.
    from_hash.or_else(|| {
        let start = tag(consts::DT_SYMTAB)?;
        let later = [consts::DT_STRTAB, consts::DT_VERSYM, consts::DT_GNU_HASH].into_iter();
        let end = later.filter_map(tag).filter(|&next| next > start).min()?;
        Some((end - start) / elf::symbol_size(image.target))
    })
}

/// One past the end of the chain that starts last. A chain ends at an odd word.
fn count_in_gnu_hash(image: &Image, table: Address) -> Option<u64> {
    const MAX_CHAIN: u64 = 4096;
    let words = |at: Address, count: u64| {
        let bytes = image.read(at, count * 4).unwrap_or_default();
        bytes.chunks_exact(4).map(|word| image.target.endian.read(word)).collect::<Vec<_>>()
    };
    let [bucket_count, first_hashed, bloom_size] = words(table, 3)[..] else { return None };
    let buckets = table + 16 + bloom_size * u64::from(image.target.address_size);
    let last = words(buckets, bucket_count).into_iter().max().filter(|&last| last > 0)?;
    let chain = words(buckets + 4 * (bucket_count + last.checked_sub(first_hashed)?), MAX_CHAIN);
    Some(last + chain.iter().position(|hash| hash & 1 == 1)? as u64 + 1)
}
