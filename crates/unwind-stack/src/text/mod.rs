//! Reads registers, memory and mappings from what gdb, lldb, `xxd` and `hexdump -C` print.
//!
//! Each line is judged by its own shape, so prose, prompts and banners fall away. A line that
//! looks like data but cannot be read with certainty is left out and named.

mod annotations;
mod clean;
mod dump;
mod maps;
mod registers;
mod rows;

use unwind_isa::Target;

use crate::snapshot::Region;
use crate::{Note, Snapshot, StackError, mappings};
use clean::Line;
use registers::Assignment;

pub const MAX_TEXT: usize = 32 << 20;
/// Further doubtful lines are only counted.
const MAX_WARNINGS: usize = 20;

/// A file's text: UTF-8, or the UTF-16 that PowerShell writes.
pub fn decode_text(bytes: &[u8]) -> String {
    let (unit, rest): (fn([u8; 2]) -> u16, _) = match bytes {
        [0xff, 0xfe, rest @ ..] => (u16::from_le_bytes, rest),
        [0xfe, 0xff, rest @ ..] => (u16::from_be_bytes, rest),
        _ => return String::from_utf8_lossy(bytes).into_owned(),
    };
    String::from_utf16_lossy(&Vec::from_iter(rest.as_chunks().0.iter().copied().map(unit)))
}

/// `program` is the target of the open ELF file. Without one, the register names must tell.
pub fn read_text(text: &str, program: Option<Target>) -> Result<Snapshot, StackError> {
    if text.len() > MAX_TEXT {
        return Err(StackError::TextTooLarge(MAX_TEXT >> 20));
    }
    let lines = clean::lines(text);
    let assignments = registers::assignments(&lines);
    let nothing = |doubt: Option<&Note>| {
        StackError::NothingUnderstood(
            doubt.map(|note| format!(" ({})", note.message)).unwrap_or_default(),
        )
    };
    let target = match registers::target(&assignments, program) {
        Err(StackError::TargetUnknown)
            if !assignments.iter().any(Assignment::has_value)
                && !lines.iter().any(rows::is_row) =>
        {
            Err(nothing(None))
        }
        other => other,
    }?;
    let mut snapshot = Snapshot::new(target);
    let mut understood = Vec::from_iter(registers::apply(&assignments, &mut snapshot));
    if snapshot.registers.pc.is_none() {
        snapshot.notes.extend(registers::unnamed_value(&lines));
    }
    understood.extend(dump::apply(&lines, &mut snapshot));
    if understood.is_empty() {
        return Err(nothing(snapshot.notes.first()));
    }
    understood.extend(apply_mappings(&lines, &mut snapshot));
    snapshot.hints_mut().annotations = lines.iter().flat_map(annotations::in_line).collect();
    tidy_notes(&mut snapshot.notes, understood);
    Ok(snapshot)
}

fn apply_mappings(lines: &[Line], snapshot: &mut Snapshot) -> Option<Note> {
    let (numbers, mut found): (Vec<_>, Vec<_>) =
        lines.iter().filter_map(|line| Some((line.number, maps::mapping(&line.text)?))).unzip();
    let place = line_span(*numbers.first()?, *numbers.last()?);
    found.sort_by_key(|mapping| mapping.range.start);
    snapshot.modules = mappings::modules(&found);
    let hints = snapshot.hints_mut();
    hints.regions.extend(found.iter().filter_map(|mapping| {
        Some(Region { range: mapping.range.clone(), is_executable: mapping.is_executable? })
    }));
    hints.mappings = found;
    Some(Note::understood(format!("{} ({place})", counted(numbers.len(), "mapping"))))
}

fn tidy_notes(notes: &mut Vec<Note>, mut understood: Vec<Note>) {
    notes.sort_by_key(|note| note.line);
    for list in [&mut understood, &mut *notes] {
        if list.len() > MAX_WARNINGS {
            let message = format!("and {} more like these", list.len() - MAX_WARNINGS);
            list.truncate(MAX_WARNINGS);
            list.push(Note { is_warning: list[0].is_warning, line: None, message });
        }
    }
    notes.splice(..0, understood);
}

fn line_span(first: usize, last: usize) -> String {
    if first == last { format!("line {first}") } else { format!("lines {first} to {last}") }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
