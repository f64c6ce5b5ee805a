//! The source files that debug info names.

use std::fs;
use std::path::{Component, Path, PathBuf};

use unwind_explorer::FindingReport;
use unwind_explorer::door::{Patch, Unpatched};

/// Compilers' own output, with debug info, is seldom a tenth of this.
const MAX_SOURCE: u64 = 64 << 20;

/// The name that a patch gives the file, and its text.
pub(super) fn read(path: &str) -> Option<(String, String)> {
    fs::metadata(path).ok().filter(|it| it.is_file() && it.len() <= MAX_SOURCE)?;
    Some((from_here(path), fs::read_to_string(path).ok()?))
}

/// Debug info has absolute paths, and a repository's files are known by relative ones.
///
/// Neither `patch` nor git takes a name with `..` in it.
pub(super) fn from_here(path: &str) -> String {
    let real = fs::canonicalize(path).unwrap_or_else(|_| without_parents(Path::new(path)));
    let relative = std::env::current_dir().ok().and_then(|here| real.strip_prefix(here).ok());
    relative.unwrap_or(&real).to_string_lossy().into_owned()
}

/// For a path through a build folder that is no longer there.
fn without_parents(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            _ => plain.push(part),
        }
    }
    plain
}

/// Takes away the patch of a source that was written after the file that was built from it.
pub(super) fn refuse_if_newer(report: &mut FindingReport) {
    let written = |path: &str| fs::metadata(path).and_then(|it| it.modified()).ok();
    let is_newer = |source| written(source).zip(written(report.path())).is_some_and(|(a, b)| a > b);
    let source = report.finding.source.as_ref().filter(|_| report.unpatched.is_none());
    if source.is_some_and(|(path, _)| is_newer(path)) {
        (report.patch, report.unpatched) = (Patch::default(), Some(Unpatched::Changed));
    }
}
