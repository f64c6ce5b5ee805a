//! What to print of a table, and the buffers to print it in.

use std::borrow::Cow;
use std::ops::ControlFlow;

use unwind_core::code::{Line, Listing, NoCode, Spelling};
use unwind_core::{EntryId, Problem, Program, Record, Row, Table};
use unwind_isa::code::Syntax;
use unwind_protocol::Address;
use unwind_protocol::explore::SourceMark;

use super::grid::Grid;
use super::look::Look;
use crate::binary::Binary;
use crate::lines::{InlinedReport, SourceReport};

/// The user's choices about how entries are printed.
#[derive(Clone, Copy, Default)]
pub struct Printing {
    pub look: Look,
    pub json: bool,
    /// Print the instructions too.
    pub code: bool,
    pub att_syntax: bool,
    /// Print each field of the records too.
    pub bytes: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub program: &'a Program,
    pub table: &'a Table,
    pub how: Printing,
    /// The program's name in its archive.
    pub member: Option<&'a str>,
    /// The name that the user asked by, where the function has several.
    pub alias: Option<&'a str>,
    /// Print only the row that covers this address.
    pub only: Option<Address>,
    /// What debug info says of that address.
    pub origin: Option<&'a (Option<SourceReport>, Vec<InlinedReport>)>,
    /// The lines to print among the instructions, in order of address.
    pub marks: &'a [SourceMark],
}

/// What has been printed, with the buffers that are used again for each entry.
#[derive(Default)]
pub(crate) struct Paper {
    pub bytes: Vec<u8>,
    pub problems: Vec<Problem>,
    pub row: Row,
    pub(super) grid: Grid,
}

impl<'a> Job<'a> {
    pub fn new(binary: &'a Binary, table: &'a Table, how: Printing) -> Self {
        let (program, member) = (&*binary.program, binary.member.as_deref());
        Self { program, table, how, member, alias: None, only: None, origin: None, marks: &[] }
    }

    pub(super) fn name(self, id: EntryId) -> Option<Cow<'a, str>> {
        let stored =
            self.alias.map(Cow::Borrowed).or_else(|| self.program.entry_name(self.table, id))?;
        Some(self.how.look.name(stored))
    }

    /// What to subtract from the entry's addresses: its section's start, in a relocatable file.
    pub(super) fn base(self, id: EntryId) -> Address {
        let start = self.table.entry(id).start;
        Address(start.0.wrapping_sub(self.program.image.location(start).offset))
    }

    /// Hands over the rows to print, and returns the problems that bear on them.
    pub(super) fn rows(
        self,
        id: EntryId,
        scratch: &mut Row,
        mut each: impl FnMut(&Row),
    ) -> Vec<Problem> {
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
    pub(super) fn instructions(self, id: EntryId) -> (Vec<Line>, Option<NoCode>) {
        let (image, entry) = (&self.program.image, self.table.entry(id));
        if !self.how.code || entry.size() == 0 || entry.leftover {
            return (Vec::new(), None);
        }
        let syntax = if self.how.att_syntax { Syntax::Att } else { Syntax::Intel };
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
            listing.lines(image, window, Spelling { syntax, demangle: self.how.look.demangle }),
            listing.shortfall,
        )
    }

    /// The line that starts at an instruction.
    pub(super) fn mark(self, address: Address) -> Option<&'a SourceMark> {
        self.marks.get(self.marks.binary_search_by_key(&address, |mark| mark.address).ok()?)
    }

    pub(super) fn records(self, id: EntryId) -> Vec<Record> {
        if !self.how.bytes {
            return Vec::new();
        }
        let mut records = self.table.records(id);
        records.extend(self.table.lsda(id).map(|lsda| lsda.records).unwrap_or_default());
        records
    }
}
