//! A gimli reader that fetches a section a page at a time.
//!
//! Debug sections can take gigabytes, of which one frame needs a unit and a few strings.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use gimli::{Error, ReaderOffsetId, Result, RunTimeEndian};
use unwind_core::Program;
use unwind_isa::Endian;
use unwind_protocol::SectionId;

const PAGE: usize = 64 << 10;
/// How many pages of each section are kept.
const SLOTS: usize = 256;

struct Pages {
    program: Arc<Program>,
    section: Option<SectionId>,
    /// Each page has one place here, with its offset.
    cache: RefCell<Vec<(usize, Vec<u8>)>>,
}

#[derive(Clone)]
pub(crate) struct Paged {
    pages: Rc<Pages>,
    start: usize,
    end: usize,
}

impl Paged {
    /// An absent section is empty.
    pub fn new(program: &Arc<Program>, name: &str) -> Self {
        let section = program.image.section_named(name);
        let end = section.map_or(0, |section| usize::try_from(section.size).unwrap_or(usize::MAX));
        let section = section.map(|section| section.id);
        Self {
            pages: Rc::new(Pages { program: program.clone(), section, cache: RefCell::default() }),
            start: 0,
            end,
        }
    }

    fn end_of_input(&self) -> Error {
        Error::UnexpectedEof(ReaderOffsetId(self.start as u64))
    }

    /// Passes on the bytes from `offset` to the end of their page. There is at least one.
    fn with_bytes<T>(&self, offset: usize, look: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let Pages { program, section, cache } = &*self.pages;
        let mut cache = cache.borrow_mut();
        let (image, first) = (&program.image, offset - offset % PAGE);
        if offset >= self.end {
            return Err(self.end_of_input());
        }
        let number = offset / PAGE % SLOTS;
        if cache.get(number).is_none_or(|(start, _)| *start != first) {
            let read = |id| image.read_section(image.section(id), first as u64, PAGE as u64).ok();
            let length = cache.len().max(number + 1);
            cache.resize(length, (usize::MAX, Vec::new()));
            cache[number] = (first, section.and_then(read).unwrap_or_default());
        }
        let (_, page) = &cache[number];
        let bytes = page.get(offset - first..page.len().min(self.end - first));
        bytes.filter(|bytes| !bytes.is_empty()).map(look).ok_or_else(|| self.end_of_input())
    }
}

impl fmt::Debug for Paged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}..{:#x}", self.start, self.end)
    }
}

impl gimli::Reader for Paged {
    type Endian = RunTimeEndian;
    type Offset = usize;

    fn endian(&self) -> RunTimeEndian {
        match self.pages.program.image.target.endian {
            Endian::Little => RunTimeEndian::Little,
            Endian::Big => RunTimeEndian::Big,
        }
    }

    fn len(&self) -> usize {
        self.end - self.start
    }

    fn empty(&mut self) {
        self.start = self.end;
    }

    fn truncate(&mut self, len: usize) -> Result<()> {
        *self = self.clone().split(len)?;
        Ok(())
    }

    fn offset_from(&self, base: &Self) -> usize {
        self.start - base.start
    }

    fn offset_id(&self) -> ReaderOffsetId {
        ReaderOffsetId(self.start as u64)
    }

    fn lookup_offset_id(&self, _: ReaderOffsetId) -> Option<usize> {
        None
    }

    fn find(&self, wanted: u8) -> Result<usize> {
        let mut offset = self.start;
        loop {
            match self.with_bytes(offset, |bytes| {
                bytes.iter().position(|&byte| byte == wanted).ok_or(bytes.len())
            })? {
                Ok(position) => return Ok(offset - self.start + position),
                Err(searched) => offset += searched,
            }
        }
    }

    fn skip(&mut self, len: usize) -> Result<()> {
        if len > self.len() {
            return Err(self.end_of_input());
        }
        self.start += len;
        Ok(())
    }

    #[inline(never)]
    fn split(&mut self, len: usize) -> Result<Self> {
        let start = self.start;
        self.skip(len)?;
        Ok(Self { pages: self.pages.clone(), start, end: self.start })
    }

    fn to_slice(&self) -> Result<Cow<'_, [u8]>> {
        let mut all = Vec::new();
        while all.len() < self.len() {
            self.with_bytes(self.start + all.len(), |bytes| all.extend_from_slice(bytes))?;
        }
        Ok(all.into())
    }

    fn to_string(&self) -> Result<Cow<'_, str>> {
        String::from_utf8(self.to_slice()?.into_owned()).map(Cow::from).map_err(|_| Error::BadUtf8)
    }

    fn to_string_lossy(&self) -> Result<Cow<'_, str>> {
        Ok(String::from_utf8_lossy(&self.to_slice()?).into_owned().into())
    }

    #[inline(never)]
    fn read_slice(&mut self, mut buffer: &mut [u8]) -> Result<()> {
        while !buffer.is_empty() {
            let count = self.with_bytes(self.start, |bytes| {
                let count = bytes.len().min(buffer.len());
                buffer[..count].copy_from_slice(&bytes[..count]);
                count
            })?;
            self.start += count;
            buffer = &mut buffer[count..];
        }
        Ok(())
    }
}
