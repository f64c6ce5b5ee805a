//! The call trace of a Linux oops, warning or panic.
//!
//! Every CPU prints a frame as `function+0x38/0x70 [module]`, perhaps after addresses. The kernel
//! marks the stale words that its unwinder passed over with `?`, or in parentheses.

use unwind_isa::Target;

use super::clean::Line;
use super::panic::own_target;
use crate::capture::Dump;
use crate::hex::{parse_bytes, parse_hex, parse_prefixed};
use crate::listed::KERNEL;
use crate::{Capture, Listed, Note, StackError};

pub(crate) const DUMP: Dump = Dump::Text {
    recognises: |lines| lines.iter().any(|line| frame(line).is_some()) && !traces(lines).is_empty(),
    read,
};

/// How a line starts that says where the CPU was stopped, and the one CPU that words it so.
const STOPPED: [(&str, Option<&str>); 7] = [
    ("rip:", Some("x86_64")),
    ("eip:", Some("i386")),
    ("pc is at", Some("arm")),
    ("pc :", Some("aarch64")),
    ("epc :", None),
    ("nip ", None),
    ("krnl psw :", Some("s390x")),
];
/// And those that give other registers, or say where the fault was raised.
const OTHERS: [&str; 12] = [
    "lr ",
    "lr:",
    "ra :",
    "rip ",
    "register ",
    "warning:",
    "bug:",
    "ip:",
    "last breaking",
    "softirqs",
    "hardirqs",
    "caller is",
];
const HEADINGS: [&str; 2] = ["call trace", "backtrace"];
/// What comes after a trace, or starts the next report.
const ENDS: [&str; 10] = [
    "---[ end",
    "modules linked in",
    "last breaking",
    "allocated by",
    "rip ",
    "bug:",
    "oops",
    "warning:",
    "internal error",
    "unable to handle",
];
/// A PC below this is a null pointer that was called.
const NULL_PAGE: u64 = 4096;

#[derive(Default)]
struct Trace {
    frames: Vec<Listed>,
    cpu: Option<&'static str>,
    has_heading: bool,
    /// It has more than the place where the CPU was stopped.
    has_callers: bool,
}

/// A log may hold many traces. The first with a stopped CPU is the likeliest to be a crash.
fn read(lines: &[Line], program: Option<Target>) -> Result<Capture, StackError> {
    let mut traces = traces(lines);
    let crash = traces.iter().position(|trace| !trace.frames[0].is_return);
    let Trace { frames, cpu, .. } = traces.remove(crash.unwrap_or(0));
    let shown = cpu.and_then(Target::called).map(|shown| own_target(shown, program)).transpose()?;

    let mut capture = Capture::of_list(frames, "a kernel's call trace", shown.or(program))?;
    let other = traces.iter().find(|trace| trace.has_heading).map(|trace| trace.frames[0].line);
    capture.notes.extend(other.map(|line| Note::at_line(line, "another call trace was left out")));
    Ok(capture)
}

/// None is empty.
fn traces(lines: &[Line]) -> Vec<Trace> {
    let (mut traces, mut trace, mut link) = (Vec::new(), Trace::default(), None);
    for line in lines {
        let text = line.text.to_ascii_lowercase();
        let starts = |openings: &[&str]| openings.iter().any(|it| text.starts_with(it));
        if trace.has_callers && (starts(&ENDS) || starts(&HEADINGS)) {
            traces.push(std::mem::take(&mut trace));
            link = None;
        }
        trace.has_heading |= starts(&HEADINGS);
        if starts(&["lr ", "lr:", "ra :"]) {
            link = frame(line).or(link);
        }

        let stopped = STOPPED.iter().find(|(opening, _)| text.starts_with(opening));
        let is_stale =
            starts(&["?", "("]) || text.contains("] ? ") || text.ends_with("(unreliable)");
        let found = frame(line).or_else(|| nameless(line, &text, trace.has_heading));
        let Some(found) = found.filter(|_| !is_stale && !starts(&OTHERS)) else { continue };
        trace.cpu = trace.cpu.or(stopped.and_then(|&(_, cpu)| cpu));
        trace.add(Listed { is_return: stopped.is_none(), ..found }, link.as_ref());
    }
    traces.push(trace);
    traces.retain(|trace| !trace.frames.is_empty());
    traces
}

impl Trace {
    /// `link` is what the link register held.
    fn add(&mut self, found: Listed, link: Option<&Listed>) {
        let place = |it: &Listed| (it.function.clone(), it.distance.or(it.pc));
        self.has_callers |= found.is_return;
        match &mut self.frames[..] {
            // Most CPUs give the stopped frame twice: with the registers, and first in the trace.
            [.., last] if !last.is_return && place(last) == place(&found) => {
                last.pc = last.pc.or(found.pc);
                return;
            }
            // No frame record holds the caller of a null pointer.
            [only] if only.pc.is_some_and(|pc| pc < NULL_PAGE) => {
                self.frames.extend(link.filter(|&link| place(link) != place(&found)).cloned());
            }
            _ => {}
        }
        self.frames.push(found);
    }
}

/// An address that the kernel has no name for. `0010` is its own code segment.
fn nameless(line: &Line, text: &str, is_in_trace: bool) -> Option<Listed> {
    let stopped =
        ["rip: 0010:", "eip: ", "pc : ", "epc : "].iter().find_map(|it| text.strip_prefix(it));
    let pc = Some(parse_prefixed(stopped.or(is_in_trace.then_some(text))?)?);
    Some(Listed { line: line.number, pc, ..Listed::default() })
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
