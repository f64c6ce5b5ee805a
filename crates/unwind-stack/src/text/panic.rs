//! ESP-IDF's "Guru Meditation" report from a RISC-V chip: a dump of registers, then of the stack.

use unwind_isa::Target;

use super::clean::Line;
use crate::capture::Dump;
use crate::{Capture, Note, StackError};

pub(crate) const DUMP: Dump =
    Dump::Text { recognises: |lines| lines.iter().any(is_first_registers), read };

fn is_first_registers(line: &Line) -> bool {
    let text = line.text.to_ascii_lowercase();
    text.starts_with("mepc :")
        || text.starts_with("mepc:")
        || text.starts_with("pc : 0x") && text.contains(" ps : ")
}

fn read(lines: &[Line], program: Option<Target>) -> Result<Capture, StackError> {
    // A board that reboots into the same fault prints it again and again, and so does each core.
    let mut starts = (0..lines.len()).filter(|&at| is_first_registers(&lines[at]));
    let (start, next) = (starts.next().unwrap_or(0), starts.next());
    if !lines[start].text.to_ascii_lowercase().starts_with("mepc") {
        return Err(StackError::UnknownCpu("Xtensa".to_owned()));
    }
    let in_usual_words = |line: &Line| {
        let text = line.text.to_ascii_lowercase().replace("mepc", "pc").replace("s0/fp", "s0");
        Line { text, ..line.clone() }
    };
    let report =
        Vec::from_iter(lines[start..next.unwrap_or(lines.len())].iter().map(in_usual_words));

    let target = Target::called("riscv32").ok_or(StackError::TargetUnknown)?;
    let mut capture = super::read(&report, Some(own_target(target, program)?))?;
    let left = next.map(|at| {
        format!("only the first report was read; another starts on line {}", lines[at].number)
    });
    capture.notes.extend(left.map(Note::understood));
    Ok(capture)
}

/// The program's target, which also knows its ABI, if that is the one that a report is from.
pub(crate) fn own_target(shown: Target, program: Option<Target>) -> Result<Target, StackError> {
    match program {
        Some(program) if !program.is_like(shown) => {
            Err(StackError::WrongTarget { stack: shown.title(), program: program.title() })
        }
        _ => Ok(program.unwrap_or(shown)),
    }
}
