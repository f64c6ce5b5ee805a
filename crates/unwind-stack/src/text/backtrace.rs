//! Lists of frames with no registers or memory.
//!
//! | From | Line |
//! |---|---|
//! | glibc's `backtrace_symbols` | `./libstore.so(store_put+0x9)[0x7fc18311d190]` |
//! | a sanitizer | `#1 0x55d0c1 in load store.c:7:3`, `#2 0x7f3b2a (/lib/libc.so.6+0x2724a) (BuildId: 1e94)` |
//! | gdb | `#1 0x0000555555555138 in load (row=1) at store.c:7` |
//! | lldb | ``frame #1: 0x0000555555555138 demo`load + 18 at store.c:7:3`` |

use unwind_isa::Target;

use super::clean::Line;
use super::{registers, rows};
use crate::capture::Dump;
use crate::hex::{parse_bytes, parse_prefixed};
use crate::{Capture, Listed, Note, StackError};

pub(crate) const DUMP: Dump = Dump::Text { recognises, read };

const SIGNAL: &str = "<signal handler called>";

/// A debugger's list only names the frames, if registers or memory come with it.
fn recognises(lines: &[Line]) -> bool {
    let numbered = first_stack(lines).0;
    let is_debuggers = numbered.iter().any(|it| it.is_debuggers);
    let has_state = || registers::has_pc(lines) || lines.iter().any(rows::is_row);
    match numbered.is_empty() {
        true => lines.iter().any(|line| glibc(line).is_some()) && !registers::has_pc(lines),
        false => !is_debuggers || !has_state(),
    }
}

fn read(lines: &[Line], program: Option<Target>) -> Result<Capture, StackError> {
    let (numbered, next_stack) = first_stack(lines);
    let mut capture = match numbered.iter().any(|it| it.is_debuggers) {
        _ if numbered.is_empty() => {
            Capture::of_list(lines.iter().filter_map(glibc).collect(), "glibc's backtrace", program)
        }
        true => Capture::of_list(debuggers_frames(numbered), "a debugger's backtrace", program),
        false => Capture::of_list(sanitizers_frames(numbered), "a sanitizer's report", program),
    }?;
    let left = next_stack
        .map(|line| format!("only the first stack was read; another starts on line {line}"));
    capture.notes.extend(left.map(Note::understood));
    Ok(capture)
}

fn glibc(line: &Line) -> Option<Listed> {
    let (before, address) = line.text.strip_suffix(']')?.rsplit_once('[')?;
    let mut frame = Listed {
        line: line.number,
        pc: Some(parse_prefixed(address)?),
        is_return: true,
        ..Listed::default()
    };
    let (path, inside) =
        match before.trim_end().strip_suffix(')').and_then(|it| it.rsplit_once('(')) {
            Some(parts) => parts,
            None if before.ends_with(' ') => return None,
            None => (before, ""),
        };
    if let Some((symbol, number)) = inside.rsplit_once('+') {
        match symbol {
            "" => frame.offset = parse_prefixed(number),
            _ => {
                (frame.function, frame.distance) = (Some(symbol.to_owned()), parse_prefixed(number))
            }
        }
    }
    // A path may have spaces, but so may what a program prints before it.
    let start = path
        .rfind(" /")
        .or_else(|| path.rfind(" ./"))
        .or_else(|| path.rfind(": ").map(|at| at + 1));
    frame.module =
        Some(path[start.map_or(0, |at| at + 1)..].to_owned()).filter(|it| !it.is_empty());
    Some(frame)
}

struct Numbered {
    number: u32,
    frame: Listed,
    is_debuggers: bool,
}

/// Its lines, and where the numbers start again.
fn first_stack(lines: &[Line]) -> (Vec<Numbered>, Option<usize>) {
    let mut stack: Vec<Numbered> = Vec::new();
    for found in lines.iter().filter_map(numbered) {
        match stack.last() {
            // gdb shows frame 0 on opening a core, before it is asked for them all.
            Some(_)
                if stack.len() == 1
                    && found.frame.function == stack[0].frame.function
                    && found.number == 0 => {}
            Some(last) if found.number <= last.number => return (stack, Some(found.frame.line)),
            _ => stack.push(found),
        }
    }
    (stack, None)
}

fn numbered(line: &Line) -> Option<Numbered> {
    let (before, rest) = line.text.split_once('#')?;
    let (number, mut rest) = rest.split_once(' ')?;
    let number =
        number.trim_end_matches(':').parse().ok().filter(|_| !before.ends_with("thread "))?;
    let mut frame = Listed { line: line.number, ..Listed::default() };
    let (word, after) = rest.split_once(' ').unwrap_or((rest, ""));
    if let Some(pc) = parse_prefixed(word) {
        (frame.pc, rest) = (Some(pc), after.strip_prefix("in ").unwrap_or(after));
    }
    (frame.build_id, rest) = without_build_id(rest);
    if let Some((before, place)) = rest.strip_suffix(')').and_then(|it| it.rsplit_once('('))
        && let Some((path, offset)) = place.rsplit_once('+')
        && let Some(offset) = parse_prefixed(offset)
    {
        (frame.module, frame.offset, rest) =
            (Some(path.to_owned()), Some(offset), before.trim_end());
    }

    let of_debugger = lldb_name(rest, &mut frame).or_else(|| gdb_name(rest, &mut frame));
    let name = of_debugger.unwrap_or_else(|| sanitizers_name(rest));
    frame.function = Some(name.to_owned()).filter(|name| !matches!(&**name, "" | "??" | "<null>"));
    frame.source = rest.strip_prefix(name).and_then(source);
    let is_frame =
        frame.pc.or(frame.offset).is_some() || of_debugger.is_some() && before.is_empty();
    is_frame.then_some(Numbered { number, frame, is_debuggers: of_debugger.is_some() })
}

/// The last word, if it is `file:line`, with or without a column.
fn source(text: &str) -> Option<(String, u64)> {
    let (file, numbers) = text.rsplit(' ').next()?.split_once(':')?;
    Some((file.to_owned(), numbers.split(':').next()?.parse().ok()?))
}

/// Takes `(BuildId: 9ee3)` from the end.
pub(super) fn without_build_id(text: &str) -> (Option<Vec<u8>>, &str) {
    let Some((before, id)) = text.rsplit_once("(BuildId: ") else { return (None, text) };
    (id.split_once(')').and_then(|(digits, _)| parse_bytes(digits)), before.trim_end())
}

fn lldb_name<'a>(text: &'a str, frame: &mut Listed) -> Option<&'a str> {
    let (module, name) = text.split_once('`').filter(|(module, _)| !module.contains(' '))?;
    let name = name.split(" at ").next()?.split(" [inlined]").next()?;
    let (name, distance) =
        name.rsplit_once(" + ").map_or((name, None), |(name, it)| (name, it.parse().ok()));
    (frame.module, frame.distance) = (Some(module.to_owned()), distance);
    name.split('(').next()
}

fn gdb_name<'a>(text: &'a str, frame: &mut Listed) -> Option<&'a str> {
    let starts_arguments = |&(at, _): &(usize, &str)| {
        let first = text[at + 2..].split([' ', ',']).next().unwrap_or_default();
        first.is_empty() || first.starts_with([')', '.']) || first.contains('=')
    };
    let name = match text.match_indices(" (").find(starts_arguments) {
        Some((at, _)) => &text[..at],
        None => Some(text).filter(|text| *text == SIGNAL)?,
    };
    frame.module = text.rsplit_once(") from ").map(|(_, path)| path.to_owned());
    Some(name)
}

/// The name is followed by its file and line, if those are known.
fn sanitizers_name(text: &str) -> &str {
    let is_place = |word: &str| {
        word == "<null>" || !word.contains(['(', ')', '>']) && word.contains(['/', '.'])
    };
    text.rsplit_once(' ').filter(|(_, last)| is_place(last)).map_or(text, |(name, _)| name)
}

/// gdb gives a frame's address to the innermost call inlined in it, and none to the rest.
fn debuggers_frames(lines: Vec<Numbered>) -> Vec<Listed> {
    let mut frames: Vec<Listed> = Vec::new();
    for Numbered { number, frame, .. } in lines {
        let is_signal = |frame: &Listed| frame.function.as_deref() == Some(SIGNAL);
        let is_interrupted = number == 0 || frames.last().is_some_and(is_signal);
        match frames.last_mut() {
            Some(last) if frame.pc.is_none() && !is_interrupted && !is_signal(&frame) => {
                (last.function, last.source) = (frame.function, frame.source);
            }
            _ => frames.push(Listed { is_return: !is_interrupted, ..frame }),
        }
    }
    frames
}

/// A sanitizer repeats a frame's address for each call inlined in it. Recursion repeats the names too.
fn sanitizers_frames(lines: Vec<Numbered>) -> Vec<Listed> {
    let (mut frames, mut innermost) = (Vec::<Listed>::new(), None);
    for Numbered { frame, .. } in lines {
        match frames.last_mut() {
            Some(last)
                if (last.pc, last.offset) == (frame.pc, frame.offset)
                    && frame.function != innermost =>
            {
                *last = frame;
            }
            _ => {
                innermost.clone_from(&frame.function);
                frames.push(frame);
            }
        }
    }
    frames
}
