//! Paths inside the repository.

use std::fs;
use std::path::{Path, PathBuf};

/// The root of the repository.
pub fn repository() -> PathBuf {
    let mut folder = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    folder.pop();
    folder.pop();
    folder
}

/// A file or folder under `tests/fixtures`, which must exist.
#[track_caller]
pub fn fixture(name: impl AsRef<Path>) -> PathBuf {
    let path = repository().join("tests/fixtures").join(name);
    assert!(path.exists(), "no fixture at {}", path.display());
    path
}

#[track_caller]
pub fn fixture_bytes(name: impl AsRef<Path>) -> Vec<u8> {
    fs::read(fixture(name)).expect("the fixture is readable")
}

#[track_caller]
pub fn fixture_text(name: impl AsRef<Path>) -> String {
    String::from_utf8(fixture_bytes(name)).expect("the fixture is UTF-8")
}

/// The files at any depth under `folder` whose names end with `suffix`, sorted.
///
/// Finding none is a failure, so that a loop over them cannot pass by being empty.
#[track_caller]
pub fn files_in(folder: impl AsRef<Path>, suffix: &str) -> Vec<PathBuf> {
    let folder = folder.as_ref();
    let mut found = Vec::new();
    let mut pending = vec![folder.to_path_buf()];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            let entries = fs::read_dir(&path).expect("the folder is readable");
            pending.extend(entries.map(|entry| entry.expect("the entry is readable").path()));
        } else if path.to_string_lossy().ends_with(suffix) {
            found.push(path);
        }
    }
    assert!(!found.is_empty(), "no *{suffix} in {}", folder.display());
    found.sort();
    found
}
