//! Files and texts for the tests.

use std::path::Path;

use crate::state::effect::NamedFile;

/// In `case.elf` of this case, the CFA is rsp+16 here, with the return address at CFA-8.
pub const SCRAMBLE: (&str, u64) = ("cases/register-expressions/case.elf", 0x4000d7);
pub const IN_START: u64 = 0x4000b1;
pub const STACK: u64 = 0x7ffc_0000;

pub fn bytes(path: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(path))
        .unwrap()
}

/// A file under `tests/fixtures`, by another name.
pub fn file(name: &str, path: &str) -> NamedFile {
    NamedFile::new(name, bytes(path))
}

/// What gdb prints for a program stopped at `pc`, with these words from the stack pointer up.
pub fn dump(pc: u64, words: &[u64]) -> String {
    let line =
        |(index, word): (usize, &u64)| format!("{:#x}:\t{word:#018x}\n", STACK + 8 * index as u64);
    let memory: String = words.iter().enumerate().map(line).collect();
    format!("rsp {STACK:#x}\nrip {pc:#x}\n{memory}")
}

/// A function called `name`, which pushes one register.
pub fn source(name: &str) -> String {
    format!(
        "{name}:\n\t.cfi_startproc\n\tpush %rbx\n\t.cfi_def_cfa_offset 16\n\tpop %rbx\n\
         \t.cfi_def_cfa_offset 8\n\tret\n\t.cfi_endproc\n"
    )
}

/// An x86-64 core with no memory, whose threads 1 and 2 are both stopped at `pc`.
pub fn core_of_two_threads(pc: u64) -> NamedFile {
    fn put(bytes: &mut [u8], at: usize, value: &[u8]) {
        bytes[at..][..value.len()].copy_from_slice(value);
    }
    // The offsets are those of `struct elf_prstatus`, after the note's header and name.
    let note = |thread: u32| {
        let mut note = vec![0; 20 + 336];
        put(&mut note, 0, b"\x05\0\0\0\x50\x01\0\0\x01\0\0\0CORE");
        put(&mut note, 20 + 32, &thread.to_le_bytes());
        put(&mut note, 20 + 112 + 16 * 8, &pc.to_le_bytes());
        put(&mut note, 20 + 112 + 19 * 8, &(STACK * u64::from(thread)).to_le_bytes());
        note
    };
    let notes = [note(1), note(2)].concat();

    let mut headers = vec![0; 64 + 56];
    put(&mut headers, 0, b"\x7fELF\x02\x01\x01");
    put(&mut headers, 16, &[4, 0, 62, 0, 1]);
    put(&mut headers, 32, &[64]);
    put(&mut headers, 52, &[64, 0, 56, 0, 1]);
    put(&mut headers, 64, &[4]);
    put(&mut headers, 64 + 8, &[120]);
    put(&mut headers, 64 + 32, &notes.len().to_le_bytes());
    put(&mut headers, 64 + 48, &[4]);
    NamedFile::new("core", [headers, notes].concat())
}
