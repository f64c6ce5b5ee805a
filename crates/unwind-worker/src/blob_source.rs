//! Reads a browser `Blob` synchronously, a range at a time.
//!
//! Each read is a round trip to the browser's own process, so small ones are served from a few
//! cached blocks. Offsets go through `f64`, as the `i32` overloads of `slice` stop at 2 GiB.
//!
//! Chromium refuses to read a file that has changed since it was chosen, but Firefox reads the new
//! bytes. There, the first things that were read are read again, to see that they are still the same.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::sync::Mutex;

use js_sys::{Date, Reflect, Uint8Array};
use unwind_protocol::message::FileId;
use unwind_views::Source;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, DomException, FileReaderSync};

const BLOCK: u64 = 64 << 10;
const CACHED_BLOCKS: usize = 32;
/// A large read is made in pieces of this size, so that it is never in memory twice.
const PIECE: usize = 8 << 20;
/// The first reads are of the headers with the build id, the symbols and the tables.
const WITNESSES: usize = 16;
const WITNESS_BYTES: usize = 128 << 10;
/// Comparing takes at most one part in this many of the time, during a run of reads.
const COMPARING_SHARE: f64 = 10.0;
const CHANGED: &str = "The file has changed; open it again";

thread_local! {
    /// A `Source` must be `Send` and a `Blob` is not, so the source holds only the key to this.
    static BLOBS: RefCell<BTreeMap<FileId, Blob>> = RefCell::default();
    /// The most recently used first.
    static BLOCKS: RefCell<VecDeque<Block>> = RefCell::default();
}

struct Block {
    file: FileId,
    start: u64,
    bytes: Vec<u8>,
}

pub struct BlobSource {
    id: FileId,
    len: u64,
    /// `None` where the browser itself notices a change.
    watch: Option<Mutex<Watch>>,
}

#[derive(Default)]
struct Watch {
    /// Bytes as they were first read, with their offsets.
    witnesses: Vec<(u64, Vec<u8>)>,
    next_check_at: f64,
    has_changed: bool,
}

impl BlobSource {
    pub fn new(id: FileId, blob: Blob) -> Self {
        let len = blob.size() as u64;
        BLOBS.with_borrow_mut(|blobs| blobs.insert(id, blob));
        Self { id, len, watch: (!is_chromium()).then(Mutex::default) }
    }

    fn read_directly(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        self.read_unchecked(offset, buf)?;
        let Some(mut watch) = self.watch.as_ref().and_then(|watch| watch.lock().ok()) else {
            return Ok(());
        };

        let started_at = Date::now();
        if !watch.has_changed && started_at >= watch.next_check_at {
            watch.has_changed = !watch.witnesses.iter().all(|(at, bytes)| self.holds(*at, bytes));
            watch.next_check_at = started_at + (Date::now() - started_at) * COMPARING_SHARE;
        }
        if watch.has_changed {
            return Err(io::Error::other(CHANGED));
        }

        if watch.witnesses.len() < WITNESSES {
            watch.witnesses.push((offset, buf[..buf.len().min(WITNESS_BYTES)].to_vec()));
        }
        Ok(())
    }

    fn holds(&self, offset: u64, expected: &[u8]) -> bool {
        let mut bytes = vec![0; expected.len()];
        self.read_unchecked(offset, &mut bytes).is_ok() && bytes == expected
    }

    fn read_unchecked(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        let blob = BLOBS.with_borrow(|blobs| blobs.get(&self.id).cloned());
        let blob = blob.ok_or(io::ErrorKind::NotFound)?;
        let (start, end) = (offset as f64, (offset + buf.len() as u64) as f64);
        let read = || {
            FileReaderSync::new()?.read_as_array_buffer(&blob.slice_with_f64_and_f64(start, end)?)
        };
        let bytes = Uint8Array::new(&read().map_err(refusal)?.into());
        if bytes.length() as usize != buf.len() {
            return Err(io::Error::other(CHANGED));
        }
        bytes.copy_to(buf);
        Ok(())
    }

    /// `buf` must lie within the block that begins at `start`.
    fn read_in_block(&self, start: u64, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        BLOCKS.with_borrow_mut(|blocks| {
            let cached = blocks.iter().position(|b| (b.file, b.start) == (self.id, start));
            let block = match cached.and_then(|index| blocks.remove(index)) {
                Some(block) => block,
                None => {
                    let mut bytes = vec![0; BLOCK.min(self.len - start) as usize];
                    self.read_directly(start, &mut bytes)?;
                    Block { file: self.id, start, bytes }
                }
            };
            buf.copy_from_slice(&block.bytes[(offset - start) as usize..][..buf.len()]);
            blocks.truncate(CACHED_BLOCKS - 1);
            blocks.push_front(block);
            Ok(())
        })
    }
}

impl Source for BlobSource {
    fn len(&self) -> u64 {
        self.len
    }

    fn read_at(&self, offset: u64, buf: &mut [u8]) -> io::Result<()> {
        let end = offset.checked_add(buf.len() as u64).filter(|&end| end <= self.len);
        let end = end.ok_or(io::ErrorKind::UnexpectedEof)?;
        let start = offset - offset % BLOCK;
        if !buf.is_empty() && end <= start + BLOCK {
            return self.read_in_block(start, offset, buf);
        }
        let mut pieces = buf.chunks_mut(PIECE).zip((offset..).step_by(PIECE));
        pieces.try_for_each(|(piece, offset)| self.read_directly(offset, piece))
    }
}

impl Drop for BlobSource {
    fn drop(&mut self) {
        BLOBS.with_borrow_mut(|blobs| blobs.remove(&self.id));
    }
}

/// A browser refuses to read a file that has been rebuilt or moved since it was chosen.
fn refusal(error: JsValue) -> io::Error {
    let name = error.dyn_ref::<DomException>().map(DomException::name).unwrap_or_default();
    io::Error::other(format!("{CHANGED} (the browser says {name})"))
}

/// No other family of browsers has `userAgentData`.
fn is_chromium() -> bool {
    let navigator = Reflect::get(&js_sys::global(), &"navigator".into());
    navigator.and_then(|navigator| Reflect::has(&navigator, &"userAgentData".into())) == Ok(true)
}
