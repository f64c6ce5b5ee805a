//! `unwindx table`: every entry with its rows.

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use unwind_core::{EntryId, Problem, Program, Table};
use unwind_engine::print::Job;
use unwind_protocol::Format;

use crate::input::{InputArgs, Unit, format_parser};
use crate::output::Output;
use crate::render::{self, Extras};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// Print only the entries of this function, given by name or by an address in it
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Print only this table
    #[arg(long, value_parser = format_parser())]
    format: Option<Format>,
    #[command(flatten)]
    extras: Extras,
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    let mut printed_any = false;
    let mut refusal = None;
    args.input.for_each(out, |unit, out| {
        match choose(&args, &unit.program) {
            Ok(chosen) => {
                printed_any = true;
                print(&args, &unit, &chosen, out)?;
            }
            // A member with nothing to show is usual in an archive.
            Err(cause) if unit.member.is_some() => {
                out.warn_about(&unit.program, &unit.program.problems());
                let wanted =
                    args.function.as_ref().map_or(String::new(), |name| format!(" for \"{name}\""));
                refusal.get_or_insert(format!(
                    "{}: no member has unwind tables{wanted} ({cause})",
                    args.input.name()
                ));
            }
            Err(cause) => refusal = Some(format!("{}: {cause}", unit.program.name)),
        }
        Ok(())
    })?;
    refusal.filter(|_| !printed_any).map_or(Ok(ExitCode::SUCCESS), |message| Err(anyhow!(message)))
}

/// The tables that `format` asks for, or why there are none.
pub(crate) fn tables(program: &Program, format: Option<Format>) -> Result<Vec<&Table>, String> {
    let tables: Vec<_> = match format {
        Some(format) => Vec::from_iter(program.table(format)),
        None => program.tables().collect(),
    };
    if tables.is_empty() { Err(why_missing(program, format)) } else { Ok(tables) }
}

pub(crate) fn why_missing(program: &Program, format: Option<Format>) -> String {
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

fn choose<'a>(args: &Args, program: &'a Program) -> Result<Vec<(&'a Table, Vec<EntryId>)>, String> {
    let tables = tables(program, args.format)?.into_iter();
    let Some(name) = &args.function else {
        return Ok(tables.map(|table| (table, table.ids().collect())).collect());
    };
    let mut ranges: Vec<_> =
        program.symbols_named(name).iter().map(|symbol| (symbol.address, symbol.size)).collect();
    if ranges.is_empty() {
        let explain = |error| program.with_nearest_name(error).to_string();
        ranges.push((program.resolve(name).map_err(explain)?, 0));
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
    let chosen: Vec<_> = tables.map(entries_of).filter(|(_, ids)| !ids.is_empty()).collect();
    if chosen.is_empty() { Err(format!("no entry covers {name}")) } else { Ok(chosen) }
}

fn print(
    args: &Args,
    unit: &Unit,
    chosen: &[(&Table, Vec<EntryId>)],
    out: &mut Output,
) -> Result<()> {
    let (program, member) = (&*unit.program, unit.member.as_deref());
    out.member_heading(unit)?;
    let (mut problems, mut misfits) = (program.problems(), Vec::new());
    for &(table, ref ids) in chosen {
        let job = args.extras.add_to(Job { member, ..Job::new(program, table, out.look) });
        let Some(name) = &args.function else {
            let audit = || misfits.extend(program.audit_table(table));
            problems.extend(render::print_during(audit, job, ids, out)?);
            continue;
        };
        for &id in ids {
            let start = table.entry(id).start;
            let alias = super::place::alias(program, name, start);
            problems.extend(render::print(Job { alias, ..job }, &[id], out)?);
            problems.extend(
                program.neighbours_covered(table, id).chain(program.audit_at(table, id, start)),
            );
        }
    }
    problems.extend(misfits);
    out.warn_about(program, &problems);
    Ok(())
}
