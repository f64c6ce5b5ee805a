//! Works out a load bias from a debugger's annotations, such as `0x555555555138 <main+18>`.
//!
//! A bias is a whole number of pages. That rejects nearly every namesake in another file, and
//! lets a backtrace line, which has no offset, place a function that is smaller than a page.

use std::collections::{BTreeMap, BTreeSet};

use unwind_core::{FileKind, Program, Symbol, demangle};
use unwind_protocol::file_name;

use super::module::{Basis, PAGE};
use crate::capture::Annotation;
use crate::{Capture, Note};

/// Each costs a pass over the symbols.
const MAX_SYMBOLS_TRIED: usize = 64;

/// The bias that most annotations agree on, and one of them.
pub(super) fn bias(
    capture: &Capture,
    program: &Program,
    notes: &mut Vec<Note>,
) -> Option<(u64, Basis)> {
    if program.image.kind != FileKind::Shared {
        return None;
    }
    let mut annotations: Vec<_> = capture.hints.annotations.iter().collect();
    annotations.sort_by_key(|annotation| annotation.offset.is_none());
    let mut seen = BTreeSet::new();
    annotations.retain(|annotation| seen.insert(&annotation.symbol));
    let mut votes: BTreeMap<u64, Vec<&Annotation>> = BTreeMap::new();
    for annotation in annotations.into_iter().take(MAX_SYMBOLS_TRIED) {
        if let Some(bias) = implied_bias(annotation, program) {
            votes.entry(bias).or_default().push(annotation);
        }
    }
    let mut votes = Vec::from_iter(votes);
    votes.sort_by_key(|(_, voters)| {
        (std::cmp::Reverse(voters.len()), voters[0].offset.is_none(), voters[0].line)
    });
    let (bias, voters) = votes.first()?;
    let Annotation { symbol, line, .. } = voters[0];
    if let Some((_, others)) = votes.get(1) {
        let (name, other) = (file_name(&program.name), others[0]);
        let message = format!(
            "`{}` puts {name} elsewhere than `{symbol}` on line {line}, which was used",
            other.symbol
        );
        notes.push(Note::at_line(other.line, message));
    }
    Some((*bias, Basis::Annotation { symbol: symbol.clone(), line: *line }))
}

/// `None` unless the annotation allows exactly one bias.
fn implied_bias(annotation: &Annotation, program: &Program) -> Option<u64> {
    let symbols = &program.image.symbols;
    let functions = symbols.functions().map(|(symbol, _)| symbol);
    let bias_by = |symbol: &Symbol| {
        let distance = annotation.address.checked_sub(symbol.address.0)?;
        let offset = annotation.offset.unwrap_or(distance % PAGE);
        let is_inside = annotation.offset.is_some() || offset <= symbol.size && symbol.size < PAGE;
        let bias = distance.checked_sub(offset).filter(|bias| is_inside && bias % PAGE == 0)?;
        is_named(&symbols.name(symbol), &annotation.symbol).then_some(bias)
    };
    let biases: BTreeSet<u64> = symbols.all().iter().chain(functions).filter_map(bias_by).collect();
    biases.first().copied().filter(|_| biases.len() == 1)
}

/// Debuggers demangle, may drop the parameters, and add a dot on ppc64.
fn is_named(stored: &str, printed: &str) -> bool {
    fn bare(name: &str) -> &str {
        name.trim_start_matches('.').split(['(', '@']).next().unwrap_or(name)
    }
    let printed = bare(printed);
    let is_it = |name: &str| bare(name).eq_ignore_ascii_case(printed);
    is_it(stored) || stored.starts_with('_') && is_it(&demangle(stored))
}
