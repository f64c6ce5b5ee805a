//! Where bytes come from. The core does no I/O of its own.

use std::io;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// A file that can be read at any offset.
pub trait Source: Send + Sync {
    fn len(&self) -> u64;

    /// Fills `buf`, or fails.
    fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<()>;

    /// Whether it is known to differ from when it was opened.
    fn has_changed(&self) -> bool {
        false
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Reads as much of the range as the file has.
    fn read_up_to(&self, offset: u64, len: u64) -> io::Result<Vec<u8>> {
        read_into(self, offset, len, |size| vec![0; size])
    }
}

/// A file's text: UTF-8, or what its byte order mark says.
pub fn decode_text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// The most bytes that one read, one section or one inflated file may take.
pub const MAX_READ: u64 = if usize::BITS == 32 { 1 << 30 } else { 4 << 30 };

/// [`Source::read_up_to`], into memory that `allocate` provides.
pub(crate) fn read_into<B: DerefMut<Target = [u8]>>(
    source: &(impl Source + ?Sized),
    offset: u64,
    len: u64,
    allocate: fn(usize) -> B,
) -> io::Result<B> {
    let len = len.min(source.len().saturating_sub(offset));
    let Some(size) = usize::try_from(len).ok().filter(|_| len <= MAX_READ) else {
        let limit = MAX_READ >> 30;
        return Err(io::Error::other(format!(
            "{len} bytes are more than the limit of {limit} GiB"
        )));
    };
    let mut bytes = allocate(size);
    if size > 0 {
        source.read_at(offset, &mut bytes)?;
    }
    Ok(bytes)
}

impl Source for Vec<u8> {
    fn len(&self) -> u64 {
        self.as_slice().len() as u64
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..));
        let bytes = rest.and_then(|rest| rest.get(..buf.len()));
        buf.copy_from_slice(bytes.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }
}

/// A range of another source, such as a member of an archive.
pub(crate) struct Window {
    whole: Arc<dyn Source>,
    start: u64,
    len: u64,
}

impl Window {
    /// Keeps as much of the range as `whole` has.
    pub fn new(whole: Arc<dyn Source>, start: u64, len: u64) -> Self {
        let len = len.min(whole.len().saturating_sub(start));
        Self { whole, start, len }
    }
}

impl Source for Window {
    fn len(&self) -> u64 {
        self.len
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        if offset.saturating_add(buf.len() as u64) > self.len {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.whole.read_at(self.start + offset, buf)
    }
}

/// A source as a stream, for the crates that want one.
pub struct Stream<S> {
    source: S,
    position: u64,
}

impl<S: Deref<Target: Source>> Stream<S> {
    pub fn new(source: S) -> Self {
        Self { source, position: 0 }
    }

    pub fn buffered(source: S) -> io::BufReader<Self> {
        io::BufReader::with_capacity(1 << 20, Self::new(source))
    }
}

impl<S: Deref<Target: Source>> io::Read for Stream<S> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let left = self.source.len().saturating_sub(self.position);
        let count = usize::try_from(left).map_or(buf.len(), |left| left.min(buf.len()));
        if count > 0 {
            self.source.read_at(self.position, &mut buf[..count])?;
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl<S: Deref<Target: Source>> io::Seek for Stream<S> {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        let position = match to {
            io::SeekFrom::Start(offset) => Some(offset),
            io::SeekFrom::End(offset) => self.source.len().checked_add_signed(offset),
            io::SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
