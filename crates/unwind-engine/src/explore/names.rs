//! The names that the search box looks through.
//!
//! Demangling every name would make the first keystroke slow. A mangled name holds its
//! identifiers as they are written, so the search looks for each typed identifier in stored names.

use std::borrow::Cow;

use memchr::memmem::Finder;
use unwind_core::{Function, Program, Symbol, SymbolKind};

/// Manglings abbreviate these, so they cannot be required.
const ABBREVIATED: [&str; 6] = ["std", "operator", "const", "unsigned", "anonymous", "namespace"];

/// Every function's stored names, in lower case, each between two newlines.
pub(super) struct Names {
    text: Vec<u8>,
    /// Where each function's names start, and lastly where they all end.
    starts: Vec<usize>,
    /// The functions that are PLT entries, in order.
    stubs: Vec<usize>,
}

impl Names {
    pub fn new(program: &Program) -> Self {
        let (symbols, functions) = (&program.image.symbols, program.functions());
        // Growing step by step would leave as much again unused: a worker never frees memory.
        let mut text = Vec::with_capacity(symbols.text_size() + 2 * functions.len());
        let mut starts = Vec::with_capacity(functions.len() + 1);
        let mut later = symbols.all().iter().filter(|symbol| is_code(symbol)).peekable();
        let mut stubs = Vec::new();
        for (index, function) in functions.iter().enumerate() {
            starts.push(text.len());
            text.push(b'\n');
            let mut add = |name: &[u8]| {
                text.extend_from_slice(name);
                text.push(b'\n');
            };
            let mut is_named = false;
            while let Some(symbol) = later.next_if(|symbol| symbol.address <= function.start) {
                if symbol.address == function.start {
                    is_named |= symbol.kind < SymbolKind::Label;
                    stubs.extend((symbol.kind == SymbolKind::Plt).then_some(index));
                    add(symbols.name_bytes(symbol));
                }
            }
            if !is_named {
                program.function_name(function).inspect(|name| add(name.as_bytes()));
            }
        }
        starts.push(text.len());
        text.make_ascii_lowercase();
        Self { text, starts, stubs }
    }

    /// Whole names first, then those that begin with the text, then the rest, and PLT entries last.
    pub fn search(&self, typed: &str) -> Vec<u32> {
        let typed = typed.to_ascii_lowercase();
        let mut words: Vec<_> = identifiers(&typed).into_iter().map(Finder::new).collect();
        words.sort_by_key(|word| word.needle().len());
        let Some(longest) = words.pop() else { return Vec::new() };
        let (prefix, whole) = (format!("\n{typed}"), format!("\n{typed}\n"));
        let (prefix, whole) = (Finder::new(&prefix), Finder::new(&whole));
        let mut ranks = <[Vec<u32>; 4]>::default();
        let mut beginning = self.having(&prefix).peekable();
        for index in self.having(&longest) {
            let has = |word: &Finder| word.find(self.of(index)).is_some();
            while beginning.next_if(|&other| other < index).is_some() {}
            let rank = match beginning.peek() == Some(&index) {
                _ if self.stubs.binary_search(&index).is_ok() => 3,
                true => usize::from(!has(&whole)),
                false => 2,
            };
            if words.iter().all(has) {
                ranks[rank].push(index as u32);
            }
        }
        ranks.concat()
    }

    fn of(&self, index: usize) -> &[u8] {
        &self.text[self.starts[index]..self.starts[index + 1]]
    }

    /// The functions in whose names a match of `word` starts.
    fn having(&self, word: &Finder) -> impl Iterator<Item = usize> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let from = Some(self.starts[next]).filter(|&from| from < self.text.len())?;
            let found = from + word.find(&self.text[from..])?;
            next += self.starts[next..].iter().take_while(|&&start| start <= found).count();
            Some(next - 1)
        })
    }
}

/// The parts of a search that a stored name must contain.
fn identifiers(typed: &str) -> Vec<&str> {
    // The types of parameters are encoded beyond recognition.
    let path = typed.split_once('(').map_or(typed, |(path, _)| path);
    let words =
        path.split([':', '<', '>', '~', ',', '&', '*', ' ', '…']).filter(|word| !word.is_empty());
    let is_spelled_out = |word: &&str| !ABBREVIATED.contains(word) && !word.starts_with("operator");
    let words: Vec<&str> = words.filter(is_spelled_out).collect();
    if words.is_empty() { vec![typed] } else { words }
}

fn is_code(symbol: &Symbol) -> bool {
    symbol.kind <= SymbolKind::Label
}

/// The name that the function is known by, and then its aliases.
pub(super) fn names_of<'a>(
    program: &'a Program,
    function: &Function,
) -> impl Iterator<Item = Cow<'a, str>> {
    let symbols = &program.image.symbols;
    let own = program.function_name(function);
    let here = symbols.at(function.start).iter().filter(|symbol| is_code(symbol));
    let aliases = here.map(|symbol| symbols.name(symbol));
    own.clone().into_iter().chain(aliases.filter(move |alias| Some(alias) != own.as_ref()))
}
