//! A walk for people to read.

use std::collections::HashMap;
use std::io;

use unwind_explorer::door::{Detail, Unwound};
use unwind_explorer::{FrameReport, StackReport};
use unwind_protocol::stack::{Comparison, MethodColumn};
use unwind_protocol::{Style, Text};

use crate::output::Output;

fn dim(text: impl Into<String>) -> Text {
    Text::new().styled(Style::Dim, text)
}

fn indented(depth: usize, text: impl Into<Text>) -> Text {
    Text::from("    ".repeat(depth)).then(text.into())
}

pub(super) fn print(
    unwound: &Unwound,
    methods: Option<Comparison>,
    detail: Detail,
    out: &mut Output,
) -> io::Result<()> {
    let StackReport { stop, word_size, .. } = unwound.summary();
    for index in 0..unwound.frame_count() {
        let details = details(unwound.frame(index, detail), 2 + 2 * usize::from(word_size));
        unwound.frame_lines(index).iter().chain(&details).try_for_each(|line| out.line(line))?;
    }
    out.line(&Text::new())?;
    out.line(&Text::from(format!("stop ({}): ", stop.reason)).then(stop.message.0))?;
    if !stop.advice.0.is_empty() {
        out.line(&indented(1, stop.advice.0))?;
    }
    methods.into_iter().flat_map(comparison).try_for_each(|line| out.line(&line))?;
    out.line(&Text::new())
}

/// Threads with the same frames are shown by the first of them, unless their values are asked for.
pub(super) fn print_threads(
    unwound: &Unwound,
    methods: impl Fn(&Unwound) -> Option<Comparison>,
    detail: Detail,
    out: &mut Output,
) -> io::Result<()> {
    let folds = !(detail.registers || detail.steps || detail.variables);
    let groups = if folds { unwound.thread_groups() } else { Vec::new() };
    let groups: HashMap<_, _> =
        groups.iter().map(|group| (group.threads[0], &group.threads[..])).collect();
    unwound.for_each_thread(|thread| {
        if let Some((id, signal)) = thread.thread() {
            let own = [id];
            let Some(ids) = groups.get(&id).copied().or((!folds).then_some(&own)) else {
                return Ok(());
            };
            let names = Vec::from_iter(ids.iter().map(u32::to_string)).join(", ");
            let title = if ids.len() == 1 {
                format!("thread {names}")
            } else {
                format!("{} threads: {names}", ids.len())
            };
            let cause = signal.map(|signal| format!(", stopped by {signal}")).unwrap_or_default();
            out.line(&Text::new().styled(Style::Mnemonic, title + &cause))?;
        }
        print(thread, methods(thread), detail, out)
    })
}

/// What was understood, and where the files lay.
pub(super) fn print_source(
    summary: &StackReport,
    shows_all: bool,
    out: &mut Output,
) -> io::Result<()> {
    /// More other threads are only counted.
    const MAX_LISTED: usize = 8;
    let mut lines = summary.notes.clone();
    for module in summary.modules.iter().filter(|module| !module.missing) {
        lines.push(match &module.load_address {
            Some(address) => format!("{} is at {}, {}", module.name, address, module.from),
            None => format!("where {} was loaded is {}", module.name, module.from),
        });
    }
    if let (Some(chosen), [_, _, ..], false) = (summary.thread, &*summary.threads, shows_all) {
        let others = summary.threads.iter().filter(|thread| thread.id != chosen);
        let listed = Vec::from_iter(others.take(MAX_LISTED).map(|thread| thread.id.to_string()));
        let more = if summary.threads.len() > MAX_LISTED + 1 { ", …" } else { "" };
        lines.push(format!("this is thread {chosen}; --all-threads shows all, and --thread chooses another: {}{more}", listed.join(", ")));
    }
    lines.into_iter().try_for_each(|line| out.line(&dim(line)))
}

fn details(frame: FrameReport, width: usize) -> Vec<Text> {
    let mut lines: Vec<_> =
        frame.row.into_iter().chain(frame.notes).map(|it| indented(1, it.0)).collect();
    for register in frame.registers {
        let value = register.value.map_or("unknown".to_owned(), |value| value.to_string());
        let text =
            Text::new().styled(Style::Register(register.register), format!("{:<5}", register.name));
        lines.push(indented(1, text.plain(format!(" {value:<width$}  ")).then(register.origin.0)));
    }
    lines.extend(
        frame
            .scopes
            .iter()
            .filter(|scopes| scopes.is_empty())
            .map(|_| indented(1, dim("no debug info"))),
    );
    let scopes = frame.scopes.unwrap_or_default();
    let has_inlined = scopes.len() > 1;
    for (position, scope) in scopes.iter().enumerate() {
        let link = if position == 0 { "in" } else { "inlined in" };
        lines.extend(has_inlined.then(|| indented(1, format!("{link} {}", scope.title))));
        lines.extend(scope.variables.iter().map(|variable| {
            let text = Text::from(format!("{} = {}", variable.name, variable.value));
            let about = dim(format!("  ({}; {})", variable.r#type, variable.remark));
            indented(1 + usize::from(has_inlined), text.then(about))
        }));
    }
    for watch in frame.watches {
        let value = watch.value.map_or_else(
            || format!("unknown: {}", watch.unknown.unwrap_or_default()),
            |value| value.to_string(),
        );
        lines.push(indented(1, format!("{}  →  {value}", watch.expression)));
    }
    lines.extend(frame.steps.into_iter().flatten().map(|step| match step.operation {
        None => indented(1, step.title.0.plain(": ").then(step.text.0)),
        Some(operation) => {
            let stack: Vec<_> =
                step.stack.iter().flatten().map(|value| value.to_string()).collect();
            indented(2, operation.0.then(dim(format!("  [{}]", stack.join(", ")))))
        }
    }));
    lines
}

fn comparison(Comparison { columns, first_frame, summary }: Comparison) -> Vec<Text> {
    let row = |label: String, cell: &dyn Fn(&MethodColumn) -> String| {
        let cells = columns.iter().map(|column| {
            let width =
                column.frames.iter().map(|frame| frame.chars().count()).fold(20, usize::max) + 4;
            format!("{:<width$}", cell(column))
        });
        Text::from(format!("{label:<7}{}", cells.collect::<String>()).trim_end())
    };
    let mut lines =
        vec![Text::new(), summary, row(String::new(), &|column| format!("  {}", column.title))];
    for position in 0..columns.iter().map(|column| column.frames.len()).max().unwrap_or(0) {
        let frame = first_frame + position;
        lines.push(row(format!("#{frame}"), &|column| {
            let parts_here = column.parting.as_ref().is_some_and(|parting| parting.frame == frame);
            format!(
                "{} {}",
                if parts_here { '!' } else { ' ' },
                column.frames.get(position).map_or("", String::as_str)
            )
        }));
    }
    lines.push(row("frames".to_owned(), &|column| {
        format!("  {}, {}", column.frame_count, column.stop.reason)
    }));
    for column in columns {
        let title = column.title;
        lines.extend(column.parting.map(|parting| {
            Text::from(format!("! {title}, at frame {}: ", parting.frame)).then(parting.why)
        }));
    }
    lines
}
