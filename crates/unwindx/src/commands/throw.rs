//! `unwindx throw`: where an exception thrown from a stack goes.

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Result, bail};
use unwind_explorer::door::{Error, ThrowReport, Unwinder};
use unwind_protocol::stack::Setting;
use unwind_protocol::{Style, Text};

use crate::input::Search;
use crate::output::Output;
use crate::setting::{Which, setting};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A stack of any kind that `unwind` takes
    #[arg(value_name = "STACK")]
    stack: OsString,
    /// The program, its libraries and their debug files. ELF@0xBASE sets a load address
    #[arg(value_name = "ELF")]
    files: Vec<OsString>,
    /// The type to throw, mangled or not, or `panic` for Rust's [default: what the stack is throwing]
    #[arg(long = "type", value_name = "T")]
    type_name: Option<String>,
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    search: Search,
    /// Show each step of the search
    #[arg(long)]
    steps: bool,
    /// Show the registers that each landing pad starts with
    #[arg(long)]
    registers: bool,
    /// List the types that the files know, and throw nothing
    #[arg(long, conflicts_with = "type_name")]
    types: bool,
}

pub(crate) fn choose_type(setting: &mut Setting, type_name: Option<String>) {
    if let Some(type_name) = type_name {
        let throw = &mut Rc::make_mut(&mut setting.scenario).throw;
        (throw.is_followed, throw.type_name) = (true, type_name);
    }
}

pub(crate) fn run(args: Args, out: &mut Output) -> Result<ExitCode> {
    let (files, mut setting) = setting(&args.stack, &args.files, &args.search, &args.which, out)?;
    choose_type(&mut setting, args.type_name);

    let name = &files.name(setting.files[0])?;
    let unwound =
        Unwinder::default().unwind(&files, &setting).map_err(|error| error.in_file(name))?;
    let summary = unwound.summary();
    out.warn_all(&summary.warnings);
    if unwound.frame_count() == 0 {
        bail!("{name}: {}", summary.stop.message.0);
    }

    if args.types {
        match out.json {
            true => out.json_line(&serde_json::json!({ "types": unwound.types() }))?,
            false => unwound.types().into_iter().try_for_each(|name| out.line(&name.into()))?,
        }
        return Ok(ExitCode::SUCCESS);
    }

    let report = match unwound.throw(out.look, args.steps) {
        Err(error @ Error::NothingThrown) => {
            bail!("{name}: {error}, with --type")
        }
        report => report?,
    };
    files.ensure_unchanged()?;
    match out.json {
        true => out.json_line(&report)?,
        false => print(report, args.registers, out)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn print(report: ThrowReport, with_registers: bool, out: &mut Output) -> io::Result<()> {
    let heading = |words: &str| Text::new().styled(Style::Mnemonic, words);
    let frame = |number, location, words| {
        Text::from(format!("  #{number:<2} ")).code(location).plain(format!(" {words}"))
    };
    let detail = |text: Text| Text::from("        ").then(text);

    let mut lines = Vec::new();
    if let Some(name) = report.r#type {
        let source = report.type_from.map(|source| Text::from(": ").then(source.0));
        lines.push(Text::from("Throwing ").code(name).then(source.unwrap_or_default()));
    }

    lines.extend((!report.searched.is_empty()).then(|| heading("Phase 1: search")));
    for searched in report.searched {
        lines.push(frame(searched.frame, searched.location, searched.finding));
        lines.extend(searched.steps.into_iter().map(|step| detail(step.0)));
    }

    lines.extend((!report.landing_pads.is_empty()).then(|| heading("Phase 2: clean up")));
    for pad in report.landing_pads {
        let sp = pad.sp.map_or_else(|| "unknown".to_owned(), |sp| sp.to_string());
        let place = format!("  (pc {}, sp {sp})", pad.pc);
        lines.push(frame(pad.frame, pad.location, pad.purpose).styled(Style::Dim, place));

        for register in pad.registers.into_iter().filter(|_| with_registers) {
            let value = register.value.map_or_else(|| "unknown".to_owned(), |it| it.to_string());
            let name = Text::new()
                .styled(Style::Register(register.register), format!("{:<4}", register.name));
            lines.push(detail(name.plain(format!(" {value:<18} ")).then(register.origin.0)));
        }
    }

    let reason = report.reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
    lines.push(Text::new());
    lines.push(heading(report.title).plain(reason + ": ").then(report.message.0).plain("."));
    let notes = [report.advice].into_iter().chain(report.notes).filter(|note| !note.0.is_empty());
    lines.extend(notes.map(|note| Text::from("    ").then(note.0)));
    lines.iter().try_for_each(|line| out.line(line))
}
