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
