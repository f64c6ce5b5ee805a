//! Demangles Rust and C++ names, within limits.

use std::borrow::Cow;
use std::fmt::{self, Write};

/// Back-references let a short name expand without bound. Longer results are left mangled.
const MAX_DEMANGLED: usize = 16 << 10;
const MAX_NESTING: u32 = 192;

/// The name as the programmer wrote it, or as stored if it is not mangled.
pub fn demangle(name: &str) -> Cow<'_, str> {
    if !name.starts_with("_Z") && !name.starts_with("_R") {
        return Cow::Borrowed(name);
    }
    // A version or `@plt` is not part of the mangling.
    let (mangled, suffix) = name.split_at(name.find('@').unwrap_or(name.len()));
    rust(mangled)
        .or_else(|| cpp(mangled))
        .map_or(Cow::Borrowed(name), |plain| (plain + suffix).into())
}

/// The function's own identifier in a stored name, such as `run` in `_ZN2ns1W3runEi`.
///
/// This is for ranking names too many to demangle. It reads only the plain identifiers at the
/// start, so for a member of a template it gives the template's. Letters may be in either case.
pub fn own_identifier(stored: &[u8]) -> &[u8] {
    let [b'_', b'Z' | b'z', mangled @ ..] = stored else { return stored };
    // `N`, `K`, `L` and `St` may come first.
    let mut rest =
        &mangled[mangled.iter().take(4).take_while(|c| c.is_ascii_alphabetic()).count()..];
    let mut own = stored;
    loop {
        let (digits, after) =
            rest.split_at(rest.iter().take(4).take_while(|c| c.is_ascii_digit()).count());
        let length = digits.iter().fold(0, |sum, digit| sum * 10 + usize::from(digit - b'0'));
        let Some((word, later)) = after.split_at_checked(length).filter(|_| length > 0) else {
            return own;
        };
        let is_rust_hash =
            length == 17 && word[0] == b'h' && word[1..].iter().all(u8::is_ascii_hexdigit);
        (own, rest) = (if is_rust_hash { own } else { word }, later);
    }
}

fn rust(mangled: &str) -> Option<String> {
    // Rust's older scheme is a subset of C++'s, told apart by the hash at its end.
    if !mangled.starts_with("_R") && !mangled.contains("17h") {
        return None;
    }
    let mut out = Bounded::default();
    write!(out, "{:#}", rustc_demangle::try_demangle(mangled).ok()?).ok()?;
    Some(out.0)
}

fn cpp(mangled: &str) -> Option<String> {
    let parsing = cpp_demangle::ParseOptions::default().recursion_limit(MAX_NESTING);
    let printing = cpp_demangle::DemangleOptions::default().recursion_limit(MAX_NESTING);
    let symbol = cpp_demangle::Symbol::new_with_options(mangled, &parsing).ok()?;
    let mut out = Bounded::default();
    symbol.structured_demangle(&mut out, &printing).ok()?;
    Some(out.0)
}

#[derive(Default)]
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_DEMANGLED {
            return Err(fmt::Error);
        }
        self.0.push_str(text);
        Ok(())
    }
}

#[test]
fn the_own_identifier_is_the_last_that_cxxfilt_prints_before_the_parameters() {
    for (stored, own) in [
        ("main", "main"),
        ("_Z14must_not_throwv", "must_not_throw"),
        ("_ZSt9terminatev", "terminate"),
        ("_ZNK4llvm5Value7getNameEv", "getName"),
        ("_ZN4core3fmt5write17h0123456789abcdefE", "write"),
        ("_Z99short", "_Z99short"),
    ] {
        assert_eq!(own_identifier(stored.as_bytes()), own.as_bytes(), "{stored}");
    }
}
