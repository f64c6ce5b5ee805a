//! Byte order.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Endian {
    Little,
    Big,
}

impl Endian {
    /// Reads an unsigned integer of at most eight bytes.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> u64 {
        let shift_in = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        match (self, bytes) {
            (Self::Little, &[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]).into(),
            (Self::Big, &[a, b, c, d]) => u32::from_be_bytes([a, b, c, d]).into(),
            (Self::Little, _) => bytes.iter().rev().fold(0, shift_in),
            (Self::Big, _) => bytes.iter().fold(0, shift_in),
        }
    }

    /// Fills at most eight bytes with the low bytes of `value`.
    pub fn write(self, value: u64, bytes: &mut [u8]) {
        let width = bytes.len();
        match self {
            Self::Little => bytes.copy_from_slice(&value.to_le_bytes()[..width]),
            Self::Big => bytes.copy_from_slice(&value.to_be_bytes()[8 - width..]),
        }
    }
}
