//! Faults in an LSDA's call sites, which show only when an exception comes by.

use unwind_core::{CallSite, EntryId, Program, Table};
use unwind_protocol::check::{Finding, Kind};
use unwind_protocol::{Address, Text};

use crate::finding::finding;

/// The first of each kind, as one slip usually spoils all that follows.
pub(crate) fn findings(program: &Program, table: &Table, id: EntryId) -> Vec<Finding> {
    let Some(lsda) = table.lsda_outline(id) else { return Vec::new() };
    let (entry, sites) = (table.entry(id), &lsda.call_sites);
    let place = |address| program.image.location(address).to_string();
    let at = |site: &CallSite, kind, message: Text| Finding {
        pc: Some(site.start).filter(|&start| entry.contains(start)).or(Some(entry.start)),
        entry: Some(table.entry_id(id)),
        ..finding(kind, Text::from("the call site at ").code(place(site.start)).then(message))
    };

    // A pad that can never be reached may have no instruction, and stand at the very end.
    let is_stray = |&pad: &Address| match lsda.is_split {
        true => table.find(pad).is_none() && !program.image.is_excerpt,
        false => !(entry.start..=entry.end).contains(&pad),
    };
    let stray = sites.iter().find_map(|site| {
        let message = Text::from(" has its landing pad at ")
            .code(place(site.landing_pad.filter(is_stray)?))
            .plain(", outside the function, so an exception jumps into other code");
        Some(at(site, Kind::StrayLandingPad, message))
    });

    let unordered = sites.array_windows().find(|[before, after]| after.start < before.end);
    let unordered = unordered.map(|[before, after]| {
        let message = Text::from(" is listed after one that ends at ")
            .code(place(before.end))
            .plain("; the personality routine stops at the first that does not end before the call, so it misses this one");
        at(after, Kind::UnorderedCallSites, message)
    });

    // Another language's routine may lay its data out in another way.
    let found = Vec::from_iter(stray.into_iter().chain(unordered));
    let is_shared_layout = || {
        let name = table.lsda(id).and_then(|lsda| lsda.personality).unwrap_or_default();
        ["_personality_v0", "rust_eh_personality"].iter().any(|end| name.contains(end))
            || !name.starts_with(|c: char| c == '_' || c.is_alphabetic())
    };
    if found.is_empty() || is_shared_layout() { found } else { Vec::new() }
}
