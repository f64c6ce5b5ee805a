//! Finds the name that a misspelt one was meant to be.

use super::{Program, ResolveError};
use crate::image::SymbolKind;

/// Comparing costs the product of two lengths, and nobody types a longer name.
const LONGEST: usize = 80;

impl Program {
    /// The error, with the nearest name of a function if the typed one is a slip away from it.
    ///
    /// This reads every name, so `resolve` leaves it to those who will show the error.
    pub fn with_nearest_name(&self, error: ResolveError) -> ResolveError {
        let (ResolveError::NoSuchName(typed) | ResolveError::Stripped(typed)) = &error else {
            return error;
        };
        match self.nearest_name(typed) {
            Some(nearest) => ResolveError::Misspelt(Box::new(error), nearest),
            None => error,
        }
    }

    fn nearest_name(&self, typed: &str) -> Option<String> {
        let slips = match typed.len() {
            4..8 => 1,
            8..=LONGEST => 2,
            _ => return None,
        };
        let (symbols, typed) = (&self.image.symbols, typed.to_ascii_lowercase());
        let functions = symbols.all().iter().filter(|symbol| symbol.kind == SymbolKind::Function);
        let scored = functions.filter_map(|symbol| {
            let name = symbols.name_bytes(symbol).split(|&byte| byte == b'@').next()?;
            let name =
                str::from_utf8(name).ok().filter(|it| it.len().abs_diff(typed.len()) <= slips)?;
            let distance = strsim::osa_distance(&typed, &name.to_ascii_lowercase());
            (distance <= slips).then_some((distance, !symbol.global, name))
        });
        scored.min().map(|(.., name)| name.to_owned())
    }
}
