//! The dynamic table, and the pointers that the dynamic linker fills in.

use std::collections::BTreeMap;

use object::elf as consts;
use unwind_protocol::Address;

use super::elf::{self, RawRelocation};
use super::{Image, Section};

/// The dynamic table's values by tag.
pub(super) fn tags(image: &Image) -> BTreeMap<i64, u64> {
    let table = image.sections.iter().find(|section| section.kind == consts::SHT_DYNAMIC.0);
    let bytes = table.map_or(&[][..], |table| image.data(table).bytes());
    let (word, endian) = (usize::from(image.target.address_size), image.target.endian);
    let pairs = bytes.chunks_exact(2 * word).map(|pair| pair.split_at(word));
    let pairs = pairs.map(|(tag, value)| (endian.read(tag) as i64, endian.read(value)));
    pairs.take_while(|&(tag, _)| tag != 0).collect()
}

/// The relocation tables that the dynamic linker applies.
pub(super) fn relocation_tables(image: &Image) -> impl Iterator<Item = &Section> {
    image.sections.iter().filter(|s| s.is_loaded() && elf::is_relocation_table(s.kind))
}

/// The name of the symbol that a dynamic relocation refers to.
pub(super) fn symbol_name(image: &Image, table: &Section, index: u32) -> Option<String> {
    let symbols = image.sections.get(table.link as usize)?;
    let symbol = elf::symbol(image.target, image.data(symbols).bytes(), index as usize)?;
    let name = image.data(image.sections.get(symbols.link as usize)?).string(symbol.name.into());
    (!name.is_empty()).then(|| String::from_utf8_lossy(name).into_owned())
}

/// What fills each relocated word, in order of address.
#[derive(Default)]
pub(super) struct Slots {
    relocations: Vec<(RawRelocation, unwind_protocol::SectionId)>,
    /// The answers that a link carries in place of relocations.
    named: BTreeMap<Address, String>,
}

impl Slots {
    pub fn named(names: Vec<(Address, String)>) -> Self {
        Self { named: names.into_iter().collect(), ..Self::default() }
    }
}

impl Image {
    fn slots(&self) -> &Slots {
        self.slots.get_or_init(|| {
            let mut relocations = Vec::new();
            for table in relocation_tables(self) {
                let all = elf::relocations(self.target, table.kind, &table.load().0);
                relocations.extend(all.into_iter().map(|relocation| (relocation, table.id)));
            }
            relocations.sort_by_key(|(relocation, _)| relocation.offset);
            Slots { relocations, named: BTreeMap::new() }
        })
    }

    fn dynamic_relocation(&self, slot: Address) -> Option<(RawRelocation, &Section)> {
        let all = &self.slots().relocations;
        let (relocation, table) = all[all.binary_search_by_key(&slot.0, |(r, _)| r.offset).ok()?];
        Some((relocation, self.section(table)))
    }

    /// The address in this file that the word at `slot` will hold, before any load bias.
    pub fn pointer_at(&self, slot: Address) -> Option<Address> {
        let stored = self.read_uint(slot, self.target.address_size).filter(|&word| word != 0);
        let relative = || {
            let (relocation, _) = self.dynamic_relocation(slot)?;
            relocation.addend.filter(|_| relocation.symbol == 0).map(|addend| addend as u64)
        };
        stored.or_else(relative).map(Address)
    }

    /// The name of what the word at `slot` will point to once the file is loaded.
    pub fn pointee_name(&self, slot: Address) -> Option<String> {
        let carried = self.slots().named.get(&slot).cloned();
        let imported = || {
            let (relocation, table) = self.dynamic_relocation(slot)?;
            symbol_name(self, table, relocation.symbol)
        };
        carried.or_else(imported).or_else(|| self.name_at(self.pointer_at(slot)?))
    }

    /// The name of what is at `address`: its symbol, or else a `type_info` object's own name.
    pub fn name_at(&self, address: Address) -> Option<String> {
        let symbols = &self.symbols;
        let thumb = (self.target.cpu == unwind_isa::Cpu::Arm).then_some(Address(address.0 & !1));
        let symbol = symbols.at(address).first().or_else(|| symbols.at(thumb?).first());
        let described = || {
            let descriptor = self.section_at(address).filter(|section| section.name == ".opd");
            symbols.at(descriptor.and_then(|_| self.pointer_at(address))?).first()
        };
        let named = symbol.or_else(described).map(|symbol| symbols.name(symbol).into_owned());
        named.or_else(|| self.type_info_name(address))
    }

    /// A C++ `type_info` object is a table pointer and then a pointer to its mangled name.
    fn type_info_name(&self, object: Address) -> Option<String> {
        const MAX_NAME: u64 = 1024;
        let slot = object + u64::from(self.target.address_size);
        let bytes =
            self.read(self.pointer_at(slot).filter(|_| !self.is_code(object))?, MAX_NAME).ok()?;
        let name = std::ffi::CStr::from_bytes_until_nul(&bytes).ok()?.to_str().ok()?;
        let symbol = format!("_ZTI{}", name.trim_start_matches('*'));
        (super::demangle(&symbol) != symbol).then_some(symbol)
    }
}
