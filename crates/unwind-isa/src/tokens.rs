//! Splits a spelled instruction into typed tokens.

use unwind_protocol::{Address, Register, Style, Text};

use crate::Target;
use crate::instruction::InstructionSet;

/// The mnemonic ends at a tab, or else at the first space. The last number equal to `mentioned`
/// becomes a link.
pub(crate) fn tokenize(
    target: Target,
    set: &InstructionSet,
    line: &str,
    mentioned: Option<Address>,
) -> Text {
    let (mnemonic, operands) =
        line.split_once('\t').or_else(|| line.split_once(' ')).unwrap_or((line, ""));
    let mut text = Text::new().styled(Style::Mnemonic, mnemonic);
    let pieces = pieces(operands.trim());
    if !pieces.is_empty() {
        text.push(Style::Plain, " ");
    }
    let link = mentioned.and_then(|address| {
        let spelled = address.to_string();
        Some((pieces.iter().rposition(|piece| *piece == spelled)?, address))
    });
    for (index, piece) in pieces.iter().enumerate() {
        let style = match link {
            Some((at, address)) if at == index => Style::Link(address),
            _ if is_number(piece) => Style::Code,
            _ => register(target, set, piece).map_or(Style::Plain, Style::Register),
        };
        text.push(style, *piece);
    }
    text
}

/// Words and single marks. A number keeps its `#`, `$` and sign, and a register its `%`.
fn pieces(operands: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut rest = operands;
    let mut after_word = false;
    while let Some(first) = rest.chars().next() {
        let mut body = rest.trim_start_matches(['#', '$', '%']);
        if !after_word {
            body = body.strip_prefix('-').unwrap_or(body);
        }
        let tail = body.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        after_word = tail.len() < body.len();
        let length = if after_word { rest.len() - tail.len() } else { first.len_utf8() };
        let (piece, later) = rest.split_at(length);
        pieces.push(piece);
        rest = later;
    }
    pieces
}

fn is_number(piece: &str) -> bool {
    piece.trim_start_matches(['#', '$', '-']).starts_with(|c: char| c.is_ascii_digit())
}

/// The DWARF register that a word names, or names a part of.
fn register(target: Target, set: &InstructionSet, word: &str) -> Option<Register> {
    let name = word.trim_start_matches('%');
    if !name.starts_with(|c: char| c.is_ascii_lowercase()) {
        return None;
    }
    let abi = target.abi()?;
    abi.register(name).or_else(|| abi.register(&(set.whole_register)(name)?))
}
