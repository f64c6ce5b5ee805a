//! Memory for a section's bytes.

use std::ops::{Deref, DerefMut};

#[derive(Debug)]
pub(crate) enum Buffer {
    Heap(Vec<u8>),
    /// With the length in use. Faulting in small pages takes longer than filling them.
    #[cfg(target_os = "linux")]
    HugePages(memmap2::MmapMut, usize),
}

impl Buffer {
    pub fn zeroed(len: usize) -> Self {
        #[cfg(target_os = "linux")]
        {
            const HUGE_PAGE: usize = 2 << 20;
            if len >= HUGE_PAGE / 2
                && let Ok(pages) = memmap2::MmapMut::map_anon(len.next_multiple_of(HUGE_PAGE))
                && pages.advise(memmap2::Advice::HugePage).is_ok()
            {
                return Self::HugePages(pages, len);
            }
        }
        Self::Heap(vec![0; len])
    }
}

impl From<Vec<u8>> for Buffer {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Heap(bytes)
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Heap(bytes) => bytes,
            #[cfg(target_os = "linux")]
            Self::HugePages(pages, len) => &pages[..*len],
        }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Heap(bytes) => bytes,
            #[cfg(target_os = "linux")]
            Self::HugePages(pages, len) => &mut pages[..*len],
        }
    }
}
