//! The boxes of the stack panel, and the numbers that are typed into them.

use unwind_protocol::message::Problem;
use unwind_protocol::stack::Home;

/// What a box changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Field {
    At(Home),
    LoadAddress(String),
    RawBase,
    /// One of an example's callers. Past the end of the list, a new one.
    Caller(usize),
}

/// Text that the user has entered into a box.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub field: Field,
    pub text: String,
    /// Bytes that the value may take.
    pub size: u8,
}

impl Entry {
    /// `None` if the text is no hex number, and so may be a name.
    pub fn number(&self) -> Option<Result<u64, Problem>> {
        let Self { field, text, size } = self;
        let text = text.trim();

        // A caller is usually a name, and `add` or `feed` could be one.
        let may_be_hex = !matches!(field, Field::Caller(_)) || text.starts_with(char::is_numeric);
        let digits = hex_digits(text).filter(|_| may_be_hex)?;

        let too_large = || Problem::error(format!("{text} does not fit in {size} bytes."));
        Some(to_value(&digits, text.starts_with('-'), *size).ok_or_else(too_large))
    }
}

/// The digits of a hex number, which may have a sign, `0x` and separators.
fn hex_digits(text: &str) -> Option<String> {
    let text = text.strip_prefix('-').unwrap_or(text).to_ascii_lowercase();
    let digits = text.strip_prefix("0x").unwrap_or(&text).replace(['_', '`', '\'', ' '], "");
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(digits)
}

fn to_value(digits: &str, is_negative: bool, size: u8) -> Option<u64> {
    let mask = u64::MAX >> (64 - 8 * u32::from(size));
    let value = u64::from_str_radix(digits, 16).ok().filter(|&value| value <= mask)?;
    Some(if is_negative { value.wrapping_neg() & mask } else { value })
}

#[test]
fn hex_is_read_as_people_type_it() {
    let cases = [
        ("0x2A", 8, Some(0x2a)),
        ("0X2a", 8, Some(0x2a)),
        ("10", 8, Some(0x10)),
        ("00007fff`0000_0010", 8, Some(0x7fff_0000_0010)),
        ("0x00000000000000000001", 8, Some(1)),
        ("-8", 4, Some(0xffff_fff8)),
        ("0x100000000", 4, None),
        ("0x10000000000000000", 8, None),
        ("0x", 8, None),
        ("main+4", 8, None),
    ];
    for (text, size, expected) in cases {
        let entry = Entry { field: Field::RawBase, text: text.to_owned(), size };
        assert_eq!(entry.number().and_then(Result::ok), expected, "{text}");
    }
}
