//! Sparse memory: runs of bytes at addresses, with the user's edits laid over them.
//!
//! A byte that no run holds is unknown. It never reads as zero.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use unwind_core::Source;
use unwind_isa::Endian;

/// The most that `bytes` returns, so that a damaged length cannot exhaust memory.
const MAX_COPY: u64 = 64 << 20;

/// Cheap to clone: runs share their bytes.
#[derive(Clone, Default)]
pub struct Memory {
    /// Disjoint and never empty, by first address.
    runs: BTreeMap<u64, Run>,
    edited: BTreeSet<u64>,
}

#[derive(Clone)]
struct Run {
    source: Arc<dyn Source>,
    offset: u64,
    size: u64,
}

impl Memory {
    /// All of an address space, in which a read fails where a byte is unknown.
    pub fn of(space: Arc<dyn Source>) -> Self {
        let mut memory = Self::default();
        memory.map(0, space, 0, u64::MAX);
        memory
    }

    /// Puts `bytes` at `address`, in place of whatever was there.
    pub fn insert(&mut self, address: u64, bytes: Vec<u8>) {
        let size = bytes.len() as u64;
        self.map(address, Arc::new(bytes), 0, size);
    }

    /// Puts part of a file at `start`, without reading it.
    pub(crate) fn map(&mut self, start: u64, source: Arc<dyn Source>, offset: u64, size: u64) {
        let end = start.saturating_add(size);
        let run = Run { source, offset, size: end - start };
        if run.size == 0 {
            return;
        }
        self.split_at(start);
        self.split_at(end);
        while let Some((&covered, _)) = self.runs.range(start..end).next() {
            self.runs.remove(&covered);
        }
        self.runs.insert(start, run);
    }

    fn split_at(&mut self, address: u64) {
        let Some((&start, run)) = self.runs.range_mut(..address).next_back() else { return };
        let kept = address - start;
        if kept < run.size {
            let offset = run.offset.saturating_add(kept);
            let rest = Run { source: run.source.clone(), offset, size: run.size - kept };
            run.size = kept;
            self.runs.insert(address, rest);
        }
    }

    pub(crate) fn edit(&mut self, address: u64, bytes: Vec<u8>) {
        self.edited.extend(address..address.saturating_add(bytes.len() as u64));
        self.insert(address, bytes);
    }

    /// Whether the user changed any of these bytes.
    pub fn is_edited(&self, address: u64, size: u64) -> bool {
        self.edited.range(address..address.saturating_add(size)).next().is_some()
    }

    /// Fills the whole of `buffer`, or returns `None` if any byte is unknown.
    pub fn read(&self, mut address: u64, mut buffer: &mut [u8]) -> Option<()> {
        while !buffer.is_empty() {
            let (start, run) = self.run_at(address)?;
            let skipped = address - start;
            let count = (run.size - skipped).min(buffer.len() as u64);
            let (filled, rest) = buffer.split_at_mut(count as usize);
            let offset = run.offset.checked_add(skipped)?;
            run.source.read_at(offset, filled).ok()?;
            (address, buffer) = (address + count, rest);
        }
        Some(())
    }

    pub fn bytes(&self, address: u64, size: u64) -> Option<Vec<u8>> {
        let mut bytes = vec![0; (size <= MAX_COPY).then_some(size as usize)?];
        self.read(address, &mut bytes).map(|()| bytes)
    }

    /// The NUL-terminated path at `address`.
    pub(crate) fn path(&self, address: u64) -> Option<String> {
        let (start, run) = self.run_at(address)?;
        let bytes = self
            .bytes(address, 4096)
            .or_else(|| self.bytes(address, start + run.size - address))?;
        let path = std::ffi::CStr::from_bytes_until_nul(&bytes).ok()?;
        Some(path.to_string_lossy().into_owned())
    }

    /// Reads an unsigned integer of at most eight bytes.
    pub fn integer(&self, address: u64, size: u8, endian: Endian) -> Option<u64> {
        let mut bytes = [0; 8];
        let bytes = bytes.get_mut(..usize::from(size))?;
        self.read(address, bytes)?;
        Some(endian.read(bytes))
    }

    fn run_at(&self, address: u64) -> Option<(u64, &Run)> {
        let (&start, run) = self.runs.range(..=address).next_back()?;
        (address - start < run.size).then_some((start, run))
    }

    /// The unbroken stretches of known memory, lowest first.
    pub fn ranges(&self) -> Vec<Range<u64>> {
        self.ranges_within(0..u64::MAX)
    }

    pub fn ranges_within(&self, bounds: Range<u64>) -> Vec<Range<u64>> {
        let first = self.run_at(bounds.start).map_or(bounds.start, |(start, _)| start);
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for (&start, run) in self.runs.range(first..bounds.end.max(first)) {
            let range = start.max(bounds.start)..(start + run.size).min(bounds.end);
            match ranges.last_mut() {
                _ if range.is_empty() => {}
                Some(last) if last.end == range.start => last.end = range.end,
                _ => ranges.push(range),
            }
        }
        ranges
    }

    /// The unbroken stretch of known memory that holds `address`.
    pub fn range_around(&self, address: u64) -> Option<Range<u64>> {
        let (start, run) = self.run_at(address)?;
        let mut range = start..start + run.size;
        while let Some((earlier, _)) = range.start.checked_sub(1).and_then(|last| self.run_at(last))
        {
            range.start = earlier;
        }
        while let Some(later) = self.runs.get(&range.end) {
            range.end += later.size;
        }
        Some(range)
    }
}
