//! From addresses to names, and from what a user types to addresses.

use std::borrow::Cow;
use std::fmt;

use unwind_isa::Cpu;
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

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ResolveError {
    #[error("give a function name, name+offset or an address such as 0x401130")]
    Empty,
    #[error("\"{0}\" is not a number that fits in 64 bits; write offsets as 0x12 or 18")]
    BadNumber(String),
    #[error("no symbol is named \"{0}\"")]
    NoSuchName(String),
    #[error(
        "no symbol is named \"{0}\": the file is stripped, so give an address or add its debug file"
    )]
    Stripped(String),
    #[error("\"{0}\" is not in this link")]
    NotInLink(String),
    #[error("{0} is past the end of its section")]
    PastSection(String),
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
        let found = || {
            self.find(None, pc).filter(|(table, _)| table.format != unwind_protocol::Format::Ehabi)
        };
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

    /// The code symbols with this name, as stored or demangled, the best first.
    pub fn symbols_named(&self, name: &str) -> Vec<&Symbol> {
        let symbols = &self.image.symbols;
        let mut found: Vec<_> =
            symbols.named(name).filter(|symbol| symbol.kind <= SymbolKind::Data).collect();
        if found.is_empty() {
            // Demangling every name is slow, and a mangled name holds its last word as it is.
            let path = name.split(['(', '<']).next().unwrap_or(name);
            let word = path
                .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                .find(|word| !word.is_empty());
            let word = word.filter(|_| !name.contains("operator")).unwrap_or_default();
            found.extend(
                symbols.all().iter().filter(|symbol| symbol.kind <= SymbolKind::Label).filter(
                    |symbol| {
                        let stored = symbols.name(symbol);
                        stored.contains(word) && is_called(&demangle(&stored), name)
                    },
                ),
            );
        }
        // The default version of a function is the one that programs link to.
        let is_old_version =
            |symbol| symbols.name(symbol).contains('@') && !symbols.name(symbol).contains("@@");
        found.sort_by_key(|symbol| (symbol.kind, !symbol.global, is_old_version(symbol)));
        found
    }

    /// The address that `0x401130`, `main`, `main+0x12` or `.text+0x12` stands for.
    pub fn resolve(&self, text: &str) -> Result<Address, ResolveError> {
        let text = text.trim();
        // As debuggers print it: `0x401130 <main+18>`, `<main+18>:`, `main+0x12/0x40`.
        let text = text.strip_suffix(':').unwrap_or(text);
        let text = match text.split_once('<') {
            Some((before, inside))
                if before.is_empty()
                    || parse_hex(before.trim()).is_some() && before.ends_with(' ') =>
            {
                if before.is_empty() {
                    inside.strip_suffix('>').unwrap_or(inside)
                } else {
                    before.trim()
                }
            }
            _ => text,
        };
        if text.is_empty() {
            return Err(ResolveError::Empty);
        }
        if text.starts_with("0x") || text.starts_with("0X") {
            let (base, offset) =
                text.split_once('+').map_or((text, "0"), |(base, offset)| (base.trim(), offset));
            let base = parse_hex(base).ok_or_else(|| ResolveError::BadNumber(base.to_owned()))?;
            return Ok(self.address_from_number(base.wrapping_add(parse_offset(offset)?)));
        }
        if let Some(address) = self.start_of(text) {
            return Ok(address);
        }
        let name = match text.rsplit_once('+').map(|(name, offset)| (name.trim(), offset)) {
            Some((name, offset)) => match self.start_of(name) {
                Some(start) => return self.within_section(start, parse_offset(offset)?, text),
                None => name,
            },
            None => text,
        };
        parse_hex(text)
            .map(|number| self.address_from_number(number))
            .ok_or_else(|| self.no_such_name(name))
    }

    pub fn no_such_name(&self, name: &str) -> ResolveError {
        match self.image.section_named(".symtab") {
            _ if self.image.is_excerpt => ResolveError::NotInLink(name.to_owned()),
            None if self.debug_file.is_none() => ResolveError::Stripped(name.to_owned()),
            _ => ResolveError::NoSuchName(name.to_owned()),
        }
    }

    fn start_of(&self, name: &str) -> Option<Address> {
        let section = || {
            self.image.sections().iter().find(|section| section.is_code() && section.name == name)
        };
        self.symbols_named(name)
            .first()
            .map(|symbol| symbol.address)
            .or_else(|| Some(section()?.address))
    }

    /// In a relocatable file, what follows a section is not the code that the user means.
    fn within_section(
        &self,
        start: Address,
        offset: u64,
        text: &str,
    ) -> Result<Address, ResolveError> {
        let address = start + offset;
        match self.image.section_at(start) {
            Some(section)
                if self.image.is_relocatable() && (address > section.end() || address < start) =>
            {
                Err(ResolveError::PastSection(text.to_owned()))
            }
            _ => Ok(address),
        }
    }

    /// In a relocatable file, a bare number is an offset into the first code section that has it.
    fn address_from_number(&self, number: u64) -> Address {
        if !self.image.is_relocatable() {
            // A return address from a Thumb caller has bit 0 set.
            return Address(if self.image.target.cpu == Cpu::Arm { number & !1 } else { number });
        }
        let holder =
            self.image.sections().iter().find(|section| section.is_code() && number < section.size);
        // No section lies this high, so the address is in none of them.
        holder.map_or(Address(number | 1 << 63), |section| section.address + number)
    }
}

/// Whether a demangled name is `wanted`, with or without its parameters.
fn is_called(demangled: &str, wanted: &str) -> bool {
    demangled
        .strip_prefix(wanted)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('(') && !rest.contains("[clone"))
}

fn parse_hex(text: &str) -> Option<u64> {
    let digits = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")).unwrap_or(text);
    u64::from_str_radix(&digits.replace(['_', '`'], ""), 16).ok()
}

/// Hex with `0x`, and else decimal, as gdb prints it. The kernel adds `/size`.
fn parse_offset(text: &str) -> Result<u64, ResolveError> {
    let text = text.split('/').next().unwrap_or(text).trim();
    let is_hex = text.starts_with("0x") || text.starts_with("0X");
    let number = if is_hex { parse_hex(text) } else { text.parse().ok() };
    number.ok_or_else(|| ResolveError::BadNumber(text.to_owned()))
}
