//! `unwindx info`: what a file is, and what its tables cover.

use std::collections::BTreeMap;
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde::Serialize;
use unwind_core::{Function, Program, demangle};
use unwind_engine::explore::overview;
use unwind_protocol::explore::{CoverageMap, Overview, TableSummary, counted, grouped};
use unwind_protocol::{Style, Text};

use crate::input::{InputArgs, Unit};
use crate::output::Output;

/// The text names only this many of the functions with no unwind data.
const MAX_NAMED: usize = 20;
/// Characters in one line of the map.
const MAP_WIDTH: usize = 64;
const LABEL_WIDTH: usize = 17;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Serialize)]
struct Info<'a> {
    file: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    member: Option<&'a str>,
    target: String,
    build_id: Option<String>,
    code_size: u64,
    functions: u32,
    formats: Vec<FormatInfo<'a>>,
    counts: BTreeMap<&'static str, u32>,
    no_unwind_data: Vec<Uncovered<'a>>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct FormatInfo<'a> {
    format: &'static str,
    detail: &'a str,
    size: u64,
    entries: u32,
    rows: u64,
    covered: u64,
}

#[derive(Serialize)]
struct Uncovered<'a> {
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    section: Option<&'a str>,
    start: String,
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    let mut refusal = None;
    args.input.for_each(out, |unit, out| {
        let program = &*unit.program;
        let summary = overview(program);
        let problems = [program.problems(), program.audit()].concat();
        let no_tables = program.why_no_tables();
        if out.json {
            let warnings = problems
                .iter()
                .map(|problem| program.image.explain(problem))
                .chain(no_tables.clone());
            out.json_line(&json(&unit, &summary, warnings.collect(), out.look.demangle))?;
        } else {
            lines(program, &summary, out.look.demangle)
                .iter()
                .try_for_each(|line| out.line(line))?;
        }
        out.warn_about(program, &problems);
        refusal = no_tables
            .filter(|_| unit.member.is_none())
            .map(|why| format!("{}: {why}", program.name));
        Ok(())
    })?;
    match refusal {
        Some(message) => bail!(message),
        None => Ok(ExitCode::SUCCESS),
    }
}

fn uncovered(program: &Program, demangled: bool) -> impl Iterator<Item = Uncovered<'_>> {
    let describe = move |function: &Function| {
        let name = program.function_name(function);
        let name = name
            .map(|name| if demangled { demangle(&name).into_owned() } else { name.into_owned() });
        let location = program.image.location(function.start);
        Uncovered { name, section: location.section, start: format!("{:#x}", location.offset) }
    };
    program.functions().iter().filter(|function| function.entries().next().is_none()).map(describe)
}

fn json<'a>(
    unit: &'a Unit,
    summary: &'a Overview,
    warnings: Vec<String>,
    demangled: bool,
) -> Info<'a> {
    let (program, target) = (&*unit.program, unit.program.image.target);
    let format = |table: &'a TableSummary| {
        let &TableSummary { format, ref detail, size, entries, rows, covered } = table;
        FormatInfo { format: format.key(), detail, size, entries, rows, covered }
    };
    Info {
        file: &program.name,
        member: unit.member.as_deref(),
        target: target.name().map_or_else(|| target.title(), |name| name.key().to_owned()),
        build_id: program.image.build_id_hex(),
        code_size: summary.map.code_size,
        functions: summary.functions,
        formats: summary.tables.iter().map(format).collect(),
        counts: summary.counts.iter().map(|count| (count.filter.key(), count.functions)).collect(),
        no_unwind_data: uncovered(program, demangled).collect(),
        warnings,
    }
}

fn lines(program: &Program, summary: &Overview, demangled: bool) -> Vec<Text> {
    let title = |words: String| [Text::new(), Text::new().styled(Style::Mnemonic, words)];
    let mut lines = vec![Text::new().styled(Style::Mnemonic, &*program.name)];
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
    let missing: Vec<_> = uncovered(program, demangled).collect();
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
