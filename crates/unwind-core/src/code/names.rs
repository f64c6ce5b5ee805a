//! Puts names in place of the addresses in an instruction.
//!
//! A place in the same function keeps its address, to be found in the listing, and gains its
//! offset: `jne 0x1150 <+0x2a>`. Any other place is its symbol: `call puts@plt`. What an
//! instruction refers to without showing an address follows it as a comment.

use unwind_isa::code::{Decoded, Reference, Spelled};
use unwind_protocol::{Address, Style, TargetName, Text};

use crate::image::{Image, Linked, Symbol, SymbolKind, demangle};

pub(super) struct Namer<'a> {
    pub image: &'a Image,
    /// The instruction's own address.
    pub from: Address,
    pub demangle: bool,
}

impl Namer<'_> {
    pub fn name_operands(&self, instruction: Spelled, linked: Option<&Linked>) -> Text {
        let Spelled { decoded, text: bare, .. } = instruction;
        let mut name = match linked {
            Some(linked) => Some(self.linked(&decoded, linked)),
            None => self.mentioned(&decoded),
        };
        let mut text = Text::new();
        for token in bare.0 {
            match name.take_if(|_| matches!(token.style, Style::Link(_))) {
                Some(name) => text = text.then(name),
                None => text.push(token.style, token.text),
            }
        }
        match name {
            Some(name) => text.styled(Style::Dim, self.comment_mark()).then(name),
            None => text,
        }
    }

    fn comment_mark(&self) -> String {
        format!("  {} ", self.image.target.name().map_or("#", TargetName::comment_mark))
    }

    fn mentioned(&self, decoded: &Decoded) -> Option<Text> {
        let address = decoded.mentioned()?;
        let pointee = match (decoded.reference, decoded.flow) {
            (Some(Reference::Page(_)), _) => return Some(Text::new().code(self.number(address))),
            (Some(Reference::BranchTable { .. }), _) => return None,
            (Some(_), flow) if flow.is_indirect() => self.image.pointee_name(address),
            _ => None,
        };
        Some(match pointee {
            Some(name) => Text::new().code(self.spelled(&name)),
            None => self.place(address),
        })
    }

    fn linked(&self, decoded: &Decoded, to: &Linked) -> Text {
        let is_local_label = to.symbol.is_empty() || to.symbol.starts_with(".L");
        match to.address {
            Some(address) if is_local_label || decoded.flow.destination().is_some() => {
                self.place(address)
            }
            address => {
                let style = address.map_or(Style::Code, |address| self.style(address));
                Text::new().styled(style, with_offset(self.spelled(&to.symbol), to.offset))
            }
        }
    }

    fn place(&self, address: Address) -> Text {
        let styled = |words| Text::new().styled(self.style(address), words);
        let Some(symbol) = self.symbol_around(address) else {
            return styled(self.number(address));
        };
        let offset = address - symbol.address;
        let own_function = self.image.symbols.function_at(self.from).map(|(symbol, _)| symbol);
        if offset != 0 && own_function == Some(symbol) {
            styled(self.number(address)).styled(Style::Dim, format!(" <+{offset:#x}>"))
        } else {
            styled(with_offset(self.spelled(&self.image.symbols.name(symbol)), offset as i64))
        }
    }

    fn symbol_around(&self, address: Address) -> Option<&Symbol> {
        let symbols = &self.image.symbols;
        let exact = symbols.at(address).first().filter(|it| it.kind != SymbolKind::External);
        exact.or_else(|| Some(symbols.function_at(address)?.0)).or_else(|| {
            let nearest = symbols.within(Address(0)..address).last()?;
            (address - nearest.address < nearest.size).then_some(nearest)
        })
    }

    /// The address as the listing shows it, with its section if that is another in an object file.
    fn number(&self, address: Address) -> String {
        let location = self.image.location(address);
        if location.section == self.image.location(self.from).section {
            format!("{:#x}", location.offset)
        } else {
            location.to_string()
        }
    }

    fn style(&self, address: Address) -> Style {
        if self.image.is_code(address) { Style::Link(address) } else { Style::Code }
    }

    fn spelled(&self, name: &str) -> String {
        let name =
            stub_callee(name).map_or_else(|| name.to_owned(), |callee| format!("{callee}@plt"));
        if self.demangle { demangle(&name).into_owned() } else { name }
    }
}

/// The function that a PLT stub leads to. ppc64's linker names one `0000001a.plt_call.puts@@V`.
pub(super) fn stub_callee(stub: &str) -> Option<&str> {
    match stub.split_once(".plt_call.") {
        Some((_, versioned)) => versioned.split('@').next(),
        None => stub.strip_suffix("@plt"),
    }
}

fn with_offset(name: String, offset: i64) -> String {
    match offset {
        0 => name,
        1.. => format!("{name}+{offset:#x}"),
        _ => format!("{name}-{:#x}", offset.unsigned_abs()),
    }
}
