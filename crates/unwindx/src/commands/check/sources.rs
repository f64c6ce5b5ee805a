//! The source files that debug info names.

use std::fs;
use std::path::Path;

/// Compilers' own output, with debug info, is seldom a tenth of this.
const MAX_SOURCE: u64 = 64 << 20;

/// The name that a patch gives the file, and its text.
pub(super) fn read(path: &str) -> Option<(String, String)> {
    fs::metadata(path).ok().filter(|it| it.is_file() && it.len() <= MAX_SOURCE)?;
    // Neither `patch` nor git takes a name with `..` in it.
    let real = fs::canonicalize(path).ok()?;
    Some((from_here(real.to_str()?).to_owned(), fs::read_to_string(path).ok()?))
}

/// Debug info has absolute paths, and a repository's files are known by relative ones.
pub(super) fn from_here(path: &str) -> &str {
    let relative =
        std::env::current_dir().ok().and_then(|here| Path::new(path).strip_prefix(here).ok());
    relative.and_then(Path::to_str).unwrap_or(path)
}
