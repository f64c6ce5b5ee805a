//! The names of types, as people type them.

/// The built-in types, by their manglings.
pub(super) const BUILT_IN: [(&str, &str); 31] = [
    ("i", "int"),
    ("b", "bool"),
    ("c", "char"),
    ("a", "signed char"),
    ("h", "unsigned char"),
    ("s", "short"),
    ("t", "unsigned short"),
    ("j", "unsigned int"),
    ("j", "unsigned"),
    ("l", "long"),
    ("m", "unsigned long"),
    ("x", "long long"),
    ("y", "unsigned long long"),
    ("s", "short int"),
    ("t", "unsigned short int"),
    ("i", "signed"),
    ("i", "signed int"),
    ("l", "long int"),
    ("m", "unsigned long int"),
    ("x", "long long int"),
    ("y", "unsigned long long int"),
    ("f", "float"),
    ("d", "double"),
    ("e", "long double"),
    ("w", "wchar_t"),
    ("Ds", "char16_t"),
    ("Di", "char32_t"),
    ("Dn", "std::nullptr_t"),
    ("Dn", "nullptr_t"),
    ("Dn", "decltype(nullptr)"),
    ("v", "void"),
];

/// A name without the spaces that do not matter.
pub(super) fn squeezed(name: &str) -> String {
    name.split_whitespace().collect()
}

/// A squeezed name as source code has it, with no ABI tags or anonymous namespaces.
pub(super) fn as_written(title: &str) -> String {
    squeezed(title).replace("[abi:cxx11]", "").replace("(anonymousnamespace)::", "")
}

/// Splits a name into its innermost type and the mangling of the pointers around that. The
/// outermost qualifiers and a reference are dropped, as a throw drops them.
pub(super) fn split_pointers(name: &str) -> (String, String) {
    let spaced = name.trim_end_matches('&').replace('*', " * ");
    let mut words = Vec::from_iter(spaced.split_whitespace());
    let is_qualifier = |word: &&str| matches!(*word, "const" | "volatile");
    let is_prefix =
        |word: &&str| is_qualifier(word) || matches!(*word, "class" | "struct" | "enum");

    let leading = words.iter().take_while(|word| is_prefix(word)).count();
    let trailing = words[leading..].iter().rev().take_while(|it| is_qualifier(it) || **it == "*");
    let after = words.split_off(words.len() - trailing.count());
    let marks = [&words[..leading], &after].concat();

    let levels = marks.split(|word| *word == "*").rev().skip(1);
    let mangle = |level: &[&str]| {
        let mark = |word, letter| if level.contains(&word) { letter } else { "" };
        format!("P{}{}", mark("volatile", "V"), mark("const", "K"))
    };
    let inner = words[leading..].concat().trim_start_matches("::").to_owned();
    (inner, levels.map(mangle).collect())
}

#[test]
fn pointers_are_mangled_as_gxx_mangles_them() {
    for (typed, inner, pointers) in [
        ("const char*", "char", "PK"),
        ("char const * const", "char", "PK"),
        ("const std::exception&", "std::exception", ""),
        ("volatile int *const*", "int", "PKPV"),
        ("struct Box<const int*> *", "Box<constint*>", "P"),
        ("::Box", "Box", ""),
        ("", "", ""),
    ] {
        assert_eq!(split_pointers(typed), (inner.to_owned(), pointers.to_owned()), "{typed}");
    }
}
