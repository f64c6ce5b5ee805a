//! ESP-IDF's "Guru Meditation" report from a RISC-V chip: a dump of registers, then of the stack
//! or a list of frames.

use unwind_isa::Target;

use super::clean::Line;
use crate::capture::Dump;
use crate::hex::parse_prefixed;
use crate::{Capture, Listed, Note, StackError};

pub(crate) const DUMP: Dump = Dump::Text {
    recognises: |lines| lines.iter().any(|it| is_first_registers(it) || backtrace(it).is_some()),
    read,
};

const BACKTRACE: &str = "ESP-IDF's backtrace";

/// `Backtrace: 0x42000022:0x3fc8c6f0 0x42000054:0x3fc8c700`, each a PC and a stack pointer.
fn backtrace(line: &Line) -> Option<Vec<Listed>> {
    let pairs = line.text.strip_prefix("Backtrace:")?.split_whitespace();
    let frame = |(index, pair): (usize, &str)| {
        let pc = Some(parse_prefixed(pair.split_once(':')?.0)?);
        Some(Listed { line: line.number, pc, is_return: index > 0, ..Listed::default() })
    };
    Some(Vec::from_iter(pairs.enumerate().map_while(frame))).filter(|frames| !frames.is_empty())
}

fn is_first_registers(line: &Line) -> bool {
    let text = line.text.to_ascii_lowercase();
    text.starts_with("mepc :")
        || text.starts_with("mepc:")
        || text.starts_with("pc : 0x") && text.contains(" ps : ")
}

fn read(lines: &[Line], program: Option<Target>) -> Result<Capture, StackError> {
    // A board that reboots into the same fault prints it again and again, and so does each core.
    let mut starts = (0..lines.len()).filter(|&at| is_first_registers(&lines[at]));
    let (Some(start), next) = (starts.next(), starts.next()) else {
        let frames = lines.iter().find_map(backtrace).unwrap_or_default();
        return Capture::of_list(frames, BACKTRACE, program);
    };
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
    if let Some(frames) = lines[start..next.unwrap_or(lines.len())].iter().find_map(backtrace) {
        capture.set_list(frames, BACKTRACE);
    }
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
