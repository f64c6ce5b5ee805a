//! Turns a list of mapped files, from `NT_FILE` or `/proc/PID/maps`, into loaded modules.
//!
//! Offset 0 does not always start a module: lld lets several segments share the file's first page.

use std::collections::BTreeMap;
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

/// One module for each run of mappings that may hold code.
pub(crate) fn modules(mappings: &[Mapping]) -> Vec<MappedModule> {
    let mut found: Vec<(MappedModule, bool)> = Vec::new();
    let mut latest: BTreeMap<&str, usize> = BTreeMap::new();
    for mapping in mappings {
        let path = mapping.path.trim_end_matches(" (deleted)");
        if path.is_empty() || path.starts_with('[') && !path.eq_ignore_ascii_case(VDSO) {
            continue;
        }
        let may_be_code = mapping.is_executable != Some(false);
        let continued =
            latest.get(path).filter(|&&at| mapping.offset != 0 || at + 1 == found.len());
        if let Some(&at) = continued {
            let (module, has_code) = &mut found[at];
            module.end = module.end.max(Some(mapping.range.end));
            *has_code |= may_be_code;
        } else {
            latest.insert(path, found.len());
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

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
