//! Gives a relocatable file's sections distinct addresses, and applies its data relocations.
//!
//! Source: each target's ELF psABI.
//!
//! RISC-V leaves ranges and `advance_loc` operands to the linker, as two relocations at one
//! offset, which must be applied in file order. Code is left as stored, as objdump shows it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use object::elf as consts;
use unwind_isa::Target;
use unwind_protocol::{Address, SectionId};

use super::elf::{self, RawRelocation, RawSymbol};
use super::{Image, Section, symbol_table};

/// Undefined symbols get addresses from here on, so that pointers to them can be named.
const FIRST_EXTERNAL: u64 = 0x1000;
/// Left between sections, so that one's end is not the next one's start.
const GAP: u64 = 0x10;

pub(super) struct Linking {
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

pub(super) fn external_address(index: usize) -> Address {
    Address(FIRST_EXTERNAL + 4 * index as u64)
}

pub(super) fn lay_out(target: Target, sections: &mut [Section]) -> Linking {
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

/// What a relocation does, with S the symbol, A the addend, P the place and V the stored value.
#[derive(Clone, Copy)]
enum Action {
    Nothing,
    /// S + A, in this many bits.
    Absolute(u8),
    /// S + A − P.
    Relative(u8),
    /// V + S + A.
    Add(u8),
    /// V − S − A.
    Subtract(u8),
    SetLeb,
    AddLeb,
    SubtractLeb,
}

fn action(target: Target, kind: u32) -> Option<Action> {
    use Action::{Absolute, Add, Relative, Subtract};
    use consts::{EM_68K, EM_LOONGARCH, EM_MIPS, EM_SPARC, EM_SPARC32PLUS, EM_SPARCV9};
    use consts::{EM_386, EM_AARCH64, EM_ARM, EM_PPC, EM_PPC64, EM_RISCV, EM_S390, EM_X86_64};
    Some(match (consts::Machine(target.machine), kind) {
        (_, 0) | (EM_AARCH64, 256) | (EM_RISCV, 43 | 51) | (EM_LOONGARCH, 100) => Action::Nothing,
        (EM_X86_64, 10 | 11 | 21)
        | (EM_386, 1 | 32)
        | (EM_AARCH64, 258 | 1)
        | (EM_ARM, 2 | 38 | 106)
        | (EM_PPC64 | EM_PPC, 1 | 24)
        | (EM_S390, 4)
        | (EM_RISCV, 1 | 56)
        | (EM_LOONGARCH | EM_68K, 1)
        | (EM_MIPS, 2)
        | (EM_SPARC | EM_SPARC32PLUS | EM_SPARCV9, 3 | 23) => Absolute(32),
        (EM_X86_64, 1 | 17)
        | (EM_AARCH64, 257)
        | (EM_PPC64, 38 | 43 | 51)
        | (EM_S390, 22)
        | (EM_RISCV | EM_LOONGARCH, 2)
        | (EM_MIPS, 18)
        | (EM_SPARCV9, 32 | 54) => Absolute(64),
        (EM_X86_64 | EM_386, 2 | 4)
        | (EM_AARCH64, 261 | 314 | 3)
        | (EM_ARM, 3 | 41)
        | (EM_PPC64 | EM_PPC, 26)
        | (EM_S390, 5)
        | (EM_RISCV, 57 | 59)
        | (EM_LOONGARCH, 99)
        | (EM_68K, 4)
        | (EM_MIPS, 248)
        | (EM_SPARC | EM_SPARC32PLUS | EM_SPARCV9, 6) => Relative(32),
        (EM_X86_64, 24) | (EM_AARCH64, 260) | (EM_PPC64, 44) | (EM_S390, 23) => Relative(64),
        (EM_LOONGARCH, 109) | (EM_SPARCV9, 46) => Relative(64),
        (EM_X86_64, 12) | (EM_386, 20) | (EM_AARCH64, 259) | (EM_RISCV, 55) => Absolute(16),
        (EM_X86_64, 13) | (EM_386, 21) | (EM_AARCH64, 262) => Relative(16),
        (EM_ARM, 42) => Relative(31),
        (EM_RISCV, 33..=36) => Add(8 << (kind - 33)),
        (EM_RISCV, 37..=40) => Subtract(8 << (kind - 37)),
        (EM_RISCV, 52) | (EM_LOONGARCH, 106) => Subtract(6),
        (EM_RISCV, 53) => Absolute(6),
        (EM_RISCV, 54) => Absolute(8),
        (EM_RISCV, 60) => Action::SetLeb,
        (EM_RISCV, 61) | (EM_LOONGARCH, 108) => Action::SubtractLeb,
        (EM_LOONGARCH, 47..=51) => Add([8, 16, 24, 32, 64][kind as usize - 47]),
        (EM_LOONGARCH, 52..=56) => Subtract([8, 16, 24, 32, 64][kind as usize - 52]),
        (EM_LOONGARCH, 105) => Add(6),
        (EM_LOONGARCH, 107) => Action::AddLeb,
        _ => return None,
    })
}

impl Action {
    /// Patches the start of `bytes`, or returns `None` if they are too few.
    fn apply(
        self,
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
        match self {
            Self::Nothing => Some(()),
            Self::Absolute(bits) => patch(bits, &|v| sum.wrapping_add(in_place(v))),
            Self::Relative(bits) => {
                patch(bits, &|v| sum.wrapping_add(in_place(v)).wrapping_sub(place))
            }
            Self::Add(bits) => patch(bits, &|v| v.wrapping_add(sum)),
            Self::Subtract(bits) => patch(bits, &|v| v.wrapping_sub(sum)),
            Self::SetLeb => patch_leb(bytes, |_| sum),
            Self::AddLeb => patch_leb(bytes, |v| v.wrapping_add(sum)),
            Self::SubtractLeb => patch_leb(bytes, |v| v.wrapping_sub(sum)),
        }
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

    pub(super) fn has_data_relocations(&self, section: &Section) -> bool {
        // What relocations themselves are read from can have none.
        let tables = [consts::SHT_SYMTAB.0, consts::SHT_STRTAB.0, consts::SHT_SYMTAB_SHNDX.0];
        let linking =
            self.linking.as_ref().filter(|_| !section.is_code() && !tables.contains(&section.kind));
        linking.is_some_and(|linking| linking.tables.contains_key(&section.id.0))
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
            symbol_table::with_sections(self, table).enumerate().map(address).collect()
        })
    }

    /// Applies the relocations of a data section, and returns the first that could not be.
    pub(super) fn apply_relocations(&self, section: &Section, bytes: &mut [u8]) -> Option<String> {
        if !self.has_data_relocations(section) {
            return None;
        }
        let addresses = self.symbol_addresses();
        let mut first_fault = None;
        for RawRelocation { offset, symbol, kind, addend } in self.relocations_of(section) {
            let mut apply = || {
                let action = action(self.target, kind).ok_or("its type is not supported here")?;
                let symbol = *addresses.get(symbol as usize).ok_or("its symbol is missing")?;
                let field = usize::try_from(offset).ok().and_then(|offset| bytes.get_mut(offset..));
                let place = (section.address + offset).0;
                field
                    .and_then(|field| action.apply(self.target, field, symbol, addend, place))
                    .ok_or("it lies outside the section")
            };
            if let (Err::<(), &str>(cause), None) = (apply(), &first_fault) {
                first_fault = Some(format!(
                    "the relocation of type {kind} at {offset:#x} was not applied: {cause}"
                ));
            }
        }
        first_fault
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
