//! From what a user types, or copies from a debugger, to an address.

use unwind_protocol::Address;

use super::Program;
use super::typed_name::TypedName;
use crate::image::{Symbol, SymbolKind};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ResolveError {
    #[error("give a function name, name+offset or an address such as 0x401130")]
    Empty,
    #[error("\"{0}\" is not a number that fits in 64 bits; write offsets as 0x12 or 18")]
    BadNumber(String),
    #[error("no symbol is named \"{0}\"")]
    NoSuchName(String),
    #[error(
        "no symbol is named \"{0}\"; if that is spelled right, note that the file is stripped of all but its exported names: give an address, or add its debug file"
    )]
    Stripped(String),
    #[error("no symbol is named \"{typed}\"; the nearest name is \"{nearest}\"")]
    Misspelt { typed: String, nearest: String },
    #[error("\"{0}\" is not in this link")]
    NotInLink(String),
    #[error("{0}")]
    NoLine(String),
    #[error("{0} is past the end of its section")]
    PastSection(String),
}

impl Program {
    /// The symbols with this name, as stored or demangled, the best first.
    pub fn symbols_named(&self, name: &str) -> Vec<&Symbol> {
        let symbols = &self.image.symbols;
        // Debuggers put a dot before the code of a function that has a descriptor.
        let undotted =
            name.strip_prefix('.').filter(|_| self.image.target.has_function_descriptors());
        let stored =
            [Some(name), undotted].into_iter().flatten().flat_map(|name| symbols.named(name));
        let mut found: Vec<_> = stored.filter(|symbol| symbol.kind <= SymbolKind::Data).collect();
        if found.is_empty() {
            found = self.versioned(name).unwrap_or_else(|| self.demangled_as(name));
        }
        // The default version of a function is the one that programs link to.
        let is_old_version =
            |symbol| symbols.name(symbol).contains('@') && !symbols.name(symbol).contains("@@");
        found.sort_by_key(|symbol| (symbol.kind, !symbol.global, is_old_version(symbol)));
        found
    }

    /// `.dynsym` keeps versions apart from names.
    fn versioned(&self, text: &str) -> Option<Vec<&Symbol>> {
        let (name, version) = text.split_once('@')?;
        let value = self.image.versioned_symbol(name, version.trim_start_matches('@'))?;
        let is_it = |symbol: &&Symbol| {
            symbol.address.0 | u64::from(symbol.thumb) == value.0
                || self.image.target.has_function_descriptors()
                    && self.image.pointer_at(value) == Some(symbol.address)
        };
        Some(self.image.symbols.named(name).filter(is_it).collect())
    }

    /// Those that it is the whole name of, or else those that it is the own name of.
    fn demangled_as(&self, name: &str) -> Vec<&Symbol> {
        let (symbols, typed) = (&self.image.symbols, TypedName::new(name));
        let likely = symbols
            .all()
            .iter()
            .filter(|it| it.kind <= SymbolKind::Label && typed.may_match(symbols.name_bytes(it)));
        let found =
            Vec::from_iter(likely.filter_map(|it| Some((typed.matches(&symbols.name(it))?, it))));
        let best = found.iter().map(|&(how, _)| how).min();
        found.into_iter().filter(|&(how, _)| Some(how) == best).map(|(_, symbol)| symbol).collect()
    }

    /// The address that `0x401130`, `main`, `main+0x12` or `.text+0x12` stands for.
    ///
    /// Debuggers' forms work too: `0x401130 <main+18>:`, `<main+18>` and `main+0x12/0x40`.
    pub fn resolve(&self, text: &str) -> Result<Address, ResolveError> {
        let text = text.trim();
        let text = text.strip_suffix(':').unwrap_or(text);
        match text.strip_suffix('>').and_then(|text| text.split_once('<')) {
            Some(("", inside)) => self.resolve_plain(text).or_else(|_| self.resolve_plain(inside)),
            // The number may be from a running program; the name holds wherever that was loaded.
            Some((number, inside))
                if number.ends_with(' ') && parse_hex(number.trim()).is_some() =>
            {
                let by_number = self.resolve_plain(number.trim());
                let is_here = by_number.as_ref().is_ok_and(|&address| self.image.is_code(address));
                if is_here { by_number } else { self.resolve_plain(inside).or(by_number) }
            }
            _ => self.resolve_plain(text),
        }
    }

    fn resolve_plain(&self, text: &str) -> Result<Address, ResolveError> {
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

    fn no_such_name(&self, name: &str) -> ResolveError {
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
            return Address(self.image.target.code_address(number));
        }
        let holder =
            self.image.sections().iter().find(|section| section.is_code() && number < section.size);
        // No section lies this high, so the address is in none of them.
        holder.map_or(Address(number | 1 << 63), |section| section.address + number)
    }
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
