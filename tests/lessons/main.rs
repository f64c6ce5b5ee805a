//! Checks the lessons' numbers and stacks against gdb and binutils.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use unwind_test_support::{Run, Scratch, repository};

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()).collect();
    paths.retain(|path| path.is_file());
    paths.sort();
    paths
}

/// Turns each `{value|expression}` into `{|expression}`.
fn without_values(text: &str) -> String {
    let piece = |piece: &str| match piece.split_once('|') {
        Some((value, rest)) if !value.contains('\n') => format!("|{rest}"),
        _ => piece.to_owned(),
    };
    text.split('{').map(piece).collect::<Vec<_>>().join("{")
}

#[test]
#[ignore = "live: needs gdb-multiarch, qemu-user, binutils and llvm-dwarfdump"]
fn recording_the_lessons_again_gives_the_same_numbers_and_stacks() {
    let (source, scratch) = (repository().join("web/lessons"), Scratch::new());
    let copy = scratch.join("lessons");
    Command::new("cp").arg("-R").arg(&source).arg(&copy).succeed();
    for path in files(&copy.join("site")) {
        fs::write(&path, without_values(&fs::read_to_string(&path).unwrap())).unwrap();
    }
    let read = |folder: &Path| fs::read(folder.join("site/cfa.md")).unwrap();
    assert_ne!(read(&copy), read(&source));

    Command::new(copy.join("record/run.sh")).succeed();
    let difference = Command::new("diff").arg("-ru").arg(&source).arg(&copy).outcome();
    assert_eq!(difference.stdout, "", "run web/lessons/record/run.sh");
    difference.expect_status(0);
}
