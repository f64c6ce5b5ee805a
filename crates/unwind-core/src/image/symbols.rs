//! An image's symbols, found by address or by name.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use unwind_protocol::Address;

use super::both::{both, is_worth_a_thread};
use super::{Image, SectionData};

/// In order of preference, where symbols share an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SymbolKind {
    Function,
    /// A PLT entry, named `name@plt`.
    Plt,
    /// A symbol in code that has no type.
    Label,
    Data,
    /// A ppc64 function descriptor whose bytes are in another file.
    Descriptor,
    /// Undefined in a relocatable file. Its address is made up.
    External,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Where the code is: no Thumb bit, and no descriptor.
    pub address: Address,
    /// Zero where the file states none.
    pub size: u64,
    pub kind: SymbolKind,
    pub thumb: bool,
    /// Global or weak, and not an old version that is kept for old programs.
    pub global: bool,
    /// Which string table. A file has three at most, and is joined to three other files at most.
    pub(crate) strings: u8,
    pub(crate) name: u32,
}

/// What a mapping symbol says follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mapping {
    /// The target's ordinary instructions; on ARM, the 32-bit set.
    Code,
    Thumb,
    Data,
}

#[derive(Default)]
pub struct Symbols {
    /// In order of address, and then of preference.
    all: Vec<Symbol>,
    /// Those of `all`. A search through these alone stays in the processor's cache.
    addresses: Vec<Address>,
    /// The best symbol of each function, with where it ends.
    functions: Vec<(u32, Address)>,
    mappings: Vec<(Address, Mapping)>,
    strings: Vec<Arc<SectionData>>,
}

impl Symbols {
    pub fn all(&self) -> &[Symbol] {
        &self.all
    }

    /// The name as stored.
    pub fn name(&self, symbol: &Symbol) -> Cow<'_, str> {
        let bytes = self.name_bytes(symbol);
        str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
    }

    /// The size of the string tables.
    pub fn text_size(&self) -> usize {
        self.strings.iter().map(|strings| strings.bytes().len()).sum()
    }

    pub fn name_bytes(&self, symbol: &Symbol) -> &[u8] {
        self.strings[usize::from(symbol.strings)].string(symbol.name.into())
    }

    /// The symbols that start in a range.
    pub fn within(&self, range: Range<Address>) -> &[Symbol] {
        let rest = self.from(range.start);
        &rest[..rest.len().saturating_sub(self.from(range.end).len())]
    }

    /// The symbols at or after an address.
    fn from(&self, address: Address) -> &[Symbol] {
        &self.all[self.addresses.partition_point(|&start| start < address)..]
    }

    /// The symbols at exactly this address, best first.
    pub fn at(&self, address: Address) -> &[Symbol] {
        let rest = self.from(address);
        &rest[..rest.iter().take_while(|symbol| symbol.address == address).count()]
    }

    /// The symbols with this name, with or without a version such as `@@GLIBC_2.34`.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &Symbol> {
        self.all.iter().filter(move |symbol| {
            let stored = self.strings[usize::from(symbol.strings)].from(symbol.name.into());
            match stored.strip_prefix(name.as_bytes()) {
                Some([] | [0, ..]) => true,
                Some([b'@', ..]) => symbol.kind != SymbolKind::Plt,
                _ => false,
            }
        })
    }

    /// One symbol for each function and PLT entry, in order, with where it ends.
    ///
    /// One with no size ends at the next, or at the end of its section.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = (&Symbol, Address)> {
        self.functions.iter().map(|&(index, end)| (&self.all[index as usize], end))
    }

    /// The function around an address, with where it ends.
    pub fn function_at(&self, address: Address) -> Option<(&Symbol, Address)> {
        // Assembly can have entry points with sizes of their own inside a function.
        const NESTING: usize = 8;
        let count = self.functions.partition_point(|&(i, _)| self.addresses[i as usize] <= address);
        let mut nearest = self.functions[..count].iter().rev().take(NESTING);
        nearest
            .find(|(_, end)| address < *end)
            .map(|&(index, end)| (&self.all[index as usize], end))
    }

    /// The mapping symbols, in order of address.
    pub fn mappings(&self) -> &[(Address, Mapping)] {
        &self.mappings
    }

    pub(crate) fn add_strings(&mut self, strings: Arc<SectionData>) -> u8 {
        self.strings.push(strings);
        self.strings.len() as u8 - 1
    }

    pub(crate) fn reserve(&mut self, count: usize) {
        self.all.reserve(count);
    }

    pub(crate) fn add(&mut self, symbol: Symbol) {
        self.all.push(symbol);
    }

    /// Adds symbols whose names are in no string table.
    pub(crate) fn add_named(&mut self, symbols: impl IntoIterator<Item = (Symbol, String)>) {
        let strings = self.strings.len() as u8;
        let mut names = Vec::new();
        for (symbol, name) in symbols {
            self.add(Symbol { strings, name: names.len() as u32, ..symbol });
            names.extend(name.bytes().chain([0]));
        }
        self.add_strings(Arc::new(SectionData::whole(names)));
    }

    pub(crate) fn add_mapping(&mut self, address: Address, mapping: Mapping) {
        self.mappings.push((address, mapping));
    }

    pub(crate) fn merge(&mut self, other: Self) {
        let shift = self.strings.len() as u8;
        self.all.extend(other.all.iter().map(|s| Symbol { strings: s.strings + shift, ..*s }));
        self.strings.extend(other.strings);
        self.mappings.extend(other.mappings);
    }

    /// Orders the symbols and finds the functions. To be called after any are added.
    pub(crate) fn index(&mut self, image: &Image) {
        let mut all = std::mem::take(&mut self.all);
        for symbol in all.iter_mut().filter(|symbol| symbol.kind == SymbolKind::Descriptor) {
            if let Some(address) = image.pointer_at(symbol.address) {
                *symbol = Symbol { address, kind: SymbolKind::Function, ..*symbol };
            }
        }
        sort_by_address(&mut all);
        let (mut ranked, mut has_twins) = (Vec::new(), false);
        for aliases in all.chunk_by_mut(|a, b| a.address == b.address).filter(|run| run.len() > 1) {
            ranked.extend(aliases.iter().map(|symbol| (*symbol, self.name_bytes(symbol))));
            ranked.sort_unstable_by_key(|&(symbol, name)| preference(symbol, name));
            has_twins |= ranked.windows(2).any(|pair| pair[0].1 == pair[1].1);
            aliases.iter_mut().zip(ranked.drain(..)).for_each(|(slot, (next, _))| *slot = next);
        }
        if has_twins {
            all.dedup_by(|a, b| a.address == b.address && self.name_bytes(a) == self.name_bytes(b));
        }
        self.addresses = all.iter().map(|symbol| symbol.address).collect();
        self.all = all;
        self.mappings.sort_unstable();
        self.mappings.dedup();
        self.find_functions(image);
    }

    fn find_functions(&mut self, image: &Image) {
        self.functions.clear();
        self.functions.reserve_exact(self.all.len());
        let mut sized_until = Address(0);
        let mut previous = None;
        for (index, symbol) in (0..).zip(&self.all) {
            let is_best = previous.replace(symbol.address) != Some(symbol.address);
            let is_function = match symbol.kind {
                SymbolKind::Function | SymbolKind::Plt => true,
                // Assembly often leaves out `.type`, but a label inside a function is only a label.
                SymbolKind::Label => {
                    symbol.global && symbol.address >= sized_until && image.is_code(symbol.address)
                }
                _ => false,
            };
            if !is_best || !is_function {
                continue;
            }
            if let Some((last, end)) = self.functions.last_mut()
                && self.all[*last as usize].size == 0
            {
                *end = symbol.address.min(*end);
            }
            let end = match symbol.size {
                0 => image.code_section_at(symbol.address).map_or(symbol.address, |s| s.end()),
                size => symbol.address.saturating_add(size),
            };
            sized_until = sized_until.max(symbol.address.saturating_add(symbol.size));
            self.functions.push((index, end));
        }
    }
}

impl Symbol {
    /// A symbol for `Symbols::add_named`.
    pub(crate) fn unnamed(address: Address, size: u64, kind: SymbolKind) -> Self {
        Self { address, size, kind, thumb: false, global: true, strings: 0, name: 0 }
    }
}

fn sort_by_address(symbols: &mut [Symbol]) {
    let (size, middle) = (size_of_val(symbols) as u64, symbols.len() / 2);
    let sort = |part: &mut [Symbol]| part.sort_unstable_by_key(|symbol| symbol.address);
    if !is_worth_a_thread(size) {
        return sort(symbols);
    }
    let (low, _, high) = symbols.select_nth_unstable_by_key(middle, |symbol| symbol.address);
    both(size, || sort(low), || sort(high));
}

/// Users know `read` better than `__read`, and `malloc` better than `__libc_malloc`.
fn preference(symbol: Symbol, name: &[u8]) -> impl Ord {
    let underscores = name.iter().take(8).take_while(|&&byte| byte == b'_').count();
    (symbol.kind, symbol.size == 0, !symbol.global, underscores, name.len(), name)
}
