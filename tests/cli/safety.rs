//! The CLI loses nothing, and never passes by accident.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use unwind_test_support::{Run, Scratch, fixture_bytes, fixture_text};

use crate::command;

#[test]
fn save_spares_the_inputs_and_is_as_private_as_the_core() {
    let scratch = Scratch::new();
    let inputs =
        ["core.xz", "prog"].map(|name| (name, fixture_bytes(format!("faults/sve-core/{name}"))));
    for (name, bytes) in &inputs {
        fs::set_permissions(scratch.write(name, bytes), Permissions::from_mode(0o600)).unwrap();
    }
    std::os::unix::fs::symlink("prog", scratch.join("alias")).unwrap();
    let save = |to| {
        command(&["unwind", "core.xz", "prog", "--save", to]).current_dir(scratch.path()).outcome()
    };
    for input in ["core.xz", "./prog", "alias"] {
        assert!(save(input).expect_status(2).stderr.contains("overwrite the input"));
    }
    assert!(inputs.iter().all(|(name, bytes)| fs::read(scratch.join(name)).unwrap() == *bytes));
    save("saved.json").expect_status(0);
    assert_eq!(
        fs::metadata(scratch.join("saved.json")).unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 4);
}

#[test]
fn save_knows_its_standard_input_and_writes_to_a_pipe() {
    let (scratch, core) = (Scratch::new(), fixture_bytes("faults/sve-core/core.xz"));
    scratch.write("prog", fixture_bytes("faults/sve-core/prog"));
    let path = scratch.write("core.xz", &core);
    let save = |to| {
        let mut save = command(&["unwind", "-", "prog", "--save", to]);
        save.current_dir(scratch.path());
        save
    };
    let status = save("core.xz").stdin(fs::File::open(&path).unwrap()).output().unwrap().status;
    assert_eq!((status.code(), fs::read(&path).unwrap()), (Some(2), core.clone()));

    save("saved.json").outcome_with_input(&core).expect_status(0);
    let mode = fs::metadata(scratch.join("saved.json")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);

    let pipe = scratch.join("pipe");
    std::process::Command::new("mkfifo").arg(&pipe).succeed();
    let reader = std::thread::spawn(|| fs::read(pipe).unwrap());
    save("pipe").outcome_with_input(&core).expect_status(0);
    assert_eq!(reader.join().unwrap(), fs::read(scratch.join("saved.json")).unwrap());
}

/// Its findings are more than a pipe holds.
const WORDY: &str = "faults/go-tables/prog.xz";

#[test]
fn check_keeps_its_status_when_nobody_reads() {
    let mut child = command(&["check", WORDY]).stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_file_that_changes_meanwhile_gives_no_verdict() {
    use std::io::Read;
    let scratch = Scratch::new();
    let path = scratch.write("prog", fixture_bytes(WORDY));
    let mut check = command(&["check", "--json", path.to_str().unwrap()]);
    let mut child = check.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    fs::write(&path, "").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("the file changed"));
}

#[test]
fn damaged_members_are_counted_past_twenty() {
    let member = |bytes: &[u8]| {
        [
            format!("{:48}{:<10}`\n", "a.o/", bytes.len()).as_bytes(),
            bytes,
            &b"\n"[..bytes.len() % 2],
        ]
        .concat()
    };
    let good = member(&fixture_bytes("faults/sarif/case.o"));
    let scratch = Scratch::new();
    let path = scratch
        .write("lib.a", [&b"!<arch>\n"[..], &member(b"\x7fELF").repeat(5000), &good].concat());
    let said = command(&["table", path.to_str().unwrap()]).succeed().stderr;
    assert_eq!(said.lines().count(), 21);
    assert!(said.contains("4,980 more members"), "{said}");
}

#[test]
fn assembly_in_utf16_is_the_same_assembly() {
    let (scratch, source) = (Scratch::new(), fixture_text("faults/fix-with-adjust/case.s"));
    let table = |bytes: Vec<u8>| {
        let path = scratch.write("case.s", bytes);
        command(&["assemble", path.to_str().unwrap(), "--target", "x86_64"]).succeed().stdout
    };
    let marked = format!("\u{feff}{source}");
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(
            table(marked.encode_utf16().flat_map(order).collect()),
            table(source.clone().into())
        );
    }
}
