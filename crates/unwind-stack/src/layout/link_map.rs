//! Finds the modules of a core that lists no files, as qemu-user writes them.
//!
//! The auxiliary vector locates the program. Its `DT_DEBUG` entry leads to the dynamic linker's
//! `r_debug` and the chain of `link_map` entries (`<link.h>`), which locate the libraries.
//! qemu leaves out a first page that holds code, so headers must come from the user's file.

use std::collections::BTreeSet;

use object::elf;
use unwind_core::{Image, Segment};
use unwind_protocol::scenario::MappedModule;

use super::matching::is_executable;
use super::module::{Basis, File, Loaded, PAGE, extent};
use crate::Capture;
use crate::loaded::{self, build_id_in_memory, link_address};

const MAX_LIBRARIES: usize = 8192;
const MAX_DYNAMIC_ENTRIES: u64 = 4096;

pub(super) fn modules(capture: &Capture, files: &[File<'_>]) -> Vec<Loaded> {
    let auxv = &capture.hints.auxv;
    let (Some(entry), Some(headers)) = (auxv.entry, auxv.program_headers) else {
        return Vec::new();
    };
    // The program headers are in the file's first page.
    let start = headers & !(PAGE - 1);
    let image = main_image(files, entry.wrapping_sub(start));
    let segments = match loaded::headers(&capture.memory, start) {
        Some(headers) => headers.segments,
        None => image.map(|image| image.segments.clone()).unwrap_or_default(),
    };
    let bias = start.wrapping_sub(link_address(&segments));
    let code_end =
        capture.region_at(entry).map_or(entry.saturating_add(1), |region| region.range.end);
    let end = image.map_or(code_end, |image| extent(image).end.wrapping_add(bias).max(code_end));
    let path = auxv.program_path.and_then(|address| capture.memory.path(address));
    let mut modules =
        vec![from_auxv(capture, path.unwrap_or_else(|| "the program".into()), start, end)];

    let interpreter = image.and_then(interpreter_path).unwrap_or_else(|| "ld.so".to_owned());
    modules.extend(libraries(capture, &segments, bias, &interpreter).unwrap_or_default());
    if let Some(base) =
        auxv.interpreter.filter(|&base| modules.iter().all(|other| other.module.start != base))
    {
        let end = capture.region_at(base).map_or(base, |region| region.range.end);
        modules.push(from_auxv(capture, interpreter, base, end));
    }
    modules
}

fn from_auxv(capture: &Capture, path: String, start: u64, end: u64) -> Loaded {
    let build_id = build_id_in_memory(&capture.memory, start);
    let module = MappedModule { path, start, end: Some(end), build_id };
    Loaded { module, basis: Basis::Auxv, bias: None, dynamic: None }
}

fn main_image<'a>(files: &[File<'a>], entry_offset: u64) -> Option<&'a Image> {
    let images = || files.iter().map(|(_, program)| &*program.image);
    let starts_there =
        |image: &&Image| image.entry.0.wrapping_sub(link_address(&image.segments)) == entry_offset;
    images().find(starts_there).or_else(|| images().find(|image| is_executable(image)))
}

fn interpreter_path(image: &Image) -> Option<String> {
    let segment = image.segments.iter().find(|segment| segment.kind == elf::PT_INTERP.0)?;
    let bytes = image.read(segment.address, segment.file_size.min(PAGE)).ok()?;
    Some(loaded::path(&bytes))
}

fn libraries(
    capture: &Capture,
    segments: &[Segment],
    bias: u64,
    interpreter: &str,
) -> Option<Vec<Loaded>> {
    let word_size = u64::from(capture.target.address_size);
    let field = |address: u64, index: u64| capture.word(address.checked_add(index * word_size)?);
    let dynamic = segments.iter().find(|segment| segment.kind == elf::PT_DYNAMIC.0)?;
    let own_dynamic = dynamic.address.0.wrapping_add(bias);
    let entries = (0..MAX_DYNAMIC_ENTRIES)
        .map_while(|index| field(own_dynamic, 2 * index).zip(field(own_dynamic, 2 * index + 1)));
    let (_, debug) =
        entries.take_while(|&(tag, _)| tag != 0).find(|&(tag, _)| tag == elf::DT_DEBUG.0 as u64)?;

    let auxv = &capture.hints.auxv;
    let mut seen = BTreeSet::new();
    let chain = std::iter::successors(field(debug, 1), |&link| field(link, 3));
    let chain = chain.take_while(|&link| link != 0 && seen.insert(link)).take(MAX_LIBRARIES);
    let library = |link: u64| {
        let (bias, dynamic) = (field(link, 0)?, field(link, 2)?);
        if dynamic == own_dynamic || Some(bias) == auxv.vdso {
            return None;
        }
        // The dynamic linker's own name lies in the program's first page.
        let name = capture.memory.path(field(link, 1)?);
        let path =
            name.or_else(|| (Some(bias) == auxv.interpreter).then(|| interpreter.to_owned()))?;
        let build_id = build_id_in_memory(&capture.memory, bias);
        Some(Loaded {
            module: MappedModule { path, start: bias, end: Some(dynamic), build_id },
            basis: Basis::LinkMap,
            bias: Some(bias),
            dynamic: Some(dynamic),
        })
    };
    Some(chain.filter_map(library).collect())
}
