//! Prints entries as text, Markdown or JSON, for the terminal and for exports.
//!
//! A whole table can have millions of rows, so these write bytes straight from the decoder's one
//! scratch row, with no allocation for each row.

mod cells;
mod grid;
mod json;
mod look;
mod text;

use std::borrow::Cow;
use std::ops::ControlFlow;

use unwind_core::{EntryId, Problem, Program, Record, Row, Table, demangle};
use unwind_isa::text::Syntax;
use unwind_protocol::Address;

pub use look::{Look, write_json};

use crate::code::{self, Line, Listing, NoCode};

/// What to print of one table.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub program: &'a Program,
    pub table: &'a Table,
    pub look: Look,
    /// The program's name in its archive.
    pub member: Option<&'a str>,
    /// The name that the user asked by, where the function has several.
    pub alias: Option<&'a str>,
    /// Print only the row that covers this address.
    pub only: Option<Address>,
    /// Print the instructions too.
    pub code: Option<Syntax>,
    /// Print each field of the records too.
    pub bytes: bool,
}

/// What has been printed, with the buffers that are used again for each entry.
#[derive(Default)]
pub struct Sheet {
    pub bytes: Vec<u8>,
    pub problems: Vec<Problem>,
    row: Row,
    grid: grid::Grid,
}

impl<'a> Job<'a> {
    pub fn new(program: &'a Program, table: &'a Table, look: Look) -> Self {
        Self {
            program,
            table,
            look,
            member: None,
            alias: None,
            only: None,
            code: None,
            bytes: false,
        }
    }

    fn name(self, id: EntryId) -> Option<Cow<'a, str>> {
        let stored =
            self.alias.map(Cow::Borrowed).or_else(|| self.program.entry_name(self.table, id))?;
        Some(if self.look.demangle { Cow::Owned(demangle(&stored).into_owned()) } else { stored })
    }

    /// What to subtract from the entry's addresses: its section's start, in a relocatable file.
    fn base(self, id: EntryId) -> Address {
        let start = self.table.entry(id).start;
        Address(start.0.wrapping_sub(self.program.image.location(start).offset))
    }

    /// Hands over the rows to print, and returns the problems that bear on them.
    fn rows(self, id: EntryId, scratch: &mut Row, mut each: impl FnMut(&Row)) -> Vec<Problem> {
        let only = self.only.map(|pc| self.table.row_address(id, pc));
        self.table.for_each_row(id, scratch, |row| {
            if only.is_none_or(|pc| row.contains(pc)) {
                each(row);
                if only.is_some() {
                    return ControlFlow::Break(());
                }
            }
            ControlFlow::Continue(())
        })
    }

    /// The instructions of the rows to print, and why any are missing.
    fn instructions(self, id: EntryId) -> (Vec<Line>, Option<NoCode>) {
        let (image, entry) = (&self.program.image, self.table.entry(id));
        let Some(syntax) = self.code.filter(|_| entry.size() > 0 && !entry.leftover) else {
            return (Vec::new(), None);
        };
        let rows = self.table.rows(id).rows;
        let listing =
            match Listing::new(image, entry.start..entry.end, rows.iter().map(|row| row.start)) {
                Ok(listing) => listing,
                Err(cause) => return (Vec::new(), Some(cause)),
            };
        let only = self
            .only
            .and_then(|pc| rows.iter().find(|row| row.contains(self.table.row_address(id, pc))));
        let window = only.map_or(0..listing.len(), |row| listing.indices(row.start..row.end));
        (
            listing.lines(image, window, code::Wording { syntax, demangle: self.look.demangle }),
            listing.shortfall,
        )
    }

    fn records(self, id: EntryId) -> Vec<Record> {
        if !self.bytes {
            return Vec::new();
        }
        let mut records = self.table.records(id);
        records.extend(self.table.lsda(id).map(|lsda| lsda.records).unwrap_or_default());
        records
    }
}

/// Appends `0x` and the digits.
#[inline(always)]
fn hex(value: u64, out: &mut Vec<u8>) {
    let count = hex_len(value) - 2;
    let leftmost = value << (64 - 4 * count);
    out.extend_from_slice(b"0x");
    append_short(&hex_digits((leftmost >> 32) as u32), count.min(8), out);
    if count > 8 {
        append_short(&hex_digits(leftmost as u32), count - 8, out);
    }
}

/// All eight at once: each nibble is spread to a byte, and those above 9 are moved up to `a`.
#[inline]
fn hex_digits(value: u32) -> [u8; 8] {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let spread = |bits: u64, shift: u32, mask: u64| (bits | bits << shift) & mask;
    let halves = spread(value.into(), 16, 0x0000_ffff_0000_ffff);
    let nibbles = spread(spread(halves, 8, 0x00ff_00ff_00ff_00ff), 4, 0xf * EACH_BYTE);
    let letters = (nibbles + 6 * EACH_BYTE) >> 4 & EACH_BYTE;
    (nibbles + u64::from(b'0') * EACH_BYTE + letters * u64::from(b'a' - b'9' - 1)).to_be_bytes()
}

#[inline]
fn hex_len(value: u64) -> usize {
    2 + (value | 1).ilog2() as usize / 4 + 1
}

/// Appends the first `len` bytes. Copying a fixed size and cutting it back needs no call.
#[inline]
fn append_short<const N: usize>(bytes: &[u8; N], len: usize, out: &mut Vec<u8>) {
    let end = out.len() + len;
    out.extend_from_slice(bytes);
    out.truncate(end);
}

#[inline]
fn integer(value: impl itoa::Integer, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

#[inline]
fn register_name(name: unwind_isa::RegisterName, out: &mut Vec<u8>) {
    out.extend_from_slice(name.prefix.as_bytes());
    if let Some(index) = name.index {
        integer(index, out);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn hex_is_what_the_formatter_gives() {
        let patterns = [0, 1, 0x0123_4567_89ab_cdef, 0xfedc_ba98_7654_3210, u64::MAX];
        for value in patterns.into_iter().flat_map(|bits| (0..64).map(move |by| bits >> by)) {
            let mut out = Vec::new();
            super::hex(value, &mut out);
            assert_eq!(String::from_utf8(out).unwrap(), format!("{value:#x}"));
        }
    }
}
