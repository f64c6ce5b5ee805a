//! `unwindx info`: what a file is, and what its tables cover.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use unwind_explorer::door::{Binary, Files, FramePointers, Info, Uncovered};
use unwind_protocol::explore::{CoverageMap, TableSummary, counted, grouped};
use unwind_protocol::{Style, Text};

use crate::input::{Others, for_all_programs};
use crate::output::{Output, UNUSABLE};

/// The text names only this many of the functions with no unwind data.
const MAX_NAMED: usize = 20;
/// Characters in one line of the map.
const MAP_WIDTH: usize = 64;
const LABEL_WIDTH: usize = 17;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// ELF files, which may be compressed; ar archives; folders of them; or permalinks
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    others: Others,
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    let show = |binary: &Binary, _: &Files, is_named: bool, out: &mut Output| {
        let info = binary.info(out.look);
        if out.json {
            out.json_line(&info)?;
        } else {
            lines(binary.name(), &info).iter().try_for_each(|line| out.line(line))?;
        }
        out.warn_all(&info.brief_warnings);
        binary.lack().filter(|_| is_named).map_or(Ok(()), |why| Err(why.into()))
    };
    let failures = for_all_programs(&args.inputs, &args.others, out, show)?;
    Ok(ExitCode::from(if failures.is_empty() { 0 } else { UNUSABLE }))
}

fn lines(name: &str, info: &Info) -> Vec<Text> {
    let Info { overview: summary, no_unwind_data: missing, .. } = info;
    let title = |words: String| [Text::new(), Text::new().styled(Style::Mnemonic, words)];
    let mut lines = vec![Text::new().styled(Style::Mnemonic, name)];
    lines.extend(summary.facts.iter().map(|(label, value)| labelled(label, value.as_str())));
    if !summary.tables.is_empty() {
        lines.extend(title(format!(
            "{:LABEL_WIDTH$}  {:>12} {:>10} {:>11} {:>7}",
            "Tables", "bytes", "entries", "rows", "covers"
        )));
        lines.extend(summary.tables.iter().map(|table| table_line(table, summary.map.code_size)));
        if let Some(index) = &summary.search_table {
            lines.push(labelled(
                ".eh_frame_hdr",
                format!("{:>12} {:>10}", grouped(index.size), grouped(index.entries.into())),
            ));
        }
        lines
            .extend(title(format!("Coverage of {} bytes of code", grouped(summary.map.code_size))));
        lines.extend(map(&summary.map));
    }
    lines.extend(title(counted(summary.functions.into(), "function")));
    let counts = summary.counts.iter();
    lines.extend(counts.map(|count| {
        format!("  {:>9}  {}", grouped(count.functions.into()), count.filter.title()).into()
    }));
    if let FramePointers { kept, of: of @ 1.. } = info.frame_pointers {
        let [kept, of] = [kept, of].map(|count| grouped(count.into()));
        lines.push(
            format!("  {kept:>9}  keep a frame pointer, of the {of} that make a call").into(),
        );
    }

    if !missing.is_empty() {
        lines.extend(title("No unwind data".to_owned()));
    }
    for Uncovered { name, section, start } in missing.iter().take(MAX_NAMED) {
        let section = section.map_or(String::new(), |section| format!("{section}+"));
        lines.push(format!("  {section}{start}  {}", name.as_deref().unwrap_or_default()).into());
    }
    if missing.len() > MAX_NAMED {
        lines.push(
            format!(
                "  and {} more, which --json lists",
                grouped((missing.len() - MAX_NAMED) as u64)
            )
            .into(),
        );
    }
    lines.extend(summary.notes.iter().flat_map(|note| [Text::new(), note.clone()]));
    lines.push(Text::new());
    lines
}

fn labelled(label: &str, value: impl Into<Text>) -> Text {
    Text::from(format!("  {label:LABEL_WIDTH$}")).then(value.into())
}

fn table_line(table: &TableSummary, code_size: u64) -> Text {
    let share = 100.0 * table.covered as f64 / code_size.max(1) as f64;
    let (size, entries, rows) =
        (grouped(table.size), grouped(table.entries.into()), grouped(table.rows));
    let line = format!("{size:>12} {entries:>10} {rows:>11} {share:>6.1}%  {}", table.detail);
    labelled(table.format.section_name(), line.trim_end())
}

/// A bar for each table, darker where it covers more, and under them where each section starts.
fn map(map: &CoverageMap) -> Vec<Text> {
    let per_character = map.cells.len().div_ceil(MAP_WIDTH).max(1);
    let shade = |cells: &[u8]| match cells.iter().map(|&share| usize::from(share)).sum::<usize>()
        / cells.len()
    {
        0 => '·',
        1..50 => '░',
        50..90 => '▒',
        _ => '█',
    };
    let bar = |cells: &[u8]| cells.chunks(per_character).map(shade).collect::<String>();
    let mut lines: Vec<_> = map
        .lanes
        .iter()
        .map(|(format, cells)| labelled(format.section_name(), bar(cells)))
        .collect();
    let mut ruler = String::new();
    let ends = map.sections.iter().skip(1).map(|(_, cell)| *cell as usize).chain([map.cells.len()]);
    for ((name, first), end) in map.sections.iter().zip(ends) {
        let (from, to) = (*first as usize / per_character, end / per_character);
        if name.chars().count() < to.saturating_sub(from) {
            ruler = format!("{ruler:from$}{name}");
        }
    }
    lines.extend((!ruler.is_empty()).then(|| labelled("", Text::new().styled(Style::Dim, ruler))));
    lines
}
