//! `unwindx profile`: how many samples unwind to the end, and what stops the others.

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use unwind_protocol::explore::{counted, grouped};
use unwind_protocol::profile::{Cause, ProfileView};
use unwind_protocol::{Style, Text};

use crate::input::Search;
use crate::output::Output;
use crate::setting::{Which, setting};

/// In text, the smaller causes after so many are only counted.
const MAX_LISTED: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What `perf record --call-graph dwarf` wrote
    #[arg(value_name = "PERF_DATA")]
    profile: OsString,
    /// The programs that ran, and their libraries
    #[arg(value_name = "ELF")]
    files: Vec<OsString>,
    #[command(flatten)]
    search: Search,
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    let (files, setting) =
        setting(&args.profile, &args.files, &args.search, &Which::default(), out)?;
    let programs = Vec::from_iter(setting.programs.iter().map(|item| item.id));
    let mut profiling = files.profile(setting.files[0], &programs)?;
    profiling.advance(usize::MAX);
    files.ensure_unchanged()?;

    let view = profiling.view(out.look);
    out.warn_all(&view.warnings);
    if out.json { print_json(&view, out) } else { print_text(&view, out) }?;
    Ok(ExitCode::SUCCESS)
}

fn print_json(view: &ProfileView, out: &mut Output) -> io::Result<()> {
    for cause in &view.causes {
        out.json_line(&json!({
            "function": cause.function,
            "module": cause.module,
            "reason": cause.reason,
            "cause": cause.culprit,
            "samples": cause.samples,
            "message": cause.message.to_string(),
            "cure": cause.cure.to_string(),
            "example": cause.example,
        }))?;
    }
    out.json_line(&json!({ "summary": { "samples": view.samples, "complete": view.complete } }))
}

fn print_text(view: &ProfileView, out: &mut Output) -> io::Result<()> {
    let share =
        |count: u32| format!("{:.1}%", 100.0 * f64::from(count) / f64::from(view.samples.max(1)));
    let (all, complete) = (counted(view.samples.into(), "sample"), grouped(view.complete.into()));
    let headline = format!("{complete} of {all} ({}) unwind to the end", share(view.complete));
    out.line(&Text::new().styled(Style::Mnemonic, headline))?;

    let (listed, rest) = view.causes.split_at(view.causes.len().min(MAX_LISTED));
    for Cause { function, module, samples, message, cure, example, .. } in listed {
        let name = function.as_deref().or(module.as_deref()).unwrap_or("unknown code");
        let count = format!("{:>9} {:>6}  ", grouped((*samples).into()), share(*samples));
        let margin = " ".repeat(count.len());
        out.line(&Text::new())?;
        out.line(
            &Text::from(count).styled(Style::Mnemonic, name).plain(": ").then(message.clone()),
        )?;
        out.line(&Text::from(&*margin).then(cure.clone()))?;
        out.line(
            &Text::new().styled(
                Style::Dim,
                format!("{margin}`unwindx unwind --sample {example}` shows one"),
            ),
        )?;
    }
    if !rest.is_empty() {
        let lost = counted(rest.iter().map(|cause| u64::from(cause.samples)).sum(), "sample");
        out.line(&Text::new())?;
        out.line(
            &format!(
                "{} with {lost}, which --json lists",
                counted(rest.len() as u64, "smaller cause")
            )
            .into(),
        )?;
    }
    Ok(())
}
