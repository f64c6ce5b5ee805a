//! The `INPUT WHERE` arguments: finds the row that they name, or says why there is none.

use std::process::ExitCode;

use anyhow::{Result, bail};
use unwind_core::{EntryId, Program, Row, Symbol, SymbolKind, Table};
use unwind_protocol::{Address, Format, explore};

use super::table::why_missing;
use crate::input::{InputArgs, Unit, format_parser};
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct PlaceArgs {
    #[command(flatten)]
    input: InputArgs,
    /// An address, a name, or name+offset: 0x401130, main, main+0x12. A link has its own
    #[arg(value_name = "WHERE")]
    place: Option<String>,
    /// Use this table, and not the first that covers the address
    #[arg(long, value_parser = format_parser())]
    pub format: Option<Format>,
}

pub(crate) struct Place<'a> {
    pub unit: &'a Unit,
    pub pc: Address,
    pub table: &'a Table,
    pub id: EntryId,
    pub row: Row,
    /// Set where a link picks one of several entries at the address.
    pub entry: Option<explore::EntryId>,
    /// What the user typed, without any offset.
    pub name: &'a str,
}

/// Why there is no row, the most telling last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Miss {
    NoTables(String),
    Unresolved(String),
    NoRow(String),
}

impl PlaceArgs {
    /// Calls `each` with the row, or with that of each member of an archive that has one.
    pub fn for_each(
        &self,
        out: &mut Output,
        mut each: impl FnMut(Place, &mut Output) -> Result<()>,
    ) -> Result<ExitCode> {
        let mut found = false;
        let mut worst = None;
        self.input.for_each(out, |unit, out| {
            match self.locate(&unit) {
                Ok(place) => {
                    place.ambiguity().inspect(|message| out.warn(message));
                    each(place, out).map(|()| found = true)?;
                }
                Err(miss) => {
                    if matches!(miss, Miss::NoRow(_)) && unit.member.is_none() {
                        out.warn_about(&unit.program, &unit.program.problems());
                    }
                    worst = worst.take().max(Some(miss));
                }
            }
            Ok(())
        })?;
        match worst.filter(|_| !found) {
            None => Ok(ExitCode::SUCCESS),
            Some(Miss::NoRow(message)) => {
                out.error(&message);
                Ok(ExitCode::FAILURE)
            }
            Some(Miss::NoTables(message) | Miss::Unresolved(message)) => bail!(message),
        }
    }

    fn locate<'a>(&'a self, unit: &'a Unit) -> Result<Place<'a>, Miss> {
        let program = &*unit.program;
        let file = if unit.member.is_some() { self.input.name() } else { program.name.clone() };
        if self
            .format
            .map_or(program.tables().next().is_none(), |format| program.table(format).is_none())
        {
            return Err(Miss::NoTables(format!(
                "{}: {}",
                program.name,
                why_missing(program, self.format)
            )));
        }
        let typed = self.place.as_deref().unwrap_or_default().trim();
        let own = unit.selection.filter(|_| self.place.is_none());
        let pc = match own {
            Some(selection) => selection.pc,
            None => program.resolve(typed).map_err(|error| {
                Miss::Unresolved(format!("{file}: {}", program.with_nearest_name(error)))
            })?,
        };
        let no_row = |cause: String| {
            let shown = if typed.is_empty() { program.describe(pc) } else { typed.to_owned() };
            Miss::NoRow(format!("{}: no row covers {shown}: {cause}", program.name))
        };
        let format = self.format.or(own.and_then(|selection| selection.format));
        let entry =
            own.and_then(|selection| selection.entry).filter(|entry| Some(entry.format) == format);
        let picked = entry.and_then(|entry| program.entry(entry));
        let found =
            picked.or_else(|| program.find(format, pc)).or_else(|| program.find(self.format, pc));
        let (table, id) = found.ok_or_else(|| no_row(program.why_not_covered(format, pc)))?;
        let row = table.row_at(id, pc).map_err(|damage| {
            no_row(damage.map_or("its entry has no row there".to_owned(), |problem| {
                program.image.explain(&problem)
            }))
        })?;
        let name = typed.rsplit_once('+').map_or(typed, |(name, _)| name.trim());
        Ok(Place { unit, pc, table, id, row, entry, name })
    }
}

impl<'a> Place<'a> {
    /// Says so if the name that the user typed belongs to other functions too.
    fn ambiguity(&self) -> Option<String> {
        const MAX_LISTED: usize = 4;
        let program = &*self.unit.program;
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

    /// The symbols in the entry that have the name that the user typed.
    pub fn symbols(&self) -> impl Iterator<Item = &'a Symbol> {
        let (symbols, entry) = (&self.unit.program.image.symbols, self.table.entry(self.id));
        symbols
            .within(entry.start..entry.end)
            .iter()
            .filter(|symbol| symbols.name(symbol) == self.name)
    }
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
