//! Inflates whole files and sections, within limits.
//!
//! A claimed size is checked first and never reserved: memory grows only with real output.

use std::io::{self, BufRead, Read, Write};

use ruzstd::decoding::StreamingDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};

use crate::source::{MAX_READ, Source, Stream};

/// Output may be this many times the input. Real code and tables stay below 50.
const MAX_RATIO: u64 = 1_000;
/// Output up to this size passes whatever its ratio: padded firmware is mostly zeros.
const ALWAYS_ALLOWED: u64 = 64 << 20;
/// The largest dictionary or window that a stream may ask for. `xz -9` uses 64 MiB.
const MAX_WINDOW: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Codec {
    Gzip,
    Zlib,
    Xz,
    Zstd,
    Lz4,
}

/// What a stream held before it ended or failed.
pub(crate) struct Inflated {
    pub bytes: Vec<u8>,
    pub failure: Option<String>,
}

impl Codec {
    /// The codec of a whole file that starts with these bytes.
    pub fn of_file(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, 8, ..] => Some(Self::Gzip),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0x04, 0x22, 0x4d, 0x18, ..] => Some(Self::Lz4),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zlib => "zlib",
            Self::Xz => "xz",
            Self::Zstd => "zstd",
            Self::Lz4 => "LZ4",
        }
    }

    /// Fails if the data is, or claims to be, past the limits.
    pub fn inflate(self, packed: &dyn Source, claimed: Option<u64>) -> Result<Inflated, TooLarge> {
        let input = packed.len();
        let limit = input.saturating_mul(MAX_RATIO).clamp(ALWAYS_ALLOWED, MAX_READ);
        let allow = |verb, size| match size <= limit {
            true => Ok(()),
            false => Err(TooLarge { codec: self.name(), input, verb, size, limit }),
        };
        for size in [claimed, self.stated_size(packed)].into_iter().flatten() {
            allow("claims", size)?;
        }
        let mut bytes = Vec::new();
        let outcome = self.pour(packed, claimed.unwrap_or(limit + 1), &mut bytes);
        allow("inflates to at least", bytes.len() as u64)?;
        let (name, count) = (self.name(), bytes.len());
        let failure = match (outcome, claimed) {
            (Err(error), _) => Some(format!(
                "the {name} data is cut short or damaged after {count} bytes: {error}"
            )),
            (Ok(()), Some(size)) if size != count as u64 => {
                Some(format!("the {name} data claims {size} bytes, but holds {count}"))
            }
            (Ok(()), _) => None,
        };
        Ok(Inflated { bytes, failure })
    }

    /// Writes the first `room` bytes of what `packed` holds, or all if there are fewer.
    pub fn pour(self, packed: &dyn Source, mut room: u64, out: &mut dyn Write) -> io::Result<()> {
        let mut input = Stream::buffered(packed);
        while room > 0 && !input.fill_buf()?.is_empty() {
            let mut copy = |frame: &mut dyn Read| io::copy(&mut frame.take(room), out);
            room -= match self {
                Self::Gzip => copy(&mut flate2::bufread::GzDecoder::new(&mut input))?,
                Self::Zlib => return copy(&mut flate2::bufread::ZlibDecoder::new(input)).map(drop),
                Self::Xz => {
                    let kib = (MAX_WINDOW >> 10) as u32;
                    let mut streams = lzma_rust2::XzReader::new_mem_limit(input, true, kib);
                    return copy(&mut streams).map(drop);
                }
                Self::Lz4 => copy(&mut lz4_flex::frame::FrameDecoder::new(&mut input))?,
                Self::Zstd => zstd_frame(&mut input, copy)?,
            };
        }
        Ok(())
    }

    /// The size in a zstd frame's header. A gzip trailer is no claim: in a cut file it is noise.
    fn stated_size(self, packed: &dyn Source) -> Option<u64> {
        let head = (self == Self::Zstd).then(|| packed.read_up_to(0, 18).ok())??;
        let [0x28, 0xb5, 0x2f, 0xfd, descriptor, rest @ ..] = head.as_slice() else { return None };
        let window = usize::from(descriptor & 0x20 == 0);
        let dictionary = [0, 1, 2, 4][usize::from(descriptor & 3)];
        let width = [0, 2, 4, 8][usize::from(descriptor >> 6)];
        Some(unwind_isa::Endian::Little.read(rest.get(window + dictionary..)?.get(..width)?))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the {codec} data ({input} bytes) {verb} {size} bytes, past the limit of {limit} \
     ({MAX_RATIO} times its size, at least {} MiB and at most {} GiB)",
    ALWAYS_ALLOWED >> 20,
    MAX_READ >> 30
)]
pub struct TooLarge {
    codec: &'static str,
    input: u64,
    verb: &'static str,
    size: u64,
    limit: u64,
}

fn zstd_frame(
    input: &mut impl Read,
    mut copy: impl FnMut(&mut dyn Read) -> io::Result<u64>,
) -> io::Result<u64> {
    let skipped = match StreamingDecoder::new_with_max_window_size(&mut *input, MAX_WINDOW) {
        Ok(mut frame) => return copy(&mut frame),
        Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
            length,
            ..
        })) => length,
        Err(error) => return Err(io::Error::other(error.to_string())),
    };
    io::copy(&mut input.take(skipped.into()), &mut io::sink()).map(|_| 0)
}
