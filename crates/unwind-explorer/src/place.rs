//! Finds the row that the user names, or says why there is none.

use std::io::{self, Write};

use unwind_core::{EntryId, Problem, ProblemKind, Row, Table};
use unwind_link::Link;
use unwind_protocol::explore::Selection;
use unwind_protocol::share::MadeLink;
use unwind_protocol::{Address, Format, Text};

use crate::binary::Binary;
use crate::draft::Draft;
use crate::entries::{alias, tables};
use crate::entry::Lookup;
use crate::error::Error;
use crate::explore::sentence::sentence;
use crate::lines::{InlinedReport, SourceReport};
use crate::print::job::{Job, Paper, Printing};
use crate::print::look::Look;

#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// An address, a name, name+offset or file:line. With none, the row that a link leads to.
    pub typed: Option<&'a str>,
    /// With none, the first table that covers the address.
    pub format: Option<Format>,
}

pub struct Located<'a> {
    pub binary: &'a Binary,
    selection: Selection,
    table: &'a Table,
    id: EntryId,
    row: Row,
    /// What the user typed, without any offset.
    name: &'a str,
}

impl Binary {
    /// Where a run of the function that the user names starts. A link has a function of its own.
    pub fn function_to_run(&self, typed: Option<&str>) -> Result<Address, Error> {
        let program = &*self.program;
        let own =
            self.selection.filter(|_| typed.is_none()).and_then(|it| program.function_at(it.pc));
        let resolve = || self.resolve(typed.unwrap_or_default().trim());
        let start = own
            .map_or_else(resolve, |it| Ok(it.start))
            .map_err(|it| program.with_nearest_name(it))?;
        let start = Address(program.image.target.code_address(start.0));
        program
            .image
            .is_code(start)
            .then_some(start)
            .ok_or_else(|| Error::NotCode(program.describe(start)))
    }

    pub fn locate<'a>(&'a self, place: Place<'a>) -> Result<Located<'a>, Error> {
        let program = &*self.program;
        tables(program, place.format)?;
        let typed = place.typed.unwrap_or_default().trim();
        let own = self.selection.filter(|_| place.typed.is_none());
        let pc = match own {
            Some(selection) => selection.pc,
            None => self.resolve(typed).map_err(|error| program.with_nearest_name(error))?,
        };
        let no_row = |why| {
            let place = if typed.is_empty() { program.describe(pc) } else { typed.to_owned() };
            Error::NoRow { place, why }
        };
        let format = place.format.or(own.and_then(|selection| selection.format));
        let entry =
            own.and_then(|selection| selection.entry).filter(|entry| Some(entry.format) == format);
        let picked = entry.and_then(|entry| program.entry(entry));
        let found =
            picked.or_else(|| program.find(format, pc)).or_else(|| program.find(place.format, pc));
        let (table, id) = found.ok_or_else(|| no_row(program.why_not_covered(format, pc)))?;
        let row = table.row_at(id, pc).map_err(|damage| {
            no_row(damage.map_or("its entry has no row there".to_owned(), |problem| {
                program.image.explain(&problem)
            }))
        })?;
        let name = typed.rsplit_once('+').map_or(typed, |(name, _)| name.trim());
        let selection = Selection { pc, format: place.format, entry };
        Ok(Located { binary: self, selection, table, id, row, name })
    }
}

impl Located<'_> {
    fn job(&self, how: Printing) -> Job<'_> {
        let alias = alias(&self.binary.program, self.name, self.table.entry(self.id).start);
        Job { alias, only: Some(self.selection.pc), ..Job::new(self.binary, self.table, how) }
    }

    fn origin(&self, look: Look) -> (Option<SourceReport>, Vec<InlinedReport>) {
        let (Binary { inspector, program, .. }, pc) = (self.binary, self.selection.pc);
        let inlined = inspector.inlined_at(program, pc).into_iter();
        let inlined = inlined.map(|call| InlinedReport::new(call, look)).collect();
        (inspector.line_at(program, pc).map(Into::into), inlined)
    }

    pub fn lookup(&self) -> Lookup {
        let (source, inlined) = self.origin(Look::default());
        let entry = self.job(Printing::default()).entry(self.id, &mut Paper::default());
        Lookup { entry, source, inlined }
    }

    /// Returns the warnings that bear on the row.
    pub fn print(&self, how: Printing, out: &mut dyn Write) -> io::Result<Vec<String>> {
        let &Self { binary, selection: Selection { pc, .. }, table, id, .. } = self;
        let program = &*binary.program;
        let origin = &self.origin(how.look);
        let marks = &binary.marks_to_print(table, &[id], how);
        let job = Job { origin: Some(origin), marks, ..self.job(how) };
        let mut problems = job.print(&[id], out, || ())?;
        // Leftovers at address 0 say nothing about code elsewhere.
        let bears = |problem: &&Problem| {
            problem.kind != ProblemKind::LeftoverEntry || table.find(Address(0)).is_some()
        };
        problems
            .extend(program.image.problems().iter().chain(&table.problems).filter(bears).cloned());
        problems.extend(program.audit_at(table, id, pc));
        Ok([binary.warnings_of(&problems), binary.missing_companions()].concat())
    }

    pub fn sentence(&self) -> Text {
        let pc = self.selection.pc;
        sentence(&self.binary.program, self.table, self.id, &self.row, pc)
            .then(self.binary.provenance(pc))
    }

    pub fn link(&self, with_code: bool, with_lines: bool) -> Result<MadeLink, Error> {
        let (program, entry) = (&self.binary.program, self.table.entry(self.id));
        let mut draft = Draft::new(Link::default());
        draft.show(program, self.selection, with_code);
        // The name that was asked for leads to the same row in the link.
        let symbols = &program.image.symbols;
        for symbol in
            symbols.within(entry.start..entry.end).iter().filter(|it| symbols.name(it) == self.name)
        {
            draft.cutter(program).add_symbol(symbol);
        }
        draft.finish(with_lines.then_some(&self.binary.inspector))
    }

    /// Says so if the name that the user typed belongs to other functions too.
    pub fn ambiguity(&self) -> Option<String> {
        const MAX_LISTED: usize = 4;
        let program = &*self.binary.program;
        let is_name = !self.name.is_empty() && !self.name.starts_with("0x");
        let named = if is_name { program.symbols_named(self.name) } else { Vec::new() };
        let (first, rest) = named.split_first()?;
        let mut others = rest
            .iter()
            .filter(|other| other.address != first.address && other.kind == first.kind)
            .peekable();
        others.peek()?;
        let places: Vec<_> = others
            .take(MAX_LISTED)
            .map(|other| program.image.location(other.address).to_string())
            .collect();
        let (name, used) = (self.name, program.image.location(first.address));
        Some(format!(
            "{}: this is the {name} at {used}; there is also one at {}",
            program.name,
            places.join(", ")
        ))
    }
}
