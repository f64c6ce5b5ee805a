//! Opens what an argument names: a file, standard input or a link.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};
use unwind_explorer::door::{Error, Files, OnDisk, Source, Stamp, is_link, stamp};
use unwind_protocol::explore::FileKind;
use unwind_protocol::message::FileId;

/// What a link that is given as an argument is called in messages.
const LINK: &str = "the link";
/// A pipe has to be held in memory, so it may bring no more than this.
const MAX_PIPED: u64 = 1 << 30;

/// The file's kind, or why it cannot be opened at all.
pub(crate) fn kind(files: &Files, id: FileId) -> Result<FileKind> {
    let name = &files.name(id)?;
    Ok(files.kind(id).map_err(|error| if name == LINK { error } else { error.in_file(name) })?)
}

/// The argument's own text, if it is a link and names no file.
fn link_in(path: &Path) -> Option<&str> {
    path.to_str().filter(|text| is_link(text) && !path.exists())
}

pub(crate) fn name_of(path: &Path) -> String {
    link_in(path).map_or_else(|| path.display().to_string(), |_| LINK.to_owned())
}

/// A file to be read lazily. `-` is standard input, and a link stands for a file that holds it.
pub(crate) fn add(files: &mut Files, path: &Path) -> Result<FileId> {
    let (id, name) = (files.free_id(), name_of(path));
    if link_in(path).is_none() && name.contains("://") && !path.exists() {
        bail!("{name}: {}; nothing is ever downloaded", Error::NOT_A_LINK);
    }
    let open = || -> Result<Arc<dyn Source>> {
        if let Some(link) = link_in(path) {
            return Ok(Arc::new(Vec::from(link)));
        } else if name == "-" {
            return slurp(io::stdin());
        }
        let file = File::open(path)?;
        match file.metadata()? {
            metadata if metadata.is_dir() => bail!("this is a directory, not a file"),
            metadata if metadata.is_file() && metadata.len() > 0 => {
                Ok(Arc::new(OnDisk::new(file)?))
            }
            _ => slurp(file),
        }
    };
    let source = open().with_context(|| name.clone())?;
    files.add(id, name, source);
    Ok(id)
}

/// A file of a folder, which is opened only if it is read.
pub(crate) fn shelve(files: &mut Files, path: PathBuf) {
    files.add(
        files.free_id(),
        path.display().to_string(),
        Arc::new(Shelved { path, stamp: OnceLock::new(), is_program: false.into() }),
    );
}

/// It is opened for each read, as a folder can hold more files than a process may have open.
struct Shelved {
    path: PathBuf,
    stamp: OnceLock<Option<Stamp>>,
    /// More than its first bytes were wanted.
    is_program: AtomicBool,
}

impl Source for Shelved {
    fn len(&self) -> u64 {
        self.stamp.get_or_init(|| stamp(&self.path)).map_or(0, |(len, _)| len)
    }

    fn has_changed(&self) -> bool {
        // Others in the folder, such as logs, may change all the time.
        self.is_program.load(Ordering::Relaxed)
            && self.stamp.get().is_some_and(|then| stamp(&self.path) != *then)
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(offset))?;
        self.is_program.fetch_or(offset > 0, Ordering::Relaxed);
        file.read_exact(buf)
    }
}

fn slurp(stream: impl Read) -> Result<Arc<dyn Source>> {
    let mut bytes = Vec::new();
    if stream.take(MAX_PIPED + 1).read_to_end(&mut bytes)? as u64 > MAX_PIPED {
        bail!("a pipe may bring at most {} GiB; save it to a file", MAX_PIPED >> 30);
    }
    Ok(Arc::new(bytes))
}
