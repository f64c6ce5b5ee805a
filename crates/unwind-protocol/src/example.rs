//! The example that a first visit shows.
//!
//! The build has the engine answer the page's first questions about it, so the example is on
//! screen before the worker, which is most of the site, has been downloaded.

use crate::id::FileId;

/// The page numbers files from here, and the example is the first that it opens.
pub const FILE: FileId = FileId(1);
pub const NAME: &str = "reader.elf";
pub const PLACE: &str = "copy_block+0x1b";

/// Each `Request` with its `Reply`, both encoded as they are for the worker.
pub type Recording = Vec<(Vec<u8>, Vec<u8>)>;
