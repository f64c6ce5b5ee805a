//! Finds how much of a `perf.data` is whole, and hides the rest from the reader of records.
//!
//! perf writes the size of its data, and the features after that, only when it ends in peace. And
//! `linux-perf-data` believes every size, and drops the records that it holds on meeting a bad one.
//!
//! Source: Linux `tools/perf/Documentation/perf.data-file-format.txt`.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use unwind_core::{Source, Stream};
use unwind_isa::Endian;

use crate::StackError;

const HEADER: usize = 104;
/// The header's size if the profile was written to a pipe.
const PIPE_HEADER: u64 = 16;
const FEATURES_AT: usize = 72;
/// Real ones have a few hundred bytes for each event and CPU.
const MAX_FEATURE: u64 = 64 << 20;

const SAMPLE: u64 = 9;
/// These are followed by data that their size leaves out.
const TRACING_DATA: u64 = 66;
const AUXILIARY_TRACE: u64 = 71;
const COMPRESSED: [u64; 2] = [81, 83];

pub(super) struct Surveyed {
    source: Arc<dyn Source>,
    /// In place of the file's own.
    header: Vec<u8>,
    len: u64,
    pub is_pipe: bool,
    pub samples: u32,
    /// Why some of it was left out.
    pub damage: Option<String>,
}

impl Source for Surveyed {
    fn len(&self) -> u64 {
        self.len
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.source.read_at(offset, buffer)?;
        let own =
            usize::try_from(offset).ok().and_then(|at| self.header.get(at..)).unwrap_or_default();
        buffer.iter_mut().zip(own).for_each(|(byte, own)| *byte = *own);
        Ok(())
    }
}

pub(super) fn survey(source: &Arc<dyn Source>) -> Result<Surveyed, StackError> {
    let (len, unreadable) =
        (source.len(), |error: io::Error| StackError::Unreadable(error.to_string()));
    let mut header = source.read_up_to(0, HEADER as u64).map_err(unreadable)?;
    let endian = if header.starts_with(b"PERFILE2") { Endian::Little } else { Endian::Big };
    let word = |bytes: &[u8], index: usize| Some(endian.read(bytes.get(8 * index..)?.get(..8)?));
    let is_pipe = word(&header, 1) == Some(PIPE_HEADER);
    let fits = |bytes: &[u8], index| {
        let (offset, size) =
            word(bytes, index).zip(word(bytes, index + 1)).unwrap_or((u64::MAX, 1));
        offset.checked_add(size).is_some_and(|end| end <= len) && size <= MAX_FEATURE
    };
    if !is_pipe
        && (header.len() < HEADER
            || !fits(&header, 3)
            || !fits(&header, 7)
            || word(&header, 2) == Some(0))
    {
        return Err(StackError::BadProfile(
            "its header is cut short, or names parts that it does not have".to_owned(),
        ));
    }

    let start = if is_pipe { PIPE_HEADER } else { word(&header, 5).unwrap_or(0).min(len) };
    let stated = word(&header, 6)
        .filter(|&size| size != 0 && !is_pipe)
        .map(|size| start.saturating_add(size));
    let (end, samples) = whole_records(source, endian, start, stated.unwrap_or(len).min(len))?;
    let is_whole = end == stated.unwrap_or(len) && (is_pipe || stated.is_some());
    let damage = (!is_whole).then(|| {
        format!(
            "the profile is damaged or cut short at byte {end}; the samples before that were read"
        )
    });
    if is_pipe {
        return Ok(Surveyed { source: source.clone(), header, len: end, is_pipe, samples, damage });
    }

    let count = header[FEATURES_AT..].iter().map(|byte| u64::from(byte.count_ones())).sum::<u64>();
    let table = source.read_up_to(end, 16 * count).unwrap_or_default();
    let has_features = is_whole && (0..count as usize).all(|index| fits(&table, 2 * index));
    if !has_features {
        header[FEATURES_AT..].fill(0);
    }
    endian.write(end - start, &mut header[48..56]);
    let lost = (!has_features).then(|| {
        "the profile is cut short after its samples, so its build ids are lost".to_owned()
    });
    Ok(Surveyed { source: source.clone(), header, len, is_pipe, samples, damage: damage.or(lost) })
}

/// Where the last whole record ends, and how many samples there are up to there.
fn whole_records(
    source: &Arc<dyn Source>,
    endian: Endian,
    start: u64,
    limit: u64,
) -> Result<(u64, u32), StackError> {
    // Nearly all of a profile is copies of stacks, which a larger buffer would read for nothing.
    let mut stream = BufReader::with_capacity(256, Stream::new(source.clone()));
    let (mut at, mut samples, mut head) = (start, 0_u32, [0; 8]);
    let mut is_readable = stream.seek(SeekFrom::Start(start)).is_ok();
    while is_readable && at + 8 <= limit && stream.read_exact(&mut head).is_ok() {
        let (kind, size) = (endian.read(&head[..4]), endian.read(&head[6..]));
        if COMPRESSED.contains(&kind) {
            return Err(StackError::CompressedProfile);
        } else if size < 8
            || at + size > limit
            || matches!(kind, 0 | TRACING_DATA | AUXILIARY_TRACE)
        {
            break;
        }
        (at, samples) = (at + size, samples.saturating_add((kind == SAMPLE).into()));
        is_readable = stream.seek_relative(size as i64 - 8).is_ok();
    }
    Ok((at, samples))
}
