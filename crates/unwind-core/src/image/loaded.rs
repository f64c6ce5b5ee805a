//! A file's data as the dynamic linker leaves it.

use std::ops::Range;

use object::elf as consts;
use unwind_protocol::Address;

use super::elf::{self, RawRelocation, RawSymbol};
use super::{Image, Relocation, Section, Symbol, SymbolKind, dynamic};

/// Bytes that differ between the file and the loaded program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fixup {
    pub at: Address,
    pub size: u64,
    pub filling: Filling,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Filling {
    /// This address of the file, plus the load bias.
    Own(Address),
    /// `own` is the file's own definition. With more than a word, it is a function's descriptor.
    Symbol {
        name: String,
        own: Option<Address>,
        addend: i64,
    },
    /// The function that the one at this address picks for the CPU.
    Picked(Address),
    /// The bytes of a library's object with this name.
    Copied(String),
    Unknown,
}

/// What the dynamic linker fills in, and nothing writes afterwards.
const SEALED: [&str; 7] = [".got", ".got.plt", ".plt", ".toc", ".opd", ".init_array", ".branch_lt"];

impl Section {
    /// Whether the program itself may change it.
    pub fn is_variable(&self) -> bool {
        let is_sealed = SEALED.contains(&&*self.name) || self.name.starts_with(".data.rel.ro");
        self.flags & consts::SHF_WRITE.0 != 0 && !is_sealed
    }
}

impl Image {
    /// The dynamic relocations in `range`, and a copy that reaches into it. A copy's addend is its
    /// size.
    pub(crate) fn dynamic_relocations(&self, range: Range<Address>) -> Vec<Relocation> {
        let copy = self.target.arch.linking.dynamic.copy.0;
        let reaches = |it: &Relocation| {
            let size = it.addend.filter(|_| it.kind == copy).unwrap_or(self.fixup_size(it.kind));
            it.at < range.end && it.at.saturating_add(size as u64) > range.start
        };
        if self.is_relocatable() {
            return Vec::new();
        } else if self.is_excerpt {
            return self.carried_relocations.iter().filter(|it| reaches(it)).cloned().collect();
        }

        let all = &self.slots().relocations;
        let first = all.partition_point(|(raw, _)| raw.offset < range.start.0).saturating_sub(1);
        let near = all[first..].iter().take_while(|(raw, _)| raw.offset < range.end.0);
        near.map(|&(raw, table)| self.describe_dynamic(raw, self.section(table)))
            .filter(reaches)
            .collect()
    }

    fn describe_dynamic(&self, raw: RawRelocation, table: &Section) -> Relocation {
        let symbols = self.sections.get(table.link as usize).filter(|_| raw.symbol != 0);
        let symbol = symbols
            .and_then(|it| elf::symbol(self.target, self.data(it).bytes(), raw.symbol as usize));
        let is_copy = raw.kind == self.target.arch.linking.dynamic.copy.0;
        Relocation {
            at: Address(raw.offset),
            kind: raw.kind,
            symbol: symbols
                .and_then(|_| dynamic::symbol_name(self, table, raw.symbol))
                .unwrap_or_default(),
            value: symbol.filter(is_defined).map(|symbol| Address(symbol.value)),
            addend: if is_copy { symbol.map(|symbol| symbol.size as i64) } else { raw.addend },
        }
    }

    fn fixup_size(&self, kind: u32) -> i64 {
        let dynamic = &self.target.arch.linking.dynamic;
        let is_descriptor = self.target.has_function_descriptors() && kind == dynamic.slots[1].0;
        i64::from(self.target.address_size) * if is_descriptor { 3 } else { 1 }
    }

    /// What the dynamic linker changes in `range`, in order of address.
    pub fn fixups(&self, range: Range<Address>) -> Vec<Fixup> {
        let (dynamic, mask) = (&self.target.arch.linking.dynamic, self.target.address_mask());
        let fixup = |Relocation { at, kind, symbol: name, value: own, addend }: Relocation| {
            let stored = || Some(self.read_uint(at, self.target.address_size)? as i64);
            let pointed = || addend.or_else(stored).map(|it| Address(it as u64 & mask));
            let mut size = self.fixup_size(kind) as u64;
            let filling = match consts::RelocationType(kind) {
                kind if kind == dynamic.relative => pointed().map(Filling::Own),
                kind if kind == dynamic.indirect => pointed().map(Filling::Picked),
                kind if kind == dynamic.absolute => {
                    addend.or_else(stored).map(|addend| Filling::Symbol { name, own, addend })
                }
                kind if dynamic.slots.contains(&kind) => {
                    Some(Filling::Symbol { name, own, addend: addend.unwrap_or(0) })
                }
                kind if kind == dynamic.copy => {
                    size = addend.map_or(size, |size| size as u64);
                    Some(Filling::Copied(name))
                }
                _ => None,
            };
            Fixup { at, size, filling: filling.unwrap_or(Filling::Unknown) }
        };
        self.dynamic_relocations(range).into_iter().filter(|it| it.kind != 0).map(fixup).collect()
    }

    /// Whether the code at `address` only picks the code of an indirect function.
    pub fn is_resolver(&self, address: Address) -> bool {
        let kinds = [consts::SHT_DYNSYM, consts::SHT_SYMTAB];
        let tables = kinds.into_iter().filter_map(|kind| self.section_of_kind(kind));
        let mut symbols =
            tables.flat_map(|table| elf::symbols(self.target, self.data(table).bytes()));
        !self.is_relocatable()
            && symbols.any(|it| {
                it.kind == consts::STT_GNU_IFUNC
                    && self.target.code_address(self.code_behind(Address(it.value)).0) == address.0
            })
    }

    /// Each symbol that other files can bind to.
    fn exports(&self) -> impl Iterator<Item = (&[u8], RawSymbol)> {
        let table = self.section_of_kind(consts::SHT_DYNSYM);
        let strings = table.and_then(|table| self.sections.get(table.link as usize));
        let versions = self.section_of_kind(consts::SHT_GNU_VERSYM);
        let is_current = move |index| {
            versions.and_then(|versions| dynamic::version_of(self, versions, index)) < Some(0x8000)
        };
        table.zip(strings).into_iter().flat_map(move |(table, strings)| {
            let all = elf::symbols(self.target, self.data(table).bytes()).enumerate();
            all.filter(move |(index, symbol)| is_defined(symbol) && is_current(*index))
                .map(move |(_, symbol)| (self.data(strings).string(symbol.name.into()), symbol))
        })
    }

    /// What a pointer to the exported symbol with this name holds, before any load bias.
    pub fn export(&self, name: &str) -> Option<Address> {
        if !self.is_excerpt {
            let (_, symbol) = self.exports().find(|(own, _)| *own == name.as_bytes())?;
            return Some(Address(symbol.value));
        }
        let is_defined = |kind| matches!(kind, SymbolKind::Function | SymbolKind::Data);
        let symbol = self.symbols.named(name).find(|it| it.global && is_defined(it.kind))?;
        Some(self.pointer_to(symbol))
    }

    /// What a pointer to a symbol holds: with Thumb's bit, or the address of its descriptor.
    pub fn pointer_to(&self, symbol: &Symbol) -> Address {
        let is_described =
            symbol.kind == SymbolKind::Function && self.target.has_function_descriptors();
        let descriptors = self.section_named(".opd").filter(|_| is_described);
        let mut places =
            descriptors.into_iter().flat_map(|it| (it.address.0..it.end().0).step_by(8));
        let descriptor = places.find(|&at| self.pointer_at(Address(at)) == Some(symbol.address));
        descriptor.map_or(symbol.address + u64::from(symbol.thumb), Address)
    }

    /// What the register holds that the file's code finds its data by.
    pub fn data_pointer(&self) -> Option<Address> {
        const TOC_BIAS: u64 = 0x8000;
        let (_, name) = self.target.semantics()?.data_pointer?;
        let is_toc = name == ".TOC.";
        let by_got = || Some(self.section_named(".got").filter(|_| is_toc)?.address + TOC_BIAS);
        let by_descriptor = || self.pointer_at(self.section_named(".opd")?.address + 8);
        match self.is_relocatable() {
            true => is_toc.then_some(Address(0)),
            false => self.linkers_symbol(name).or_else(by_descriptor).or_else(by_got),
        }
    }

    /// The value of a symbol that the linker defines, which may belong to no section.
    fn linkers_symbol(&self, name: &str) -> Option<Address> {
        let tables =
            [consts::SHT_SYMTAB, consts::SHT_DYNSYM].map(|kind| self.section_of_kind(kind));
        let raw = tables.into_iter().flatten().filter(|_| !self.is_excerpt).find_map(|table| {
            let strings = self.data(self.sections.get(table.link as usize)?);
            let mut all = elf::symbols(self.target, self.data(table).bytes());
            all.find(|it| is_defined(it) && strings.string(it.name.into()) == name.as_bytes())
        });
        raw.map(|it| Address(it.value)).or_else(|| Some(self.symbols.named(name).next()?.address))
    }

    /// The variables that code in other files can name. In a link, each global one may be such.
    pub fn shared_variables(&self) -> Vec<Range<Address>> {
        let is_variable =
            |range: &Range<Address>| self.section_at(range.start).is_some_and(Section::is_variable);
        let ranges: Vec<_> = if self.is_excerpt || self.is_relocatable() {
            let globals = self.symbols.all().iter().filter(|symbol| symbol.global);
            globals.map(|it| it.address..it.address.saturating_add(it.size.max(1))).collect()
        } else {
            let range =
                |it: RawSymbol| Address(it.value)..Address(it.value.saturating_add(it.size));
            self.exports().map(|(_, symbol)| range(symbol)).collect()
        };
        ranges.into_iter().filter(is_variable).collect()
    }
}

/// An indirect function's value is not what a pointer to it holds.
fn is_defined(symbol: &RawSymbol) -> bool {
    symbol.section != consts::SHN_UNDEF
        && !matches!(symbol.kind, consts::STT_GNU_IFUNC | consts::STT_TLS)
}
