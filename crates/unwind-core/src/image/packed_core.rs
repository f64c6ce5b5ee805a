//! A compressed core file, read without holding all of it.
//!
//! Cores are mostly zeros and compress thousands of times over, so no ratio marks a bomb. What is
//! limited is memory. Pages of zeros take none, and once the budget is spent, only what a walk
//! needs is kept: the notes, and each segment's start (an ELF header) and end (a stack's frames).
//! Anything else is inflated again if it is asked for.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use object::elf;

use super::FileKind;
use super::elf::Headers;
use super::inflate::Codec;
use crate::source::Source;

/// The largest core that is inflated.
pub(crate) const MAX_SIZE: u64 = 64 << 30;
const PAGE: u64 = 4096;
/// Bytes kept from the start of the file, and again from the segments' ends.
const BUDGET: u64 = 256 << 20;
const STACK: u64 = 1 << 20;
/// Holds the most program headers that a file header can count.
const HEADERS: u64 = 4 << 20;
/// How much is inflated again at once, and how many such stretches are kept.
const STRETCH: u64 = 8 << 20;
const STRETCHES: usize = 16;

pub(crate) struct PackedCore {
    codec: Codec,
    packed: Arc<dyn Source>,
    kept: Pages,
    /// The latest last.
    stretches: Mutex<VecDeque<Pages>>,
}

impl PackedCore {
    /// `None` if `packed` holds no core. The error is the size of one that is past the limit.
    pub fn open(codec: Codec, packed: &Arc<dyn Source>) -> Option<Result<Self, u64>> {
        Self::with_budget(codec, packed, BUDGET)
    }

    fn with_budget(
        codec: Codec,
        packed: &Arc<dyn Source>,
        budget: u64,
    ) -> Option<Result<Self, u64>> {
        let headers = |size| {
            let mut head = Vec::new();
            // Damage further on does not hide what the file is.
            let _ = codec.pour(&**packed, size, &mut head);
            let head = head.starts_with(&elf::ELFMAG).then(|| Arc::new(head) as Arc<dyn Source>);
            Headers::read(&head?).ok().filter(|headers| headers.kind == FileKind::Core)
        };
        let segments = headers(64).and_then(|_| headers(HEADERS))?.segments;
        let share = (budget / segments.len().max(1) as u64).min(STACK);
        let (mut needed, mut size) = (Vec::new(), HEADERS);
        for segment in &segments {
            let (start, end) = (segment.offset, segment.offset.saturating_add(segment.file_size));
            let head = if segment.is_load() { 2 * PAGE } else { budget };
            needed.push(start..end.min(start.saturating_add(head)));
            needed.push(end.saturating_sub(share).max(start)..end);
            size = size.max(end);
        }
        if size > MAX_SIZE {
            return Some(Err(size));
        }
        // Where the count of segments is at the file's end, none is known yet.
        let size = if segments.is_empty() { MAX_SIZE } else { size + PAGE };
        let mut kept = Pages::new(needed, budget);
        // The core's reader tells of a file that ends early.
        let _ = codec.pour(&**packed, size, &mut kept);
        kept.end_page();
        Some(Ok(Self { codec, packed: packed.clone(), kept, stretches: Mutex::default() }))
    }

    fn read_again(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        let mut stretches = self.stretches.lock().unwrap_or_else(PoisonError::into_inner);
        if stretches.iter().any(|stretch| stretch.read(offset, buf)) {
            return Ok(());
        }
        let start = offset - offset % STRETCH;
        let end = (start + STRETCH).min(self.len());
        let mut stretch = Pages::new(Vec::from_iter(Some(start..end)), 0);
        stretch.spare = STRETCH;
        self.codec.pour(&*self.packed, end, &mut stretch)?;
        stretch.end_page();
        let is_read = stretch.read(offset, buf);
        if stretches.len() == STRETCHES {
            stretches.pop_front();
        }
        stretches.push_back(stretch);
        is_read.then_some(()).ok_or(io::ErrorKind::UnexpectedEof.into())
    }
}

impl Source for PackedCore {
    fn len(&self) -> u64 {
        self.kept.len
    }

    fn read_at(&self, mut offset: u64, mut buf: &mut [u8]) -> io::Result<()> {
        if offset.saturating_add(buf.len() as u64) > self.len() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        while !buf.is_empty() {
            let (part, rest) = buf.split_at_mut(buf.len().min((PAGE - offset % PAGE) as usize));
            if !self.kept.read(offset, part) {
                self.read_again(offset, part)?;
            }
            (offset, buf) = (offset + part.len() as u64, rest);
        }
        Ok(())
    }
}

/// Takes in a file, and keeps some of its pages.
struct Pages {
    /// In order and apart.
    needed: Vec<Range<u64>>,
    /// Bytes left for any page, and then for needed ones.
    free: u64,
    spare: u64,
    /// The offsets of the pages that were kept or are zeros, in order.
    known: Vec<Range<u64>>,
    stored: BTreeMap<u64, Box<[u8]>>,
    page: Vec<u8>,
    len: u64,
}

impl Pages {
    fn new(mut needed: Vec<Range<u64>>, budget: u64) -> Self {
        needed.sort_by_key(|range| range.start);
        needed.dedup_by(|next, last| {
            let overlaps = next.start <= last.end;
            last.end = if overlaps { last.end.max(next.end) } else { last.end };
            overlaps
        });
        let (known, stored, page) = Default::default();
        Self { needed, free: budget, spare: 2 * budget, known, stored, page, len: 0 }
    }

    fn end_page(&mut self) {
        let range = self.len..self.len + self.page.len() as u64;
        let is_zeros = self.page == [0; PAGE as usize][..self.page.len()];
        let cost = if is_zeros { 0 } else { PAGE };
        let purse = match overlaps(&self.needed, &range) {
            true if self.free < PAGE => &mut self.spare,
            _ => &mut self.free,
        };
        if *purse >= PAGE {
            *purse -= cost;
            self.stored.extend((!is_zeros).then(|| (range.start, self.page.as_slice().into())));
            match self.known.last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                _ => self.known.push(range.clone()),
            }
        }
        self.len = range.end;
        self.page.clear();
    }

    /// Fills `buf` from within one page, if that page is known.
    fn read(&self, offset: u64, buf: &mut [u8]) -> bool {
        let end = offset + buf.len() as u64;
        let is_known = end <= self.len && overlaps(&self.known, &(offset..end));
        match self.stored.get(&(offset - offset % PAGE)).filter(|_| is_known) {
            Some(page) => buf.copy_from_slice(&page[(offset % PAGE) as usize..][..buf.len()]),
            None => buf.fill(0),
        }
        is_known
    }
}

fn overlaps(ranges: &[Range<u64>], range: &Range<u64>) -> bool {
    let next = ranges.get(ranges.partition_point(|it| it.end <= range.start));
    next.is_some_and(|next| next.start < range.end)
}

impl Write for Pages {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = bytes.len().min(PAGE as usize - self.page.len());
        self.page.extend_from_slice(&bytes[..count]);
        if self.page.len() == PAGE as usize {
            self.end_page();
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A core of one segment, in which every third page is zeros.
    fn core(size: usize) -> Vec<u8> {
        let filler = |at: usize| if at / 4096 % 3 == 1 { 0 } else { (at / 7 + at / 4099) as u8 };
        let mut bytes: Vec<u8> = (0..size).map(filler).collect();
        bytes[..120].fill(0);
        bytes[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
        (bytes[16], bytes[18], bytes[32], bytes[54], bytes[56], bytes[64]) = (4, 62, 64, 56, 1, 1);
        bytes[96..104].copy_from_slice(&(size as u64).to_le_bytes());
        bytes
    }

    #[test]
    fn every_byte_is_right_though_few_are_kept() {
        let bytes = core(STRETCH as usize + 300_001);
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(&bytes).unwrap();
        let packed: Arc<dyn Source> = Arc::new(packer.finish().unwrap());
        let core = PackedCore::with_budget(Codec::Gzip, &packed, 64 << 10).unwrap().unwrap();
        assert!(core.kept.stored.len() <= 32);
        let tail = bytes.len() - 60_000;
        assert_eq!(core.read_up_to(tail as u64, 1 << 20).unwrap(), bytes[tail..]);
        assert!(core.stretches.lock().unwrap().is_empty(), "a stack's end is at hand");
        assert!(core.read_up_to(0, 1 << 30).unwrap() == bytes);
    }
}
