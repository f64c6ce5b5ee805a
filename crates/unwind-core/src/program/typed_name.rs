//! Whether a mangled name is the one that a person typed, in full or only its last parts.

use memchr::memmem::Finder;

use crate::image::demangle;

/// Each operator, and how the Itanium ABI mangles it. The unary forms share a demangled name.
const OPERATORS: &str = "new[] na delete[] da new nw delete dl <=> ss <<= lS >>= rS ->* pm [] ix () cl \
    << ls >> rs <= le >= ge == eq != ne && aa || oo ++ pp -- mm += pL -= mI *= mL /= dV %= rM &= aN \
    |= oR ^= eO -> pt = aS < lt > gt ! nt ~ co / dv % rm | or ^ eo , cm";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameMatch {
    Whole,
    /// Only its last parts were typed, or it has template arguments that were left out.
    Own,
}

pub struct TypedName<'a> {
    text: &'a str,
    path: Vec<&'a str>,
    /// What every name that matches holds, mangled as it is. It spares demangling the rest.
    clue: Finder<'a>,
    /// The clue is an identifier, so its length comes before it.
    length: Option<String>,
}

impl<'a> TypedName<'a> {
    pub fn new(text: &'a str) -> Self {
        let path = path(text);
        let own = path.last().copied().unwrap_or_default().trim_start_matches('~');
        let (clue, length) = match operator(own).map(str::trim) {
            Some(symbol) => {
                let mut words = OPERATORS.split(' ');
                (
                    words
                        .find(|&word| word == symbol)
                        .and_then(|_| words.next())
                        .unwrap_or_default(),
                    None,
                )
            }
            None if own.chars().all(is_identifier) => (own, Some(own.len().to_string())),
            None => ("", None),
        };
        Self { text, path, clue: Finder::new(clue), length }
    }

    /// The mangling of the operator that was typed, if it has just one.
    pub fn operator_code(&self) -> Option<&str> {
        str::from_utf8(self.clue.needle())
            .ok()
            .filter(|code| self.length.is_none() && !code.is_empty())
    }

    pub fn may_match(&self, stored: &[u8]) -> bool {
        let is_whole_word = |at: usize| {
            let (before, length) =
                (&stored[..at], self.length.as_deref().unwrap_or_default().as_bytes());
            before.ends_with(length)
                || before.strip_suffix(b"_").is_some_and(|it| it.ends_with(length))
        };
        stored.starts_with(b"_") && self.clue.find_iter(stored).any(is_whole_word)
    }

    pub fn matches(&self, stored: &str) -> Option<NameMatch> {
        let demangled = demangle(stored);
        if is_called(&demangled, self.text) {
            return Some(NameMatch::Whole);
        }
        // Any arguments or parameters that were typed must be the name's own.
        let is_bare = self.text.split("::").eq(self.path.iter().copied());
        let is_own = demangled != stored
            && !self.path.is_empty()
            && !demangled.contains(" [clone")
            && path(&demangled).ends_with(&self.path)
            && (is_bare || loosely(&demangled).contains(&loosely(self.text)));
        is_own.then_some(NameMatch::Own)
    }
}

/// Without what people leave out or put elsewhere: spaces, `const` and ABI tags.
fn loosely(name: &str) -> String {
    let mut parts = name.split("[abi:");
    let first = parts.next().into_iter();
    let untagged: String =
        first.chain(parts.filter_map(|it| Some(it.split_once(']')?.1))).collect();
    let words = untagged.split_inclusive(|c| !is_identifier(c));
    let rest = words.map(|word| {
        word.strip_prefix("const").filter(|rest| !rest.starts_with(is_identifier)).unwrap_or(word)
    });
    rest.flat_map(str::split_whitespace).collect()
}

fn is_identifier(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// What follows `operator`, if that word starts the text.
fn operator(text: &str) -> Option<&str> {
    text.strip_prefix("operator").filter(|rest| rest.starts_with(|c| !is_identifier(c)))
}

/// The names between `::`, without a return type, template arguments, tags or parameters.
fn path(name: &str) -> Vec<&str> {
    let (mut parts, mut start, mut end) = (Vec::new(), 0, None);
    for (at, c) in outside_brackets(name).chain([(name.len(), ':')]) {
        if let Some(rest) = operator(&name[at..]).filter(|_| at == start) {
            let known = OPERATORS.split(' ').step_by(2).find(|symbol| rest.starts_with(symbol));
            let size = known.map_or_else(|| rest.find('(').unwrap_or(rest.len()), str::len);
            parts.push(&name[at..name.len() - rest.len() + size]);
            break;
        }
        match c {
            ':' if name[start..at].contains('[') && !name[start..at].contains(']') => {}
            ':' => {
                // Rust's `<Type as Trait>` stands for the type.
                let own_type =
                    name[start..at].strip_prefix('<').and_then(|it| it.strip_suffix('>'));
                let own_type = own_type
                    .filter(|_| parts.is_empty())
                    .and_then(|it| it.split(['<', ' ']).next());
                parts.extend(own_type.unwrap_or(&name[start..end.unwrap_or(at)]).split("::"));
                (start, end) = (at + 1, None);
            }
            ' ' if !name[start..at].contains('(') => {
                (parts, start, end) = (Vec::new(), at + 1, None)
            }
            '<' | '(' | '[' => end = end.or(Some(at)),
            _ => {}
        }
    }
    parts.retain(|part| !part.is_empty());
    parts
}

/// The characters that are in no `<>` or `()`, with their positions. Each opening one counts too.
fn outside_brackets(name: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0usize;
    name.char_indices().filter(move |&(_, c)| {
        let is_outside = depth == 0;
        match c {
            '<' | '(' => depth += 1,
            '>' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outside
    })
}

/// Whether a demangled name is `wanted`, with or without its return type, template arguments and
/// parameters.
fn is_called(demangled: &str, wanted: &str) -> bool {
    let before_parameters = outside_brackets(demangled).take_while(|&(at, c)| c != '(' || at == 0);
    let after_type =
        before_parameters.filter(|&(_, c)| c == ' ').last().map(|(at, _)| &demangled[at + 1..]);
    [Some(demangled), after_type]
        .into_iter()
        .flatten()
        .filter_map(|name| name.strip_prefix(wanted))
        .any(|rest| {
            let skeleton: String = outside_brackets(rest).map(|(_, c)| c).collect();
            matches!(skeleton.trim_end_matches(" const"), "" | "(" | "<" | "<(" | "::<")
        })
}

#[test]
fn a_path_is_what_gdb_breaks_on() {
    for (name, expected) in [
        ("store::Stack<int>::push(int)", "store Stack push"),
        ("store::Stack<a::b>::~Stack()", "store Stack ~Stack"),
        ("a::B<int>::operator[](unsigned long) const", "a B operator[]"),
        ("std::ostream& a::operator<< <int>(std::ostream&, int)", "a operator<<"),
        ("a::B::operator()(int) const", "a B operator()"),
        ("unsigned int a::max<unsigned int>(int, int)", "a max"),
        ("(anonymous namespace)::name[abi:cxx11](int) const", "name"),
        ("ledger::total::<u8>", "ledger total"),
        ("<ledger::Book as core::fmt::Debug>::fmt", "ledger Book fmt"),
    ] {
        assert_eq!(path(name).join(" "), expected);
    }
}

#[test]
fn parameters_may_be_typed_as_the_source_has_them() {
    let matches = |typed, stored| TypedName::new(typed).matches(stored).is_some();
    assert!(matches("ov(const char *)", "_Z2ovPKc"));
    assert!(!matches("ov(const char *)", "_Z2ovi"));
    assert!(matches("ns::S::name()", "_ZNK2ns1S4nameB5cxx11Ev"));
}
