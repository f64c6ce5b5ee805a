//! `unwindx assemble`: the table that a source's directives give.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use unwind_explorer::door::assemble;
use unwind_protocol::playground::Diagnostic;
use unwind_protocol::{Format, TargetName};

use crate::input::{Extras, Search, format_parser};
use crate::output::{Output, UNUSABLE};
use crate::source;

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
    #[command(flatten)]
    search: Search,
}

fn target_parser() -> impl TypedValueParser<Value = TargetName> {
    PossibleValuesParser::new(TargetName::ALL.map(TargetName::key))
        .try_map(|key| TargetName::from_key(&key).ok_or("not a target"))
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    let mut files = args.search.files()?;
    let id = source::add(&mut files, &args.source)?;
    let (name, assembled) = (files.name(id)?, assemble(&files, id, args.target)?);
    for Diagnostic { is_error, line, column, message, .. } in &assembled.diagnostics {
        let report = if *is_error { Output::error } else { Output::warn };
        report(out, &format!("{name}:{line}:{column}: {message}"));
    }
    let warnings = match assembled.entries(args.format) {
        None => return Ok(ExitCode::from(UNUSABLE)),
        Some(Ok(entries)) => entries.print(args.extras.printing(out), out)?,
        Some(Err(error)) => vec![error.to_string()],
    };
    out.warn_all(&warnings);
    Ok(ExitCode::SUCCESS)
}
