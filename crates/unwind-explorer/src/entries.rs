//! The entries that the user asked to see.

use std::io::{self, Write};

use unwind_core::{EntryId, Problem, Program, SymbolKind, Table};
use unwind_protocol::explore::SourceMark;
use unwind_protocol::share::TableExport;
use unwind_protocol::{Address, Format, explore};

use crate::binary::Binary;
use crate::error::Error;
use crate::print::job::{Job, Printing};

pub struct Entries<'a> {
    binary: &'a Binary,
    /// What the user typed, if they asked for one function.
    function: Option<&'a str>,
    pub(crate) chosen: Vec<(&'a Table, Vec<EntryId>)>,
}

impl Binary {
    /// Those of one table or of all, for one function or for all.
    pub fn entries<'a>(
        &'a self,
        format: Option<Format>,
        function: Option<&'a str>,
    ) -> Result<Entries<'a>, Error> {
        let tables = tables(&self.program, format)?;
        let chosen = match function {
            Some(name) => of_function(self, tables, name)?,
            None => tables.into_iter().map(|table| (table, table.ids().collect())).collect(),
        };
        Ok(Entries { binary: self, function, chosen })
    }

    pub fn entry_text(
        &self,
        entry: explore::EntryId,
        how: Printing,
        kind: TableExport,
    ) -> Result<String, Error> {
        let (table, id) = self.program.entry(entry).ok_or(Error::NoSuchEntry)?;
        let marks = &self.marks_to_print(table, &[id], how);
        Ok(Job { marks, ..Job::new(self, table, how) }.export(id, kind))
    }

    pub(crate) fn marks_to_print(
        &self,
        table: &Table,
        ids: &[EntryId],
        how: Printing,
    ) -> Vec<SourceMark> {
        let ids = if how.code && self.has_lines() { ids } else { &[] };
        let entries = ids.iter().map(|&id| table.entry(id)).filter(|entry| !entry.leftover);
        let mut marks =
            Vec::from_iter(entries.flat_map(|entry| self.source_marks(entry.start..entry.end)));
        marks.sort_by_key(|mark| mark.address);
        marks
    }
}

impl Entries<'_> {
    /// Returns the warnings that bear on what was printed.
    pub fn print(&self, how: Printing, out: &mut dyn Write) -> io::Result<Vec<String>> {
        let program = &*self.binary.program;
        let (mut problems, mut misfits) = (program.problems(), Vec::new());
        for &(table, ref ids) in &self.chosen {
            let marks = &self.binary.marks_to_print(table, ids, how);
            let job = Job { marks, ..Job::new(self.binary, table, how) };
            let Some(name) = self.function else {
                problems
                    .extend(job.print(ids, out, || misfits.extend(program.audit_table(table)))?);
                continue;
            };
            for &id in ids {
                let start = table.entry(id).start;
                problems.extend(Job { alias: alias(program, name, start), ..job }.print(
                    &[id],
                    out,
                    || (),
                )?);
                problems.extend(
                    program.neighbours_covered(table, id).chain(program.audit_at(table, id, start)),
                );
            }
        }
        problems.extend(misfits);
        Ok(self.binary.warnings_of(&problems))
    }
}

/// The tables that `format` asks for.
pub(crate) fn tables(program: &Program, format: Option<Format>) -> Result<Vec<&Table>, Error> {
    let is_wanted = |table: &&Table| format.is_none_or(|format| format == table.format);
    let tables: Vec<_> = program.tables().filter(is_wanted).collect();
    if tables.is_empty() { Err(Error::NoTables(why_missing(program, format))) } else { Ok(tables) }
}

fn why_missing(program: &Program, format: Option<Format>) -> String {
    program.why_no_tables().unwrap_or_else(|| {
        let has: Vec<_> = program.tables().map(|table| table.format.key()).collect();
        let wanted = format.map_or("", Format::section_name);
        let image = &program.image;
        let is_about = |problem: &&Problem| {
            problem.place.is_some_and(|place| image.section(place.section).is_named(wanted))
        };
        match program.problems().iter().find(is_about) {
            Some(problem) => format!("{wanted} cannot be read: {}", image.explain(problem)),
            None if image.is_excerpt => {
                format!("{wanted} is not in this link, which has {}", has.join(", "))
            }
            None => format!("it has no entries in {wanted}; it has {}", has.join(", ")),
        }
    })
}

fn of_function<'a>(
    binary: &Binary,
    tables: Vec<&'a Table>,
    name: &str,
) -> Result<Vec<(&'a Table, Vec<EntryId>)>, Error> {
    let program = &*binary.program;
    let mut ranges: Vec<_> =
        program.symbols_named(name).iter().map(|symbol| (symbol.address, symbol.size)).collect();
    if ranges.is_empty() {
        let explain = |error| program.with_nearest_name(error);
        ranges.push((binary.resolve(name).map_err(explain)?, 0));
    }
    let entries_of = |table: &'a Table| {
        let belongs = |&id: &EntryId| {
            let entry = table.entry(id);
            ranges.iter().any(|&(start, size)| match entry.size() {
                _ if entry.leftover => false,
                0 => entry.start == start && size == 0,
                _ => {
                    table.find(start) == Some(id)
                        || (start..start.saturating_add(size)).contains(&entry.start)
                }
            })
        };
        (table, table.ids().filter(belongs).collect::<Vec<_>>())
    };
    let chosen: Vec<_> =
        tables.into_iter().map(entries_of).filter(|(_, ids)| !ids.is_empty()).collect();
    if chosen.is_empty() { Err(Error::NotCovered(name.to_owned())) } else { Ok(chosen) }
}

/// `name`, if that is one of the names of the function at `start`.
pub(crate) fn alias<'a>(program: &Program, name: &'a str, start: Address) -> Option<&'a str> {
    let symbols = &program.image.symbols;
    let mut functions = symbols
        .at(start)
        .iter()
        .filter(|symbol| symbol.kind == SymbolKind::Function && symbol.size > 0);
    functions.any(|symbol| symbols.name(symbol) == name).then_some(name)
}
