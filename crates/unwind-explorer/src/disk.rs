//! A regular file that is read in parts, and knows whether it has changed meanwhile.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use unwind_core::Source;

/// What changes when a file is written to.
pub type Stamp = (u64, Option<SystemTime>);

/// `None` for all but a regular file.
pub fn stamp(path: &Path) -> Option<Stamp> {
    Some(stamp_of(&path.metadata().ok().filter(Metadata::is_file)?))
}

fn stamp_of(metadata: &Metadata) -> Stamp {
    (metadata.len(), metadata.modified().ok())
}

pub struct OnDisk {
    file: File,
    opened: Stamp,
}

impl OnDisk {
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { opened: stamp_of(&file.metadata()?), file })
    }
}

impl Source for OnDisk {
    fn len(&self) -> u64 {
        self.opened.0
    }

    fn has_changed(&self) -> bool {
        self.file.metadata().is_ok_and(|now| stamp_of(&now) != self.opened)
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

    #[cfg(not(any(unix, windows)))]
    fn read_at(&self, _: u64, _: &mut [u8]) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
