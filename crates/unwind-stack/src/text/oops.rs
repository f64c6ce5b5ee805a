//! The call trace of a Linux oops, warning or panic.
//!
//! Every CPU prints a frame as `function+0x38/0x70 [module]`, perhaps after addresses. The kernel
//! marks the stale words that its unwinder passed over with `?`, or in parentheses.

use unwind_isa::Target;

use super::clean::Line;
use crate::capture::Dump;
use crate::hex::{parse_bytes, parse_hex, parse_prefixed};
use crate::listed::KERNEL;
use crate::{Capture, Listed, StackError};

pub(crate) const DUMP: Dump = Dump::Text {
    recognises: |lines| lines.iter().any(|line| frame(line).is_some()) && !frames(lines).is_empty(),
    read,
};

/// How a line starts that says where the CPU was stopped.
const STOPPED: [&str; 7] = ["rip:", "eip:", "pc :", "epc :", "pc is at", "nip ", "krnl psw :"];
/// And those that give other registers, or say where the fault was raised.
const OTHERS: [&str; 9] =
    ["lr ", "lr:", "ra :", "warning:", "bug:", "ip:", "last breaking", "softirqs", "hardirqs"];

fn read(lines: &[Line], program: Option<Target>) -> Result<Capture, StackError> {
    Capture::of_list(frames(lines), "a kernel's call trace", program)
}

fn frames(lines: &[Line]) -> Vec<Listed> {
    let mut frames: Vec<Listed> = Vec::new();
    let mut has_begun = false;
    for line in lines {
        let text = line.text.to_ascii_lowercase();
        let starts = |openings: &[&str]| openings.iter().any(|it| text.starts_with(it));
        if has_begun
            && starts(&[
                "---[ end",
                "call trace",
                "modules linked in",
                "last breaking",
                "allocated by",
            ])
        {
            break;
        }
        let is_stale =
            starts(&["?", "("]) || text.contains("] ? ") || text.ends_with("(unreliable)");
        let Some(found) = frame(line).filter(|_| !is_stale && !starts(&OTHERS)) else { continue };
        let is_stopped = starts(&STOPPED);
        // Most CPUs give the stopped frame twice: with the registers, and first in the trace.
        let is_again = |last: &Listed| {
            !last.is_return && (&last.function, last.distance) == (&found.function, found.distance)
        };
        has_begun |= !is_stopped;
        match frames.last_mut() {
            Some(last) if is_again(last) => last.pc = last.pc.or(found.pc),
            _ => frames.push(Listed { is_return: !is_stopped, ..found }),
        }
    }
    frames
}

/// The line's last frame, as 32-bit ARM puts the callee before `from`.
fn frame(line: &Line) -> Option<Listed> {
    let (before, size) = line.text.rsplit_once("/0x")?;
    let (before, distance) = before.rsplit_once('+')?;
    let (size, after) = size.split_at(size.find([' ', ')']).unwrap_or(size.len()));
    let start = before.rfind([' ', ':', '(']).map_or(0, |at| at + 1);
    let (before, function) = before.split_at(start);
    let is_prose = !before.is_empty()
        && !before.contains(['[', ':', '?'])
        && !before.ends_with("at ")
        && !before.ends_with("from ");

    let address =
        before.trim_end_matches([' ', '(']).strip_suffix(']').and_then(|it| it.rsplit_once('['));
    let mut module =
        after.strip_prefix(" [").and_then(|it| it.split_once(']')).map_or("", |it| it.0).split(' ');
    Some(Listed {
        source: None,
        line: line.number,
        pc: address.and_then(|(_, digits)| parse_hex(digits.trim_matches(['<', '>']))),
        module: Some(
            module
                .next()
                .filter(|it| !it.is_empty())
                .map_or(KERNEL.to_owned(), |name| format!("{name}.ko")),
        ),
        build_id: module.next().and_then(parse_bytes),
        offset: None,
        function: Some(function.to_owned()).filter(|it| !it.is_empty() && !is_prose),
        distance: Some(parse_prefixed(distance)?),
        size: Some(parse_hex(size)?),
        is_return: true,
    })
    .filter(|frame| frame.function.is_some())
}
