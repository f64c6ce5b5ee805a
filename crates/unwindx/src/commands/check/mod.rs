//! `unwindx check`: the tables against the code, and against each other.

mod json;
mod sarif;
mod text;

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Result, bail, ensure};
use unwind_check::{Checker, Outcome, structural_findings};
use unwind_core::Program;
use unwind_protocol::Address;
use unwind_protocol::check::{Finding, Severity, Totals};

use crate::input::{Unit, for_each_program};
use crate::output::Output;

/// A thread takes this many functions at a time.
const BATCH: usize = 16;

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

/// A way to print findings.
trait Printer {
    fn finding(&mut self, unit: &Unit, finding: &Finding, out: &mut Output) -> io::Result<()>;
    /// `failures` say which inputs could not be checked.
    fn finish(&mut self, totals: Totals, failures: &[String], out: &mut Output) -> io::Result<()>;
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    ensure!(!(args.sarif && out.json), "--sarif and --json are different formats; choose one");
    ensure!(
        args.debug_file.is_none() || args.inputs.len() == 1,
        "--debug-file goes with one INPUT"
    );
    let mut printer: Box<dyn Printer> = match (args.sarif, out.json) {
        (true, _) => Box::new(sarif::Log::new(args.all)),
        (_, true) => Box::new(json::Lines),
        _ => Box::new(text::Listing::new(args.all, args.inputs.len() > 1)),
    };
    let (mut totals, mut has_errors, mut failures) = (Totals::default(), false, Vec::new());
    for input in &args.inputs {
        let mut printed = Ok(());
        let opened = for_each_program(input, args.debug_file.as_deref(), out, |unit, out| {
            let program = &unit.program;
            match program.why_no_tables().filter(|_| unit.member.is_none()) {
                Some(why) if program.functions().is_empty() || program.image.is_debug_file() => {
                    bail!("{}: {why}", program.name)
                }
                Some(why) => out.warn(&format!("{}: {why}", program.name)),
                None => {}
            }
            let (findings, more) = check(program);
            totals += more;
            has_errors |= findings.iter().any(|finding| finding.kind.severity() == Severity::Error);
            if printed.is_ok() {
                printed =
                    findings.iter().try_for_each(|finding| printer.finding(&unit, finding, out));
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
    Ok(ExitCode::from(if failures.is_empty() { has_errors.into() } else { crate::UNUSABLE }))
}

/// The findings come in the same order however many threads there are.
fn check(program: &Program) -> (Vec<Finding>, Totals) {
    let batches: Vec<_> = program.functions().chunks(BATCH).collect();
    let next = AtomicUsize::new(0);
    let work = || {
        let (mut checker, mut harvest) = (Checker::new(program), Harvest::default());
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(batch) = batches.get(position) else { return harvest };
            let outcomes = batch.iter().filter_map(|function| checker.check(function));
            outcomes.for_each(|outcome| harvest.add(position, outcome));
        }
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(batches.len());
    let (mut findings, mut harvest) = thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let (structural, mut harvest) = (structural_findings(program), work());
        for other in others {
            harvest.merge(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        (structural, harvest)
    });
    for outcome in Checker::new(program).check_unlisted(std::mem::take(&mut harvest.unlisted)) {
        harvest.add(batches.len(), outcome);
    }
    harvest.findings.sort_by_key(|&(position, _)| position);
    findings.extend(harvest.findings.into_iter().map(|(_, finding)| finding));
    (findings, harvest.totals)
}

/// What one thread has found.
#[derive(Default)]
struct Harvest {
    /// Each with the position of its batch.
    findings: Vec<(usize, Finding)>,
    totals: Totals,
    unlisted: BTreeSet<Address>,
}

impl Harvest {
    fn add(&mut self, position: usize, outcome: Outcome) {
        self.totals += outcome.totals();
        self.unlisted.extend(outcome.unlisted_callees);
        self.findings.extend(outcome.findings.into_iter().map(|finding| (position, finding)));
    }

    fn merge(&mut self, other: Self) {
        self.totals += other.totals;
        self.unlisted.extend(other.unlisted);
        self.findings.extend(other.findings);
    }
}

/// The finding's function, demangled if the user asked for that.
fn function_name(finding: &Finding, out: &Output) -> Option<String> {
    let name = finding.function.as_deref()?;
    Some(if out.look.demangle { unwind_core::demangle(name).into() } else { name.to_owned() })
}
