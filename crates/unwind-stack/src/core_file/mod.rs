//! Reads ELF core files as Linux, gdb's `gcore` and qemu-user write them.
//!
//! Source: Linux `fs/binfmt_elf.c`. Only headers and notes are read here; memory is read when
//! asked for. A segment's bytes beyond `p_filesz` were not dumped: they are unknown, not zero.

mod registers;

use std::sync::Arc;

use object::elf;
use unwind_core::{Segment, Source};
use unwind_isa::{Cpu, Endian, Target};
use unwind_protocol::scenario::MappedModule;

use crate::elf::{ElfNote, Fields, Headers, build_id_in_memory, notes, until_nul};
use crate::mappings::{self, Mapping, VDSO};
use crate::snapshot::{Auxv, Region, Thread};
use crate::{Note, Snapshot, StackError};

/// Enough for tens of thousands of threads.
const MAX_NOTE_BYTES: u64 = 256 << 20;

const NT_PRSTATUS: u32 = 1;
const NT_AUXV: u32 = 6;
const NT_ARM_PAC_MASK: u32 = 0x406;
const NT_FILE: u32 = 0x4649_4c45;

/// The snapshot of the thread that stopped the program.
pub fn read_core(source: Arc<dyn Source>) -> Result<Snapshot, StackError> {
    let headers = Headers::read(|offset, size| {
        source.read_up_to(offset, size).ok().filter(|bytes| bytes.len() as u64 == size)
    })?;
    if !headers.is_core {
        return Err(StackError::NotCore);
    }
    let target = with_default_abi(headers.target);
    if target.abi().is_none() {
        return Err(StackError::UnknownMachine(target.title()));
    }
    let mut snapshot = Snapshot::new(target);
    let missing = map_segments(&mut snapshot, &headers.segments, &source);
    let mut budget = MAX_NOTE_BYTES;
    for segment in headers.segments.iter().filter(|segment| segment.kind == elf::PT_NOTE.0) {
        let bytes =
            source.read_up_to(segment.offset, segment.file_size.min(budget)).unwrap_or_default();
        budget -= bytes.len() as u64;
        notes(Fields { bytes: &bytes, target }).for_each(|note| read_note(&mut snapshot, &note));
    }
    if snapshot.threads.is_empty() {
        return Err(StackError::NoThreads(if missing > 0 { ", as it is truncated" } else { "" }));
    }
    find_modules(&mut snapshot);
    snapshot.notes.push(summary(&snapshot));
    if missing > 0 {
        snapshot.notes.push(Note::warning(format!(
            "the core file is truncated: its last {missing} bytes are missing, so some memory is \
             unknown; check `ulimit -c` and the free disk space"
        )));
    }
    snapshot.with_thread(None)
}

/// gdb and qemu leave `e_flags` empty, where ppc64 names its ABI.
fn with_default_abi(mut target: Target) -> Target {
    if target.cpu == Cpu::Ppc64 && target.flags & 3 == 0 && target.endian == Endian::Little {
        target.flags |= 2;
    }
    target
}

/// Returns how many bytes the file is short of.
fn map_segments(snapshot: &mut Snapshot, segments: &[Segment], source: &Arc<dyn Source>) -> u64 {
    for segment in segments.iter().filter(|segment| segment.is_load()) {
        let start = segment.address.0;
        let present = segment.file_size.min(source.len().saturating_sub(segment.offset));
        snapshot.memory.map(start, source.clone(), segment.offset, present);
        let range = start..start.saturating_add(segment.memory_size);
        snapshot.hints_mut().regions.push(Region { range, is_executable: segment.is_code() });
    }
    snapshot.hints_mut().regions.sort_by_key(|region| region.range.start);
    let dumped = segments.iter().filter(|segment| segment.file_size > 0);
    let end = dumped.map(|segment| segment.offset.saturating_add(segment.file_size)).max();
    end.unwrap_or(0).saturating_sub(source.len())
}

fn read_note(snapshot: &mut Snapshot, note: &ElfNote<'_>) {
    match (note.owner, note.kind) {
        (b"CORE", NT_PRSTATUS) => match registers::thread(note.body) {
            // The kernel writes the thread that took the signal first, and repeats it for the rest.
            Some(thread) if snapshot.threads.is_empty() => snapshot.threads.push(thread),
            Some(thread) => snapshot.threads.push(Thread { signal: None, ..thread }),
            None => snapshot.notes.push(Note::warning(format!(
                "a thread was left out: its status note has only {} bytes",
                note.body.bytes.len()
            ))),
        },
        (b"CORE", NT_AUXV) => snapshot.hints_mut().auxv = auxiliary_vector(note.body),
        (b"CORE", NT_FILE) => match mapped_files(note.body, snapshot) {
            Some(mappings) => snapshot.hints_mut().mappings = mappings,
            None => {
                snapshot.notes.push(Note::warning("the core's list of mapped files is damaged"))
            }
        },
        (b"LINUX", NT_ARM_PAC_MASK) => snapshot.pac_mask = note.body.word(1),
        (b"CORE" | b"LINUX", kind) => {
            if let Some(thread) = snapshot.threads.last_mut() {
                registers::add_floating_point(&mut thread.registers, kind, note.body);
            }
        }
        _ => {}
    }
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

fn mapped_files(body: Fields<'_>, snapshot: &Snapshot) -> Option<Vec<Mapping>> {
    let (count, page_size) = (usize::try_from(body.word(0)?).ok()?, body.word(1)?);
    let table_size = count.checked_mul(3)?.checked_add(2)?.checked_mul(body.word_size())?;
    let mut paths = body.bytes.get(table_size..)?.split_inclusive(|&byte| byte == 0);
    let mapping = |index: usize| {
        let field = |field: usize| body.word(2 + 3 * index + field);
        let range = field(0)?..field(1)?;
        Some(Mapping {
            is_executable: snapshot.is_executable(range.start),
            range,
            offset: field(2)?.checked_mul(page_size)?,
            path: String::from_utf8_lossy(until_nul(paths.next()?)).into_owned(),
        })
    };
    (0..count).map(mapping).collect()
}

fn find_modules(snapshot: &mut Snapshot) {
    let memory = &snapshot.memory;
    let mut modules = mappings::modules(&snapshot.hints.mappings);
    if let Some(start) = snapshot.hints.auxv.vdso {
        let end = snapshot.region_at(start).map(|region| region.range.end);
        modules.push(MappedModule { path: VDSO.into(), start, end, build_id: None });
    }
    modules.retain(|module| memory.bytes(module.start, 4).is_none_or(|magic| magic == elf::ELFMAG));
    for module in &mut modules {
        module.build_id = build_id_in_memory(memory, module.start);
    }
    snapshot.modules = modules;
}

fn summary(snapshot: &Snapshot) -> Note {
    let threads = match snapshot.threads.len() {
        1 => "1 thread".to_owned(),
        count => format!("{count} threads"),
    };
    let signal = snapshot.threads[0].signal.as_ref();
    let cause = signal.map(|signal| format!(", stopped by {signal}")).unwrap_or_default();
    Note::understood(format!("a core file for {} with {threads}{cause}", snapshot.target.title()))
}
