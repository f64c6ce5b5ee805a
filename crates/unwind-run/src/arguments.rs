//! A function's arguments, as the user types them.

use unwind_core::Program;

/// No function has more.
const MAX_ARGUMENTS: usize = 64;
const MAX_BUFFER: u64 = 1 << 20;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Argument {
    Number(u64),
    /// A pointer to these bytes.
    Bytes(Vec<u8>),
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ArgumentError {
    #[error("argument {0}, `{1}`, is no integer, \"text\", [size], name of a symbol or ?")]
    NotUnderstood(usize, String),
    #[error("argument {0}, {1}, does not fit in {2} bits")]
    TooLarge(usize, String, u8),
    #[error("argument {0} has no closing quote")]
    Unclosed(usize),
    #[error("argument {0} is larger than the limit of {MAX_BUFFER} bytes")]
    TooLong(usize),
    #[error("there are more arguments than the limit of {MAX_ARGUMENTS}")]
    TooMany,
}

/// Commas or spaces come between them, and brackets may go around them all.
pub(crate) fn parse(text: &str, program: &Program) -> Result<Vec<Argument>, ArgumentError> {
    let text = text.replace(['“', '”'], "\"").replace('−', "-");
    let bare = text.trim().strip_prefix('(').and_then(|it| it.strip_suffix(')'));
    let (mut rest, mut arguments) = (bare.unwrap_or(&text), Vec::new());
    let is_separator = |c: char| c == ',' || c.is_whitespace();
    loop {
        rest = rest.trim_start_matches(is_separator);
        let number = arguments.len() + 1;
        let (argument, later) = match rest.strip_prefix('"') {
            _ if rest.is_empty() => return Ok(arguments),
            _ if number > MAX_ARGUMENTS => return Err(ArgumentError::TooMany),
            Some(quoted) => {
                let (text, later) =
                    quoted.split_once('"').ok_or(ArgumentError::Unclosed(number))?;
                (Argument::Bytes(text.bytes().chain([0]).collect()), later)
            }
            None => {
                let (word, later) = rest.split_once(is_separator).unwrap_or((rest, ""));
                (one(number, word, program)?, later)
            }
        };
        arguments.push(argument);
        rest = later;
    }
}

fn one(number: usize, word: &str, program: &Program) -> Result<Argument, ArgumentError> {
    let (image, size) =
        (&program.image, word.strip_prefix('[').and_then(|it| it.strip_suffix(']')));
    let (mask, bits) = (image.target.address_mask(), 8 * image.target.address_size);
    match (size.and_then(integer), integer(word)) {
        _ if word == "?" => Ok(Argument::Unknown),
        (Some(size), _) if (0..=MAX_BUFFER.into()).contains(&size) => {
            Ok(Argument::Bytes(vec![0; size as usize]))
        }
        (Some(_), _) => Err(ArgumentError::TooLong(number)),
        (_, Some(value)) if (-(1 << (bits - 1))..=mask.into()).contains(&value) => {
            Ok(Argument::Number(value as u64 & mask))
        }
        (_, Some(_)) => Err(ArgumentError::TooLarge(number, word.to_owned(), bits)),
        _ => {
            let symbol = image.symbols.named(word.trim_start_matches('&')).next();
            let pointer = symbol.map(|symbol| image.pointer_to(symbol));
            pointer
                .map(|it| Argument::Number(it.0))
                .ok_or_else(|| ArgumentError::NotUnderstood(number, word.to_owned()))
        }
    }
}

/// In decimal, or in hex after `0x`. Any that is too long is just too large.
fn integer(word: &str) -> Option<i128> {
    let word = word.to_ascii_lowercase();
    let (sign, word) =
        word.strip_prefix('-').map_or((1, word.trim_start_matches('+')), |rest| (-1, rest));
    let (radix, digits) = word.strip_prefix("0x").map_or((10, word), |digits| (16, digits));
    let is_number = !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix));
    is_number.then(|| sign * i128::from_str_radix(digits, radix).unwrap_or(i128::MAX))
}
