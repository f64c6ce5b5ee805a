//! Turns a list of mapped files, from `NT_FILE` or `/proc/PID/maps`, into loaded modules.
//!
//! Offset 0 does not always start a module: lld lets several segments share the file's first page.
//! Nor is every mapping of a program a load of it: symbolizers map whole files as data.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use unwind_protocol::scenario::MappedModule;

pub(crate) const VDSO: &str = "[vdso]";

#[derive(Clone, Debug)]
pub(crate) struct Mapping {
    pub range: Range<u64>,
    pub offset: u64,
    pub path: String,
    pub is_executable: Option<bool>,
}

impl Mapping {
    pub fn file(&self) -> &str {
        self.path.trim_end_matches(" (deleted)")
    }
}

/// One module for each run of mappings that may hold code.
pub(crate) fn modules(mappings: &[Mapping]) -> Vec<MappedModule> {
    let mut found: Vec<(MappedModule, bool)> = Vec::new();
    let mut latest: BTreeMap<&str, (usize, &Mapping)> = BTreeMap::new();
    let mut code = BTreeSet::new();
    let bounds = mappings.iter().fold(0, |bits, it| bits | it.range.start | it.range.end);
    let page = bounds & bounds.wrapping_neg();
    let is_first_page =
        |it: &Mapping| it.offset == 0 && it.range.end.wrapping_sub(it.range.start) == page;
    for mapping in mappings {
        let path = mapping.file();
        if path.is_empty() || path.starts_with('[') && !path.eq_ignore_ascii_case(VDSO) {
            continue;
        }
        let may_be_code = mapping.is_executable != Some(false);
        let is_last = |at: usize| at + 1 == found.len();
        // One load maps each page of code once.
        let is_code = mapping.is_executable == Some(true);
        let is_repeat = |at: usize| is_code && code.contains(&(at, mapping.offset));
        let continued = latest.get(path).filter(|&&(at, before)| {
            !is_repeat(at) && (mapping.offset != 0 || is_last(at) && is_first_page(before))
        });
        let position = continued.map_or(found.len(), |&(at, _)| at);
        code.extend(is_code.then_some((position, mapping.offset)));
        if let Some(&(at, _)) = continued {
            let is_part = may_be_code || is_last(at);
            let (module, has_code) = &mut found[at];
            module.end = module.end.max(is_part.then_some(mapping.range.end));
            *has_code |= may_be_code;
            latest.insert(path, (at, mapping));
        } else {
            latest.insert(path, (found.len(), mapping));
            let start = mapping.range.start.saturating_sub(mapping.offset);
            let end = Some(mapping.range.end);
            found.push((
                MappedModule { path: path.into(), start, end, build_id: None },
                may_be_code,
            ));
        }
    }
    // Someone who pastes one line for each file may well choose its first, which is not code.
    let is_excerpt = mappings.iter().all(|mapping| mapping.is_executable != Some(true));
    found
        .into_iter()
        .filter(|(_, has_code)| *has_code || is_excerpt)
        .map(|(module, _)| module)
        .collect()
}
