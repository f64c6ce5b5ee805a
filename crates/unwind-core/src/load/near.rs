//! Picks the few symbols that one lookup needs, without reading the names of the others.

use std::ops::Range;

use unwind_protocol::Address;

use crate::image::elf::RawSymbol;
use crate::image::symbols::SymbolKind;
use crate::image::{Image, Section, SectionData};

/// Few entries are longer. For one that is, the file is read again with all its symbols.
const REACH: u64 = 32 << 10;
/// Most names are read at once.
const USUAL_NAME: u64 = 512;

/// A symbol with its position in its table, where it is, and what it is.
pub(super) type Listed = (usize, RawSymbol, Address, SymbolKind);

/// Where the image will have every symbol. `None` where their values are not their addresses.
pub(super) fn around(image: &Image, Address(address): Address) -> Option<Range<Address>> {
    let is_plain = !image.is_relocatable() && !image.target.has_function_descriptors();
    is_plain.then(|| Address(address.saturating_sub(REACH))..Address(address.saturating_add(REACH)))
}

/// Those in the range or reaching into it, the last before it that may have no size, and those at
/// address 0, which tell leftover entries from live ones.
pub(super) fn pick(all: impl Iterator<Item = Listed>, range: &Range<Address>) -> Vec<Listed> {
    let (mut picked, mut last) = (Vec::new(), Vec::<Listed>::new());
    for listed @ (_, raw, address, kind) in all.filter(|&(_, _, address, _)| address < range.end) {
        if address.saturating_add(raw.size) >= range.start || address.0 <= 1 {
            picked.push(listed);
        } else if (kind == SymbolKind::Function || kind == SymbolKind::Label && raw.is_global())
            && last.first().is_none_or(|&(_, _, other, _)| other <= address)
        {
            last.retain(|&(_, _, other, _)| other == address);
            last.push(listed);
        }
    }
    picked.append(&mut last);
    picked
}

/// A string table of their names alone, which they are made to refer to. It stops growing at `budget`.
pub(super) fn names(
    image: &Image,
    strings: &Section,
    picked: &mut [Listed],
    budget: u64,
) -> SectionData {
    let mut table = Vec::new();
    for (_, raw, ..) in picked {
        let mut offset = u64::from(std::mem::replace(&mut raw.name, table.len() as u32));
        while let Ok(bytes) = image.read_section(strings, offset, USUAL_NAME)
            && (table.len() as u64) < budget
        {
            let end = memchr::memchr(0, &bytes);
            table.extend(&bytes[..end.unwrap_or(bytes.len())]);
            offset += USUAL_NAME;
            if end.is_some() {
                break;
            }
        }
        table.push(0);
    }
    SectionData::whole(table)
}
