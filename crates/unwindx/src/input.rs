//! The arguments that name programs, and those that say what to print of them.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use unwind_explorer::door::{Binary, Files, Printing};
use unwind_protocol::explore::{FileKind, grouped};
use unwind_protocol::message::FileId;
use unwind_protocol::scenario::StackSource;
use unwind_protocol::{Address, Format};

use crate::folder::{programs_in, shelve};
use crate::output::{Output, is_closed_pipe};
use crate::source;

/// Further members of an archive that cannot be read are only counted.
const MAX_MEMBER_WARNINGS: u64 = 20;

#[derive(clap::Args)]
pub(crate) struct InputArgs {
    /// An ELF file, which may be compressed; an ar archive; or a permalink
    #[arg(value_name = "INPUT")]
    pub input: PathBuf,
    #[command(flatten)]
    pub others: Others,
}

/// The files that go with the inputs.
#[derive(clap::Args, Default)]
pub(crate) struct Others {
    /// Take symbols, lines and .debug_frame from this separate debug file
    #[arg(long, value_name = "FILE")]
    pub debug_file: Option<PathBuf>,
    #[command(flatten)]
    pub search: Search,
    /// The one address that will be asked about.
    #[arg(skip)]
    pub only_at: Option<Address>,
}

#[derive(clap::Args, Default)]
pub(crate) struct Search {
    /// Find programs, libraries, debug files and sources in this folder, by build id and else by
    /// name. May be repeated
    #[arg(long = "search", value_name = "DIR")]
    folders: Vec<PathBuf>,
    #[arg(skip)]
    shelved: OnceCell<Files>,
}

impl Search {
    /// The files in the folders, to add the inputs to.
    pub fn files(&self) -> Result<Files> {
        match self.shelved.get() {
            Some(files) => Ok(files.afresh()),
            None => shelve(&self.folders).map(|files| self.shelved.get_or_init(|| files).afresh()),
        }
    }

    /// What the folders add to `open`.
    pub fn gather(
        &self,
        files: &Files,
        open: &[FileId],
        stack: Option<&StackSource>,
    ) -> Vec<FileId> {
        if self.folders.is_empty() { Vec::new() } else { files.gather(open, stack) }
    }
}

pub(crate) fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.map(Format::key))
        .try_map(|key| Format::from_key(&key).ok_or("no such format"))
}

#[derive(clap::Args, Clone, Copy, Default)]
pub(crate) struct Extras {
    /// Show the instructions beside the rows
    #[arg(long)]
    code: bool,
    /// Write x86 instructions in AT&T syntax
    #[arg(long, requires = "code")]
    att: bool,
    /// Show each field's bytes, name, value and arithmetic
    #[arg(long)]
    bytes: bool,
}

impl Extras {
    /// Instructions and fields name what they refer to, wherever that is.
    pub fn names_others(self) -> bool {
        self.code || self.bytes
    }

    pub fn printing(self, out: &Output) -> Printing {
        Printing {
            look: out.look,
            json: out.json,
            code: self.code,
            att_syntax: self.att,
            bytes: self.bytes,
        }
    }
}

impl InputArgs {
    pub fn name(&self) -> String {
        source::name_of(&self.input)
    }

    pub fn for_each(
        &self,
        named: Option<&str>,
        out: &mut Output,
        mut each: impl FnMut(&Binary, &mut Output) -> Result<()>,
    ) -> Result<()> {
        for_each_program(&self.input, &self.others, named, out, |binary, _, out| each(binary, out))
    }
}

/// Every program that `inputs` name or hold. Returns what went wrong, which is reported as it does.
///
/// `each` is told whether the user named the program's file, and not just its folder.
pub(crate) fn for_all_programs(
    inputs: &[PathBuf],
    others: &Others,
    out: &mut Output,
    mut each: impl FnMut(&Binary, &Files, bool, &mut Output) -> Result<()>,
) -> Result<Vec<String>> {
    let is_one_file = matches!(inputs, [input] if !input.is_dir());
    ensure!(others.debug_file.is_none() || is_one_file, "--debug-file goes with one file");
    let mut failures = Vec::new();
    for input in inputs {
        let is_named = !input.is_dir();
        for path in if is_named { vec![Ok(input.clone())] } else { programs_in(input) } {
            let visit = |binary: &_, files: &_, out: &mut _| each(binary, files, is_named, out);
            match path.and_then(|path| for_each_program(&path, others, None, out, visit)) {
                Err(error) if is_closed_pipe(&error) => return Err(error),
                Err(error) => out.error(failures.push_mut(format!("{error:#}"))),
                Ok(()) => {}
            }
        }
    }
    Ok(failures)
}

/// The program, or each ELF member of an archive in turn. Other members get a warning.
///
/// If any members define what is `named`, only they are visited.
pub(crate) fn for_each_program(
    path: &Path,
    others: &Others,
    named: Option<&str>,
    out: &mut Output,
    each: impl FnMut(&Binary, &Files, &mut Output) -> Result<()>,
) -> Result<()> {
    let mut files = others.search.files()?;
    files.only_at = others.only_at;
    let input = source::add(&mut files, path)?;
    let debug = others.debug_file.as_ref().map(|path| source::add(&mut files, path)).transpose()?;
    let debug = debug.or_else(|| others.search.gather(&files, &[input], None).pop());
    let outcome = visit(&files, input, debug, named, out, each);
    files.ensure_unchanged()?;
    outcome
}

fn visit(
    files: &Files,
    input: FileId,
    debug: Option<FileId>,
    named: Option<&str>,
    out: &mut Output,
    mut each: impl FnMut(&Binary, &Files, &mut Output) -> Result<()>,
) -> Result<()> {
    let ids: Vec<_> = [input].into_iter().chain(debug).collect();
    let kind = source::kind(files, input)?;
    for &id in &ids {
        if source::kind(files, id)? == FileKind::Stack {
            files.binary(id.into())?;
        }
    }
    let catalog = files.identify(&ids);
    let programs = catalog.programs_of(input);
    if debug.is_some_and(|debug| !programs[0].uses(debug)) {
        out.warn("the debug file has nothing to add to this input, and was not used");
    }
    let defining = named.filter(|_| programs.len() > 1).map(|name| files.defining(&programs, name));
    let (mut opened_any, mut unusable) = (false, 0);
    for id in defining.filter(|found| !found.is_empty()).unwrap_or(programs) {
        match files.binary_once(id) {
            Ok(binary) => each(&binary, files, out).map(|()| opened_any = true)?,
            Err(error) if kind == FileKind::Archive => {
                unusable += 1;
                if unusable <= MAX_MEMBER_WARNINGS {
                    out.warn(&error.to_string());
                }
            }
            Err(error) => bail!(error),
        }
    }
    if unusable > MAX_MEMBER_WARNINGS {
        let more = grouped(unusable - MAX_MEMBER_WARNINGS);
        out.warn(&format!("{}: {more} more members cannot be read", files.name(input)?));
    }
    catalog.problems.iter().for_each(|(_, problem)| out.warn(&problem.message));
    ensure!(opened_any, "{}: no member of this ar archive is an ELF file", files.name(input)?);
    Ok(())
}
