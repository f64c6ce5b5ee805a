//! Hexadecimal numbers and byte strings.

pub(crate) fn is_hex(digits: &str) -> bool {
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// What follows `0x` or `0X`.
pub(crate) fn after_prefix(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

/// Reads hex digits, with or without `0x`.
pub fn parse_hex(text: &str) -> Option<u64> {
    let digits = after_prefix(text).unwrap_or(text);
    is_hex(digits).then(|| u64::from_str_radix(digits, 16).ok())?
}

/// Reads hex digits that follow `0x`.
pub(crate) fn parse_prefixed(text: &str) -> Option<u64> {
    after_prefix(text).and_then(|_| parse_hex(text))
}

pub(crate) fn parse_bytes(digits: &str) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|value| value as u8);
    let pairs = digits.as_bytes().chunks(2);
    pairs.map(|pair| Some(digit(pair[0])? << 4 | digit(*pair.get(1)?)?)).collect()
}
