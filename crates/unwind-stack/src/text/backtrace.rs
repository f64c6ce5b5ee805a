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

const DEBUGGERS: &str = "a debugger's backtrace";
const SIGNAL: &str = "<signal handler called>";

/// A debugger's list only names the frames, if registers or memory come with it.
fn recognises(lines: &[Line]) -> bool {
    let has_state = || registers::has_pc(lines) || lines.iter().any(rows::is_row);
    match chosen_stack(lines).0 {
        numbered if numbered.is_empty() => {
            lines.iter().any(|line| glibc(line).is_some()) && !registers::has_pc(lines)
        }
        numbered => !is_debuggers(&numbered) || !has_state(),
    }
}

fn is_debuggers(stack: &[Numbered]) -> bool {
    stack.iter().any(|it| it.is_debuggers)
}

fn read(lines: &[Line], program: Option<Target>) -> Result<Capture, StackError> {
    let (numbered, other_stack) = chosen_stack(lines);
    let mut capture = match is_debuggers(&numbered) {
        _ if numbered.is_empty() => {
            Capture::of_list(lines.iter().filter_map(glibc).collect(), "glibc's backtrace", program)
        }
        true => Capture::of_list(debuggers_frames(numbered), DEBUGGERS, program),
        false => Capture::of_list(sanitizers_frames(numbered), "a sanitizer's report", program),
    }?;
    let files = super::apply_files(lines, &mut capture);
    let left =
        other_stack.map(|line| format!("only one stack was read; another starts on line {line}"));
    capture.notes.extend(files.into_iter().chain(left.map(Note::understood)));
    Ok(capture)
}

/// With registers and no memory, the debugger's own list has the callers.
pub(super) fn add_callers(lines: &[Line], capture: &mut Capture) {
    let (numbered, _) = chosen_stack(lines);
    if is_debuggers(&numbered) && numbered.len() > 1 && !lines.iter().any(rows::is_row) {
        let mut frames = debuggers_frames(numbered);
        frames[0].pc = frames[0].pc.or(capture.registers.pc);
        capture.set_list(frames, DEBUGGERS);
    }
}

/// Splits `path(inside)`. A demangled name has parentheses of its own.
fn before_last_parentheses(text: &str) -> Option<(&str, &str)> {
    let (text, mut depth) = (text.strip_suffix(')')?, 1);
    let (at, _) = text.rmatch_indices(['(', ')']).find(|&(_, sign)| {
        depth += if sign == ")" { 1 } else { -1 };
        depth == 0
    })?;
    Some((&text[..at], &text[at + 1..]))
}

fn glibc(line: &Line) -> Option<Listed> {
    let (before, address) = line.text.strip_suffix(']')?.rsplit_once('[')?;
    let mut frame = Listed {
        line: line.number,
        pc: Some(parse_prefixed(address)?),
        is_return: true,
        ..Listed::default()
    };
    let (path, inside) = match before_last_parentheses(before.trim_end()) {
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

/// The stack of the thread that gdb stopped in, or else the first. And the line of some other.
fn chosen_stack(lines: &[Line]) -> (Vec<Numbered>, Option<usize>) {
    let mut stacks: Vec<(Option<&str>, Vec<Numbered>)> = Vec::new();
    let (mut heading, mut stopped) = (None, None);
    for line in lines {
        let words = Vec::from_iter(line.text.splitn(5, ' '));
        match words[..] {
            ["[Current", "thread", "is", number, ..] => stopped = Some(number),
            ["Thread", number, ..] if line.text.ends_with("):") => heading = Some(number),
            ["Thread", number, name, ..] if name.starts_with('"') => stopped = Some(number),
            _ => {}
        }
        let Some(found) = numbered(line) else { continue };
        match stacks.last_mut() {
            Some((_, stack)) if stack.last().is_some_and(|last| last.number < found.number) => {
                stack.push(found);
            }
            _ => stacks.push((heading.take(), vec![found])),
        }
    }

    // gdb shows frame 0 on opening a core, before it is asked for them all.
    if let [(None, banner), _, ..] = &stacks[..]
        && banner.len() == 1
        && is_debuggers(banner)
    {
        stacks.remove(0);
    }
    let is_stopped = |&(thread, _): &(_, _)| stopped.is_some() && thread == stopped;
    let at = stacks.iter().position(is_stopped).unwrap_or(0);
    let chosen = if stacks.is_empty() { Vec::new() } else { stacks.remove(at).1 };
    (chosen, stacks.first().map(|(_, other)| other[0].frame.line))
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
