//! `unwindx assemble`: the table that a source's directives give.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use unwind_core::{Input, Program, Table};
use unwind_engine::print::Job;
use unwind_protocol::playground::Diagnostic;
use unwind_protocol::{Format, TargetName};

use super::table::tables;
use crate::input::format_parser;
use crate::output::Output;
use crate::render::{self, Extras};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// GNU assembly with .cfi_* directives, or - for standard input
    #[arg(value_name = "FILE.s")]
    source: PathBuf,
    /// The machine that it is written for
    #[arg(long, value_parser = target_parser())]
    target: TargetName,
    /// Print only this table
    #[arg(long, value_parser = format_parser())]
    format: Option<Format>,
    #[command(flatten)]
    extras: Extras,
}

fn target_parser() -> impl TypedValueParser<Value = TargetName> {
    PossibleValuesParser::new(TargetName::ALL.map(TargetName::key))
        .try_map(|key| TargetName::from_key(&key).ok_or("not a target"))
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    let name = args.source.display().to_string();
    let source = read(&args.source).with_context(|| format!("cannot read {name}"))?;
    let assembled = unwind_asm::assemble(&source, args.target);
    for Diagnostic { is_error, line, column, message, .. } in &assembled.diagnostics {
        let report = if *is_error { Output::error } else { Output::warn };
        report(out, &format!("{name}:{line}:{column}: {message}"));
    }
    let Some(elf) = assembled.elf else { return Ok(ExitCode::from(2)) };
    let program = Input::from_bytes(&name, elf).open_program()?;
    let mut problems = program.problems();
    for table in chosen_tables(&program, args.format, out) {
        let ids: Vec<_> = table.ids().collect();
        let job = args.extras.add_to(Job::new(&program, table, out.look));
        problems.extend(render::print(job, &ids, out)?);
    }
    out.warn_about(&program, &problems);
    Ok(ExitCode::SUCCESS)
}

/// Reads just past the assembler's limit, which it then reports.
fn read(path: &Path) -> io::Result<String> {
    let reader: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    reader.take(unwind_asm::SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// ARM's own index is printed on request, or when no `.cfi_*` directive gives a table.
fn chosen_tables<'a>(
    program: &'a Program,
    format: Option<Format>,
    out: &mut Output,
) -> Vec<&'a Table> {
    let Ok(mut tables) = tables(program, format) else {
        let wanted = format.map_or("an unwind table", Format::section_name);
        out.warn(&format!(
            "{}: no directive here gives {wanted}; a function's directives go between \
             .cfi_startproc and .cfi_endproc",
            program.name
        ));
        return Vec::new();
    };
    if tables.len() > 1 {
        tables.retain(|table| table.format != Format::Ehabi);
    }
    tables
}
