//! Makes ELF files with a section of our choosing.

use object::{Object, ObjectSection};
use unwind_test_support::fixture_bytes;

/// An x86-64 fixture whose named section has other contents, and claims `size` if that is given.
pub fn with_section(fixture: &str, section: &str, contents: &[u8], size: Option<u64>) -> Vec<u8> {
    replace_section(fixture_bytes(format!("tables/{fixture}")), section, contents, size)
}

/// A file of `count` functions whose names all lie in one run of `length` letters.
pub fn shared_names(count: u64, length: usize) -> Vec<u8> {
    let names = with_section("dwarf/opcodes.elf", ".strtab", &vec![b'a'; length], None);
    let file = object::File::parse(names.as_slice()).unwrap();
    let code = file.section_by_name(".text").unwrap();
    let (section, start) = (code.index().0 as u64, code.address());
    let symbol = |index: u64| [index | 0x12 << 32 | section << 48, start + index / 2, 1];
    let symbols: Vec<u8> = (0..count).flat_map(symbol).flat_map(u64::to_le_bytes).collect();
    replace_section(names, ".symtab", &symbols, None)
}

fn replace_section(
    mut bytes: Vec<u8>,
    section: &str,
    contents: &[u8],
    size: Option<u64>,
) -> Vec<u8> {
    let file = object::File::parse(bytes.as_slice()).unwrap();
    let index = file.sections().find(|one| one.name() == Ok(section)).unwrap().index().0;
    let headers = u64::from_le_bytes(bytes[0x28..0x30].try_into().unwrap()) as usize;
    let offset_and_size = [bytes.len() as u64, size.unwrap_or(contents.len() as u64)];
    let fields = headers + index * 64 + 0x18;
    bytes[fields..fields + 16].copy_from_slice(&offset_and_size.map(u64::to_le_bytes).concat());
    bytes.extend(contents);
    bytes
}

/// An `.eh_frame` of one CIE and `count` FDEs, with these instructions.
pub fn eh_frame(initial: &[u8], instructions: &[u8], count: u64) -> Vec<u8> {
    let entry = |body: Vec<u8>| [&(body.len() as u32).to_le_bytes()[..], &body].concat();
    let mut table = entry([&[0, 0, 0, 0, 1, 0, 1, 0x78, 16, 0x0c, 7, 8], initial].concat());
    for index in 0..count {
        let cie_pointer = (table.len() as u32 + 4).to_le_bytes();
        let range = [0x4000 + (index << 24), 1 << 24].map(u64::to_le_bytes).concat();
        table.extend(entry([&cie_pointer[..], &range, instructions].concat()));
    }
    with_section("dwarf/opcodes.elf", ".eh_frame", &table, None)
}
