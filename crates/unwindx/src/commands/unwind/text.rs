//! A walk for people to read.

use std::io;

use unwind_protocol::stack::{Comparison, MethodColumn};
use unwind_protocol::{Style, Text};
use unwind_walk::{Process, Report, compare, watch};

use super::{Unwound, notes};
use crate::output::Output;

fn dim(text: impl Into<String>) -> Text {
    Text::new().styled(Style::Dim, text)
}

fn indented(depth: usize, text: impl Into<Text>) -> Text {
    Text::from("    ".repeat(depth)).then(text.into())
}

pub(super) fn print(unwound: &Unwound, out: &mut Output) -> io::Result<()> {
    let report = &unwound.report;
    source(report.process).iter().try_for_each(|line| out.line(line))?;
    out.line(&Text::new())?;
    for index in 0..report.walk.frames.len() {
        frame(unwound, index).iter().try_for_each(|line| out.line(line))?;
    }
    let stop = report.stop();
    out.line(&Text::new())?;
    out.line(&Text::from(format!("stop ({}): ", stop.reason)).then(stop.message))?;
    if !stop.advice.is_empty() {
        out.line(&indented(1, stop.advice))?;
    }
    if unwound.args.compare {
        comparison(compare(report.process)).iter().try_for_each(|line| out.line(line))?;
    }
    Ok(())
}

fn source(process: &Process) -> Vec<Text> {
    let understood = notes(process).filter(|note| !note.is_warning);
    let mut lines: Vec<_> = understood.map(|note| dim(&note.message)).collect();
    for module in process.layout.modules.iter().filter(|module| module.program.is_some()) {
        lines.push(dim(format!(
            "{} is at {:#x}, {}",
            module.name, module.load_address, module.basis
        )));
    }
    let snapshot = &process.snapshot;
    if let (Some(chosen), [_, _, ..]) = (snapshot.thread, &*snapshot.threads) {
        let others = snapshot.threads.iter().filter(|thread| thread.id != chosen);
        let others: Vec<_> = others.map(|thread| thread.id.to_string()).collect();
        lines.push(dim(format!(
            "this is thread {chosen}; --thread chooses another: {}",
            others.join(", ")
        )));
    }
    lines
}

fn frame(unwound: &Unwound, index: usize) -> Vec<Text> {
    let Unwound { args, scenario, report, inspector } = unwound;
    let (process, frame) = (report.process, &report.walk.frames[index]);
    let width = 2 + 2 * usize::from(process.target().address_size);
    let place = inspector.source(process, frame).map(|source| format!(" at {source}"));
    let module = report.module(index).map(|module| format!(", in {}", module.name));
    let sp = frame.sp().map_or("unknown".to_owned(), |sp| format!("{sp:#x}"));
    let heading = Text::from(format!("#{index:<2} "))
        .styled(Style::ReturnAddress, format!("{:#0width$x} ", frame.pc))
        .styled(Style::Mnemonic, report.location(index))
        .plain(place.unwrap_or_default())
        .then(dim(format!("  (sp {sp}, {}{})", report.basis(index), module.unwrap_or_default())));

    let mut lines = vec![heading];
    lines.extend(report.notes(index).into_iter().map(|note| indented(1, note)));
    if args.registers {
        lines.extend(registers(report, index, width));
    }
    if args.variables {
        lines.extend(variables(unwound, index));
    }
    for (watch, value) in
        scenario.watches.iter().zip(watch::values(process, frame, &scenario.watches))
    {
        let value =
            value.map_or_else(|why| format!("unknown: {why}"), |value| format!("{value:#x}"));
        lines.push(indented(1, format!("{watch}  →  {value}")));
    }
    if args.steps {
        lines.extend(steps(report, index));
    }
    lines
}

fn registers(report: &Report, index: usize, width: usize) -> Vec<Text> {
    let line = |register| {
        let name = report.process.target().register_name(register).to_string();
        let value = report.walk.frames[index].register(register).value();
        let value = value.map_or("unknown".to_owned(), |value| format!("{value:#x}"));
        let text = Text::new().styled(Style::Register(register), format!("{name:<5}"));
        indented(1, text.plain(format!(" {value:<width$}  ")).then(report.origin(index, register)))
    };
    report.registers(index).into_iter().map(line).collect()
}

fn variables(Unwound { report, inspector, .. }: &Unwound, index: usize) -> Vec<Text> {
    let scopes = inspector.scopes(report.process, report.walk, index);
    let mut lines = Vec::from_iter(scopes.is_empty().then(|| indented(1, dim("no debug info"))));
    let has_inlined = scopes.len() > 1;
    for (position, scope) in scopes.iter().enumerate() {
        let link = if position == 0 { "in" } else { "inlined in" };
        lines.extend(has_inlined.then(|| indented(1, format!("{link} {}", scope.title()))));
        lines.extend(scope.variables.iter().map(|variable| {
            let text = Text::from(format!("{} = {}", variable.name, variable.value));
            let about = dim(format!("  ({}; {})", variable.type_name, variable.remark()));
            indented(1 + usize::from(has_inlined), text.then(about))
        }));
    }
    lines
}

fn steps(report: &Report, index: usize) -> Vec<Text> {
    let lines = report.steps(index).into_iter().map(|step| match step.operation {
        None => indented(1, step.title.plain(": ").then(step.text)),
        Some(operation) => {
            let stack: Vec<_> = operation.stack.iter().map(|value| format!("{value:#x}")).collect();
            indented(2, operation.text.then(dim(format!("  [{}]", stack.join(", ")))))
        }
    });
    lines.collect()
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
