//! The names by which requests know files and programs.

use serde::{Deserialize, Serialize};

/// A file that the engine has been given. An id is never used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileId(pub u32);

/// All that it takes to open one program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ProgramId {
    pub file: FileId,
    /// Its position in the file, if that is an archive.
    pub member: Option<u32>,
    /// The separate debug file that belongs to it.
    pub debug: Option<FileId>,
}

impl ProgramId {
    pub fn uses(self, file: FileId) -> bool {
        self.file == file || self.debug == Some(file)
    }
}

impl From<FileId> for ProgramId {
    fn from(file: FileId) -> Self {
        Self { file, member: None, debug: None }
    }
}
