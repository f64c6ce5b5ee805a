//! Shortens demangled names, which can fill a screen, for places that show the whole name nearby.

use std::borrow::Cow;

/// A shorter name is left as it is.
const LONG: usize = 64;
const ANONYMOUS: &str = "(anonymous namespace)";

/// Drops the template arguments, parameters and return type of a long name, as in
/// `std::sort<…>(…)+0x12`. Text that is no C++ or Rust path stays as it is.
pub fn brief(name: &str) -> Cow<'_, str> {
    // A `catch (…)` would read as the clause that catches everything.
    if name.len() <= LONG || !name.contains("::") || name.contains("catch (") {
        return Cow::Borrowed(name);
    }
    elided(name)
}

/// A function's own name and the innermost scope around it, for a narrow list: `getNode(…)` and
/// `SelectionDAG`. A Rust method's scope is its type, and not its trait.
pub fn own_name_and_scope(name: &str) -> (String, String) {
    let short = elided(name);
    let (thunk, path) = match short.split_once(" thunk to ") {
        Some((_, path)) => (" thunk", path),
        None => ("", &*short),
    };
    let (scope, own) = split_scope(path);

    let qualified = scope.strip_prefix('<').and_then(|inner| inner.strip_suffix('>'));
    let scope = qualified.map_or(scope, |inner| inner.split(" as ").next().unwrap_or(inner));
    let innermost = Some(split_scope(scope).1).filter(|it| !it.ends_with(ANONYMOUS));
    let bare = |part: &str| part.trim_start_matches("::").replace("::<…>", "").replace("<…>", "");
    (bare(own), bare(innermost.unwrap_or_default()) + thunk)
}

fn elided(name: &str) -> Cow<'_, str> {
    // Rust's `<Type as Trait>::method` would be left with no name.
    let mut kept = usize::from(name.starts_with('<'));
    let (mut short, mut rest, mut depth) = (String::new(), name, 0_usize);
    while let Some(next) = rest.chars().next() {
        let (piece, later) = rest.split_at(piece_len(rest, next));
        let before = depth;
        match piece {
            "<" | "(" => depth += 1,
            ">" | ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if before.min(depth) <= kept {
            short.push_str(piece);
            if depth > kept && !later.starts_with(')') {
                short.push('…');
            }
        }
        (rest, kept) = (later, kept.min(depth));
    }
    if depth > 0 {
        return Cow::Borrowed(name);
    }
    short.drain(..return_type_len(&short));
    Cow::Owned(short)
}

/// Splits `ns::Type::method(int)` before its last `::`. The scope is what a narrow place can drop.
pub fn split_scope(name: &str) -> (&str, &str) {
    let (mut at, mut depth, mut split) = (0, 0_usize, 0);
    while let Some(next) = name[at..].chars().next() {
        let piece = &name[at..][..piece_len(&name[at..], next)];
        match piece {
            "(" if depth == 0 => break,
            "<" | "(" => depth += 1,
            ">" | ")" => depth = depth.saturating_sub(1),
            // Rust's `::<T>` and `::{closure#0}` say little alone.
            "::" if depth == 0 && !name[at + 2..].starts_with(['<', '{']) => split = at,
            _ => {}
        }
        at += piece.len();
    }
    name.split_at(split)
}

/// Only a template's name holds its return type.
fn return_type_len(short: &str) -> usize {
    let template = short.split_once("<…>(").map(|(path, _)| path);
    let path = template.filter(|path| !path.contains("operator") && !path.contains(" thunk "));
    let is_gap = |path: &str, at: usize| !path[..at].ends_with("(anonymous");
    let gap = path.and_then(|path| path.rmatch_indices(' ').find(|&(at, _)| is_gap(path, at)));
    gap.map_or(0, |(at, _)| at + 1)
}

/// One character, or more where brackets belong to a word.
fn piece_len(text: &str, first: char) -> usize {
    let operator = || {
        let symbols = text.strip_prefix("operator")?;
        let known = ["()", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"];
        known.iter().find(|it| symbols.starts_with(**it)).map(|it| "operator".len() + it.len())
    };
    let word =
        [ANONYMOUS, "->", "::"].into_iter().find(|word| text.starts_with(word)).map(str::len);
    word.or_else(operator).unwrap_or(first.len_utf8())
}

#[cfg(test)]
mod tests {
    use super::{brief, own_name_and_scope, split_scope};

    #[test]
    fn a_long_name_keeps_its_path_and_its_offset() {
        let t = "std::map<std::basic_string<char>, (anonymous namespace)::Node (*)(int)>";
        let cases = [
            (format!("void std::sort<{t}>({t}, {t})+0x12"), "std::sort<…>(…)+0x12"),
            (format!("{t} const& ns::get<{t}>()"), "ns::get<…>()"),
            (
                format!("(anonymous namespace)::run({t}) const"),
                "(anonymous namespace)::run(…) const",
            ),
            (format!("ns::Log::operator<<({t} const&)"), "ns::Log::operator<<(…)"),
            (format!("ns::Box<{t}>::operator()() const"), "ns::Box<…>::operator()() const"),
            (
                format!("non-virtual thunk to ns::Box<{t}>::f()"),
                "non-virtual thunk to ns::Box<…>::f()",
            ),
            (
                format!("<alloc::Vec<{t}> as core::Drop>::drop"),
                "<alloc::Vec<…> as core::Drop>::drop",
            ),
            (format!("core::ptr::drop_in_place<fn({t}) -> u8>"), "core::ptr::drop_in_place<…>"),
            ("ns::short_name<int>(int)".to_owned(), "ns::short_name<int>(int)"),
        ];
        for (name, expected) in cases {
            assert_eq!(brief(&name), expected, "{name}");
        }
    }

    #[test]
    fn a_scope_ends_before_the_functions_own_name() {
        for (scope, own) in [
            ("", "main+0x12"),
            ("llvm::SelectionDAG", "::getNode(unsigned int, llvm::EVT)"),
            ("(anonymous namespace)", "::run<a::B>()"),
            ("ns::Log", "::operator<<(a::B)"),
            ("<a::Map<I, F> as b::Iterator>", "::try_fold::<c::D>::{closure#0}"),
        ] {
            assert_eq!(split_scope(&format!("{scope}{own}")), (scope, own));
        }
    }

    #[test]
    fn a_list_gets_the_own_name_and_the_innermost_scope() {
        for (name, own, scope) in [
            ("main.cold", "main.cold", ""),
            ("memcpy@plt", "memcpy@plt", ""),
            ("parse(char const*, int)", "parse(…)", ""),
            ("llvm::SelectionDAG::getNode(unsigned int, llvm::EVT)", "getNode(…)", "SelectionDAG"),
            ("std::vector<int, std::allocator<int> >::size() const", "size() const", "vector"),
            ("void std::sort<a::B*>(a::B*, a::B*)", "sort(…)", "std"),
            ("ns::Log<char>::operator<<(a::B)", "operator<<(…)", "Log"),
            ("ns::(anonymous namespace)::run()", "run()", ""),
            ("non-virtual thunk to ns::Box<int>::~Box()", "~Box()", "Box thunk"),
            ("ledger::audit::verify", "verify", "audit"),
            ("<ledger::Book>::settle", "settle", "Book"),
            (
                "<a::Map<I, F> as b::Iterator>::fold::<c::D>::{closure#0}",
                "fold::{closure#0}",
                "Map",
            ),
            ("std::rt::lang_start::{{closure}}", "lang_start::{{closure}}", "rt"),
        ] {
            assert_eq!(own_name_and_scope(name), (own.to_owned(), scope.to_owned()), "{name}");
        }
    }

    #[test]
    fn what_is_no_whole_name_is_left_alone() {
        for text in ["[rsp + ((rip & 15) >= 11) << 3] ".repeat(3), "é::b<".repeat(20)] {
            assert_eq!(brief(&text), text);
        }
    }
}
