//! Sparse memory: runs of bytes at addresses, with the user's edits laid over them.
//!
//! A byte that no run holds is unknown. It never reads as zero.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use unwind_isa::Endian;

/// Cheap to clone: runs share their bytes.
#[derive(Clone, Default)]
pub struct Memory {
    /// Disjoint and never empty, by first address.
    runs: BTreeMap<u64, Run>,
    edited: BTreeSet<u64>,
}

#[derive(Clone)]
struct Run {
    source: Arc<[u8]>,
    offset: u64,
    size: u64,
}

impl Memory {
    /// Puts `bytes` at `address`, in place of whatever was there.
    pub fn insert(&mut self, address: u64, bytes: Vec<u8>) {
        let size = bytes.len() as u64;
        self.insert_run(address, Run { source: bytes.into(), offset: 0, size });
    }

    fn insert_run(&mut self, start: u64, mut run: Run) {
        let end = start.saturating_add(run.size);
        run.size = end - start;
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
            filled.copy_from_slice(&run.source[offset as usize..][..filled.len()]);
            (address, buffer) = (address + count, rest);
        }
        Some(())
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
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for (&start, run) in &self.runs {
            match ranges.last_mut() {
                Some(last) if last.end == start => last.end += run.size,
                _ => ranges.push(start..start + run.size),
            }
        }
        ranges
    }

    /// The unbroken stretch of known memory that holds `address`.
    pub fn range_around(&self, address: u64) -> Option<Range<u64>> {
        self.ranges().into_iter().find(|range| range.contains(&address))
    }
}
