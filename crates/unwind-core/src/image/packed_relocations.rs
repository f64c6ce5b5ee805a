//! Android's packed relocations, "APS2".
//!
//! Source: bionic's `linker_reloc_iterators.h`. All numbers are SLEB128. Relocations come in
//! groups, and what a group has in common is given once, at its start.

use gimli::{EndianSlice, LittleEndian};

use super::elf::RawRelocation;

pub(crate) const SHT_ANDROID_REL: u32 = 0x6000_0001;
pub(crate) const SHT_ANDROID_RELA: u32 = 0x6000_0002;
/// A few bytes can claim any number. Chromium has about a million.
const MAX_RELOCATIONS: usize = 4 << 20;

/// Those before any damage.
pub(super) fn unpack(table: &[u8], address_size: u8, has_addends: bool) -> Vec<RawRelocation> {
    let mut all = Vec::new();
    read(table, address_size, has_addends, &mut all);
    all
}

fn read(
    table: &[u8],
    address_size: u8,
    has_addends: bool,
    all: &mut Vec<RawRelocation>,
) -> Option<()> {
    let mut rest = EndianSlice::new(table.strip_prefix(b"APS2")?, LittleEndian);
    let mut number = || gimli::leb128::read::signed(&mut rest).ok();
    let count = usize::try_from(number()?).ok()?.min(MAX_RELOCATIONS);
    let (mut offset, mut addend) = (number()?, 0i64);
    let (mask, kind_bits) = if address_size == 8 { (u64::MAX, 32) } else { (u32::MAX.into(), 8) };
    while all.len() < count {
        let (size, flags) = (usize::try_from(number()?).ok()?, number()?);
        let [same_info, same_step, same_addend, with_addend] =
            [1, 2, 4, 8].map(|bit| flags & bit != 0);
        let step = if same_step { Some(number()?) } else { None };
        let info = if same_info { Some(number()?) } else { None };
        addend = match (with_addend, same_addend) {
            (false, _) => 0,
            (true, true) => addend.wrapping_add(number()?),
            (true, false) => addend,
        };
        for _ in 0..size.min(count - all.len()) {
            offset = offset.wrapping_add(step.or_else(&mut number)?);
            let info = info.or_else(&mut number)? as u64 & mask;
            if with_addend && !same_addend {
                addend = addend.wrapping_add(number()?);
            }
            all.push(RawRelocation {
                offset: offset as u64 & mask,
                symbol: (info >> kind_bits) as u32,
                kind: (info & ((1 << kind_bits) - 1)) as u32,
                addend: has_addends.then_some(addend),
            });
        }
    }
    Some(())
}
