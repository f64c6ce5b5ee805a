//! The names that the search box looks through.
//!
//! Demangling every name would make the first keystroke slow. A mangled name holds its
//! identifiers as they are written, so the search looks for each typed identifier in stored names.

use std::borrow::Cow;

use memchr::memmem::Finder;
use unwind_core::{Function, Program, Symbol, SymbolKind, TypedName, own_identifier};

/// Manglings abbreviate these, so they cannot be required.
const ABBREVIATED: [&str; 6] = ["std", "operator", "const", "unsigned", "anonymous", "namespace"];

/// Looking in each of a list of functions beats one pass over all names only if they are few.
const FEW: usize = 4;
/// The most names that one keystroke demangles.
const MAX_DEMANGLED: usize = 300;
const LONGEST_TRAIL: usize = 8;

/// Every function's stored names, in lower case, each between two newlines.
pub(super) struct Names {
    text: Vec<u8>,
    /// Where each function's names start, and lastly where they all end.
    starts: Vec<usize>,
    kinds: Vec<Kind>,
    /// Words that were looked for, each a part of the next, and the functions that have them.
    trail: Vec<(String, Vec<u32>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// With the first letter of its own identifier, which ranks most names without a look at them.
    OneName(u8),
    Aliased,
    PltEntry,
}

impl Names {
    pub fn new(program: &Program) -> Self {
        let (symbols, functions) = (&program.image.symbols, program.functions());
        // Growing step by step would leave as much again unused: a worker never frees memory.
        let mut text = Vec::with_capacity(symbols.text_size() + 2 * functions.len());
        let mut starts = Vec::with_capacity(functions.len() + 1);
        let mut later = symbols.all().iter().filter(|symbol| is_code(symbol)).peekable();
        let mut kinds = Vec::with_capacity(functions.len());
        for function in functions {
            starts.push(text.len());
            text.push(b'\n');
            let (mut count, mut is_stub) = (0, false);
            let mut add = |name: &[u8]| {
                count += 1;
                text.extend_from_slice(name);
                text.push(b'\n');
            };
            let mut is_named = false;
            while let Some(symbol) = later.next_if(|symbol| symbol.address <= function.start) {
                if symbol.address == function.start {
                    is_named |= symbol.kind < SymbolKind::Label;
                    is_stub |= symbol.kind == SymbolKind::Plt;
                    add(symbols.name_bytes(symbol));
                }
            }
            if !is_named {
                program.function_name(function).inspect(|name| add(name.as_bytes()));
            }
            kinds.push(match count {
                _ if is_stub => Kind::PltEntry,
                2.. => Kind::Aliased,
                _ => Kind::OneName(
                    own_identifier(&text[starts[kinds.len()] + 1..])
                        .first()
                        .map_or(0, u8::to_ascii_lowercase),
                ),
            });
        }
        starts.push(text.len());
        text.make_ascii_lowercase();
        Self { text, starts, kinds, trail: Vec::new() }
    }

    /// Whole names first, then own names, then functions whose own identifier seems to be the last
    /// word typed, then those that begin so, then the rest, and PLT entries last.
    pub fn search(&mut self, program: &Program, typed: &str) -> Vec<u32> {
        let name = TypedName::new(typed);
        let (typed, code) =
            (typed.to_ascii_lowercase(), name.operator_code().map(str::to_ascii_lowercase));
        let mut words = identifiers(&typed, code.as_deref());
        let mut budget = MAX_DEMANGLED;
        let mut is_own_name = |index: u32| {
            let start = program.functions()[index as usize].start;
            let symbols = &program.image.symbols;
            budget > 0
                && symbols.at(start).iter().any(|symbol| {
                    let is_likely =
                        symbol.kind < SymbolKind::Plt && name.may_match(symbols.name_bytes(symbol));
                    budget = budget.saturating_sub(is_likely.into());
                    is_likely && name.matches(&symbols.name(symbol)).is_some()
                })
        };
        let whole_word = words.last().map(|word| format!("{}{word}", word.len()));
        let whole_word = Finder::new(code.as_deref().or(whole_word.as_deref()).unwrap_or_default());
        let last = words.last().copied().unwrap_or_default().as_bytes();
        words.sort_by_key(|word| word.len());
        let Some(longest) = words.pop() else { return Vec::new() };
        let others: Vec<_> = words.into_iter().map(Finder::new).collect();
        let candidates = self.having(longest);
        let mut ranks = <[Vec<u32>; 6]>::default();
        for &index in &candidates {
            if others.iter().all(|word| word.find(self.of(index)).is_some()) {
                let rank = match self.rank(index, typed.as_bytes(), last) {
                    0 => 0,
                    _ if whole_word.find(self.of(index)).is_some() && is_own_name(index) => 1,
                    rank => rank + 1,
                };
                ranks[rank].push(index);
            }
        }
        if candidates.len() <= self.kinds.len() / FEW && self.trail.len() < LONGEST_TRAIL {
            self.trail.push((longest.to_owned(), candidates));
        }
        ranks.concat()
    }

    fn rank(&self, index: u32, typed: &[u8], last: &[u8]) -> usize {
        let rank_of = |name: &[u8]| match own_identifier(name) {
            _ if name == typed => 0,
            own if own == last => 1,
            own if own.starts_with(last) || name.starts_with(typed) => 2,
            _ => 3,
        };
        let names = self.of(index);
        let names = names.get(1..names.len() - 1).unwrap_or_default();
        match self.kinds[index as usize] {
            Kind::OneName(initial)
                if last.first() != Some(&initial) && !typed.starts_with(b"_") =>
            {
                3
            }
            Kind::OneName(_) => rank_of(names),
            Kind::Aliased => names.split(|&byte| byte == b'\n').map(rank_of).fold(3, usize::min),
            Kind::PltEntry => 4,
        }
    }

    fn of(&self, index: u32) -> &[u8] {
        &self.text[self.starts[index as usize]..self.starts[index as usize + 1]]
    }

    /// The functions in whose names `word` is, in order.
    fn having(&mut self, word: &str) -> Vec<u32> {
        self.trail.retain(|(earlier, _)| word.contains(earlier.as_str()));
        if let Some((_, found)) = self.trail.pop_if(|(earlier, _)| earlier == word) {
            return found;
        }
        let word = Finder::new(word);
        if let Some((_, few)) = self.trail.last() {
            return few.iter().copied().filter(|&at| word.find(self.of(at)).is_some()).collect();
        }
        let (mut found, mut next) = (Vec::new(), 0);
        while let Some(offset) = word.find(&self.text[self.starts[next]..])
            && let at = self.starts[next] + offset
            && at < self.text.len()
        {
            while self.starts[next] <= at {
                next += 1;
            }
            found.push(next as u32 - 1);
        }
        found
    }
}

/// The parts of a search that a stored name must contain.
fn identifiers<'a>(typed: &'a str, operator_code: Option<&'a str>) -> Vec<&'a str> {
    // The types of parameters are encoded beyond recognition.
    let path = typed.split_once('(').map_or(typed, |(path, _)| path);
    let path =
        path.split_once("operator").filter(|_| operator_code.is_some()).map_or(path, |it| it.0);
    let words =
        path.split([':', '<', '>', '~', ',', '&', '*', ' ', '…']).filter(|word| !word.is_empty());
    let is_spelled_out = |word: &&str| !ABBREVIATED.contains(word) && !word.starts_with("operator");
    let words: Vec<&str> = words.filter(is_spelled_out).chain(operator_code).collect();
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
