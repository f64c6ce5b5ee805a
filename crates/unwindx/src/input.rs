//! Turns the arguments that name files into programs.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use unwind_core::{CORE_HAS_NO_TABLES, Input, Opened, Program, Source};
use unwind_engine::share::OpenedLink;
use unwind_protocol::Format;
use unwind_protocol::explore::Selection;

use crate::output::Output;

/// What a link that is given as an argument is called in messages.
const LINK: &str = "the link";
/// A pipe has to be held in memory, so it may bring no more than this.
const MAX_PIPED: u64 = 1 << 30;

#[derive(clap::Args)]
pub(crate) struct InputArgs {
    /// An ELF file, which may be compressed; an ar archive; or a permalink
    #[arg(value_name = "INPUT")]
    pub input: PathBuf,
    /// Take symbols and .debug_frame from this separate debug file
    #[arg(long, value_name = "FILE")]
    pub debug_file: Option<PathBuf>,
}

pub(crate) fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.map(Format::key))
        .try_map(|key| Format::from_key(&key).ok_or("no such format"))
}

/// One program of an input.
pub(crate) struct Unit {
    pub program: Arc<Program>,
    /// Its name in the archive that it came from.
    pub member: Option<String>,
    /// The row that a link leads to.
    pub selection: Option<Selection>,
}

impl InputArgs {
    pub fn name(&self) -> String {
        name_of(&self.input)
    }

    /// The program, or each ELF member of an archive in turn. Other members get a warning.
    pub fn for_each(
        &self,
        out: &mut Output,
        each: impl FnMut(Unit, &mut Output) -> Result<()>,
    ) -> Result<()> {
        for_each_program(&self.input, self.debug_file.as_deref(), out, each)
    }
}

pub(crate) fn for_each_program(
    path: &Path,
    debug_file: Option<&Path>,
    out: &mut Output,
    mut each: impl FnMut(Unit, &mut Output) -> Result<()>,
) -> Result<()> {
    let inputs =
        [Some(path), debug_file].into_iter().flatten().map(open_file).collect::<Result<_>>()?;
    let mut results = unwind_core::open_all(inputs).into_iter().map(|(_, result)| result);
    let opened = results.next().context("no input")??;
    if let Some(unused) = results.next() {
        match unused? {
            Opened::Other(_, error) => return Err(error.into()),
            // The program's own warnings say why it does not match.
            Opened::Program(debug) if debug.image.is_debug_file() => {}
            _ => out.warn("the debug file has nothing to add to this input, and was not used"),
        }
    }
    let archive = match opened {
        Opened::Program(program) => {
            return each(Unit { program: program.into(), member: None, selection: None }, out);
        }
        Opened::Archive(archive) => archive,
        Opened::Core(input) => bail!("{}: {CORE_HAS_NO_TABLES}, to `unwindx unwind`", input.name),
        Opened::Other(input, error) => {
            let link = open_link(&input).unwrap_or_else(|| Err(error.into()))?;
            if link.programs.is_empty() {
                bail!("{}: it leads to a page of the app, and holds no tables", input.name);
            }
            let (several, mut selection) = (link.programs.len() > 1, link.view.selection);
            return link.programs.into_iter().try_for_each(|program| {
                let member = several.then(|| program.name.clone());
                each(Unit { program, member, selection: selection.take() }, out)
            });
        }
    };
    let mut opened_any = false;
    for member in archive.members {
        match member.input.open_program() {
            Ok(program) => {
                opened_any = true;
                each(
                    Unit { program: program.into(), member: Some(member.name), selection: None },
                    out,
                )?;
            }
            Err(error) => out.warn(&error.to_string()),
        }
    }
    if let Some(damage) = &archive.damage {
        out.warn(&format!("{}: {damage}", archive.name));
    }
    opened_any
        .then_some(())
        .ok_or_else(|| anyhow!("{}: no member of this ar archive is an ELF file", archive.name))
}

/// `None` if the input holds no link.
pub(crate) fn open_link(input: &Input) -> Option<Result<OpenedLink>> {
    let opened = OpenedLink::from_file(input)?;
    Some(if input.name == LINK {
        opened.map_err(Into::into)
    } else {
        opened.with_context(|| input.name.clone())
    })
}

/// The argument's own text, if it is a link and names no file.
fn link_in(path: &Path) -> Option<&str> {
    path.to_str().filter(|text| unwind_link::is_link(text) && !path.exists())
}

fn name_of(path: &Path) -> String {
    link_in(path).map_or_else(|| path.display().to_string(), |_| LINK.to_owned())
}

/// A file to be read lazily. `-` is standard input, and a link stands for a file that holds it.
pub(crate) fn open_file(path: &Path) -> Result<Input> {
    if let Some(link) = link_in(path) {
        return Ok(Input::from_bytes(LINK, link.into()));
    }
    let name = name_of(path);
    if name.contains("://") && !path.exists() {
        bail!("{name}: {}; nothing is ever downloaded", unwind_link::LinkError::NotALink);
    }
    let open = || -> Result<Arc<dyn Source>> {
        if name == "-" {
            return slurp(io::stdin());
        }
        let file = File::open(path)?;
        match file.metadata()? {
            metadata if metadata.is_dir() => bail!("this is a directory, not a file"),
            metadata if metadata.is_file() && metadata.len() > 0 => {
                Ok(Arc::new(OnDisk { file, len: metadata.len() }))
            }
            _ => slurp(file),
        }
    };
    let source = open().with_context(|| name.clone())?;
    Ok(Input { name, source })
}

fn slurp(stream: impl Read) -> Result<Arc<dyn Source>> {
    let mut bytes = Vec::new();
    if stream.take(MAX_PIPED + 1).read_to_end(&mut bytes)? as u64 > MAX_PIPED {
        bail!("a pipe may bring at most {} GiB; save it to a file", MAX_PIPED >> 30);
    }
    Ok(Arc::new(bytes))
}

struct OnDisk {
    file: File,
    len: u64,
}

impl Source for OnDisk {
    fn len(&self) -> u64 {
        self.len
    }

    #[cfg(unix)]
    fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(&self.file, buf, offset)
    }

    #[cfg(windows)]
    fn read_at(&self, mut offset: u64, mut buf: &mut [u8]) -> io::Result<()> {
        while !buf.is_empty() {
            match std::os::windows::fs::FileExt::seek_read(&self.file, buf, offset)? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                count => (offset, buf) = (offset + count as u64, &mut buf[count..]),
            }
        }
        Ok(())
    }
}
