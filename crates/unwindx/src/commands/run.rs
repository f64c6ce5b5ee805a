//! `unwindx run`: a function's run, with the table held against it at every step.

use std::ffi::OsString;
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Result, bail};
use unwind_explorer::door::{Files, Unwinder};
use unwind_protocol::run::Run;
use unwind_protocol::scenario::{Method, Scenario};
use unwind_protocol::stack::Setting;

use super::unwind::method_parser;
use crate::input::{InputArgs, for_each_program};
use crate::output::Output;
use crate::setting::{Which, setting};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// The function's name or address. A link has its own
    #[arg(value_name = "FUNCTION")]
    function: Option<String>,
    /// An argument: an integer, "text", [SIZE] for zeroed memory, a symbol's name, or ? for unknown
    #[arg(long = "arg", value_name = "N", allow_hyphen_values = true)]
    arguments: Vec<String>,
    /// End the run after this many instructions
    #[arg(long, value_name = "LIMIT", default_value_t = 1_000_000)]
    steps: u64,
    /// Run on from this stack, such as a core file of INPUT, and not from a call
    #[arg(long, value_name = "STACK", conflicts_with_all = ["function", "arguments"])]
    from: Option<OsString>,
    /// Which table to hold against the run
    #[arg(long, value_parser = method_parser(), default_value = "auto")]
    method: Method,
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    let Args { input: InputArgs { input, others }, function, .. } = &args;
    if let Some(stack) = &args.from {
        let programs =
            Vec::from_iter([input].into_iter().chain(&others.debug_file).map(Into::into));
        let (files, mut setting) =
            setting(stack, &programs, &others.search, &Which::default(), out)?;
        Rc::make_mut(&mut setting.scenario).method = args.method;
        return print(&files, &setting, args.steps, out).map(|()| ExitCode::SUCCESS);
    }

    let (mut has_run, mut miss) = (false, None);
    for_each_program(input, others, function.as_deref(), out, |binary, files, out| {
        match binary.function_to_run(function.as_deref()) {
            _ if has_run => {}
            Err(error) => miss = Some(error.in_file(&args.input.name())),
            Ok(origin) => {
                let arguments = Some(args.arguments.join(", "));
                let run = Some(Run { origin: Some(origin), arguments, ..Run::default() });
                let scenario =
                    Rc::new(Scenario { run, method: args.method, ..Scenario::default() });
                out.warn_all(&binary.warnings());
                print(
                    files,
                    &Setting { program: Some(binary.id), scenario, ..Setting::default() },
                    args.steps,
                    out,
                )?;
                has_run = true;
            }
        }
        Ok(())
    })?;
    match miss.filter(|_| !has_run) {
        Some(error) => bail!(error),
        None => Ok(ExitCode::SUCCESS),
    }
}

fn print(files: &Files, setting: &Setting, limit: u64, out: &mut Output) -> Result<()> {
    let look = (!out.json).then_some(out.look);
    let trace = Unwinder::default().trace(files, setting)?;
    out.warn_all(&trace.warnings);
    Ok(trace.print(limit, look, out)?)
}
