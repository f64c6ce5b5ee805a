//! `unwindx check`: the tables against the code, and against each other.

mod printer;
mod sarif;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use unwind_protocol::check::{Severity, Totals};

use self::printer::{JsonLines, Printer};
use crate::input::for_each_program;
use crate::output::{Output, UNUSABLE};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// ELF files, which may be compressed; ar archives; or permalinks
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// Take symbols and .debug_frame from this separate debug file
    #[arg(long, value_name = "FILE")]
    debug_file: Option<PathBuf>,
    /// Print a SARIF 2.1.0 log, for code scanning in CI
    #[arg(long)]
    sarif: bool,
    /// List every note, as --json does
    #[arg(long)]
    all: bool,
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    ensure!(!(args.sarif && out.json), "--sarif and --json are different formats; choose one");
    ensure!(
        args.debug_file.is_none() || args.inputs.len() == 1,
        "--debug-file goes with one INPUT"
    );
    out.outlives_reader = true;
    let mut printer: Box<dyn Printer> = match (args.sarif, out.json) {
        (true, _) => Box::new(sarif::Log::new(args.all)),
        (_, true) => Box::new(JsonLines),
        _ => Box::new(text::Listing::new(args.all, args.inputs.len() > 1)),
    };
    let (mut totals, mut has_errors, mut failures) = (Totals::default(), false, Vec::new());
    for input in &args.inputs {
        let mut printed = Ok(());
        let opened =
            for_each_program(input, args.debug_file.as_deref(), None, out, |binary, files, out| {
                match binary.lack() {
                    Some(why) if binary.has_code() => out.warn(&why.to_string()),
                    Some(why) => bail!(why),
                    None => {}
                }
                let mut check = binary.check();
                let (findings, more) = check.finish();
                files.ensure_unchanged()?;
                totals += more;
                has_errors |=
                    findings.iter().any(|finding| finding.kind.severity() == Severity::Error);
                if printed.is_ok() {
                    printed = findings
                        .iter()
                        .try_for_each(|finding| printer.finding(binary, finding, out));
                }
                Ok(())
            });
        printed?;
        if let Err(error) = opened {
            failures.push(format!("{error:#}"));
            out.error(&format!("{error:#}"));
        }
    }
    if failures.len() < args.inputs.len() || args.sarif {
        printer.finish(totals, &failures, out)?;
    }
    Ok(ExitCode::from(if failures.is_empty() { has_errors.into() } else { UNUSABLE }))
}
