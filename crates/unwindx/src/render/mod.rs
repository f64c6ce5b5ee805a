//! Prints entries, as text or JSON.
//!
//! A whole table can have millions of rows, so these write bytes straight from the decoder's one
//! scratch row, with no allocation for each row, and on every core.

mod json;
mod text;

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::mpsc;

use unwind_core::{EntryId, Problem, Program, Row, Table, demangle};
use unwind_protocol::Address;

use crate::output::{Look, Output};

/// Entries in one piece of work.
const BATCH: usize = 512;

#[derive(clap::Args, Clone, Copy, Default)]
pub(crate) struct Extras {
    /// Show the instructions beside the rows
    #[arg(long)]
    pub code: bool,
    /// Write x86 instructions in AT&T syntax
    #[arg(long, requires = "code")]
    pub att: bool,
    /// Show each field's bytes, name, value and arithmetic
    #[arg(long)]
    pub bytes: bool,
}

/// What to print of one table.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub program: &'a Program,
    pub table: &'a Table,
    pub member: Option<&'a str>,
    /// The name that the user asked by, where the function has several.
    pub alias: Option<&'a str>,
    /// Print only the row that covers this address.
    pub only: Option<Address>,
    pub extras: Extras,
}

/// What is printed, with the buffers that are used again for each entry.
#[derive(Default)]
struct Sheet {
    bytes: Vec<u8>,
    problems: Vec<Problem>,
    row: Row,
    grid: text::Grid,
}

impl<'a> Job<'a> {
    pub fn new(program: &'a Program, table: &'a Table) -> Self {
        Self { program, table, member: None, alias: None, only: None, extras: Extras::default() }
    }

    /// Prints the entries in order, and returns the problems found in them.
    pub fn print(self, ids: &[EntryId], out: &mut Output) -> io::Result<Vec<Problem>> {
        let (json, look) = (out.json, out.look);
        let fill = move |batch: &[EntryId], mut sheet: Sheet| {
            sheet.bytes.clear();
            for &id in batch {
                if json {
                    json::entry(self, id, look, &mut sheet)
                } else {
                    text::entry(self, id, look, &mut sheet)
                }
            }
            sheet
        };
        let mut problems = Vec::new();
        let mut emit = |sheet: &mut Sheet| {
            problems.append(&mut sheet.problems);
            out.write_all(&sheet.bytes)
        };
        if ids.len() <= BATCH {
            return emit(&mut fill(ids, Sheet::default())).map(|()| problems);
        }
        let workers = std::thread::available_parallelism().map_or(1, usize::from).min(8);
        std::thread::scope(|scope| {
            // Each worker takes every nth batch, and gets its two sheets back once they are written.
            let start = |worker| {
                let ((blank_in, blank_out), (filled_in, filled_out)) =
                    (mpsc::channel(), mpsc::channel());
                (0..2).for_each(|_| drop(blank_in.send(Sheet::default())));
                let batches = ids.chunks(BATCH).skip(worker).step_by(workers);
                scope.spawn(move || {
                    batches
                        .zip(blank_out)
                        .all(|(batch, sheet)| filled_in.send(fill(batch, sheet)).is_ok())
                });
                (blank_in, filled_out)
            };
            let lanes: Vec<_> = (0..workers).map(start).collect();
            for (blank, filled) in lanes.iter().cycle().take(ids.len().div_ceil(BATCH)) {
                let mut sheet = filled.recv().map_err(io::Error::other)?;
                emit(&mut sheet)?;
                // A worker that has no more batches is gone, and needs no sheet.
                let _ = blank.send(sheet);
            }
            io::Result::Ok(())
        })?;
        Ok(problems)
    }

    fn name(self, id: EntryId, look: Look) -> Option<Cow<'a, str>> {
        let stored =
            self.alias.map(Cow::Borrowed).or_else(|| self.program.entry_name(self.table, id))?;
        Some(if look.demangle { Cow::Owned(demangle(&stored).into_owned()) } else { stored })
    }

    /// Hands over the rows to print, and returns the problems that bear on them.
    fn rows(self, id: EntryId, scratch: &mut Row, mut each: impl FnMut(&Row)) -> Vec<Problem> {
        let only = self.only.map(|pc| self.table.row_address(id, pc));
        self.table.for_each_row(id, scratch, |row| match only {
            Some(pc) if !row.contains(pc) => ControlFlow::Continue(()),
            Some(_) => ControlFlow::Break(each(row)),
            None => ControlFlow::Continue(each(row)),
        })
    }
}

/// Appends `0x` and the digits.
#[inline]
fn hex(value: u64, out: &mut Vec<u8>) {
    let digits = hex_len(value) - 2;
    let mut buffer = *b"0x0000000000000000";
    for (index, digit) in buffer[2..2 + digits].iter_mut().rev().enumerate() {
        *digit = b"0123456789abcdef"[(value >> (4 * index)) as usize & 0xf];
    }
    append_short(&buffer, 2 + digits, out);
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
