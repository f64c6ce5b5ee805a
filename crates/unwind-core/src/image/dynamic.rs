//! The dynamic table, and the pointers that the dynamic linker fills in.

use std::collections::BTreeMap;
use std::num::NonZero;

use object::elf as consts;
use unwind_protocol::Address;

use super::elf::{self, RawRelocation};
use super::{Image, Section};

/// The dynamic table's values by tag.
pub(crate) fn tags(image: &Image) -> BTreeMap<i64, u64> {
    let table = image.section_of_kind(consts::SHT_DYNAMIC);
    let bytes = table.map_or(&[][..], |table| image.data(table).bytes());
    elf::dynamic_tags(image.target, bytes)
}

/// The relocation tables that the dynamic linker applies.
pub(crate) fn relocation_tables(image: &Image) -> impl Iterator<Item = &Section> {
    image.sections.iter().filter(|s| s.is_loaded() && elf::is_relocation_table(s.kind))
}

/// The name of the symbol that a dynamic relocation refers to.
pub(crate) fn symbol_name(image: &Image, table: &Section, index: u32) -> Option<String> {
    let symbols = image.sections.get(table.link as usize)?;
    let symbol = elf::symbol(image.target, image.data(symbols).bytes(), index as usize)?;
    let name = image.data(image.sections.get(symbols.link as usize)?).string(symbol.name.into());
    (!name.is_empty()).then(|| String::from_utf8_lossy(name).into_owned())
}

/// The version number of dynamic symbol `index`. Its top bit marks an old, hidden version.
pub(crate) fn version_of(image: &Image, versions: &Section, index: usize) -> Option<u16> {
    Some(image.target.endian.read(image.data(versions).from(2 * index as u64).get(..2)?) as u16)
}

/// The number that `.gnu.version_d` gives a version.
fn version_named(image: &Image, name: &str) -> Option<u16> {
    let table = image.section_of_kind(consts::SHT_GNU_VERDEF)?;
    let (definitions, strings) =
        (image.data(table), image.data(image.sections.get(table.link as usize)?));
    let e = elf::endianness(image.target);
    let definition = |at: u64| elf::items::<consts::Verdef<_>>(definitions.from(at)).first();
    let next =
        |&at: &u64| Some(at + u64::from(NonZero::new(definition(at)?.vd_next.get(e))?.get()));
    std::iter::successors(Some(0), next).find_map(|at| {
        let found = definition(at)?;
        let names = definitions.from(at + u64::from(found.vd_aux.get(e)));
        let own = elf::items::<consts::Verdaux<_>>(names).first()?.vda_name.get(e);
        (strings.string(own.into()) == name.as_bytes()).then(|| found.vd_ndx.get(e).0)
    })
}

/// What fills each relocated word, in order of address.
#[derive(Default)]
pub(crate) struct Slots {
    pub(super) relocations: Vec<(RawRelocation, unwind_protocol::SectionId)>,
    /// The answers that a link carries in place of relocations.
    named: BTreeMap<Address, String>,
}

impl Slots {
    pub fn named(names: Vec<(Address, String)>) -> Self {
        Self { named: names.into_iter().collect(), ..Self::default() }
    }
}

impl Image {
    pub(super) fn slots(&self) -> &Slots {
        self.slots.get_or_init(|| {
            let mut relocations = Vec::new();
            for table in relocation_tables(self) {
                let all = elf::relocations(self.target, table.kind, &table.load().0);
                relocations.extend(all.into_iter().map(|relocation| (relocation, table.id)));
            }
            if let Some(table) = self.section_of_kind(consts::SHT_RELR) {
                let all = elf::relative_relocations(self.target, &table.load().0);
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

    /// The value of the dynamic symbol with this name and version.
    pub(crate) fn versioned_symbol(&self, name: &str, version: &str) -> Option<Address> {
        let (table, versions) = (
            self.section_of_kind(consts::SHT_DYNSYM)?,
            self.section_of_kind(consts::SHT_GNU_VERSYM)?,
        );
        let (wanted, strings) =
            (version_named(self, version)?, self.data(self.sections.get(table.link as usize)?));
        let is_it = |(index, symbol): &(usize, elf::RawSymbol)| {
            version_of(self, versions, *index).is_some_and(|own| own & 0x7fff == wanted)
                && strings.string(symbol.name.into()) == name.as_bytes()
        };
        elf::symbols(self.target, self.data(table).bytes())
            .enumerate()
            .find(is_it)
            .map(|(_, symbol)| Address(symbol.value))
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
        let code = Address(self.target.code_address(address.0));
        let symbol = symbols.at(address).first().or_else(|| symbols.at(code).first());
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
