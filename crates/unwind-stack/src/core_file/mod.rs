//! Reads ELF core files as Linux, gdb's `gcore` and qemu-user write them.
//!
//! Source: Linux `fs/binfmt_elf.c`. Only headers and notes are read here; memory is read when
//! asked for. A segment's bytes beyond `p_filesz` were not dumped: they are unknown, not zero.

pub(crate) mod registers;

use std::sync::Arc;

use object::elf;
use unwind_core::{FileKind, Headers, Input, Segment, Source, notes};

use unwind_isa::Abi;
use unwind_protocol::scenario::MappedModule;

use self::registers::Fields;
use crate::capture::{Auxv, Dump, Region, Registers, Thread};
use crate::loaded::{self, build_id_in_memory};
use crate::mappings::{self, Mapping, VDSO};
use crate::{Capture, Note, StackError};

/// Enough for tens of thousands of threads.
const MAX_NOTE_BYTES: u64 = 256 << 20;

const NT_ARM_PAC_MASK: elf::NoteType = elf::NoteType(0x406);

pub(crate) const DUMP: Dump = Dump::Binary { recognises, read };

fn recognises(head: &[u8]) -> bool {
    let is_core = |headers: Headers| headers.kind == FileKind::Core;
    head.starts_with(&elf::ELFMAG)
        && Headers::read(&(Arc::new(head.to_vec()) as Arc<dyn Source>)).is_ok_and(is_core)
}

/// The capture of the thread that stopped the program.
fn read(Input { source, .. }: &Input) -> Result<Capture, StackError> {
    let headers = Headers::read(source).or(Err(StackError::TruncatedHeaders))?;
    let (target, count) = (headers.target, headers.segment_count);
    if count > Headers::MAX_SEGMENTS {
        return Err(StackError::TooManySegments(count, Headers::MAX_SEGMENTS));
    } else if count > headers.segments.len() as u64 {
        return Err(StackError::TruncatedHeaders);
    }
    let abi = target.abi().ok_or_else(|| StackError::UnknownMachine(target.title()))?;
    let mut capture = Capture::new(target);
    let missing = map_segments(&mut capture, &headers.segments, source);
    let mut budget = MAX_NOTE_BYTES;
    for segment in headers.segments.iter().filter(|segment| segment.kind == elf::PT_NOTE.0) {
        let bytes =
            source.read_up_to(segment.offset, segment.file_size.min(budget)).unwrap_or_default();
        budget -= bytes.len() as u64;
        // Core files pad to four bytes, whatever they claim.
        for (owner, kind, bytes) in notes(target, 4, &bytes) {
            read_note(&mut capture, abi, owner, kind, Fields { bytes, target })?;
        }
    }
    if capture.threads.is_empty() {
        return Err(StackError::NoThreads(if missing > 0 { ", as it is truncated" } else { "" }));
    }
    find_modules(&mut capture);
    capture.notes.push(summary(&capture, "core file"));
    if missing > 0 {
        capture.notes.push(Note::warning(format!(
            "the core file is truncated: its last {missing} bytes are missing, so some memory is \
             unknown; check `ulimit -c` and the free disk space"
        )));
    }
    capture.with_thread(None)
}

/// Returns how many bytes the file is short of.
fn map_segments(capture: &mut Capture, segments: &[Segment], source: &Arc<dyn Source>) -> u64 {
    for segment in segments.iter().filter(|segment| segment.is_load()) {
        let start = segment.address.0;
        let present = segment.file_size.min(source.len().saturating_sub(segment.offset));
        capture.memory.map(start, source.clone(), segment.offset, present);
        let range = start..start.saturating_add(segment.memory_size);
        capture.hints_mut().regions.push(Region { range, is_executable: segment.is_code() });
    }
    capture.hints_mut().regions.sort_by_key(|region| region.range.start);
    let dumped = segments.iter().filter(|segment| segment.file_size > 0);
    let end = dumped.map(|segment| segment.offset.saturating_add(segment.file_size)).max();
    end.unwrap_or(0).saturating_sub(source.len())
}

fn read_note(
    capture: &mut Capture,
    abi: &Abi,
    owner: &[u8],
    kind: elf::NoteType,
    body: Fields<'_>,
) -> Result<(), StackError> {
    match (owner, kind) {
        (b"CORE", elf::NT_PRSTATUS) => match (registers::thread(body, abi), body.bytes.len()) {
            // The kernel writes the thread that took the signal first, and repeats it for the rest.
            (Ok(thread), _) if capture.threads.is_empty() => capture.threads.push(thread),
            (Ok(Thread { id, registers, .. }), _) => capture.threads.push(Thread {
                id,
                signal: None,
                registers: Registers { is_late: false, ..registers },
            }),
            (Err(known), size) if capture.threads.is_empty() => {
                return Err(StackError::UnknownLayout { target: body.target.title(), size, known });
            }
            (Err(known), size) => capture.notes.push(Note::warning(format!(
                "a thread was left out: its status note has {size} bytes, not {known}"
            ))),
        },
        (b"FreeBSD" | b"NetBSD-CORE" | b"OpenBSD" | b"QNX", _) => {
            let system = String::from_utf8_lossy(owner).replace("-CORE", "");
            return Err(StackError::UnknownSystem(system));
        }
        (b"CORE", elf::NT_AUXV) => capture.hints_mut().auxv = auxiliary_vector(body),
        (b"CORE", elf::NT_FILE) => match mapped_files(body, capture) {
            Some(mappings) => capture.hints_mut().mappings = mappings,
            None => capture.notes.push(Note::warning("the core's list of mapped files is damaged")),
        },
        (b"LINUX", NT_ARM_PAC_MASK) => capture.pac_mask = body.word(1),
        (b"CORE" | b"LINUX", kind) => {
            if let Some(thread) = capture.threads.last_mut() {
                registers::add_note(&mut thread.registers, kind, body);
            }
        }
        _ => {}
    }
    Ok(())
}

fn auxiliary_vector(body: Fields<'_>) -> Auxv {
    let value = |wanted: u64| {
        let pairs = (0..).map_while(|index| body.word(2 * index).zip(body.word(2 * index + 1)));
        let mut pairs = pairs.take_while(|&(key, _)| key != 0);
        pairs.find(|&(key, value)| key == wanted && value != 0).map(|(_, value)| value)
    };
    Auxv {
        program_headers: value(3),
        interpreter: value(7),
        entry: value(9),
        program_path: value(31),
        vdso: value(33),
    }
}

fn mapped_files(body: Fields<'_>, capture: &Capture) -> Option<Vec<Mapping>> {
    let (count, page_size) = (usize::try_from(body.word(0)?).ok()?, body.word(1)?);
    let table_size = count.checked_mul(3)?.checked_add(2)?.checked_mul(body.word_size())?;
    let mut paths = body.bytes.get(table_size..)?.split_inclusive(|&byte| byte == 0);
    let mapping = |index: usize| {
        let field = |field: usize| body.word(2 + 3 * index + field);
        let range = field(0)?..field(1)?;
        Some(Mapping {
            is_executable: capture.is_executable(range.start),
            range,
            offset: field(2)?.checked_mul(page_size)?,
            path: loaded::path(paths.next()?),
        })
    };
    (0..count).map(mapping).collect()
}

fn find_modules(capture: &mut Capture) {
    let memory = &capture.memory;
    let mut modules = mappings::modules(&capture.hints.mappings);
    if let Some(start) = capture.hints.auxv.vdso {
        let end = capture.region_at(start).map(|region| region.range.end);
        modules.push(MappedModule { path: VDSO.into(), start, end, build_id: None });
    }
    modules.retain(|module| memory.bytes(module.start, 4).is_none_or(|magic| magic == elf::ELFMAG));
    for module in &mut modules {
        module.build_id = build_id_in_memory(memory, module.start);
    }
    capture.modules = modules;
}

pub(crate) fn summary(capture: &Capture, kind: &str) -> Note {
    let threads = match capture.threads.len() {
        1 => "1 thread".to_owned(),
        count => format!("{count} threads"),
    };
    let signal = capture.threads[0].signal.as_ref();
    let cause = signal.map(|signal| format!(", stopped by {signal}")).unwrap_or_default();
    Note::understood(format!("a {kind} for {} with {threads}{cause}", capture.target.title()))
}
