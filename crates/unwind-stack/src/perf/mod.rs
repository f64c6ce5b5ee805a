//! Reads the samples of a `perf.data` one at a time, each with its process's mappings at that time.

mod survey;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::BufReader;
use std::rc::Rc;
use std::sync::Arc;

use linux_perf_data::linux_perf_event_reader::{
    CpuMode, EventRecord, Mmap2FileId, SampleFormat, SampleRecord,
};
use linux_perf_data::{PerfFileReader, PerfFileRecord};
use unwind_core::{Input, Stream};
use unwind_isa::Target;

use self::survey::{Surveyed, survey};
use crate::capture::ModulesFrom;
use crate::mappings::Mapping;
use crate::{Capture, Memory, Note, Registers, StackError, Thread, Wanted};

/// Of one process, no more mappings of code are kept.
const MAX_MAPPINGS: usize = 65_536;
const PROT_EXEC: u32 = 4;

pub(crate) fn recognises(head: &[u8]) -> bool {
    head.starts_with(b"PERFILE2") || head.starts_with(b"2ELIFREP")
}

pub struct Sample {
    /// From 0, in order of time.
    pub number: u32,
    pub process: i32,
    pub thread: u32,
    /// The process's modules. It is the same value for as long as they stay the same.
    pub space: Rc<Capture>,
    pub registers: Registers,
    pub memory: Memory,
    /// The stack went on past the copy.
    pub is_cut: bool,
}

pub struct Samples {
    reader: PerfFileReader<BufReader<Stream<Arc<Surveyed>>>>,
    spaces: Spaces,
    read: u32,
    /// How many the file has, with a user's stack or not.
    pub total: u32,
    /// Those so far that have none, as a kernel thread's have not.
    pub stackless: u32,
    /// The size of a copy, in bytes.
    pub copy_size: u32,
    pub warnings: Vec<String>,
}

struct Spaces {
    target: Target,
    build_ids: HashMap<String, Vec<u8>>,
    /// Every file of code so far.
    paths: BTreeSet<String>,
    processes: HashMap<i32, Space>,
}

#[derive(Clone, Default)]
struct Space {
    /// By start.
    mappings: BTreeMap<u64, Mapping>,
    capture: Option<Rc<Capture>>,
}

impl Samples {
    /// `programs` are the targets of the open programs, the likeliest first.
    pub fn open(input: &Input, programs: &[Target]) -> Result<Self, StackError> {
        input
            .source
            .read_up_to(0, 8)
            .ok()
            .filter(|head| recognises(head))
            .ok_or(StackError::NotProfile)?;
        let surveyed = Arc::new(survey(&input.source)?);
        let stream = Stream::buffered(surveyed.clone());
        let reader = if surveyed.is_pipe {
            PerfFileReader::parse_pipe(stream)
        } else {
            PerfFileReader::parse_file(stream)
        };
        let reader = reader.map_err(|error| StackError::BadProfile(error.to_string()))?;

        let file = &reader.perf_file;
        let events = file.event_attributes().iter().map(|it| &it.attr);
        let copies = events.filter(|it| {
            it.sample_format.contains(SampleFormat::STACK_USER | SampleFormat::REGS_USER)
        });
        let copy_size =
            copies.map(|it| it.sample_stack_user).max().ok_or(StackError::NoStackCopies)?;
        // A 64-bit kernel runs 32-bit programs too.
        let named = file.arch().ok().flatten().and_then(Target::called);
        let is_plausible = |it: &Target| {
            named.is_none_or(|named| it.is_like(named) || it.address_size < named.address_size)
        };
        let own = programs.iter().copied().find(|it| named.is_some_and(|named| it.is_like(named)));
        let target = own.or_else(|| programs.iter().copied().find(is_plausible)).or(named);

        let ids = file.build_ids().unwrap_or_default().into_values();
        let spaces = Spaces {
            target: target.ok_or(StackError::TargetUnknown)?,
            build_ids: ids.map(|it| (crate::loaded::path(&it.path), it.build_id)).collect(),
            paths: BTreeSet::new(),
            processes: HashMap::new(),
        };
        let (total, warnings) = (surveyed.samples, Vec::from_iter(surveyed.damage.clone()));
        Ok(Self { reader, spaces, read: 0, total, stackless: 0, copy_size, warnings })
    }

    /// How many have been read, with a stack or not.
    pub fn done(&self) -> u32 {
        self.read + self.stackless
    }

    /// One sample as a stopped program.
    pub(crate) fn capture(mut self, number: u32) -> Result<Capture, StackError> {
        let Some(sample) = self.nth(number as usize) else {
            return Err(StackError::NoSuchSample { wanted: number, count: self.read });
        };
        let Sample { process, thread: id, registers, memory, .. } = sample;
        let mut capture = Capture { memory, ..Capture::clone(&sample.space) };
        capture.threads = vec![Thread { id, signal: None, registers }];
        capture.notes.push(Note::understood(format!(
            "sample {number} of a profile, from process {process}"
        )));
        capture.with_thread(None)
    }

    /// Every file of code that any process had.
    pub(crate) fn files(mut self) -> Vec<Wanted> {
        self.by_ref().for_each(drop);
        let Spaces { paths, mut build_ids, .. } = self.spaces;
        paths.into_iter().map(|path| Wanted::new(path.clone(), build_ids.remove(&path))).collect()
    }

    fn complain(warnings: &mut Vec<String>, error: impl std::fmt::Display) {
        if warnings.is_empty() {
            warnings.push(format!("the profile has damaged records, which were left out: {error}"));
        }
    }
}

impl Iterator for Samples {
    type Item = Sample;

    fn next(&mut self) -> Option<Sample> {
        loop {
            let next = self.reader.record_iter.next_record(&mut self.reader.perf_file);
            let next = next.inspect_err(|error| Self::complain(&mut self.warnings, error));
            let PerfFileRecord::EventRecord { record, .. } = next.ok()?? else { continue };
            match record.parse() {
                Ok(EventRecord::Sample(sample)) => match self.spaces.sample(&sample, self.read) {
                    Some(sample) => {
                        self.read += 1;
                        return Some(sample);
                    }
                    None => self.stackless += 1,
                },
                Ok(other) => self.spaces.follow(other),
                Err(error) => Self::complain(&mut self.warnings, error),
            }
        }
    }
}

impl Spaces {
    fn follow(&mut self, record: EventRecord) {
        let code = |address: u64, length, offset, path: &[u8]| Mapping {
            range: address..address.saturating_add(length),
            offset,
            // Code that was generated at run time is in no file.
            path: Some(crate::loaded::path(path))
                .filter(|it| !it.starts_with("//anon"))
                .unwrap_or_default(),
            is_executable: Some(true),
        };
        match record {
            EventRecord::Mmap(it) if it.is_executable && it.cpu_mode == CpuMode::User => {
                self.map(it.pid, code(it.address, it.length, it.page_offset, &it.path.as_slice()));
            }
            EventRecord::Mmap2(it)
                if it.protection & PROT_EXEC != 0 && it.cpu_mode == CpuMode::User =>
            {
                let mapping = code(it.address, it.length, it.page_offset, &it.path.as_slice());
                if let Mmap2FileId::BuildId(id) = it.file_id {
                    self.build_ids.insert(mapping.file().to_owned(), id);
                }
                self.map(it.pid, mapping);
            }
            EventRecord::Fork(it) if it.pid != it.ppid => {
                let inherited = self.processes.get(&it.ppid).cloned().unwrap_or_default();
                self.processes.insert(it.pid, inherited);
            }
            EventRecord::Comm(it) if it.is_execve => drop(self.processes.remove(&it.pid)),
            _ => {}
        }
    }

    /// Nothing is recorded when code is unmapped, so a new mapping ends those that it overlaps.
    fn map(&mut self, process: i32, mapping: Mapping) {
        let space = self.processes.entry(process).or_default();
        let Mapping { range, .. } = &mapping;
        while let Some((&start, _)) = space
            .mappings
            .range(..range.end)
            .next_back()
            .filter(|(_, old)| old.range.end > range.start)
        {
            space.mappings.remove(&start);
        }
        if space.mappings.len() < MAX_MAPPINGS {
            self.paths.extend(Some(mapping.file().to_owned()).filter(|path| !path.is_empty()));
            space.mappings.insert(mapping.range.start, mapping);
            space.capture = None;
        }
    }

    fn sample(&mut self, record: &SampleRecord, number: u32) -> Option<Sample> {
        let (target, saved, process) = (self.target, record.user_regs.as_ref()?, record.pid?);
        let (layout, mask) = (&target.arch.kernel.perf_sample, target.address_mask());
        let value = |index: usize| Some(saved.get(index as u64)? & mask);
        let values =
            layout.registers().filter_map(|(register, index)| Some((register, value(index)?)));
        let registers = Registers {
            pc: Some(value(layout.pc)?),
            values: values.collect(),
            ..Registers::default()
        };

        let (mut memory, (copy, size)) = (Memory::default(), record.user_stack?);
        let bytes = copy.as_slice();
        let copied =
            &bytes[..usize::try_from(size).map_or(bytes.len(), |size| size.min(bytes.len()))];
        memory.insert(*registers.values.get(&target.abi()?.stack_pointer)?, copied.to_vec());

        let space = self.processes.entry(process).or_default();
        let space = space.capture.get_or_insert_with(|| {
            let mut capture = Capture::new(target);
            capture.set_mappings(space.mappings.values().cloned().collect());
            capture.hints_mut().modules_from = ModulesFrom::Dump;
            capture.hints_mut().has_siblings = true;
            capture
                .modules
                .iter_mut()
                .for_each(|it| it.build_id = self.build_ids.get(&it.path).cloned());
            Rc::new(capture)
        });
        let (thread, is_cut) = (record.tid? as u32, copied.len() == bytes.len());
        Some(Sample { number, process, thread, space: space.clone(), registers, memory, is_cut })
    }
}
