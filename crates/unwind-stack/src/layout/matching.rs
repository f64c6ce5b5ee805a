//! Decides which of the user's files each loaded module is, and whether it is the same build.

use object::elf;
use unwind_core::{FileKind, Image, Program, Segment};
use unwind_protocol::scenario::MappedModule;
use unwind_protocol::{file_name, hex_bytes};

use super::module::{Basis, File, Loaded, PAGE};
use crate::Capture;
use crate::loaded::link_address;

use crate::mappings::{Mapping, VDSO};

/// The most load addresses that are tried against the mappings of one module.
const MAX_CANDIDATES: usize = 16;

type Evidence<'a> = &'a dyn Fn(&Loaded, &Program) -> bool;

/// For each loaded module, the position of its file. Stronger evidence is used up first.
pub(super) fn pair(capture: &Capture, loaded: &[Loaded], files: &[File<'_>]) -> Vec<Option<usize>> {
    let entry = capture.hints.auxv.entry;
    let is_main = |loaded: &Loaded| {
        let module = &loaded.module;
        entry.is_some_and(|entry| (module.start..module.end.unwrap_or(0)).contains(&entry))
    };
    let name = |loaded: &Loaded| file_name(&loaded.module.path).to_ascii_lowercase();
    let own_name = |program: &Program| file_name(&program.name).to_ascii_lowercase();
    let fits = |loaded: &Loaded, Program { image, .. }: &Program| {
        difference(capture, loaded, image, bias(capture, loaded, image)).is_none()
    };
    let tests: [Evidence<'_>; 7] = [
        &|loaded, program| {
            loaded.module.build_id.is_some() && loaded.module.build_id == program.image.build_id
        },
        &|loaded, program| name(loaded) == own_name(program) && fits(loaded, program),
        &|loaded, program| is_main(loaded) && fits(loaded, program),
        &|loaded, program| name(loaded) == own_name(program),
        &|loaded, program| stem(&name(loaded)) == stem(&own_name(program)),
        &|loaded, program| loaded.dynamic.is_some() && fits(loaded, program),
        &|loaded, program| is_main(loaded) && is_executable(&program.image),
    ];
    let mut paired = vec![None; loaded.len()];
    for (rank, test) in tests.into_iter().enumerate() {
        for (position, loaded) in loaded.iter().enumerate() {
            if paired[position].is_none() && (rank == 0 || loaded.module.path != VDSO) {
                // One file can be loaded twice, but only a build id or a name can show that.
                let is_free = |file: usize| rank < 2 || !paired.contains(&Some(file));
                let found =
                    files.iter().find(|&&(file, program)| test(loaded, program) && is_free(file));
                paired[position] = found.map(|&(file, _)| file);
            }
        }
    }
    paired
}

/// A name without its version or wrapping: `libc.so.6`, `libc-2.31.so` and `libc.so.6.xz` agree.
pub(super) fn stem(name: &str) -> &str {
    match name.split_once(".so") {
        Some((stem, _)) => {
            match stem.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').strip_suffix('-')
            {
                Some(unversioned) if stem[unversioned.len()..].contains('.') => unversioned,
                _ => stem,
            }
        }
        None => [".gz", ".xz", ".zst", ".debug", ".ko"]
            .iter()
            .fold(name, |name, end| name.trim_end_matches(end)),
    }
}

/// The C library has an interpreter too, so that it can be run.
pub(super) fn is_executable(image: &Image) -> bool {
    let has_interpreter = image.segments.iter().any(|segment| segment.kind == elf::PT_INTERP.0);
    let is_c_library = || image.symbols.named("gnu_get_libc_version").next().is_some();
    image.kind == FileKind::Executable || has_interpreter && !is_c_library()
}

pub(super) fn bias(capture: &Capture, loaded: &Loaded, image: &Image) -> u64 {
    let MappedModule { start, end, .. } = loaded.module;
    let by_start = start.wrapping_sub(link_address(&image.segments));
    if image.kind == FileKind::Executable && (image.segments.is_empty() || by_start < PAGE) {
        return 0;
    }
    // gdb's list of libraries gives the bounds of `.text`.
    let text = image.section_named(".text").filter(|text| end == start.checked_add(text.size));
    let by_text = text
        .filter(|_| loaded.basis == Basis::ImageList)
        .map(|text| start.wrapping_sub(text.address.0));
    let by_mappings = || {
        let mappings = own_mappings(capture, loaded)
            .filter(|it| Some(it.range.start) < end && start <= it.range.start);
        // Data can be a view of the file, which may fit a load that is not there.
        let mut mappings = Vec::from_iter(mappings);
        mappings.sort_by_key(|it| it.is_executable != Some(true));
        let segments = |mapping: &Mapping| {
            let (at, mapping) = (mapping.range.start, mapping.clone());
            let fits = move |segment: &&Segment| {
                let is_same_kind =
                    mapping.is_executable.is_none_or(|is_code| is_code == segment.is_code());
                segment.is_load() && is_same_kind && segment.offset & !(PAGE - 1) == mapping.offset
            };
            image
                .segments
                .iter()
                .filter(fits)
                .map(move |segment| at.wrapping_sub(segment.address.0 & !(PAGE - 1)))
        };
        let mut candidates = mappings.into_iter().flat_map(segments).take(MAX_CANDIDATES);
        candidates.find(|&bias| !contradicts_mappings(capture, loaded, image, bias))
    };
    loaded.bias.or(by_text).or_else(by_mappings).unwrap_or(by_start)
}

fn own_mappings<'a>(capture: &'a Capture, loaded: &'a Loaded) -> impl Iterator<Item = &'a Mapping> {
    capture.hints.mappings.iter().filter(|mapping| mapping.file() == loaded.module.path)
}

/// Whether a segment would lie where another part of the file is mapped, or code where none can run.
pub(super) fn contradicts_mappings(
    capture: &Capture,
    loaded: &Loaded,
    image: &Image,
    bias: u64,
) -> bool {
    image.segments.iter().filter(|segment| segment.is_load() && segment.file_size > 0).any(
        |segment| {
            let address = segment.address.0.wrapping_add(bias);
            own_mappings(capture, loaded).find(|it| it.range.contains(&address)).is_some_and(|it| {
                it.offset.wrapping_add(address - it.range.start) != segment.offset
                    || segment.is_code() && it.is_executable == Some(false)
            })
        },
    )
}

/// What shows that `image` is not the build that was running, if anything does.
pub(super) fn difference(
    capture: &Capture,
    loaded: &Loaded,
    image: &Image,
    bias: u64,
) -> Option<String> {
    let module = &loaded.module;
    if let (Some(ran), Some(given)) = (&module.build_id, &image.build_id) {
        let (ran_hex, given_hex) = (hex_bytes(ran), hex_bytes(given));
        return (ran != given).then(|| format!("its build id is {given_hex}, not {ran_hex}"));
    }
    let range = module.start..module.end.unwrap_or(0);
    let entry = capture.hints.auxv.entry.filter(|entry| range.contains(entry));
    let dynamic = image.segments.iter().find(|segment| segment.kind == elf::PT_DYNAMIC.0);
    let landmarks = [
        ("entry point", entry, Some(image.entry)),
        ("dynamic section", loaded.dynamic, dynamic.map(|segment| segment.address)),
    ];
    landmarks
        .into_iter()
        .find_map(|(landmark, ran, given)| {
            let (ran, given) = (ran?, given.map(|given| given.0.wrapping_add(bias)));
            (Some(ran) != given).then(|| format!("its {landmark} is not at {ran:#x}"))
        })
        .or_else(|| {
            let is_misplaced = loaded.basis == Basis::ImageList && !bias.is_multiple_of(PAGE);
            (is_misplaced || contradicts_mappings(capture, loaded, image, bias))
                .then(|| "its code and data do not lie where the listed ones did".to_owned())
        })
}

#[cfg(test)]
mod tests {
    use super::stem;

    #[test]
    fn a_stem_drops_versions_and_wrappers_only() {
        let cases = [
            ("libc.so.6", "libc"),
            ("libc-2.31.so", "libc"),
            ("libstdc++.so.6.0.30", "libstdc++"),
            ("ld-linux-x86-64.so.2", "ld-linux-x86-64"),
            ("libpcre2-8.so.0", "libpcre2-8"),
            ("server.xz", "server"),
        ];
        for (name, expected) in cases {
            assert_eq!(stem(name), expected);
        }
    }
}
