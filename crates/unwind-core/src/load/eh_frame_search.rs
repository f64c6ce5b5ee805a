//! Finds `.eh_frame` inside a segment, for files with no section headers.

use unwind_isa::Target;

/// How a CIE of version 1 or 3 goes on after its length: a zero id, the version, and a `z`.
const CIE_STARTS: [&[u8]; 2] = [b"\0\0\0\0\x01z", b"\0\0\0\0\x03z"];

/// The length and id of the entry at `offset`, if one fits there.
fn entry_at(target: Target, bytes: &[u8], offset: usize) -> Option<(usize, usize)> {
    let head = bytes.get(offset..)?.get(..8)?;
    let (length, id) =
        (target.endian.read(&head[..4]) as usize, target.endian.read(&head[4..]) as usize);
    (length >= 4 && length <= bytes.len() - offset - 4 && id <= offset + 4)
        .then_some((length + 4, id))
}

/// The size of the table that `bytes` starts with, and that has an FDE at offset `last`.
pub(super) fn extent(target: Target, bytes: &[u8], last: u64) -> u64 {
    let mut offset = usize::try_from(last).unwrap_or(0).min(bytes.len());
    while let Some((size, id)) = entry_at(target, bytes, offset) {
        let cie = if id == 0 { offset } else { offset + 4 - id };
        let is_cie = entry_at(target, bytes, cie).is_some_and(|(_, id)| id == 0);
        if !is_cie || !matches!(bytes.get(cie + 8), Some(1 | 3 | 4)) {
            break;
        }
        offset += size;
    }
    let terminator = if bytes[offset..].starts_with(&[0; 4]) { 4 } else { 0 };
    (offset + terminator) as u64
}

/// The offset and size of the longest run of entries in `bytes` that has an FDE.
pub(super) fn find(target: Target, bytes: &[u8]) -> Option<(u64, u64)> {
    let mut best: Option<(u64, u64)> = None;
    let mut offset = 0;
    while let Some(rest) = bytes.get(offset..).filter(|rest| rest.len() > 16) {
        let cie = CIE_STARTS
            .iter()
            .any(|start| rest[4..].starts_with(start))
            .then(|| entry_at(target, rest, 0));
        let size = cie.flatten().map(|(cie_size, _)| (cie_size as u64, extent(target, rest, 0)));
        match size.filter(|(cie_size, size)| *size > cie_size + 4) {
            Some((_, size)) => {
                if best.is_none_or(|(_, longest)| size > longest) {
                    best = Some((offset as u64, size));
                }
                offset += (size as usize).next_multiple_of(4);
            }
            None => offset += 4,
        }
    }
    best
}
