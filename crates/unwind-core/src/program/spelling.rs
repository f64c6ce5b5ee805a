//! Finds the name that a misspelt or partial one was meant to be.

use unwind_protocol::brief;

use super::{Program, ResolveError};
use crate::image::{SymbolKind, demangle, own_identifier};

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
            Some(nearest) => ResolveError::Misspelt { typed: typed.clone(), nearest },
            None => error,
        }
    }

    /// Only a function's own identifier may be misspelt. Its scopes choose among equals.
    fn nearest_name(&self, typed: &str) -> Option<String> {
        let path = typed.split('(').next()?.to_ascii_lowercase();
        let slips = match path.len() {
            ..4 => 0,
            4..8 => 1,
            8..=LONGEST => 2,
            _ => return None,
        };
        let mut scopes: Vec<_> = path.split("::").collect();
        let word = scopes.pop()?;
        let slips = slips.min(word.len() / 2);
        let symbols = &self.image.symbols;
        let functions = symbols.all().iter().filter(|symbol| symbol.kind <= SymbolKind::Plt);
        let scored = functions.filter_map(|symbol| {
            let stored = symbols.name_bytes(symbol);
            let own = own_identifier(stored).split(|&byte| byte == b'@').next()?;
            let own =
                str::from_utf8(own).ok().filter(|it| it.len().abs_diff(word.len()) <= slips)?;
            let distance = strsim::osa_distance(word, &own.to_ascii_lowercase());
            (distance <= slips).then(|| {
                let name = symbols.name(symbol);
                let lower = name.to_ascii_lowercase();
                let absent = scopes.iter().filter(|&&scope| !lower.contains(scope)).count();
                (absent, distance, symbol.kind, !symbol.global, name.len(), name)
            })
        });
        let (.., name) = scored.min()?;
        Some(brief(&demangle(&name)).replace("(…)", ""))
    }
}
