//! Gives a relocatable file's sections distinct addresses, and applies its data relocations.
//!
//! Relocations at one offset must be applied in file order, as RISC-V's ranges show. Code is left
//! as stored, as objdump shows it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use object::elf as consts;
use unwind_isa::Target;
use unwind_isa::code::Decoded;
use unwind_isa::linking::{CountsFrom, Patch};
use unwind_protocol::{Address, SectionId};

use super::elf::{self, RawRelocation, RawSymbol};
use super::{Image, Section};

/// Undefined symbols get addresses from here on, so that pointers to them can be named.
const FIRST_EXTERNAL: u64 = 0x1000;
/// Left between sections, so that one's end is not the next one's start.
const GAP: u64 = 0x10;

pub(crate) struct Linking {
    /// The relocation tables of each section.
    tables: BTreeMap<u32, Vec<SectionId>>,
    /// Each symbol's address, by its index in the symbol table.
    addresses: OnceLock<Vec<u64>>,
    /// The relocations of the code sections, in order of address.
    code: OnceLock<Vec<(Address, RawRelocation)>>,
}

/// A relocation in code, which is left unapplied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub at: Address,
    /// `r_type`.
    pub kind: u32,
    /// Empty for a section symbol.
    pub symbol: String,
    /// The symbol's address, if this file defines it.
    pub value: Option<Address>,
    /// `None` where the addend is in the instruction.
    pub addend: Option<i64>,
}

pub(crate) fn external_address(index: usize) -> Address {
    Address(FIRST_EXTERNAL + 4 * index as u64)
}

pub(crate) fn lay_out(target: Target, sections: &mut [Section]) -> Linking {
    let symbols = sections.iter().find(|section| section.kind == consts::SHT_SYMTAB.0);
    let count = symbols.map_or(0, |table| table.size / elf::symbol_size(target)).min(1 << 26);
    let mut next = external_address(count as usize).0.next_multiple_of(0x1_0000);
    // Code first, so that a debug file agrees with its object; `.bss` last, as it may be too
    // large for 32-bit distances to reach across.
    let mut loaded: Vec<_> = sections.iter_mut().filter(|section| section.is_loaded()).collect();
    loaded.sort_by_key(|section| (!section.is_code(), !section.is_code() && !section.has_bytes()));
    for section in loaded {
        let alignment = section.alignment.clamp(GAP, 0x1000).next_power_of_two();
        section.address = Address(next.checked_next_multiple_of(alignment).unwrap_or(next));
        next = section.end().0.saturating_add(GAP);
    }
    let mut tables = BTreeMap::<u32, Vec<_>>::new();
    for (index, section) in (0..).zip(sections.iter_mut()) {
        if !section.is_loaded() {
            section.address = Address(0);
        }
        if elf::is_relocation_table(section.kind) {
            tables.entry(section.info).or_default().push(SectionId(index));
        }
    }
    Linking { tables, addresses: OnceLock::new(), code: OnceLock::new() }
}

/// What an instruction will refer to once it is linked.
pub struct Linked {
    /// Empty for a section's symbol.
    pub symbol: String,
    /// The distance from the symbol.
    pub offset: i64,
    /// The symbol plus the offset, if this file defines the symbol.
    pub address: Option<Address>,
    /// The bits of the address that go into an operand, if that is known.
    pub operand_bits: Option<u64>,
}

/// Patches the start of `bytes`, or returns `None` if they are too few.
fn apply(
    how: Patch,
    target: Target,
    bytes: &mut [u8],
    symbol: u64,
    addend: Option<i64>,
    place: u64,
) -> Option<()> {
    let sum = symbol.wrapping_add(addend.unwrap_or(0) as u64);
    let in_place = |stored: u64| if addend.is_none() { stored } else { 0 };
    let mut patch = |bits: u8, new: &dyn Fn(u64) -> u64| {
        let field = bytes.get_mut(..usize::from(bits.div_ceil(8)))?;
        let (stored, mask) = (target.endian.read(field), u64::MAX >> (64 - bits));
        target.endian.write(stored & !mask | new(stored & mask) & mask, field);
        Some(())
    };
    match how {
        Patch::Nothing => Some(()),
        Patch::Absolute(bits) => patch(bits, &|v| sum.wrapping_add(in_place(v))),
        Patch::Relative(bits) => {
            patch(bits, &|v| sum.wrapping_add(in_place(v)).wrapping_sub(place))
        }
        Patch::Add(bits) => patch(bits, &|v| v.wrapping_add(sum)),
        Patch::Subtract(bits) => patch(bits, &|v| v.wrapping_sub(sum)),
        Patch::SetLeb => patch_leb(bytes, |_| sum),
        Patch::AddLeb => patch_leb(bytes, |v| v.wrapping_add(sum)),
        Patch::SubtractLeb => patch_leb(bytes, |v| v.wrapping_sub(sum)),
    }
}

/// Rewrites a ULEB128 number at the length that it has.
fn patch_leb(bytes: &mut [u8], new: impl Fn(u64) -> u64) -> Option<()> {
    let last = bytes.iter().take(10).position(|byte| byte & 0x80 == 0)?;
    let field = &mut bytes[..=last];
    let mut value =
        new(field.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)));
    for byte in field {
        *byte = *byte & 0x80 | value as u8 & 0x7f;
        value >>= 7;
    }
    Some(())
}

impl Image {
    fn relocations_of(&self, section: &Section) -> impl Iterator<Item = RawRelocation> {
        let tables = self.linking.as_ref().and_then(|linking| linking.tables.get(&section.id.0));
        tables.into_iter().flatten().flat_map(|&id| {
            let table = self.section(id);
            elf::relocations(self.target, table.kind, &table.load().0)
        })
    }

    pub(crate) fn has_data_relocations(&self, section: &Section) -> bool {
        // What relocations themselves are read from can have none.
        let tables = [consts::SHT_SYMTAB.0, consts::SHT_STRTAB.0, consts::SHT_SYMTAB_SHNDX.0];
        let linking =
            self.linking.as_ref().filter(|_| !section.is_code() && !tables.contains(&section.kind));
        linking.is_some_and(|linking| linking.tables.contains_key(&section.id.0))
    }

    /// Each symbol of a table, with the section that defines it.
    pub(crate) fn symbols_of<'a>(
        &'a self,
        table: &'a Section,
    ) -> impl Iterator<Item = (RawSymbol, Option<&'a Section>)> {
        let is_extension =
            |s: &&Section| s.kind == consts::SHT_SYMTAB_SHNDX.0 && s.link == table.id.0;
        let extension = self.sections.iter().find(is_extension).map(|section| self.data(section));
        (0..).zip(elf::symbols(self.target, self.data(table).bytes())).map(
            move |(index, symbol)| {
                let number = match symbol.section {
                    consts::SHN_XINDEX => extension
                        .and_then(|words| words.from(4 * index).get(..4))
                        .map(|word| self.target.endian.read(word) as usize),
                    consts::SymbolSection(0 | 0xff00..) => None,
                    consts::SymbolSection(number) => Some(usize::from(number)),
                };
                let home = match number {
                    Some(_) if self.is_headerless => self.section_at(Address(symbol.value)),
                    _ => number.and_then(|number| self.sections.get(number)),
                };
                (symbol, home)
            },
        )
    }

    fn link_table(&self) -> Option<&Section> {
        self.section_of_kind(consts::SHT_SYMTAB)
    }

    fn symbol_addresses(&self) -> &[u64] {
        let Some((linking, table)) = self.linking.as_ref().zip(self.link_table()) else {
            return &[];
        };
        linking.addresses.get_or_init(|| {
            let address =
                |(index, (symbol, home)): (usize, (RawSymbol, Option<&Section>))| match home {
                    Some(section) => section.address.0.wrapping_add(symbol.value),
                    None if index == 0 || symbol.section == consts::SHN_ABS => symbol.value,
                    None => external_address(index).0,
                };
            self.symbols_of(table).enumerate().map(address).collect()
        })
    }

    /// Applies the relocations of a data section, and returns the first that could not be.
    pub(crate) fn apply_relocations(&self, section: &Section, bytes: &mut [u8]) -> Option<String> {
        if !self.has_data_relocations(section) {
            return None;
        }
        let addresses = self.symbol_addresses();
        let mut first_fault = None;
        for RawRelocation { offset, symbol, kind, addend } in self.relocations_of(section) {
            let mut try_to_apply = || {
                let known = (self.target.arch.linking.patch)(consts::RelocationType(kind));
                let how = known
                    .or((kind == 0).then_some(Patch::Nothing))
                    .ok_or("its type is not supported here")?;
                let symbol = *addresses.get(symbol as usize).ok_or("its symbol is missing")?;
                let field = usize::try_from(offset).ok().and_then(|offset| bytes.get_mut(offset..));
                let place = (section.address + offset).0;
                field
                    .and_then(|field| apply(how, self.target, field, symbol, addend, place))
                    .ok_or("it lies outside the section")
            };
            if let (Err::<(), &str>(cause), None) = (try_to_apply(), &first_fault) {
                first_fault = Some(format!(
                    "the relocation of type {kind} at {offset:#x} was not applied: {cause}"
                ));
            }
        }
        first_fault
    }

    /// What the instruction at `address` refers to, if one of `relocations` says.
    ///
    /// An addend is not the offset from the symbol: it also makes up for the distance between the
    /// patched field and the address that the CPU counts from.
    pub fn linked(
        &self,
        relocations: &[Relocation],
        address: Address,
        decoded: &Decoded,
    ) -> Option<Linked> {
        let (linking, end) = (&self.target.arch.linking, address + decoded.length.into());
        let names_something = |relocation: &&Relocation| {
            let is_marker = relocation.symbol.is_empty() && relocation.value == Some(Address(0));
            !is_marker
                && relocation.kind != 0
                && !linking.paired.contains(&consts::RelocationType(relocation.kind))
        };
        let first_in = |range: Range<Address>| {
            let later = &relocations[relocations.partition_point(|it| it.at < range.start)..];
            later.iter().take_while(|it| it.at < range.end).find(names_something)
        };
        let before = Address(address.0.wrapping_sub(decoded.completes.into()));
        let relocation = first_in(address..end).or_else(|| first_in(before..address))?;

        let counted_from = match (decoded.mentioned(), linking.counts_from) {
            (Some(_), CountsFrom::InstructionEnd) => end,
            (Some(_), CountsFrom::InstructionStart) => address,
            _ => relocation.at,
        };
        let destination = decoded.flow.destination();
        let offset = match relocation.addend {
            Some(addend) => addend.wrapping_add((counted_from - relocation.at) as i64),
            // The addend is in the instruction, so it is in the destination as decoded.
            None => destination.map_or(0, |to| (to - relocation.at) as i32 as i64),
        };
        let address = relocation.value.map(|value| match destination {
            None => value + offset as u64,
            Some(_) => self.code_behind(Address(self.target.code_address(value.0)) + offset as u64),
        });
        let operand_bits = (linking.operand_bits)(consts::RelocationType(relocation.kind));
        Some(Linked { symbol: relocation.symbol.clone(), offset, address, operand_bits })
    }

    /// The code of the function that a pointer leads to, through its descriptor if it has one.
    pub fn code_behind(&self, function: Address) -> Address {
        let is_descriptor = self.target.has_function_descriptors() && !self.is_code(function);
        is_descriptor.then(|| self.pointer_at(function)).flatten().unwrap_or(function)
    }

    /// The relocations in a range of a relocatable file's code, in order of address.
    pub fn relocations_in(&self, range: Range<Address>) -> Vec<Relocation> {
        let Some((linking, table)) = self.linking.as_ref().zip(self.link_table()) else {
            return self
                .carried_relocations
                .iter()
                .filter(|each| range.contains(&each.at))
                .cloned()
                .collect();
        };
        let all = linking.code.get_or_init(|| {
            let code = self.sections.iter().filter(|section| section.is_code());
            let mut all: Vec<_> = code
                .flat_map(|s| self.relocations_of(s).map(|r| (s.address + r.offset, r)))
                .collect();
            all.sort_by_key(|(at, _)| *at);
            all
        });
        let strings = self.sections.get(table.link as usize).map(|strings| self.data(strings));
        let from = all.partition_point(|(at, _)| *at < range.start);
        let within = all[from..].iter().take_while(|(at, _)| *at < range.end);
        let describe = |&(at, raw): &(Address, RawRelocation)| {
            let index = raw.symbol as usize;
            let symbol = elf::symbol(self.target, self.data(table).bytes(), index)?;
            let name = String::from_utf8_lossy(strings?.string(symbol.name.into())).into_owned();
            let address = Address(*self.symbol_addresses().get(index)?);
            let value = (address != external_address(index)).then_some(address);
            Some(Relocation { at, kind: raw.kind, symbol: name, value, addend: raw.addend })
        };
        within.filter_map(describe).collect()
    }
}
