//! A section: where it is, and how to get its bytes.

use std::sync::{Arc, OnceLock};

use object::read::elf::CompressionHeader;
use object::{Endianness, elf};
use unwind_isa::{Endian, Target};
use unwind_protocol::{Address, Place, SectionId};

use super::buffer::Buffer;
use super::inflate::Codec;
use crate::source::{Source, Window, read_into};

pub struct Section {
    pub id: SectionId,
    pub name: String,
    /// Zero unless the section is loaded.
    pub address: Address,
    /// The size after decompression.
    pub size: u64,
    /// `sh_type`.
    pub kind: u32,
    /// `sh_flags`.
    pub flags: u64,
    pub(crate) link: u32,
    pub(crate) info: u32,
    pub(crate) alignment: u64,
    pub(crate) storage: Storage,
    pub(crate) cache: OnceLock<Arc<SectionData>>,
}

#[derive(Clone)]
pub(crate) enum Storage {
    /// The file holds no bytes for it.
    Absent,
    Plain(Arc<dyn Source>),
    Compressed(Codec, Arc<dyn Source>),
    /// Its bytes are there but cannot be used, for this reason.
    Unreadable(String),
    /// Only what is in the cache: parts of it, from a link.
    Excerpt,
}

/// A section's bytes, inflated and relocated: all of them, or the parts that a link carries.
#[derive(Debug, Default)]
pub struct SectionData {
    /// Offsets and bytes, in order and apart.
    pub(crate) pieces: Vec<(u64, Buffer)>,
    /// Why some bytes are missing or were left unrelocated.
    pub faults: Vec<String>,
}

impl SectionData {
    pub(crate) fn whole(bytes: impl Into<Buffer>) -> Self {
        Self { pieces: vec![(0, bytes.into())], faults: Vec::new() }
    }

    /// The bytes from `offset` up to the first one that is missing.
    #[inline]
    pub fn from(&self, offset: u64) -> &[u8] {
        let before = match self.pieces[..] {
            [(0, _)] => 1,
            _ => self.pieces.partition_point(|(start, _)| *start <= offset),
        };
        let rest = before.checked_sub(1).and_then(|index| {
            let (start, bytes) = &self.pieces[index];
            bytes.get(usize::try_from(offset - start).ok()?..)
        });
        rest.unwrap_or_default()
    }

    pub fn bytes(&self) -> &[u8] {
        self.from(0)
    }

    /// The NUL-terminated string at `offset`.
    pub(crate) fn string(&self, offset: u64) -> &[u8] {
        let rest = self.from(offset);
        memchr::memchr(0, rest).map_or(rest, |len| &rest[..len])
    }
}

impl Section {
    /// A section that has yet to be given its place in an image.
    pub(crate) fn new(name: &str, address: Address, size: u64, storage: Storage) -> Self {
        Self {
            id: SectionId(0),
            name: name.to_owned(),
            address,
            size,
            kind: elf::SHT_PROGBITS.0,
            flags: elf::SHF_ALLOC.0,
            link: 0,
            info: 0,
            alignment: 1,
            storage,
            cache: OnceLock::new(),
        }
    }

    pub fn is_loaded(&self) -> bool {
        self.flags & elf::SHF_ALLOC.0 != 0
    }

    pub fn is_code(&self) -> bool {
        self.is_loaded() && self.flags & elf::SHF_EXECINSTR.0 != 0
    }

    /// False for `.bss`, and for the code and `.eh_frame` of a separate debug file.
    pub fn has_bytes(&self) -> bool {
        !matches!(self.storage, Storage::Absent)
    }

    pub fn is_compressed(&self) -> bool {
        matches!(self.storage, Storage::Compressed(..))
    }

    /// Whether this holds the stubs that lead into shared libraries.
    pub fn is_plt(&self) -> bool {
        self.is_code()
            && (self.name.starts_with(".plt") || matches!(&*self.name, ".iplt" | ".glink"))
    }

    pub fn end(&self) -> Address {
        self.address.saturating_add(self.size)
    }

    pub fn contains(&self, address: Address) -> bool {
        (self.address..self.end()).contains(&address)
    }

    pub fn place(&self, offset: u64) -> Place {
        Place { section: self.id, offset }
    }

    /// Whether `name` is this section's, counting `.zdebug_x` as `.debug_x`.
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name
            || self
                .name
                .strip_prefix(".zdebug_")
                .is_some_and(|rest| name.strip_prefix(".debug_") == Some(rest))
    }

    /// Reads the compression header, if the section has one, so that `size` is the real one.
    pub(crate) fn read_compression_header(&mut self, target: Target) {
        let flagged = self.flags & elf::SHF_COMPRESSED.0 != 0;
        let Storage::Plain(stored) = &self.storage else { return };
        if !flagged && !self.name.starts_with(".zdebug_") {
            return;
        }
        let head = stored.read_up_to(0, 24).unwrap_or_default();
        let e = if target.endian == Endian::Big { Endianness::Big } else { Endianness::Little };
        let stated = match target.address_size {
            8 => compression::<elf::CompressionHeader64<_>>(e, &head),
            _ => compression::<elf::CompressionHeader32<_>>(e, &head),
        };
        let (codec, size, header_len) = if flagged {
            stated.unwrap_or((Err("its compression header is cut short".to_owned()), 0, 0))
        } else if head.len() >= 12 && head.starts_with(b"ZLIB") {
            (Ok(Codec::Zlib), Endian::Big.read(&head[4..12]), 12)
        } else {
            return;
        };
        self.storage = match codec {
            Ok(codec) => {
                self.size = size;
                let packed = Window::new(Arc::clone(stored), header_len, u64::MAX);
                Storage::Compressed(codec, Arc::new(packed))
            }
            Err(reason) => Storage::Unreadable(reason),
        };
    }

    /// Reads and inflates all that can be read, and says what could not.
    pub(crate) fn load(&self) -> (Buffer, Option<String>) {
        let nothing = |reason| (Vec::new().into(), reason);
        match &self.storage {
            Storage::Absent | Storage::Excerpt => nothing(None),
            Storage::Unreadable(reason) => nothing(Some(reason.clone())),
            Storage::Plain(stored) => match read_into(&**stored, 0, self.size, Buffer::zeroed) {
                Ok(bytes) if (bytes.len() as u64) < self.size => {
                    let (count, size) = (bytes.len(), self.size);
                    let fault = format!("the file is truncated: it has {count} of {size} bytes");
                    (bytes, Some(fault))
                }
                Ok(bytes) => (bytes, None),
                Err(error) => nothing(Some(format!("cannot be read: {error}"))),
            },
            Storage::Compressed(codec, packed) => match codec.inflate(&**packed, Some(self.size)) {
                Ok(inflated) => (inflated.bytes.into(), inflated.failure),
                Err(refusal) => nothing(Some(refusal.to_string())),
            },
        }
    }
}

/// The codec, the size once inflated, and the size of the header itself.
fn compression<H: CompressionHeader>(
    e: H::Endian,
    head: &[u8],
) -> Option<(Result<Codec, String>, u64, u64)> {
    let (header, _) = object::pod::from_bytes::<H>(head).ok()?;
    let codec = match header.ch_type(e) {
        elf::ELFCOMPRESS_ZLIB => Ok(Codec::Zlib),
        elf::ELFCOMPRESS_ZSTD => Ok(Codec::Zstd),
        other => Err(format!("compression type {} is not zlib (1) or zstd (2)", other.0)),
    };
    Some((codec, header.ch_size(e).into(), size_of::<H>() as u64))
}

/// A program header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    /// `p_type`.
    pub kind: u32,
    /// `p_flags`.
    pub flags: u32,
    pub offset: u64,
    pub address: Address,
    pub file_size: u64,
    pub memory_size: u64,
    pub alignment: u64,
}

impl Segment {
    pub fn is_load(&self) -> bool {
        self.kind == elf::PT_LOAD.0
    }

    pub fn is_code(&self) -> bool {
        self.is_load() && self.flags & elf::PF_X.0 != 0
    }
}
