//! A few bytes of memory, each bit of which is known or unknown.

use std::ops::Range;

use unwind_isa::exact::Value;

pub(crate) const PAGE: u64 = 256;
/// Eight more, so that any access within the page can read a whole word.
const ROOM: usize = PAGE as usize + 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Any,
    ReadOnly,
    /// What is stored is not kept.
    Forgetful,
    /// Nothing is mapped near address 0.
    None,
}

#[derive(Clone)]
pub(crate) struct Page {
    bits: [u8; ROOM],
    unknown: [u8; ROOM],
    /// Why each eight bytes are not all known.
    whys: [u32; ROOM / 8],
    pub access: Access,
}

fn word(bytes: &[u8; ROOM], at: usize) -> u64 {
    bytes[at..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word))
}

impl Page {
    pub fn unknown(why: u32) -> Self {
        Self { bits: [0; ROOM], unknown: [0xff; ROOM], whys: [why; ROOM / 8], access: Access::Any }
    }

    /// The lowest address gives the lowest bits.
    #[inline]
    pub fn read(&self, at: usize, size: usize) -> Value {
        let unknown = word(&self.unknown, at);
        let why = self.whys[(at + (unknown.trailing_zeros() as usize / 8).min(7)) / 8];
        Value::new(word(&self.bits, at), unknown, why).low(8 * size as u32)
    }

    #[inline]
    pub fn write(&mut self, at: usize, size: usize, value: Value) {
        if self.access == Access::Forgetful {
            return;
        }
        let mask = u64::MAX >> (64 - 8 * size);
        for (bytes, new) in [(&mut self.bits, value.bits), (&mut self.unknown, value.unknown)] {
            let merged = word(bytes, at) & !mask | new & mask;
            bytes[at..at + 8].copy_from_slice(&merged.to_le_bytes());
        }
        if value.unknown & mask != 0 {
            self.whys[at / 8..=(at + size - 1) / 8].fill(value.why);
        }
    }

    /// Puts what fits of `bytes`, which lie at `address`, into the page that starts at `start`.
    pub fn fill(&mut self, start: u64, address: u64, bytes: &[u8]) {
        let own = within(start, address..address.saturating_add(bytes.len() as u64));
        if !own.is_empty() {
            let skipped = (start + own.start as u64 - address) as usize;
            self.bits[own.clone()].copy_from_slice(&bytes[skipped..][..own.len()]);
            self.unknown[own].fill(0);
        }
    }

    pub fn forget(&mut self, start: u64, addresses: Range<u64>, why: u32) {
        let own = within(start, addresses);
        if !own.is_empty() {
            self.whys[own.start / 8..own.end.div_ceil(8)].fill(why);
            self.bits[own.clone()].fill(0);
            self.unknown[own].fill(0xff);
        }
    }
}

/// The offsets of some addresses in the page at `start`.
fn within(start: u64, addresses: Range<u64>) -> Range<usize> {
    let offset = |address: u64| address.saturating_sub(start).min(PAGE) as usize;
    offset(addresses.start)..offset(addresses.end)
}
