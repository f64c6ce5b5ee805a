//! Numbers as bytes, without the formatter.

/// Appends `0x` and the digits.
#[inline(always)]
pub(super) fn hex(value: u64, out: &mut Vec<u8>) {
    let count = hex_len(value) - 2;
    let leftmost = value << (64 - 4 * count);
    out.extend_from_slice(b"0x");
    append_short(&hex_digits((leftmost >> 32) as u32), count.min(8), out);
    if count > 8 {
        append_short(&hex_digits(leftmost as u32), count - 8, out);
    }
}

/// All eight at once: each nibble is spread to a byte, and those above 9 are moved up to `a`.
#[inline]
fn hex_digits(value: u32) -> [u8; 8] {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let spread = |bits: u64, shift: u32, mask: u64| (bits | bits << shift) & mask;
    let halves = spread(value.into(), 16, 0x0000_ffff_0000_ffff);
    let nibbles = spread(spread(halves, 8, 0x00ff_00ff_00ff_00ff), 4, 0xf * EACH_BYTE);
    let letters = (nibbles + 6 * EACH_BYTE) >> 4 & EACH_BYTE;
    (nibbles + u64::from(b'0') * EACH_BYTE + letters * u64::from(b'a' - b'9' - 1)).to_be_bytes()
}

#[inline]
pub(super) fn hex_len(value: u64) -> usize {
    2 + (value | 1).ilog2() as usize / 4 + 1
}

/// Appends the first `len` bytes. Copying a fixed size and cutting it back needs no call.
#[inline]
pub(super) fn append_short<const N: usize>(bytes: &[u8; N], len: usize, out: &mut Vec<u8>) {
    let end = out.len() + len;
    out.extend_from_slice(bytes);
    out.truncate(end);
}

#[cfg(test)]
mod tests {
    #[test]
    fn hex_is_what_the_formatter_gives() {
        let patterns = [0, 1, 0x0123_4567_89ab_cdef, 0xfedc_ba98_7654_3210, u64::MAX];
        for value in patterns.into_iter().flat_map(|bits| (0..64).map(move |by| bits >> by)) {
            let mut out = Vec::new();
            super::hex(value, &mut out);
            assert_eq!(String::from_utf8(out).unwrap(), format!("{value:#x}"));
        }
    }
}
