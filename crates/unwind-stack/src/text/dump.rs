//! Joins the lines of memory dumps into blocks of bytes.
//!
//! gdb pads `x/gx` values to their width, but not `x/a` values, whose width must come from the
//! command or from the distance between lines. A hex dumper's offsets may not be addresses at all.

use super::clean::{Line, counted, line_span};
use super::rows::{Content, Groups, Row, row};

use crate::hex::parse_prefixed;
use crate::{Capture, Note};

/// The most bytes that all `*` lines together may stand for.
const MAX_REPEATED: u64 = 64 << 20;
/// Linux maps nothing below this, so a smaller bare number is an offset into a file.
const LOWEST_ADDRESS: u64 = 0x10000;

struct Block {
    address: u64,
    is_bare: bool,
    bytes: Vec<u8>,
    first_line: usize,
    last_line: usize,
    /// The count of bytes in the last line, and in each of its values.
    row_size: usize,
    width: usize,
}

impl Block {
    fn end(&self) -> u64 {
        self.address.saturating_add(self.bytes.len() as u64)
    }
}

struct Reader<'a> {
    capture: &'a mut Capture,
    blocks: Vec<Block>,
    /// The size of each value, if the last command gave one.
    commanded_width: Option<usize>,
    /// The last command asked for hex, so a short value at the end of a line was cut off.
    is_hex_commanded: bool,
    is_repeating: bool,
    repeat_budget: u64,
}

/// Fills the capture's memory, and says what was understood.
pub(super) fn apply(lines: &[Line], capture: &mut Capture) -> Vec<Note> {
    let rows: Vec<_> = lines.iter().map(|line| row(&line.text)).collect();
    let is_reversed = is_reversed(lines, &rows);
    let mut reader = Reader {
        capture,
        blocks: Vec::new(),
        commanded_width: None,
        is_hex_commanded: false,
        is_repeating: false,
        repeat_budget: MAX_REPEATED,
    };
    for (index, (line, row)) in lines.iter().zip(&rows).enumerate() {
        let next = rows.get(index + 1).and_then(|row| row.as_ref().map(|row| row.address));
        match row {
            Some(row) => reader.read_row(line.number, row, next, is_reversed),
            None => reader.read_other(line),
        }
    }
    let blocks = reader.blocks;
    store(blocks, lines, capture)
}

/// Whether hex dumps are from `xxd -e`.
fn is_reversed(lines: &[Line], rows: &[Option<Row>]) -> bool {
    let shown = rows.iter().flatten().find_map(|row| match &row.content {
        Content::Bytes(groups) => groups.is_reversed,
        _ => None,
    });
    shown.unwrap_or_else(|| {
        lines.iter().any(|line| line.text.contains("xxd ") && line.text.contains(" -e"))
    })
}

impl Reader<'_> {
    fn warn(&mut self, line: usize, message: impl std::fmt::Display) {
        self.capture.notes.push(Note::at_line(line, message));
    }

    fn read_other(&mut self, line: &Line) {
        let text = line.text.to_ascii_lowercase();
        if text == "*" {
            self.is_repeating = true;
        } else if let Some(format) = text.strip_prefix("x/").or_else(|| text.strip_prefix("x /")) {
            let letters = format.split([' ', '$']).next().unwrap_or_default();
            self.is_hex_commanded = letters.contains('x');
            let sizes = [
                ('a', self.capture.target.address_size.into()),
                ('b', 1),
                ('h', 2),
                ('w', 4),
                ('g', 8),
            ];
            self.commanded_width =
                sizes.iter().find(|(letter, _)| letters.contains(*letter)).map(|&(_, size)| size);
        } else if line.is_command {
            (self.commanded_width, self.is_hex_commanded) = (None, false);
        } else if text.split(' ').all(|word| parse_prefixed(word).is_some())
            && super::maps::mapping(&text).is_none()
        {
            self.warn(
                line.number,
                "these values have no address, and were left out; was the line wrapped?",
            );
        }
    }

    fn read_row(&mut self, line: usize, row: &Row, next: Option<u64>, is_reversed: bool) {
        if std::mem::take(&mut self.is_repeating) {
            self.repeat_up_to(line, row.address);
        }
        let (bytes, width, stray) = match &row.content {
            Content::End => return,
            Content::Doubtful(why) => return self.warn(line, format!("left out, as {why}")),
            Content::Bytes(Groups { groups, stray, .. }) => {
                let mut groups = groups.clone();
                groups.iter_mut().filter(|_| is_reversed).for_each(|group| group.reverse());
                (groups.concat(), 1, stray)
            }
            Content::Values(values, stray) => {
                let Some(width) = self.width(row.address, values, next) else {
                    return self.warn(
                        line,
                        "left out, as the size of these values is not clear; in gdb, use `x/gx`",
                    );
                };
                (self.encode(line, values, width), width, stray)
            }
        };
        if let Some(stray) = stray {
            self.warn(
                line,
                format!("`{stray}` is not a value, so the line was read only up to there"),
            );
        }
        let row_size = bytes.len();
        match self
            .blocks
            .last_mut()
            .filter(|block| block.end() == row.address && block.is_bare == row.is_bare)
        {
            _ if bytes.is_empty() => {}
            Some(block) => {
                block.bytes.extend(bytes);
                (block.last_line, block.row_size, block.width) = (line, row_size, width);
            }
            None => {
                let &Row { address, is_bare, .. } = row;
                self.blocks.push(Block {
                    address,
                    is_bare,
                    bytes,
                    first_line: line,
                    last_line: line,
                    row_size,
                    width,
                });
            }
        }
    }

    fn repeat_up_to(&mut self, line: usize, end: u64) {
        let Some(block) = self.blocks.last_mut() else { return };
        let size = end.saturating_sub(block.end());
        if size > self.repeat_budget {
            return self.warn(
                line,
                format!(
                    "the `*` above stands for more than {} MiB, and was left out",
                    MAX_REPEATED >> 20
                ),
            );
        }
        self.repeat_budget -= size;
        let pattern = block.bytes[block.bytes.len() - block.row_size..].to_vec();
        block.bytes.extend(pattern.iter().cycle().take(size as usize));
    }

    /// The bytes in each value of a line.
    fn width(&self, address: u64, values: &[(u64, usize)], next: Option<u64>) -> Option<usize> {
        let word = usize::from(self.capture.target.address_size);
        let digits = values.iter().map(|&(_, digits)| digits).max()?;
        let fits = |width: &usize| matches!(width, 1 | 2 | 4 | 8) && 2 * width >= digits;
        let is_even = values.iter().all(|&(_, count)| count == digits && count.is_multiple_of(2));
        let by_digits = (is_even || is_padded(values[0])).then_some(digits / 2).filter(fits);
        let by_distance = next
            .filter(|&next| next.wrapping_sub(address) == (values.len() * word) as u64)
            .map(|_| word);
        let by_previous = self
            .blocks
            .last()
            .filter(|block| block.end() == address && !block.is_bare)
            .map(|block| block.width);
        let by_context =
            [self.commanded_width, by_distance, by_previous].into_iter().flatten().find(fits);
        // Leading zeros settle it, unless the line is one value that may have been cut short.
        let is_settled = values.len() > 1 && values.iter().copied().any(is_padded);
        by_digits
            .filter(|_| is_settled)
            .or(by_context)
            .or(by_digits)
            .or((digits > 8).then_some(8).filter(fits))
    }

    fn encode(&mut self, line: usize, values: &[(u64, usize)], width: usize) -> Vec<u8> {
        let is_short = |&(_, digits): &(u64, usize)| digits != 2 * width;
        let has_padding = values.iter().copied().any(is_padded);
        let is_cut = |&at: &usize| has_padding || self.is_hex_commanded && at + 1 == values.len();
        let whole = values.iter().position(is_short).filter(is_cut).unwrap_or(values.len());
        if whole < values.len() {
            self.warn(
                line,
                format!(
                    "value {} does not have {} digits, so the line was read only up to there",
                    whole + 1,
                    2 * width
                ),
            );
        }
        let mut bytes = vec![0; whole * width];
        for (slot, &(value, _)) in bytes.chunks_mut(width).zip(values) {
            self.capture.target.endian.write(value, slot);
        }
        bytes
    }
}

/// Whether a value was printed with leading zeros.
fn is_padded((value, digits): (u64, usize)) -> bool {
    digits > 1 && value.checked_shr(4 * (digits as u32 - 1)).is_none_or(|top| top == 0)
}

/// Where blocks disagree, the first is kept, as for registers.
fn store(mut blocks: Vec<Block>, lines: &[Line], capture: &mut Capture) -> Vec<Note> {
    place_file_offsets(&mut blocks, lines, capture);
    let mut understood = Vec::new();
    for block in blocks {
        let (address, end) = (block.address, block.end());
        let place = line_span(block.first_line, block.last_line);
        let size = counted(block.bytes.len(), "byte");
        understood.push(Note::understood(format!("{size} of memory at {address:#x} ({place})")));
        let mut bytes = block.bytes;
        for known in capture.memory.ranges_within(address..end) {
            let part = &mut bytes[(known.start - address) as usize..(known.end - address) as usize];
            let given = part.to_vec();
            capture.memory.read(known.start, part);
            if let Some(at) = part.iter().zip(given).position(|(kept, given)| *kept != given) {
                let message = format!(
                    "an earlier dump, which was used, has another value at {:#x}",
                    known.start + at as u64
                );
                capture.notes.push(Note::at_line(block.first_line, message));
            }
        }
        capture.memory.insert(address, bytes);
    }
    understood
}

/// A dump of a file counts from 0. It is put where gdb's `dump memory` began, or else at SP.
fn place_file_offsets(blocks: &mut Vec<Block>, lines: &[Line], capture: &mut Capture) {
    let sp = capture.target.abi().and_then(|abi| capture.register(abi.stack_pointer));
    let holds_sp = |block: &Block| sp.is_some_and(|sp| (block.address..block.end()).contains(&sp));
    let first = blocks.iter().find(|block| block.is_bare);
    let Some(first) = first.filter(|first| {
        first.address < LOWEST_ADDRESS
            && !blocks.iter().any(|block| block.is_bare && holds_sp(block))
    }) else {
        return;
    };
    let line = first.first_line;
    let stated = lines.iter().find_map(|line| dump_start(&line.text, sp));
    let advice = "`xxd -o ADDRESS` prints addresses";
    match stated.or(sp) {
        Some(base) => {
            for block in blocks.iter_mut().filter(|block| block.is_bare) {
                block.address = block.address.saturating_add(base);
            }
            if stated.is_none() {
                let message = format!(
                    "this dump has file offsets, so offset 0 was taken to be the stack pointer, {base:#x}; {advice}"
                );
                capture.notes.push(Note::at_line(line, message));
            }
        }
        None => {
            blocks.retain(|block| !block.is_bare);
            let message = format!(
                "this dump has file offsets and there is no stack pointer, so it was left out; {advice}"
            );
            capture.notes.push(Note::at_line(line, message));
        }
    }
}

/// The start in `dump [binary] memory FILE START END`, if it is a number or `$sp` less a number.
fn dump_start(text: &str, sp: Option<u64>) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let (_, arguments) = text.strip_prefix("dump ")?.split_once("memory ")?;
    let start = arguments.split(' ').nth(1)?;
    let (base, below) = start.split_once('-').unwrap_or((start, "0"));
    let base = if matches!(base, "$sp" | "$rsp" | "$esp") { sp } else { parse_prefixed(base) };
    base?.checked_sub(parse_prefixed(below).or_else(|| below.parse().ok())?)
}
