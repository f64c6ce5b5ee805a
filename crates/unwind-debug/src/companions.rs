//! The other files that debug info refers to: dwz's shared file, split DWARF, and the sources.

use std::convert::Infallible;
use std::sync::Arc;

use gimli::{Dwarf, DwarfPackage, DwoId, SectionId};
use unwind_core::Program;

use crate::paged::Paged;

/// The files that the user has given.
pub trait Companions {
    fn with_build_id(&self, id: &[u8]) -> Option<Arc<Program>>;
    /// The ELF files whose name is the last part of `path`, the likeliest first.
    fn named(&self, path: &str) -> Vec<Arc<Program>>;
    /// The `.dwp` files.
    fn packages(&self) -> Vec<Arc<Program>>;
    fn text(&self, path: &str) -> Option<String>;
}

pub(crate) fn load(program: &Arc<Program>, name: fn(SectionId) -> &'static str) -> Dwarf<Paged> {
    let Ok(dwarf) = Dwarf::load(|id| Ok::<_, Infallible>(Paged::new(program, name(id))));
    dwarf
}

fn split_name(id: SectionId) -> &'static str {
    id.dwo_name().unwrap_or("no such section")
}

/// The path of the file that holds what a program's debug info shares with others, and its build id.
pub(crate) fn supplement_of(program: &Program) -> Option<(String, Option<Vec<u8>>)> {
    const MAX_SIZE: u64 = 8 << 10;
    let image = &program.image;
    let read = |name| image.read_section(image.section_named(name)?, 0, MAX_SIZE).ok();
    // DWARF 5's form starts with a version and a flag, and ends with a checksum.
    let standard =
        || Some((read(".debug_sup").filter(|it| it.get(2) == Some(&0))?.split_off(3), false));
    let (bytes, has_id) = read(".gnu_debugaltlink").map(|it| (it, true)).or_else(standard)?;
    let (path, id) = bytes.split_at(bytes.iter().position(|&byte| byte == 0)?);
    Some((String::from_utf8_lossy(path).into_owned(), has_id.then(|| id[1..].to_vec())))
}

/// The sections that may hold the split unit with that id.
pub(crate) fn split_sections(
    companions: &dyn Companions,
    parent: &Dwarf<Paged>,
    id: DwoId,
    path: &str,
) -> impl Iterator<Item = Dwarf<Paged>> {
    let own = companions.named(path).into_iter().map(move |file| {
        let mut dwarf = load(&file, split_name);
        dwarf.make_dwo(parent);
        dwarf
    });
    let packed = std::iter::once_with(|| companions.packages()).flatten().filter_map(move |file| {
        let section = |id| Ok::<_, gimli::Error>(Paged::new(&file, split_name(id)));
        let package = DwarfPackage::load(section, section(SectionId::DebugAddr).ok()?).ok()?;
        package.find_cu(id, parent).ok()?
    });
    own.chain(packed)
}
