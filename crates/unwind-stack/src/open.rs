//! The one way in which a stack comes in, and the list of the kinds of dump.

use std::collections::BTreeMap;
use std::sync::Arc;

use unwind_core::{Input, Program, decode_text};
use unwind_isa::Target;
use unwind_protocol::scenario::{Scenario, StackSource};

use crate::capture::{BinaryReader, Dump};
use crate::{
    Capture, Layout, MAX_TEXT, Note, Samples, StackError, Wanted, core_file, minidump, perf,
    scenario_file, text,
};

/// The first that recognises a source reads it.
const DUMPS: &[Dump] = &[
    core_file::DUMP,
    minidump::DUMP,
    text::tombstone::DUMP,
    text::panic::DUMP,
    text::oops::DUMP,
    text::backtrace::DUMP,
    text::DUMP,
];
/// How much of a file tells its kind.
const HEAD: u64 = 64;

/// The stack in a file. `programs` are the targets of the open programs, the likeliest first.
pub fn recognise(input: &Input, programs: &[Target]) -> Result<Scenario, StackError> {
    let of = |source| Ok(Scenario { source, ..Scenario::default() });
    let read = |len| {
        input.source.read_up_to(0, len).map_err(|error| StackError::Unreadable(error.to_string()))
    };
    if binary_dump(input).is_some() {
        return of(StackSource::Core { file: input.name.clone(), thread: None });
    } else if perf::recognises(&read(HEAD)?) {
        return of(StackSource::Sample { file: input.name.clone(), number: 0 });
    } else if input.source.is_empty() {
        return Err(StackError::Empty);
    }
    let text = decode_text(&read(MAX_TEXT as u64 + 1)?);
    if let Some(json) = scenario_file::within(&text) {
        return for_any(programs, |target| scenario_file::parse(json, target));
    }
    match read_text(&text, programs) {
        Err(_) if text.contains('\0') => Err(StackError::NotText),
        Err(error @ (StackError::NothingUnderstood(_) | StackError::TextTooLarge(_))) => Err(error),
        // The program that it needs may yet be opened.
        _ => of(StackSource::Text(text)),
    }
}

/// `file` is the one that the source names, if it is open.
///
/// An example is built from a table, so here it is a stack of which nothing is known.
pub fn open(
    source: &StackSource,
    file: Option<&Input>,
    programs: &[Target],
) -> Result<Capture, StackError> {
    let first_target = || programs.first().copied().ok_or(StackError::TargetUnknown);
    let named = |name: &String| file.ok_or_else(|| StackError::NotOpen(name.clone()));
    match source {
        StackSource::Example { .. } => first_target().map(Capture::new),
        StackSource::Core { file, .. } => {
            let input = named(file)?;
            binary_dump(input).ok_or(StackError::NotCore)?(input)
        }
        StackSource::Sample { file, number } => {
            Samples::open(named(file)?, programs)?.capture(*number)
        }
        StackSource::Text(text) => read_text(text, programs),
        StackSource::Raw { file, base } => {
            let (source, mut capture) =
                (named(file)?.source.clone(), Capture::new(first_target()?));
            let size = source.len();
            capture.memory.map(*base, source, 0, size);
            capture.notes.push(Note::understood(format!("{size} bytes of memory at {base:#x}")));
            Ok(capture)
        }
        StackSource::Explicit(state) => {
            // A program's own target also knows its byte order and its ABI.
            let program = programs.iter().copied().find(|program| program.name() == state.target);
            let target =
                program.or(state.target.map(Target::from)).map_or_else(first_target, Ok)?;
            Ok(Capture::from_state(state, target))
        }
    }
}

/// The files that a source names besides `programs`. Some show only once the executable is there.
pub fn wanted(
    source: &StackSource,
    file: Option<&Input>,
    programs: &[Arc<Program>],
) -> Vec<Wanted> {
    // Text names its files in the same way for every CPU.
    let targets = Vec::from_iter(programs.iter().map(|it| it.image.target).chain(Target::all()));
    match (source, file) {
        (StackSource::Sample { .. }, Some(file)) => {
            Samples::open(file, &targets).map(Samples::files).unwrap_or_default()
        }
        _ => open(source, file, &targets)
            .map(|capture| Layout::new(&capture, programs, &BTreeMap::new()).wanted(&capture))
            .unwrap_or_default(),
    }
}

/// Whether it is a core, a minidump or a profile, compressed or not.
pub fn is_binary_dump(input: &Input) -> bool {
    let head = input.inflated_head();
    perf::recognises(&head) || binary_dump(&Input::from_bytes(&input.name, head)).is_some()
}

fn binary_dump(input: &Input) -> Option<BinaryReader> {
    let head = input.source.read_up_to(0, HEAD).ok()?;
    DUMPS.iter().find_map(|dump| match *dump {
        Dump::Binary { recognises, read } => recognises(&head).then_some(read),
        Dump::Text { .. } => None,
    })
}

fn read_text(text: &str, programs: &[Target]) -> Result<Capture, StackError> {
    if text.len() > MAX_TEXT {
        return Err(StackError::TextTooLarge(MAX_TEXT >> 20));
    }
    let lines = text::clean::lines(text);
    let read = DUMPS.iter().find_map(|dump| match *dump {
        Dump::Text { recognises, read } => recognises(&lines).then_some(read),
        Dump::Binary { .. } => None,
    });
    let read = read.ok_or(StackError::NothingUnderstood(String::new()))?;
    for_any(programs, |target| read(&lines, target))
}

/// The reading for the first target that the registers fit, or else the first one's excuse.
fn for_any<T>(
    programs: &[Target],
    read: impl Fn(Option<Target>) -> Result<T, StackError>,
) -> Result<T, StackError> {
    let others =
        programs.iter().enumerate().skip(1).filter(|(at, it)| !programs[..*at].contains(it));
    let mut others = others.map(|(_, &target)| read(Some(target)));
    read(programs.first().copied())
        .or_else(|excuse| others.find(Result::is_ok).unwrap_or(Err(excuse)))
}
