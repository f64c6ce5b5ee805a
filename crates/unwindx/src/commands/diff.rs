//! `unwindx diff`: the functions whose unwind rules differ between two builds.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::json;
use unwind_explorer::door::{DiffReport, Outline, diff};
use unwind_protocol::check::{Change, DiffTotals};
use unwind_protocol::explore::grouped;
use unwind_protocol::{Style, Text};

use crate::input::{Others, Search, for_each_program};
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The earlier build: an ELF file, which may be compressed, or an ar archive
    old: PathBuf,
    /// The later build
    new: PathBuf,
    #[command(flatten)]
    search: Search,
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    out.outlives_reader = true;
    let others = Others { search: args.search, ..Others::default() };
    let (changes, totals) =
        diff(&outlines(&args.old, &others, out)?, &outlines(&args.new, &others, out)?)?;
    for found in &changes {
        if out.json {
            out.json_line(&DiffReport::new(found, out.look))?;
            continue;
        }
        let word = match found.change {
            Change::Changed => "changed ",
            Change::Added => "added   ",
            Change::Removed => "removed ",
        };
        let name =
            found.function.as_deref().map(|name| format!("{}: ", out.look.name(name.into())));
        let line = Text::new().styled(Style::Mnemonic, word).code(name.unwrap_or_default());
        out.line(&line.plain(&found.message))?;
    }

    if out.json {
        out.json_line(&json!({ "summary": totals }))?;
    } else {
        let DiffTotals { added, removed, changed, same } = totals;
        let [added, removed, changed, same] =
            [added, removed, changed, same].map(|it| grouped(it.into()));
        out.line(
            &format!(
                "functions: {changed} changed, {added} added, {removed} removed, {same} the same"
            )
            .into(),
        )?;
    }
    Ok(ExitCode::from(u8::from(!changes.is_empty())))
}

fn outlines(path: &Path, others: &Others, out: &mut Output) -> Result<Vec<Outline>> {
    let mut outlines = Vec::new();
    for_each_program(path, others, None, out, |binary, _, _| {
        if let Some(why) = binary.lack().filter(|_| !binary.has_code()) {
            bail!(why);
        }
        outlines.extend(binary.check().outlines());
        Ok(())
    })?;
    Ok(outlines)
}
