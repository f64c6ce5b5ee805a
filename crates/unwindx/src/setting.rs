//! Turns the arguments that name a stack and its programs into open files and a setting.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Context, Result, bail};
use unwind_explorer::door::{Error, Files, is_source, parse_hex};
use unwind_protocol::explore::FileKind;
use unwind_protocol::message::ProgramId;
use unwind_protocol::scenario::{Scenario, StackSource};
use unwind_protocol::stack::Setting;

use crate::input::Search;
use crate::output::Output;
use crate::source;

/// Which of a dump's stacks is meant.
#[derive(Default, clap::Args)]
pub(crate) struct Which {
    /// Take this thread of a core file, instead of the one that stopped the program
    #[arg(long, value_name = "ID")]
    thread: Option<u32>,
    /// Take this sample of a perf.data, counting from 0
    #[arg(long, value_name = "NUMBER")]
    sample: Option<u32>,
}

impl Which {
    pub fn is_given(&self) -> bool {
        self.thread.or(self.sample).is_some()
    }

    fn choose(&self, source: &mut StackSource, name: &str) -> Result<()> {
        match source {
            StackSource::Core { thread, .. } if self.sample.is_none() => *thread = self.thread,
            _ if self.thread.is_some() => bail!(Error::NoThreads.in_file(name)),
            StackSource::Sample { number, .. } => *number = self.sample.unwrap_or(0),
            _ if self.sample.is_some() => {
                bail!("{name}: only a perf.data has samples to choose from")
            }
            _ => {}
        }
        Ok(())
    }
}

/// The stack is the setting's one file.
pub(crate) fn setting(
    stack: &OsStr,
    programs: &[OsString],
    search: &Search,
    which: &Which,
    out: &mut Output,
) -> Result<(Files, Setting)> {
    let mut files = search.files()?;
    let (mut ids, mut load_addresses) = (Vec::new(), Vec::new());
    for argument in programs {
        let (path, address) = split_address(argument)?;
        let id = source::add(&mut files, path)?;
        let name = &files.name(id)?;
        match source::kind(&files, id)? {
            FileKind::Program => ids.push(id),
            FileKind::Archive => bail!("{name}: this is an ar archive, which no program loads"),
            FileKind::Link => bail!("{name}: this is a link; put it first, before its programs"),
            _ if files.identify(&[id]).files.iter().any(|file| file.kind == FileKind::Core) => {
                bail!("{name}: this is a core file; put it first, before its program")
            }
            _ if is_source(name) => {}
            _ => drop(files.binary(id.into())?),
        }
        load_addresses.extend(address.map(|address| (name.to_owned(), address)));
    }
    let (path, base) = split_address(stack)?;
    let stack = source::add(&mut files, path)?;
    let name = &files.name(stack)?;
    if base.is_none() && source::kind(&files, stack)? == FileKind::Link {
        ids.insert(0, stack);
    }
    let programs = |ids: &[_]| {
        Vec::<ProgramId>::from_iter(files.identify(ids).programs.iter().map(|item| item.id))
    };
    let mut scenario = match base {
        Some(base) => Scenario {
            source: StackSource::Raw { file: name.to_owned(), base },
            ..Scenario::default()
        },
        None => files.scenario(stack, &programs(&ids)).map_err(|error| error.in_file(name))?,
    };
    which.choose(&mut scenario.source, name)?;
    let open = [&ids[..], &[stack][..usize::from(!ids.contains(&stack))]].concat();
    ids.extend(search.gather(&files, &open, Some(&scenario.source)));

    scenario.load_addresses.extend(load_addresses);
    let setting = files.setting(stack, &ids, scenario);
    for item in setting.programs.iter().filter(|item| item.id.file != stack) {
        out.warn_all(&files.binary(item.id)?.warnings());
    }
    if matches!(setting.scenario.source, StackSource::Example { .. }) && setting.selection.is_none()
    {
        bail!("{name}: it holds no stack, and no row to make one for");
    }
    Ok((files, setting))
}

/// Splits `FILE@0xADDRESS`, unless a file has that whole name.
pub(crate) fn split_address(argument: &OsStr) -> Result<(&Path, Option<u64>)> {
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
