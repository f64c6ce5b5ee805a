//! Opens what an argument names: a file, standard input or a link.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use unwind_explorer::{Error, Files, Source, is_link};
use unwind_protocol::explore::FileKind;
use unwind_protocol::message::FileId;

/// What a link that is given as an argument is called in messages.
const LINK: &str = "the link";
/// A pipe has to be held in memory, so it may bring no more than this.
const MAX_PIPED: u64 = 1 << 30;

/// The file's kind, or why it cannot be opened at all.
pub(crate) fn kind(files: &Files, id: FileId) -> Result<FileKind> {
    let name = files.name(id)?;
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
                Ok(Arc::new(OnDisk { file, opened: metadata }))
            }
            _ => slurp(file),
        }
    };
    let source = open().with_context(|| name.clone())?;
    files.add(id, name, source);
    Ok(id)
}

fn slurp(stream: impl Read) -> Result<Arc<dyn Source>> {
    let mut bytes = Vec::new();
    if stream.take(MAX_PIPED + 1).read_to_end(&mut bytes)? as u64 > MAX_PIPED {
        bail!("a pipe may bring at most {} GiB; save it to a file", MAX_PIPED >> 30);
    }
    Ok(Arc::new(bytes))
}

/// What changes when a file is written to.
type Stamp = (u64, Option<SystemTime>);

/// `None` for all but a regular file.
pub(crate) fn stamp(path: &Path) -> Option<Stamp> {
    Some(stamp_of(&path.metadata().ok().filter(Metadata::is_file)?))
}

fn stamp_of(metadata: &Metadata) -> Stamp {
    (metadata.len(), metadata.modified().ok())
}

struct OnDisk {
    file: File,
    opened: Metadata,
}

impl Source for OnDisk {
    fn len(&self) -> u64 {
        self.opened.len()
    }

    fn has_changed(&self) -> bool {
        self.file.metadata().is_ok_and(|now| stamp_of(&now) != stamp_of(&self.opened))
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
