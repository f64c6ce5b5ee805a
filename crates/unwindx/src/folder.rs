//! The files in a folder.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use unwind_explorer::door::Files;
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

/// Every file under the folders, none of them read. Links to files count, as a library's name may be one.
pub(crate) fn shelve(folders: &[PathBuf]) -> Result<Files> {
    let mut files = Files::default();
    for folder in folders {
        ensure!(folder.is_dir(), "--search {}: this is not a folder", folder.display());
        let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
        entries
            .filter(|entry| !entry.file_type().is_dir())
            .for_each(|entry| source::shelve(&mut files, entry.into_path()));
    }
    Ok(files)
}
