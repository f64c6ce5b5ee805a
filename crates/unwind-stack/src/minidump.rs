//! Reads the minidumps that Breakpad and Crashpad write on Linux and Android.
//!
//! The `minidump` crate reads the streams. Registers are read by each CPU's own table, as the crate
//! knows no RISC-V.

use std::ops::Range;
use std::sync::Arc;

use minidump::format::{MINIDUMP_LOCATION_DESCRIPTOR as Location, MINIDUMP_STREAM_TYPE};
use minidump::system_info::Os;
use minidump::{
    CodeView, Minidump, MinidumpException, MinidumpModule, MinidumpModuleList, MinidumpSystemInfo,
    MinidumpThreadList,
};
use unwind_core::{Input, Source, decode_text};
use unwind_isa::kernel::MinidumpContext;
use unwind_isa::{Endian, Target};
use unwind_protocol::scenario::MappedModule;

use crate::capture::{Dump, ModulesFrom};
use crate::core_file::registers::signal_name;
use crate::core_file::summary;
use crate::text::{clean, maps};
use crate::{Capture, Note, Registers, StackError, Thread};

/// The file is held in memory.
const MAX_SIZE: u64 = 1 << 30;
/// What Breakpad and Crashpad give for a signal's number when a dump was only asked for.
const MAX_SIGNAL: u32 = 64;

pub(crate) const DUMP: Dump = Dump::Binary {
    recognises: |head| head.starts_with(b"MDMP") || head.starts_with(b"PMDM"),
    read,
};

type File<'a> = Minidump<'a, &'a [u8]>;

fn damaged(part: &str, error: minidump::Error) -> StackError {
    StackError::BadMinidump(format!("its {part} cannot be read ({error})"))
}

fn read(Input { source, .. }: &Input) -> Result<Capture, StackError> {
    if source.len() > MAX_SIZE {
        return Err(StackError::MinidumpTooLarge(MAX_SIZE >> 30));
    }
    let bytes =
        source.read_up_to(0, MAX_SIZE).map_err(|it| StackError::Unreadable(it.to_string()))?;
    let file = File::read(&bytes).map_err(|error| damaged("directory", error))?;
    let (target, layout) = machine(&file, &bytes)?;
    let mut capture = Capture::new(target);
    let mut lost = Vec::new();

    let exception = file.get_stream::<MinidumpException>().ok();
    let threads = file.get_stream::<MinidumpThreadList>().map(|list| list.threads);
    let threads = threads.inspect_err(|_| lost.push("list of threads")).unwrap_or_default();
    let thread = |id, signal, context: Location| {
        Some(Thread {
            id,
            signal,
            registers: registers(bytes.get(range(context))?, target, layout)?,
        })
    };
    // The list has the crashed thread as it was in the handler that wrote the dump.
    let crashed = exception.and_then(|it| {
        let number = Some(it.raw.exception_record.exception_code).filter(|&it| it <= MAX_SIGNAL);
        thread(it.thread_id, number.and_then(|it| signal_name(it.into())), it.raw.thread_context)
    });
    let others = threads
        .iter()
        .filter(|it| crashed.as_ref().is_none_or(|crashed| crashed.id != it.raw.thread_id));
    let others =
        Vec::from_iter(others.map(|it| thread(it.raw.thread_id, None, it.raw.thread_context)));
    lost.extend(others.contains(&None).then_some("registers of some threads"));
    capture.threads = crashed.into_iter().chain(others.into_iter().flatten()).collect();
    if capture.threads.is_empty() {
        return Err(StackError::BadMinidump(
            "it holds no thread's registers; is it cut short?".to_owned(),
        ));
    }

    let stacks =
        threads.iter().map(|it| (it.raw.stack.start_of_memory_range, range(it.raw.stack.memory)));
    lost.extend(
        stacks
            .clone()
            .any(|(_, range)| range.end > bytes.len())
            .then_some("stacks of some threads"),
    );
    map_memory(&file, &bytes, stacks, source, &mut capture);
    if let Ok(text) = file.get_raw_stream(MINIDUMP_STREAM_TYPE::LinuxMaps as u32) {
        let lines = clean::lines(&decode_text(text));
        capture.set_mappings(lines.iter().filter_map(|line| maps::mapping(&line.text)).collect());
    }
    match file.get_stream::<MinidumpModuleList>() {
        Ok(list) => capture.modules = list.iter().map(module).collect(),
        Err(_) => lost.push("list of modules"),
    }
    capture.hints_mut().modules_from = ModulesFrom::Dump;

    capture.notes.push(summary(&capture, "minidump"));
    let warning = |part| {
        Note::warning(format!("the minidump is damaged or cut short: its {part} cannot be read"))
    };
    capture.notes.extend(lost.into_iter().map(warning));
    capture.with_thread(None)
}

fn range(Location { data_size, rva }: Location) -> Range<usize> {
    rva as usize..(rva as usize).saturating_add(data_size as usize)
}

fn machine(file: &File, bytes: &[u8]) -> Result<(Target, &'static MinidumpContext), StackError> {
    let system = file
        .get_stream::<MinidumpSystemInfo>()
        .map_err(|error| damaged("description of the system", error))?;
    if !matches!(system.os, Os::Linux | Os::Android) {
        return Err(StackError::ForeignMinidump(system.os.long_name().into_owned()));
    }
    let endian = if bytes.starts_with(b"MDMP") { Endian::Little } else { Endian::Big };
    let number = system.raw.processor_architecture;
    let with_layout = |target: Target| {
        let mut layouts = target.arch.kernel.minidump.iter();
        Some((target, layouts.find(|it| (it.cpu, it.word) == (number, target.address_size))?))
    };
    let found = Target::all().filter(|target| target.endian == endian).find_map(with_layout);
    found.ok_or_else(|| StackError::UnknownCpu(format!("CPU {number:#x} ({})", system.cpu)))
}

fn registers(context: &[u8], target: Target, layout: &MinidumpContext) -> Option<Registers> {
    let size = usize::from(layout.word);
    let word = |index: usize| Some(target.endian.read(context.get(index * size..)?.get(..size)?));
    let values = layout.words.registers().map(|(register, index)| Some((register, word(index)?)));
    let mut registers = Registers {
        pc: Some(word(layout.words.pc)?),
        values: values.collect::<Option<_>>()?,
        ..Registers::default()
    };
    if target.arch.has_thumb {
        registers.set_thumb_status(word(layout.words.pc + 1)?);
    }
    Some(registers)
}

fn map_memory(
    file: &File,
    bytes: &[u8],
    stacks: impl Iterator<Item = (u64, Range<usize>)>,
    source: &Arc<dyn Source>,
    capture: &mut Capture,
) {
    let listed = file.get_memory().unwrap_or_default();
    let within = |part: &[u8]| {
        let start = part.as_ptr().addr().saturating_sub(bytes.as_ptr().addr());
        start..start + part.len()
    };
    let listed = listed.iter().map(|it| (it.base_address(), within(it.bytes())));
    // A position of 0 stands for none.
    for (address, range) in listed.chain(stacks.filter(|(_, range)| range.start != 0)) {
        let size = range.end.min(bytes.len()).saturating_sub(range.start);
        capture.memory.map(address, source.clone(), range.start as u64, size as u64);
    }
}

/// Old writers cut the build id to a GUID, which matches no file's, so their files go by name.
fn module(module: &MinidumpModule) -> MappedModule {
    let start = module.raw.base_of_image;
    let build_id = match &module.codeview_info {
        Some(CodeView::Elf(record)) => Some(record.build_id.clone()),
        _ => None,
    };
    MappedModule {
        path: module.name.trim_end_matches(" (deleted)").to_owned(),
        start,
        end: start.checked_add(module.raw.size_of_image.into()),
        build_id: build_id.filter(|id| id.iter().any(|&byte| byte != 0)),
    }
}
