//! `unwindx at`: the one row that covers an address.

use std::process::ExitCode;

use anyhow::{Result, bail};
use unwind_core::{Problem, ProblemKind, Program, SymbolKind};
use unwind_protocol::{Address, Format};

use super::table::why_missing;
use crate::input::{InputArgs, Unit, format_parser};
use crate::output::Output;
use crate::render::{Extras, Job};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// An address, a name, or name+offset: 0x401130, main, main+0x12
    #[arg(value_name = "WHERE")]
    place: String,
    /// Use this table, and not the first that covers the address
    #[arg(long, value_parser = format_parser())]
    format: Option<Format>,
    #[command(flatten)]
    extras: Extras,
}

/// Why nothing was printed, the most telling last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Miss {
    NoTables(String),
    Unresolved(String),
    NoRow(String),
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    let mut found = false;
    let mut worst = None;
    args.input.for_each(out, |unit, out| {
        match print(&args, &unit, out)? {
            Ok(()) => found = true,
            Err(miss) => worst = worst.take().max(Some(miss)),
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

fn print(args: &Args, unit: &Unit, out: &mut Output) -> Result<Result<(), Miss>> {
    let (program, member) = (&unit.program, unit.member.as_deref());
    let file = args.input.input.display();
    let has_tables = args
        .format
        .map_or(program.tables().next().is_some(), |format| program.table(format).is_some());
    let pc = match program.resolve(&args.place) {
        _ if !has_tables => {
            return Ok(Err(Miss::NoTables(format!(
                "{}: {}",
                program.name,
                why_missing(program, args.format)
            ))));
        }
        Ok(pc) => pc,
        Err(error) if member.is_some() => {
            return Ok(Err(Miss::Unresolved(format!("{file}: {error}"))));
        }
        Err(error) => return Ok(Err(Miss::Unresolved(format!("{}: {error}", program.name)))),
    };
    let no_row = |cause: String| {
        Ok(Err(Miss::NoRow(format!(
            "{}: no row covers {}: {cause}",
            program.name,
            args.place.trim()
        ))))
    };
    let Some((table, id)) = program.find(args.format, pc) else {
        if member.is_none() {
            out.warn_about(program, &program.problems());
        }
        return no_row(program.why_not_covered(args.format, pc));
    };
    if let Err(damage) = table.row_at(id, pc) {
        return no_row(damage.map_or("its entry has no row there".to_owned(), |problem| {
            program.image.explain(&problem)
        }));
    }
    let name = args.place.split('+').next().unwrap_or_default().trim();
    let alias = alias(program, name, table.entry(id).start);
    let job = Job {
        member,
        alias: alias.as_deref(),
        only: Some(pc),
        extras: args.extras,
        ..Job::new(program, table)
    };
    let mut problems = job.print(&[id], out)?;
    // Leftovers at address 0 say nothing about code elsewhere.
    let bears = |problem: &&Problem| {
        problem.kind != ProblemKind::LeftoverEntry || table.find(Address(0)).is_some()
    };
    problems.extend(program.image.problems().iter().chain(&table.problems).filter(bears).cloned());
    problems.extend(program.audit_at(table, id, pc));
    out.warn_about(program, &problems);
    Ok(Ok(()))
}

/// The stored spelling of `name`, if that is one of the names of the function at `start`.
pub(crate) fn alias(program: &Program, name: &str, start: Address) -> Option<String> {
    let symbols = &program.image.symbols;
    let functions = symbols
        .at(start)
        .iter()
        .filter(|symbol| symbol.kind == SymbolKind::Function && symbol.size > 0);
    functions.map(|symbol| symbols.name(symbol)).find(|stored| stored == name).map(Into::into)
}
