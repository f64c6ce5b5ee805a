//! Names PLT entries, which have no symbols of their own.
//!
//! An entry jumps through a slot, and the slot's dynamic relocation names the function. Linkers
//! differ in the size and order of entries, so the slot is read from the entry's instructions.

use std::collections::BTreeMap;

use object::elf as consts;
use unwind_isa::{Cpu, Endian};
use unwind_protocol::Address;

use super::symbol_table::name_budget;
use super::symbols::{Symbol, SymbolKind, Symbols};
use super::{Image, Section, dynamic, elf};
use crate::problem::Problem;

/// The most that is read of a segment to find the PLT of a file with no section headers.
const HEADERLESS_REACH: u64 = 4 << 20;

/// An entry and the slot that it jumps through.
struct Stub {
    start: Address,
    size: u64,
    slot: u64,
}

pub(super) fn add_symbols(image: &Image, symbols: &mut Symbols) -> Option<Problem> {
    let tags = dynamic::tags(image);
    let is_plt_table = |table: &Section| table.name.ends_with("plt");
    let mut names = BTreeMap::new();
    for table in dynamic::relocation_tables(image) {
        if is_plt_table(table) {
            names.extend(slot_names(image, table, 0, true));
        } else if image.section_named(".plt.got").is_some() {
            // These entries share the slots of ordinary relocations, which follow the relative ones.
            let (count, words) = match consts::SectionType(table.kind) {
                consts::SHT_RELA => (consts::DT_RELACOUNT, 3),
                _ => (consts::DT_RELCOUNT, 2),
            };
            let relative = tags.get(&count.0).copied().unwrap_or(0);
            let skip = relative.saturating_mul(words * u64::from(image.target.address_size));
            names.extend(slot_names(image, table, skip, false));
        }
    }
    if names.is_empty() {
        return None;
    }
    let stubs = if image.target.cpu == Cpu::Ppc64 {
        glink_entries(image, &tags, names.keys().copied())
    } else {
        let got = tags.get(&consts::DT_PLTGOT.0).copied().unwrap_or(0);
        let holders =
            image.sections.iter().filter(|s| s.is_plt() || image.is_headerless && s.is_code());
        holders.flat_map(|section| stubs_in(image, section, got)).collect()
    };
    let named = stubs.iter().filter_map(|stub| {
        let name = names.get(&(stub.slot & image.target.address_mask()))?;
        Some((Symbol::unnamed(stub.start, stub.size, SymbolKind::Plt), name()?))
    });
    let (budget, mut spent) = (name_budget(symbols.text_size() as u64), 0);
    symbols.add_named(named.take_while(|(_, name)| {
        spent += name.len() as u64;
        spent <= budget
    }));
    (spent > budget).then(|| {
        Problem::damage(format!(
            "the PLT entries' names add up to more than the limit of {budget} bytes; the later ones are left out"
        ))
    })
}

/// Each slot's address, with a way to get its entry's name.
fn slot_names<'a>(
    image: &'a Image,
    table: &'a Section,
    skip: u64,
    is_plt_table: bool,
) -> impl Iterator<Item = (u64, impl Fn() -> Option<String> + use<'a>)> + use<'a> {
    let bytes = image.read_section(table, skip, u64::MAX).unwrap_or_default();
    let relocations = elf::relocations(image.target, table.kind, &bytes).into_iter();
    relocations.filter(move |r| is_plt_table || r.symbol != 0).map(move |relocation| {
        let name = move || match (
            dynamic::symbol_name(image, table, relocation.symbol),
            relocation.addend,
        ) {
            (Some(name), _) => Some(format!("{name}@plt")),
            // An indirect function of this file, spelled as objdump spells it.
            (None, Some(resolver)) if relocation.symbol == 0 => {
                Some(format!("*ABS*+{resolver:#x}@plt"))
            }
            (None, _) => (relocation.symbol == 0).then(|| "*ABS*@plt".to_owned()),
        };
        (relocation.offset, name)
    })
}

fn stubs_in(image: &Image, section: &Section, got: u64) -> Vec<Stub> {
    let reach = if image.is_headerless { HEADERLESS_REACH } else { u64::MAX };
    let code = image.read_section(section, 0, reach).unwrap_or_default();
    let (step, usual_size) = match image.target.cpu {
        Cpu::X86_64 | Cpu::I386 => (8, 16),
        Cpu::Aarch64 | Cpu::Riscv64 => (4, 16),
        Cpu::Arm => (4, 12),
        Cpu::S390x => (4, 32),
        Cpu::Ppc64 | Cpu::Other => return Vec::new(),
    };
    let mut stubs: Vec<Stub> = Vec::new();
    let mut offset = 0;
    while let Some(code) = code.get(offset..).filter(|rest| !rest.is_empty()) {
        let start = section.address + offset as u64;
        let found = match image.target.cpu {
            Cpu::X86_64 | Cpu::I386 => x86_slot(image.target.cpu, code, start.0, got),
            Cpu::Aarch64 => aarch64_slot(code, start.0),
            Cpu::Arm => arm_slot(image, code, start.0),
            Cpu::Riscv64 => riscv_slot(code, start.0),
            _ => s390x_slot(code, start.0),
        };
        offset += step;
        if let Some(slot) = found {
            if let Some(last) = stubs.last_mut() {
                last.size = last.size.min(start - last.start);
            }
            stubs.push(Stub { start, size: (section.end() - start).min(usual_size), slot });
            // Past any landing pad or mode switch, which would be found as a second entry.
            offset += 8 - step;
        }
    }
    stubs
}

fn word(endian: Endian, code: &[u8], index: usize) -> Option<u32> {
    Some(endian.read(code.get(4 * index..4 * index + 4)?) as u32)
}

/// `jmp *slot`, perhaps after `endbr` and `bnd`.
fn x86_slot(cpu: Cpu, code: &[u8], start: u64, got: u64) -> Option<u64> {
    let jump = match code {
        // mold loads the entry's number into r11d first.
        [0xf3, 0x0f, 0x1e, 0xfa, 0x41, 0xbb, _, _, _, _, rest @ ..] => rest,
        [0xf3, 0x0f, 0x1e, 0xfa | 0xfb, rest @ ..] => rest,
        _ => code,
    };
    let [0xff, mode, operand @ ..] = jump.strip_prefix(&[0xf2]).unwrap_or(jump) else {
        return None;
    };
    let base = match (cpu, mode) {
        (Cpu::X86_64, 0x25) => start.wrapping_add((code.len() - operand.len() + 4) as u64),
        (Cpu::I386, 0x25) => 0,
        (Cpu::I386, 0xa3) => got,
        _ => return None,
    };
    Some(base.wrapping_add(word(Endian::Little, operand, 0)? as i32 as u64))
}

/// `adrp x16, page; ldr x17, [x16, offset]`, perhaps after `bti c`.
fn aarch64_slot(code: &[u8], start: u64) -> Option<u64> {
    let first = usize::from(word(Endian::Little, code, 0)? == 0xd503_245f);
    let (adrp, ldr) = (word(Endian::Little, code, first)?, word(Endian::Little, code, first + 1)?);
    if adrp & 0x9f00_001f != 0x9000_0010 || ldr & 0xffc0_03ff != 0xf940_0211 {
        return None;
    }
    let pages = (((adrp >> 5 & 0x7ffff) << 2 | adrp >> 29 & 3) as i32) << 11 >> 11;
    let page = (start.wrapping_add(4 * first as u64) & !0xfff)
        .wrapping_add((i64::from(pages) << 12) as u64);
    Some(page.wrapping_add(u64::from(ldr >> 10 & 0xfff) * 8))
}

/// `add ip, pc, #a; add ip, ip, #b; ldr pc, [ip, #c]!`, perhaps after Thumb's `bx pc`.
fn arm_slot(image: &Image, code: &[u8], start: u64) -> Option<u64> {
    let is_be8 = image.target.flags & 0x0080_0000 != 0;
    let endian = if is_be8 { Endian::Little } else { image.target.endian };
    let first = usize::from(endian.read(code.get(..2)?) == 0x4778);
    let mut sum = (start as u32).wrapping_add(4 * first as u32 + 8);
    for index in first..first + 4 {
        let instruction = word(endian, code, index)?;
        let immediate = (instruction & 0xff).rotate_right(2 * (instruction >> 8 & 0xf));
        match (index == first, instruction & 0xffff_f000) {
            (true, 0xe28f_c000) | (false, 0xe28c_c000) => sum = sum.wrapping_add(immediate),
            (false, 0xe5bc_f000) => return Some(sum.wrapping_add(instruction & 0xfff).into()),
            _ => return None,
        }
    }
    None
}

/// `auipc t3, high; ld t3, low(t3)`.
fn riscv_slot(code: &[u8], start: u64) -> Option<u64> {
    let (auipc, ld) = (word(Endian::Little, code, 0)?, word(Endian::Little, code, 1)?);
    let distance = i64::from((auipc & !0xfff) as i32) + i64::from(ld as i32 >> 20);
    (auipc & 0xfff == 0xe17 && ld & 0xf_ffff == 0xe_3e03)
        .then(|| start.wrapping_add(distance as u64))
}

/// `larl %r1, slot; lg %r1, 0(%r1)`.
fn s390x_slot(code: &[u8], start: u64) -> Option<u64> {
    let [0xc0, 0x10, a, b, c, d, 0xe3, 0x10, 0x10, 0x00, ..] = *code else { return None };
    Some(start.wrapping_add((2 * i64::from(i32::from_be_bytes([a, b, c, d]))) as u64))
}

/// On ppc64 the entries for lazy binding follow `DT_PPC64_GLINK`, in the order of the slots.
fn glink_entries(
    image: &Image,
    tags: &BTreeMap<i64, u64>,
    slots: impl Iterator<Item = u64>,
) -> Vec<Stub> {
    const DT_PPC64_GLINK: i64 = 0x7000_0000;
    let Some(&glink) = tags.get(&DT_PPC64_GLINK) else { return Vec::new() };
    let first_slot = tags.get(&consts::DT_PLTGOT.0).copied().unwrap_or(0);
    let mut next = Address(glink) + 32;
    let lazy = slots.filter(|&slot| slot >= first_slot).enumerate().map(|(index, slot)| {
        let size = match (image.target.has_function_descriptors(), index) {
            (false, _) => 4,
            (true, ..0x8000) => 8,
            (true, _) => 12,
        };
        let start = next;
        next = next + size;
        Stub { start, size, slot }
    });
    lazy.filter(|stub| image.is_code(stub.start)).collect()
}
