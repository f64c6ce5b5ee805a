//! Reads registers, memory and mappings from what gdb, lldb, `xxd` and `hexdump -C` print.
//!
//! Each line is judged by its own shape, so prose, prompts and banners fall away. A line that
//! looks like data but cannot be read with certainty is left out and named.

mod annotations;
pub(crate) mod backtrace;
pub(crate) mod clean;
mod dump;
pub(crate) mod maps;
mod margin;
pub(crate) mod oops;
pub(crate) mod panic;
mod registers;
mod rows;
pub(crate) mod tombstone;

use unwind_isa::Target;

use crate::capture::{Dump, ModulesFrom};
use crate::{Capture, Note, StackError};
use clean::{Line, counted, line_span};
use registers::Assignment;

pub const MAX_TEXT: usize = 32 << 20;
/// Further doubtful lines are only counted.
const MAX_WARNINGS: usize = 20;

/// Any text may hold such lines, so this comes last.
pub(crate) const DUMP: Dump = Dump::Text { recognises: |_| true, read };

/// `program` is the target of the open ELF file. Without one, the register names must tell.
fn read(lines: &[Line], program: Option<Target>) -> Result<Capture, StackError> {
    let assignments = registers::assignments(lines);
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
    let mut capture = Capture::new(target);
    let mut understood = Vec::from_iter(registers::apply(&assignments, &mut capture));
    if capture.registers.pc.is_none() {
        capture.notes.extend(registers::unnamed_value(lines));
    }
    understood.extend(dump::apply(lines, &mut capture));
    if understood.is_empty() {
        return Err(nothing(capture.notes.first()));
    }
    understood.extend(apply_files(lines, &mut capture));
    capture.hints_mut().annotations = lines.iter().flat_map(annotations::in_line).collect();
    tidy_notes(&mut capture.notes, understood);
    backtrace::add_callers(lines, &mut capture);
    Ok(capture)
}

/// Takes what the text says of the program's files.
fn apply_files(lines: &[Line], capture: &mut Capture) -> Option<Note> {
    capture.hints_mut().program = lines.iter().find_map(|line| maps::program(&line.text));
    apply_mappings(lines, capture).or_else(|| apply_images(lines, capture))
}

fn apply_mappings(lines: &[Line], capture: &mut Capture) -> Option<Note> {
    let (numbers, found): (Vec<_>, Vec<_>) =
        lines.iter().filter_map(|line| Some((line.number, maps::mapping(&line.text)?))).unzip();
    let place = line_span(*numbers.first()?, *numbers.last()?);
    capture.set_mappings(found);
    Some(Note::understood(format!("{} ({place})", counted(numbers.len(), "mapping"))))
}

fn apply_images(lines: &[Line], capture: &mut Capture) -> Option<Note> {
    let (numbers, images): (Vec<_>, _) =
        lines.iter().filter_map(|line| Some((line.number, maps::image(&line.text)?))).unzip();
    let place = line_span(*numbers.first()?, *numbers.last()?);
    (capture.modules, capture.hints_mut().modules_from) = (images, ModulesFrom::ImageList);
    Some(Note::understood(format!("{} ({place})", counted(numbers.len(), "loaded file"))))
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
