//! Finds the programs in a folder.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use unwind_explorer::Files;
use walkdir::WalkDir;

use crate::source;

/// The ELF files and archives at any depth, in order of name, and what could not be read.
///
/// Symbolic links are passed over: a library's are other names for a file that is there.
pub(crate) fn programs_in(folder: &Path) -> Vec<Result<PathBuf>> {
    let program = |entry: walkdir::Result<walkdir::DirEntry>| {
        let entry = entry?;
        if !entry.file_type().is_file() || entry.metadata()?.len() == 0 {
            return Ok(None);
        }
        let mut files = Files::default();
        let id = source::add(&mut files, entry.path())?;
        Ok(files.holds_code(id).then(|| entry.into_path()))
    };
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let mut found: Vec<_> = entries.map(program).filter_map(Result::transpose).collect();
    if found.is_empty() {
        found.push(Err(anyhow!("{}: there is no ELF file in this folder", folder.display())));
    }
    found
}
