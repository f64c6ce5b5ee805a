//! A run's memory: the pages that it has touched, over what was there at the start.
//!
//! A copy shares its pages, so keeping one costs only what is written afterwards.

mod backdrop;
mod page;
mod unlinked;

use std::io;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use unwind_core::Source;
use unwind_isa::Endian;
use unwind_isa::exact::{Bus, Value};

pub(crate) use self::backdrop::{Backdrop, CANARY};
pub(crate) use self::page::PAGE;
use self::page::{Access, Page};

/// The most bytes that a run may touch.
pub(crate) const MEMORY_LIMIT: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Unmapped(u64),
    ReadOnly(u64),
}

#[derive(Clone)]
pub(crate) struct Memory {
    /// By first address.
    pages: Arc<FxHashMap<u64, Arc<Page>>>,
    /// Stretches too large to touch, which calls have made unknown, and why.
    forgotten: Vec<(Range<u64>, u32)>,
    backdrop: Arc<Backdrop>,
    is_big_endian: bool,
    /// What has been stored since this was last cleared, with the sizes.
    pub stores: Vec<(u64, u8)>,
    pub fault: Option<Fault>,
}

impl Memory {
    pub fn new(backdrop: Arc<Backdrop>) -> Self {
        let is_big_endian = backdrop.target.endian == Endian::Big;
        let (pages, forgotten, stores) = Default::default();
        Self { pages, forgotten, backdrop, is_big_endian, stores, fault: None }
    }

    pub fn is_full(&self) -> bool {
        self.pages.len() as u64 * PAGE > MEMORY_LIMIT
    }

    pub fn is_touched(&self, address: u64) -> bool {
        self.pages.contains_key(&(address - address % PAGE))
    }

    /// The first address of each page.
    pub fn touched(&self) -> impl Iterator<Item = u64> {
        self.pages.keys().copied()
    }

    fn untouched(&self, start: u64) -> Page {
        let mut page = self.backdrop.page(start);
        self.forgotten.iter().for_each(|(range, why)| page.forget(start, range.clone(), *why));
        page
    }

    #[inline]
    fn page_mut(&mut self, start: u64) -> &mut Page {
        let new = (!self.pages.contains_key(&start)).then(|| Arc::new(self.untouched(start)));
        let page = Arc::make_mut(&mut self.pages).entry(start);
        Arc::make_mut(page.or_insert_with(|| new.expect("it was made for want of one")))
    }

    #[inline]
    fn in_order(&self, value: Value, size: u8) -> Value {
        if self.is_big_endian { value.bytes_reversed(8 * u32::from(size)) } else { value }
    }

    /// Reads without touching a page, and never faults.
    #[inline]
    pub fn peek(&self, address: u64, size: u8) -> Value {
        let (at, count) = ((address % PAGE) as usize, usize::from(size));
        let read = |address: u64, count| {
            let (start, at) = (address - address % PAGE, (address % PAGE) as usize);
            match self.pages.get(&start) {
                Some(page) => page.read(at, count),
                None => self.untouched(start).read(at, count),
            }
        };
        let first = count.min(PAGE as usize - at);
        let mut value = read(address, first);
        if first < count {
            value = value
                | read(address.wrapping_add(first as u64), count - first) << (8 * first as u32);
        }
        self.in_order(value, size)
    }

    /// Writes whatever the page allows, as a debugger does, and says what it allows.
    #[inline]
    fn write(&mut self, address: u64, size: u8, value: Value) -> Access {
        let (at, value) = ((address % PAGE) as usize, self.in_order(value, size));
        let first = usize::from(size).min(PAGE as usize - at);
        if first < size.into() {
            let rest = value >> (8 * first as u32);
            self.page_mut(address.wrapping_add(first as u64)).write(
                0,
                usize::from(size) - first,
                rest,
            );
        }
        self.stores.push((address, size));
        let page = self.page_mut(address - at as u64);
        page.write(at, first, value);
        page.access
    }

    pub fn poke(&mut self, address: u64, size: u8, value: Value) {
        self.write(address, size, value);
    }

    pub fn forget(&mut self, range: Range<u64>, why: u32) {
        const TOUCHED_AT_MOST: u64 = 64 * PAGE;
        let first = range.start - range.start % PAGE;
        let starts: Vec<u64> = if range.end.saturating_sub(range.start) <= TOUCHED_AT_MOST {
            (first..range.end).step_by(PAGE as usize).collect()
        } else {
            self.forgotten.retain(|(old, _)| old.start < range.start || old.end > range.end);
            self.forgotten.push((range.clone(), why));
            self.pages.keys().copied().filter(|start| (first..range.end).contains(start)).collect()
        };
        starts.into_iter().for_each(|start| self.page_mut(start).forget(start, range.clone(), why));
    }
}

impl Bus for Memory {
    #[inline]
    fn load(&mut self, address: u64, size: u8) -> Value {
        let (start, at) = (address - address % PAGE, (address % PAGE) as usize);
        match self.pages.get(&start) {
            Some(page)
                if page.access != Access::None && at + usize::from(size) <= PAGE as usize =>
            {
                return self.in_order(page.read(at, size.into()), size);
            }
            _ => {}
        }
        if self.page_mut(start).access == Access::None {
            self.fault.get_or_insert(Fault::Unmapped(address));
        }
        self.peek(address, size)
    }

    #[inline]
    fn store(&mut self, address: u64, size: u8, value: Value) {
        let fault = match self.write(address, size, value) {
            Access::Any | Access::Forgetful => return,
            Access::ReadOnly => Fault::ReadOnly(address),
            Access::None => Fault::Unmapped(address),
        };
        self.fault.get_or_insert(fault);
    }
}

/// The whole address space, for the walker.
impl Source for Memory {
    fn len(&self) -> u64 {
        u64::MAX
    }

    fn read_at(&self, address: u64, buffer: &mut [u8]) -> io::Result<()> {
        for (chunk, offset) in buffer.chunks_mut(8).zip((0..).step_by(8)) {
            let value = self.peek(address.wrapping_add(offset), chunk.len() as u8).get();
            self.backdrop.target.endian.write(value.ok_or(io::ErrorKind::NotFound)?, chunk);
        }
        Ok(())
    }
}
