//! The ELF header, program headers and notes, read from a core file or from dumped memory.
//!
//! In memory only an image's first page may be present, so nothing here needs a whole file.

use object::elf;
use unwind_core::Segment;
use unwind_isa::{Endian, Target};
use unwind_protocol::Address;

use crate::{Memory, StackError};

const MAX_SEGMENTS: u64 = 1 << 20;
/// In `e_phnum`: the count is in the first section header.
const EXTENDED_COUNT: u64 = 0xffff;

/// A structure's bytes, read in a target's byte order.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a> {
    pub bytes: &'a [u8],
    pub target: Target,
}

impl Fields<'_> {
    pub fn integer(self, offset: usize, size: usize) -> Option<u64> {
        Some(self.target.endian.read(self.bytes.get(offset..)?.get(..size)?))
    }

    pub fn word_size(self) -> usize {
        self.target.address_size.into()
    }

    pub fn word(self, index: usize) -> Option<u64> {
        self.integer(index.checked_mul(self.word_size())?, self.word_size())
    }

    /// Chooses between a field's offsets in the 32-bit and the 64-bit layout.
    pub fn by_class(self, narrow: usize, wide: usize) -> usize {
        if self.word_size() == 4 { narrow } else { wide }
    }
}

pub(crate) struct Headers {
    pub target: Target,
    pub is_core: bool,
    pub segments: Vec<Segment>,
}

impl Headers {
    /// `read` gives the bytes of an offset and a length: all of them, or none.
    pub fn read(read: impl Fn(u64, u64) -> Option<Vec<u8>>) -> Result<Self, StackError> {
        if read(0, 4).as_deref() != Some(&elf::ELFMAG) {
            return Err(StackError::NotCore);
        }
        let cut = || StackError::TruncatedHeaders;
        let bytes = read(0, 64).ok_or_else(cut)?;
        let endian = if bytes[5] == 2 { Endian::Big } else { Endian::Little };
        let is_64 = bytes[4] == 2;
        let field = |offset: usize, size: usize| endian.read(&bytes[offset..offset + size]);
        let word = if is_64 { 8 } else { 4 };
        let flags = field(24 + 3 * word, 4) as u32;
        let target = Target::from_elf(field(18, 2) as u16, is_64, endian, flags);
        let mut count = field(32 + 3 * word, 2);
        if count == EXTENDED_COUNT {
            let info = field(24 + 2 * word, word).saturating_add(if is_64 { 44 } else { 28 });
            count = endian.read(&read(info, 4).ok_or_else(cut)?);
        }
        if count > MAX_SEGMENTS {
            return Err(StackError::TooManySegments(count, MAX_SEGMENTS));
        }
        let size = if is_64 { 56 } else { 32 };
        let table = read(field(24 + word, word), count * size).ok_or_else(cut)?;
        let segments =
            table.chunks(size as usize).filter_map(|bytes| segment(Fields { bytes, target }));
        Ok(Self { target, is_core: field(16, 2) == 4, segments: segments.collect() })
    }

    /// The headers of the image that is loaded at `start`.
    pub fn in_memory(memory: &Memory, start: u64) -> Option<Self> {
        Self::read(|offset, size| memory.bytes(start.checked_add(offset)?, size)).ok()
    }
}

fn segment(fields: Fields<'_>) -> Option<Segment> {
    Some(Segment {
        kind: fields.integer(0, 4)? as u32,
        flags: fields.integer(fields.by_class(24, 4), 4)? as u32,
        offset: fields.word(1)?,
        address: Address(fields.word(2)?),
        file_size: fields.word(4)?,
        memory_size: fields.word(5)?,
        alignment: fields.word(fields.by_class(7, 6))?,
    })
}

pub(crate) struct ElfNote<'a> {
    pub owner: &'a [u8],
    pub kind: u32,
    pub body: Fields<'a>,
}

/// The notes up to the first that is cut short. Core files pad to four bytes even in ELF64.
pub(crate) fn notes(mut rest: Fields<'_>) -> impl Iterator<Item = ElfNote<'_>> {
    std::iter::from_fn(move || {
        let (name_size, size) = (rest.integer(0, 4)? as usize, rest.integer(4, 4)? as usize);
        let kind = rest.integer(8, 4)? as u32;
        let (name, after) =
            rest.bytes[12..].split_at_checked(name_size.checked_next_multiple_of(4)?)?;
        let body = Fields { bytes: after.get(..size)?, ..rest };
        rest.bytes = after.get(size.next_multiple_of(4)..).unwrap_or_default();
        Some(ElfNote { owner: until_nul(name), kind, body })
    })
}

pub(crate) fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// The build id of the image that is loaded at `start`, if its first page was dumped.
pub(crate) fn build_id_in_memory(memory: &Memory, start: u64) -> Option<Vec<u8>> {
    const NT_GNU_BUILD_ID: u32 = 3;
    let Headers { target, segments, .. } = Headers::in_memory(memory, start)?;
    let bias = start.wrapping_sub(link_address(&segments));
    segments.iter().filter(|segment| segment.kind == elf::PT_NOTE.0).take(8).find_map(|segment| {
        let bytes =
            memory.bytes(bias.wrapping_add(segment.address.0), segment.file_size.min(4096))?;
        let mut notes = notes(Fields { bytes: &bytes, target });
        let note = notes.find(|note| note.owner == b"GNU" && note.kind == NT_GNU_BUILD_ID)?;
        Some(note.body.bytes.to_vec())
    })
}

/// The address that the linker gave to the file's first byte.
pub(crate) fn link_address(segments: &[Segment]) -> u64 {
    let first = segments.iter().find(|segment| segment.is_load());
    first.map_or(0, |segment| segment.address.0.saturating_sub(segment.offset))
}
