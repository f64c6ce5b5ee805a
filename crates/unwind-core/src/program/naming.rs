//! From addresses to names.

use std::borrow::Cow;
use std::fmt;

use unwind_protocol::Address;

use super::{Function, Program};
use crate::formats::{Entry, EntryId, Table};
use crate::image::{Symbol, SymbolKind, demangle};

/// An address as `name+offset`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Named<'a> {
    /// As stored.
    pub name: Cow<'a, str>,
    pub start: Address,
    pub offset: u64,
}

/// Demangles the name with `{:#}`.
impl fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&if f.alternate() {
            demangle(&self.name)
        } else {
            Cow::Borrowed(&*self.name)
        })?;
        if self.offset == 0 { Ok(()) } else { write!(f, "+{:#x}", self.offset) }
    }
}

impl Program {
    /// The symbol that an entry is known by.
    pub(super) fn entry_symbol(&self, entry: &Entry) -> Option<&Symbol> {
        let symbols = &self.image.symbols;
        let is_code = |symbol: &&Symbol| symbol.kind <= SymbolKind::Label;
        let here = symbols.at(entry.start);
        // An empty function shares its address with the next, and only sizes tell them apart.
        let empty =
            here.iter().filter(is_code).find(|symbol| entry.size() == 0 && symbol.size == 0);
        let own = empty.or_else(|| here.iter().find(is_code));
        let around = || {
            symbols
                .function_at(entry.start)
                .map(|(symbol, _)| symbol)
                .filter(|symbol| symbol.size > 0)
        };
        // A signal trampoline's FDE starts one instruction early, so that PC − 1 finds it.
        let early = || {
            symbols
                .within(entry.start..entry.end.min(entry.start.saturating_add(5)))
                .iter()
                .find(is_code)
        };
        match own {
            Some(label) if label.kind == SymbolKind::Label && !label.global => around().or(own),
            _ => own.or_else(around).or_else(early),
        }
    }

    /// The name, as stored, of the function that an entry describes.
    pub fn entry_name(&self, table: &Table, id: EntryId) -> Option<Cow<'_, str>> {
        let entry = Some(table.entry(id)).filter(|entry| !entry.leftover)?;
        let symbol = self.entry_symbol(entry);
        let plt = || {
            self.image
                .code_section_at(entry.start)
                .filter(|section| section.is_plt())
                .map(|section| &*section.name)
        };
        match symbol {
            // One entry for many stubs is not the first stub's.
            Some(stub) if stub.kind == SymbolKind::Plt && stub.size < entry.size() => {
                Some(plt().unwrap_or(".plt").into())
            }
            Some(symbol) => Some(self.image.symbols.name(symbol)),
            None => plt().map(Cow::Borrowed),
        }
    }

    /// The name, as stored, of an item of `functions`.
    pub fn function_name(&self, function: &Function) -> Option<Cow<'_, str>> {
        let symbols = &self.image.symbols;
        let own = symbols
            .at(function.start)
            .first()
            .filter(|symbol| symbol.kind == SymbolKind::Plt || function.owner.is_none());
        own.map(|symbol| symbols.name(symbol)).or_else(|| {
            let format = function.owner?;
            self.entry_name(self.table(format)?, function.entry(format)?)
        })
    }

    /// The function that `pc` is in, if it has a name.
    pub fn name_of(&self, pc: Address) -> Option<Named<'_>> {
        let symbols = &self.image.symbols;
        let named = |name, start| Named { name, start, offset: pc - start };
        let around = symbols.function_at(pc).map(|(symbol, _)| symbol);
        let found = || self.find(None, pc).filter(|(table, _)| !table.traits.runs_on);
        // A symbol with no size says nothing about code that has an entry of its own.
        let later_entry = match around {
            Some(symbol) if symbol.size > 0 => None,
            _ => found().filter(|(table, id)| {
                around.is_none_or(|symbol| symbol.address < table.entry(*id).start)
            }),
        };
        match later_entry {
            Some((table, id)) => {
                let entry = table.entry(id);
                let own = self
                    .entry_symbol(entry)
                    .map(|symbol| symbol.address)
                    .filter(|&start| start <= pc);
                Some(named(self.entry_name(table, id)?, own.unwrap_or(entry.start)))
            }
            None => around.map(|symbol| named(symbols.name(symbol), symbol.address)),
        }
    }

    /// `name+offset`, demangled, or else the address.
    pub fn describe(&self, pc: Address) -> String {
        self.name_of(pc)
            .map_or_else(|| self.image.location(pc).to_string(), |named| format!("{named:#}"))
    }
}
