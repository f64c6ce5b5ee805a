//! `unwindx unwind`: the frames of a stack.

mod json;
mod link;
mod load;
mod text;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use unwind_protocol::scenario::{Method, Scenario};
use unwind_stack::{Layout, scenario_file};
use unwind_walk::debug_info::Inspector;
use unwind_walk::{Process, Report};

use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A core file, a scenario file, pasted debugger text (- reads it from standard input), a
    /// permalink, or a raw stack image as FILE@0xADDRESS
    #[arg(value_name = "STACK")]
    stack: OsString,
    /// The program, its libraries and their debug files. ELF@0xBASE sets a load address
    #[arg(value_name = "ELF")]
    files: Vec<OsString>,
    /// How to find each caller [default: auto, or a scenario's own]
    #[arg(long, value_parser = method_parser())]
    method: Option<Method>,
    /// Unwind this thread of a core file, instead of the one that stopped the program
    #[arg(long, value_name = "ID")]
    thread: Option<u32>,
    /// Change a register or a word of memory first, as in pc=0x401136 or 0x7ffc0010=0x0
    #[arg(long = "set", value_name = "PLACE=0xVALUE")]
    edits: Vec<String>,
    /// Show each frame's registers, and where each value came from
    #[arg(long)]
    registers: bool,
    /// Show each step from a frame to its caller
    #[arg(long)]
    steps: bool,
    /// Show each frame's parameters and locals
    #[arg(long)]
    variables: bool,
    /// Evaluate an expression in each frame, as in 'fp = sp + 72' and then '[fp - 3*8]'
    #[arg(long = "watch", value_name = "EXPRESSION", allow_hyphen_values = true)]
    watches: Vec<String>,
    /// Also unwind by every method that the files allow, and say where they part
    #[arg(long)]
    compare: bool,
    /// Write the stack as a scenario file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

fn method_parser() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(Method::ALL.map(Method::key))
        .try_map(|key| Method::from_key(&key).ok_or("no such method"))
}

/// All that is needed to print a walk.
struct Unwound<'a> {
    args: &'a Args,
    scenario: &'a Scenario,
    report: Report<'a>,
    inspector: Inspector,
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    let load::Stack { scenario, snapshot, programs, preferred } = load::stack(&args, out)?;
    let edited = snapshot.edited(&scenario.edits);
    let layout = Layout::new(&edited, &programs, &scenario.load_addresses);
    let mut process = Process::new(edited, layout);
    process.preferred = preferred;
    for note in notes(&process).filter(|note| note.is_warning) {
        out.warn(&note.message);
    }
    let walk = process.walk(scenario.method);
    let report = Report::new(&process, &walk);
    if walk.frames.is_empty() {
        bail!("{}; `--set pc=0x...` sets a register", report.stop().message);
    }
    if let Some(path) = &args.save {
        let saved =
            scenario_file::write(&scenario, &snapshot, &process.layout, &process.words_read(&walk));
        std::fs::write(path, saved).with_context(|| path.display().to_string())?;
    }
    let unwound =
        Unwound { args: &args, scenario: &scenario, report, inspector: Inspector::default() };
    if out.json { json::print(&unwound, out) } else { text::print(&unwound, out) }?;
    Ok(ExitCode::SUCCESS)
}

fn notes(process: &Process) -> impl Iterator<Item = &unwind_stack::Note> {
    process.snapshot.notes.iter().chain(&process.layout.notes)
}
