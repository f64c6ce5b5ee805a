//! Turns the arguments into open files and a setting.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use unwind_explorer::{Error, Files, parse_hex};
use unwind_protocol::explore::FileKind;

use unwind_protocol::scenario::{Method, Scenario, StackSource};
use unwind_protocol::stack::Setting;

use crate::output::Output;
use crate::source;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A core file, a scenario file, pasted debugger text (- reads it from standard input), a
    /// permalink, or a raw stack image as FILE@0xADDRESS
    #[arg(value_name = "STACK")]
    pub stack: OsString,
    /// The program, its libraries and their debug files. ELF@0xBASE sets a load address
    #[arg(value_name = "ELF")]
    pub files: Vec<OsString>,
    /// How to find each caller [default: auto, or a scenario's own]
    #[arg(long, value_parser = method_parser())]
    pub method: Option<Method>,
    /// Unwind this thread of a core file, instead of the one that stopped the program
    #[arg(long, value_name = "ID")]
    pub thread: Option<u32>,
    /// Change a register or a word of memory first, as in pc=0x401136 or 0x7ffc0010=0x0
    #[arg(long = "set", value_name = "PLACE=0xVALUE")]
    pub edits: Vec<String>,
    /// Show each frame's registers, and where each value came from
    #[arg(long)]
    pub registers: bool,
    /// Show each step from a frame to its caller
    #[arg(long)]
    pub steps: bool,
    /// Show each frame's parameters and locals
    #[arg(long)]
    pub variables: bool,
    /// Evaluate an expression in each frame, as in 'fp = sp + 72' and then '[fp - 3*8]'
    #[arg(long = "watch", value_name = "EXPRESSION", allow_hyphen_values = true)]
    pub watches: Vec<String>,
    /// Also unwind by every method that the files allow, and say where they part
    #[arg(long)]
    pub compare: bool,
    /// Write the stack as a scenario file
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
}

impl Args {
    /// The files that are read, the stack first.
    pub(super) fn paths(&self) -> Vec<&Path> {
        let arguments = [&self.stack].into_iter().chain(&self.files);
        arguments.filter_map(|argument| Some(split_address(argument).ok()?.0)).collect()
    }
}

fn method_parser() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(Method::ALL.map(Method::key))
        .try_map(|key| Method::from_key(&key).ok_or("no such method"))
}

/// The stack is the setting's one file.
pub(super) fn setting(args: &Args, files: &mut Files, out: &mut Output) -> Result<Setting> {
    let (mut ids, mut load_addresses) = (Vec::new(), Vec::new());
    for argument in &args.files {
        let (path, address) = split_address(argument)?;
        let id = source::add(files, path)?;
        let name = files.name(id)?;
        match source::kind(files, id)? {
            FileKind::Program => ids.push(id),
            FileKind::Archive => bail!("{name}: this is an ar archive, which no program loads"),
            FileKind::Link => bail!("{name}: this is a link; put it first, before its programs"),
            _ if files.identify(&[id]).files.iter().any(|file| file.kind == FileKind::Core) => {
                bail!("{name}: this is a core file; put it first, before its program")
            }
            _ => drop(files.binary(id.into())?),
        }
        load_addresses.extend(address.map(|address| (name.to_owned(), address)));
    }
    let (path, base) = split_address(&args.stack)?;
    let stack = source::add(files, path)?;
    let name = files.name(stack)?;
    if base.is_none() && source::kind(files, stack)? == FileKind::Link {
        ids.insert(0, stack);
    }
    let catalog = files.identify(&ids);
    let programs: Vec<_> = catalog.programs.iter().map(|item| item.id).collect();
    for &id in programs.iter().filter(|id| id.file != stack) {
        out.warn_all(&files.binary(id)?.warnings());
    }
    let mut scenario = match base {
        Some(base) => Scenario {
            source: StackSource::Raw { file: name.to_owned(), base },
            ..Scenario::default()
        },
        None => files.scenario(stack, &programs).map_err(|error| error.in_file(name))?,
    };
    let link = catalog.links.first();
    let selection = link.and_then(|link| link.view.selection);
    match &mut scenario.source {
        StackSource::Core { thread, .. } => *thread = args.thread,
        _ if args.thread.is_some() => bail!(Error::NoThreads.in_file(name)),
        StackSource::Example { .. } if selection.is_none() => {
            bail!("{name}: it holds no stack, and no row to make one for")
        }
        _ => {}
    }
    scenario.load_addresses.extend(load_addresses);
    scenario.method = args.method.unwrap_or(scenario.method);
    scenario.watches.extend(args.watches.iter().cloned());
    let program = link.and_then(|link| link.shown);
    Ok(Setting {
        programs: catalog.programs,
        files: vec![stack],
        program,
        selection,
        scenario: Rc::new(scenario),
    })
}

/// Splits `FILE@0xADDRESS`, unless a file has that whole name.
fn split_address(argument: &OsStr) -> Result<(&Path, Option<u64>)> {
    let whole = Path::new(argument);
    match argument.to_str().and_then(|text| text.rsplit_once('@')) {
        Some((path, address)) if !whole.exists() && (path == "-" || Path::new(path).exists()) => {
            let parsed = parse_hex(address)
                .with_context(|| format!("{path}: `{address}` is not an address in hex"))?;
            Ok((Path::new(path), Some(parsed)))
        }
        _ => Ok((whole, None)),
    }
}
