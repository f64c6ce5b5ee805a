//! `unwindx check`: the tables against the code, and against each other.

mod sarif;
mod sources;
mod text;

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use unwind_explorer::door::{Baseline, Binary, Error, Files, Patch, stamp};
use unwind_explorer::{FindingReport, SummaryReport};
use unwind_protocol::Format;
use unwind_protocol::check::{Finding, Impact, Kind, Severity, Totals};

use crate::input::{Others, for_all_programs};
use crate::output::{Output, UNUSABLE};
use crate::source;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// ELF files, which may be compressed; ar archives; folders of them; or permalinks
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    others: Others,
    /// Leave out the findings in this earlier output of `check --json`
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// What gives exit status 1
    #[arg(long, value_name = "WHAT", default_value = "error")]
    fail_on: Gate,
    /// Print a SARIF 2.1.0 log, for code scanning in CI
    #[arg(long)]
    sarif: bool,
    /// Print only the patch that mends the assembly files, for `patch -p1`
    #[arg(long, conflicts_with = "sarif")]
    patch: bool,
    /// Say what SFrame cannot express, even of a file that has no SFrame
    #[arg(long)]
    sframe: bool,
    /// List every finding and note, as --json does
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Gate {
    /// An error that breaks exceptions and backtraces
    Calls,
    /// Any error
    Error,
    /// Any error or warning
    Warning,
    /// Nothing
    Never,
}

impl Gate {
    fn stops(self, finding: &Finding) -> bool {
        match self {
            Self::Calls => finding.impact == Some(Impact::Calls),
            Self::Error => finding.kind.severity() == Severity::Error,
            Self::Warning => finding.kind.severity() <= Severity::Warning,
            Self::Never => false,
        }
    }
}

/// What all the inputs gave.
#[derive(Default)]
struct Found {
    reports: Vec<FindingReport>,
    totals: Totals,
    files: HashSet<String>,
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    ensure!(!(args.sarif && out.json), "--sarif and --json are different formats; choose one");
    ensure!(!(args.patch && out.json), "--patch and --json are different formats; choose one");
    let read = |path: &PathBuf| {
        let baseline = || anyhow::Ok(Baseline::read(&std::fs::read(path)?)?);
        baseline().with_context(|| format!("--baseline {}", path.display()))
    };
    let baseline = args.baseline.as_ref().map(read).transpose()?;

    out.outlives_reader = true;
    let stamps = Vec::from_iter(args.inputs.iter().map(|input| stamp(input)));
    let mut found = Found::default();
    let add = |binary: &Binary, files: &Files, is_named, out: &mut Output| {
        found.add(&args, binary, files, is_named, out)
    };
    let failures = for_all_programs(&args.inputs, &args.others, out, add)?;

    let Found { mut reports, totals, files } = found;
    let mut summary = SummaryReport::new(totals, &reports);
    summary.in_baseline = baseline.map(|baseline| {
        let count = |reports: &[FindingReport]| {
            reports.iter().filter(|it| Gate::Warning.stops(&it.finding)).count()
        };
        let before = count(&reports);
        baseline.excuse(&mut reports, &files);
        before - count(&reports)
    });
    reports.sort_by_key(|report| report.finding.rank());

    if args.sarif {
        out.json_line(&sarif::log(&reports, &summary, &failures, args.all))?;
    } else if args.patch {
        write!(out, "{}", whole_patch(&reports))?;
        warn_of_unpatched(&reports, out);
    } else if files.is_empty() && !failures.is_empty() {
        // A summary of nothing would look like success.
    } else if out.json {
        reports.iter().try_for_each(|report| out.json_line(report))?;
        out.json_line(&summary)?;
    } else {
        let listing =
            text::Listing { lists_all: args.all, names_files: files.len() + failures.len() > 1 };
        listing.print(&reports, &summary, out)?;
    }
    out.flush()?;
    // The status is taken to be about the files as they are now.
    for (input, before) in args.inputs.iter().zip(stamps).filter(|_| failures.is_empty()) {
        ensure!(stamp(input) == before, Error::Changed.in_file(&source::name_of(input)));
    }
    let is_stopped = reports.iter().any(|report| args.fail_on.stops(&report.finding));
    Ok(ExitCode::from(if failures.is_empty() { is_stopped.into() } else { UNUSABLE }))
}

impl Found {
    fn add(
        &mut self,
        args: &Args,
        binary: &Binary,
        files: &Files,
        is_named: bool,
        out: &mut Output,
    ) -> Result<()> {
        match binary.lack() {
            _ if !is_named && !binary.has_code() => return Ok(()),
            Some(why) if binary.has_code() => out.warn(&why.to_string()),
            Some(why) => bail!(why),
            None => {}
        }
        let (mut reports, mut totals) = binary.check().reports(out.look, sources::read);
        reports.iter_mut().for_each(sources::refuse_if_newer);
        files.ensure_unchanged()?;

        let has_sframe = binary.view().formats.contains(&Format::Sframe);
        if !(out.json || args.all || args.sframe || has_sframe) {
            reports.retain(|report| report.finding.kind != Kind::NotInSframe);
            (totals.sframe_tried, totals.sframe_fits) = Default::default();
        }
        self.reports.append(&mut reports);
        self.totals += totals;
        self.files.insert(binary.name().to_owned());
        Ok(())
    }
}

fn whole_patch(reports: &[FindingReport]) -> Patch {
    let mut patch = Patch::default();
    reports.iter().for_each(|report| patch.merge(&report.patch));
    patch
}

fn warn_of_unpatched(reports: &[FindingReport], out: &mut Output) {
    let mut left = BTreeMap::<_, usize>::new();
    let shown = reports.iter().filter(|it| Gate::Warning.stops(&it.finding));
    shown.filter_map(|it| it.unpatched).for_each(|why| *left.entry(why).or_default() += 1);
    for (why, count) in left {
        out.warn(&format!("the patch leaves {count} of the findings: {why}"));
    }
    if let Some(name) = whole_patch(reports).names().find(|name| name.starts_with('/')) {
        out.warn(&format!(
            "{name} is outside this folder, where `patch -p1` does not reach; run both commands in a folder that holds the sources"
        ));
    }
}
