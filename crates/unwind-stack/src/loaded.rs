//! The headers of an ELF file as it lies in dumped memory, where only its first page may be.

use std::sync::Arc;

use object::elf;
use unwind_core::{Headers, Segment, Source, build_id};

use crate::Memory;

/// The headers and the build id are within this many bytes of the start.
const REACH: u64 = 64 << 10;

/// The headers of the image that is loaded at `start`.
pub(crate) fn headers(memory: &Memory, start: u64) -> Option<Headers> {
    let known = memory.ranges_within(start..start.saturating_add(REACH)).first()?.end;
    let bytes =
        memory.bytes(start, known - start).filter(|bytes| bytes.starts_with(&elf::ELFMAG))?;
    let headers = Headers::read(&(Arc::new(bytes) as Arc<dyn Source>)).ok()?;
    (headers.segments.len() as u64 == headers.segment_count).then_some(headers)
}

/// The build id of the image that is loaded at `start`, if its first page was dumped.
pub(crate) fn build_id_in_memory(memory: &Memory, start: u64) -> Option<Vec<u8>> {
    let Headers { target, segments, .. } = headers(memory, start)?;
    let bias = start.wrapping_sub(link_address(&segments));
    segments.iter().filter(|segment| segment.kind == elf::PT_NOTE.0).take(8).find_map(|segment| {
        let notes =
            memory.bytes(bias.wrapping_add(segment.address.0), segment.file_size.min(4096))?;
        build_id(target, segment.alignment, &notes)
    })
}

/// The address that the linker gave to the file's first byte.
pub(crate) fn link_address(segments: &[Segment]) -> u64 {
    let first = segments.iter().find(|segment| segment.is_load());
    first.map_or(0, |segment| segment.address.0.saturating_sub(segment.offset))
}

/// A path, up to its NUL.
pub(crate) fn path(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}
