//! A file for the library to read.

use std::fmt;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use unwind_core::Source;

use super::error::Error;
use crate::disk::OnDisk;

/// A program, a debug file or a stack, on disk or in memory. It may be compressed.
///
/// A clone shares the file or the bytes, and may go to another thread.
#[derive(Clone)]
pub struct Input {
    pub(super) name: String,
    pub(super) source: Arc<dyn Source>,
}

impl Input {
    /// Opens a regular file. Only the parts that a question needs are ever read.
    pub fn file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (path, name) = (path.as_ref(), path.as_ref().display().to_string());
        // Opening a pipe would wait for its writer.
        let open = || match path.metadata()?.is_file() {
            true => OnDisk::new(File::open(path)?),
            false => Err(io::Error::other("this is not a regular file")),
        };
        let file = open().map_err(|error| Error::unusable(format!("{name}: {error}")))?;
        Ok(Self { name, source: Arc::new(file) })
    }

    /// Takes bytes or text. The name goes in messages, and finds a library that has no build id.
    pub fn bytes(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), source: Arc::new(bytes.into()) }
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("name", &self.name).finish_non_exhaustive()
    }
}
