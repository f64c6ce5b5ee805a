//! A walk for people to read.

use std::io;

use unwind_explorer::{Detail, FrameReport, StackReport, Unwound};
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
    summary: StackReport,
    methods: Option<Comparison>,
    detail: Detail,
    out: &mut Output,
) -> io::Result<()> {
    source(&summary).iter().try_for_each(|line| out.line(line))?;
    out.line(&Text::new())?;
    let width = 2 + 2 * usize::from(summary.word_size);
    for index in 0..unwound.frame_count() {
        let frame = unwound.frame(index, detail);
        out.line(&heading(index, &frame, unwound.frame_title(index), width))?;
        details(frame, width).iter().try_for_each(|line| out.line(line))?;
    }
    let stop = summary.stop;
    out.line(&Text::new())?;
    out.line(&Text::from(format!("stop ({}): ", stop.reason)).then(stop.message.0))?;
    if !stop.advice.0.is_empty() {
        out.line(&indented(1, stop.advice.0))?;
    }
    methods.into_iter().flat_map(comparison).try_for_each(|line| out.line(&line))
}

fn source(summary: &StackReport) -> Vec<Text> {
    let mut lines: Vec<_> = summary.notes.iter().map(dim).collect();
    for module in summary.modules.iter().filter(|module| !module.missing) {
        lines
            .push(dim(format!("{} is at {}, {}", module.name, module.load_address.0, module.from)));
    }
    if let (Some(chosen), [_, _, ..]) = (summary.thread, &*summary.threads) {
        let others = summary.threads.iter().filter(|thread| thread.id != chosen);
        let others: Vec<_> = others.map(|thread| thread.id.to_string()).collect();
        lines.push(dim(format!(
            "this is thread {chosen}; --thread chooses another: {}",
            others.join(", ")
        )));
    }
    lines
}

fn heading(
    index: usize,
    frame: &FrameReport,
    (location, basis): (String, &str),
    width: usize,
) -> Text {
    let place =
        frame.file.as_ref().zip(frame.line).map(|(file, line)| format!(" at {file}:{line}"));
    let module = frame.module.as_ref().map(|module| format!(", in {module}"));
    let sp = frame.sp.as_ref().map_or("unknown".to_owned(), |sp| sp.0.to_string());
    Text::from(format!("#{index:<2} "))
        .styled(Style::ReturnAddress, format!("{:#0width$x} ", frame.pc.0.0))
        .styled(Style::Mnemonic, location)
        .plain(place.unwrap_or_default())
        .then(dim(format!("  (sp {sp}, {basis}{})", module.unwrap_or_default())))
}

fn details(frame: FrameReport, width: usize) -> Vec<Text> {
    let mut lines: Vec<_> = frame.notes.into_iter().map(|note| indented(1, note.0)).collect();
    for register in frame.registers {
        let value = register.value.map_or("unknown".to_owned(), |value| value.to_string());
        let text =
            Text::new().styled(Style::Register(register.register), format!("{:<5}", register.name));
        lines.push(indented(1, text.plain(format!(" {value:<width$}  ")).then(register.origin)));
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
            |value| value.0.to_string(),
        );
        lines.push(indented(1, format!("{}  →  {value}", watch.expression)));
    }
    lines.extend(frame.steps.into_iter().flatten().map(|step| match step.operation {
        None => indented(1, step.title.0.plain(": ").then(step.text.0)),
        Some(operation) => {
            let stack: Vec<_> =
                step.stack.iter().flatten().map(|value| value.0.to_string()).collect();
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
