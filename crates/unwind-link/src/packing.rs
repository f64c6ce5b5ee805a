//! Bytes as URL-safe text: zlib, then base64url.
//!
//! A zlib stream knows where it ends and has a checksum. So words that follow a link do no harm,
//! and a changed character is noticed.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};

use crate::limits::{LinkError, MAX_DATA, MAX_TEXT};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::URL_SAFE,
    GeneralPurposeConfig::new()
        .with_encode_padding(false)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

pub(crate) fn pack(bytes: &[u8]) -> Result<String, LinkError> {
    // The best level gains little on large data, and takes much longer.
    let level = if bytes.len() < 64 << 10 { 9 } else { 4 };
    let text = (bytes.len() <= MAX_DATA)
        .then(|| BASE64.encode(miniz_oxide::deflate::compress_to_vec_zlib(bytes, level)));
    text.filter(|text| text.len() < MAX_TEXT / 2).ok_or(LinkError::TooLarge)
}

/// `text` has only characters of the alphabet.
pub(crate) fn unpack(text: &str) -> Result<Vec<u8>, LinkError> {
    // One character alone is less than a byte.
    let whole = &text[..text.len() - usize::from(text.len() % 4 == 1)];
    let packed = BASE64.decode(whole).map_err(|error| LinkError::Corrupt(error.to_string()))?;
    decompress_to_vec_zlib_with_limit(&packed, MAX_DATA).map_err(|error| match error.status {
        TINFLStatus::HasMoreOutput => LinkError::TooLarge,
        TINFLStatus::FailedCannotMakeProgress | TINFLStatus::NeedsMoreInput => {
            LinkError::CutShort(text.len())
        }
        _ => LinkError::Corrupt("some characters of its data were changed or lost".to_owned()),
    })
}
