//! A file that is read in parts, when they are asked for.

use std::fs::File;
use std::{io, thread};

use unwind_core::Source;

/// A read of this size is worth a second thread, as the kernel spends its time clearing pages.
const LARGE: usize = 4 << 20;

pub(crate) struct OnDisk {
    pub file: File,
    pub len: u64,
}

impl Source for OnDisk {
    fn len(&self) -> u64 {
        self.len
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        if buf.len() < LARGE {
            return fill(&self.file, offset, buf);
        }
        let (front, back) = buf.split_at_mut((buf.len() / 2).next_multiple_of(LARGE / 2));
        let middle = offset + front.len() as u64;
        thread::scope(|scope| {
            let other =
                thread::Builder::new().spawn_scoped(scope, || fill(&self.file, middle, back))?;
            fill(&self.file, offset, front)?;
            other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

#[cfg(unix)]
fn fill(file: &File, offset: u64, buf: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buf, offset)
}

#[cfg(windows)]
fn fill(file: &File, mut offset: u64, mut buf: &mut [u8]) -> io::Result<()> {
    while !buf.is_empty() {
        match std::os::windows::fs::FileExt::seek_read(file, buf, offset)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => (offset, buf) = (offset + count as u64, &mut buf[count..]),
        }
    }
    Ok(())
}
