//! Walks every sample of a profile as a profiler would, and finds what stops those that break.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use unwind_check::{Checker, Outcome};
use unwind_core::Program;
use unwind_protocol::explore::{counted, grouped};
use unwind_protocol::message::{FileId, ProgramId};
use unwind_protocol::profile::{Cause, Culprit, ProfileView};
use unwind_protocol::{Address, Text};
use unwind_stack::{Capture, Layout, Sample, Samples};
use unwind_walk::{End, Fault, Found, Process, Reason, Report, Stop, Walk};

use crate::error::Error;
use crate::files::{Content, Files};
use crate::print::look::Look;

/// The layouts of so many processes are kept.
const MAX_PROCESSES: usize = 256;
/// The most that perf copies of a stack.
const LARGEST_COPY: u32 = 65_528;

pub struct Profiling {
    samples: Samples,
    programs: Vec<Arc<Program>>,
    processes: HashMap<i32, Running>,
    /// By file and start.
    checked: HashMap<(usize, Address), Option<Outcome>>,
    tallies: HashMap<Key, Tally>,
    view: ProfileView,
    warnings: BTreeSet<String>,
}

/// A process for as long as its mappings stay the same.
struct Running {
    space: Rc<Capture>,
    process: Process,
    found: Found,
}

/// What is to blame, the name of a file, and the start of a function.
type Key = (Culprit, Option<String>, Option<Address>);

struct Tally {
    cause: Cause,
    /// One walk of each kind of stop has its reason worded.
    reasons: HashMap<std::mem::Discriminant<Stop>, (u32, String)>,
}

impl Files {
    /// No sample is read yet.
    pub fn profile(&self, file: FileId, programs: &[ProgramId]) -> Result<Profiling, Error> {
        let opened = programs.iter().filter_map(|&id| Some(self.binary(id).ok()?.program));
        let programs = Vec::from_iter(opened);
        let targets = Vec::from_iter(programs.iter().map(|program| program.image.target));
        let input = match &*self.content(file)? {
            Content::Other(input, _) => input.clone(),
            _ => self.input(file)?,
        };
        let samples = Samples::open(&input, &targets)
            .map_err(|error| Error::from(error).in_file(&input.name))?;
        let (processes, checked, tallies, view, warnings) = Default::default();
        Ok(Profiling { samples, programs, processes, checked, tallies, view, warnings })
    }
}

impl Profiling {
    /// Walks up to `count` more samples.
    pub fn advance(&mut self, count: usize) {
        for _ in 0..count {
            let Some(sample) = self.samples.next() else {
                self.view.is_finished = true;
                return;
            };
            let mut running = self.running(&sample);
            let Sample { number, process: id, registers, memory, is_cut, .. } = sample;
            (running.process.capture.registers, running.process.capture.memory) =
                (registers, memory);
            let walk = running.process.walk_by_tables(&mut running.found);
            self.count(&running.process, &walk, number, is_cut);
            self.processes.insert(id, running);
        }
    }

    pub fn view(&self, look: Look) -> ProfileView {
        let cause = |Tally { cause, reasons }: &Tally| {
            let (_, reason) = reasons.values().max().cloned().unwrap_or_default();
            let function = cause.function.as_deref().map(|it| look.name(it.into()).into_owned());
            Cause { function, reason, ..cause.clone() }
        };
        let mut causes = Vec::from_iter(self.tallies.values().map(cause));
        causes.sort_by_key(|cause| (std::cmp::Reverse(cause.samples), cause.example));

        let stackless = Some(self.samples.stackless).filter(|&count| count > 0).map(|count| {
            format!(
                "left out: {} with no user's stack, as a kernel thread has none",
                counted(count.into(), "sample")
            )
        });
        let warnings =
            self.samples.warnings.iter().chain(&self.warnings).cloned().chain(stackless).collect();
        ProfileView {
            progress: (self.samples.done(), self.samples.total),
            causes,
            warnings,
            ..self.view.clone()
        }
    }

    fn running(&mut self, sample: &Sample) -> Running {
        let known = self.processes.remove(&sample.process);
        known.filter(|it| Rc::ptr_eq(&it.space, &sample.space)).unwrap_or_else(|| {
            if self.processes.len() >= MAX_PROCESSES {
                self.processes.clear();
            }
            let layout = Layout::new(&sample.space, &self.programs, &BTreeMap::new());
            // A file that this process lacks may be another's.
            let wrong = layout
                .notes
                .iter()
                .filter(|note| note.is_warning && note.message.contains("wrong build"));
            self.warnings.extend(wrong.map(|note| note.message.clone()));
            let process = Process::new(Capture::clone(&sample.space), layout);
            Running { space: sample.space.clone(), process, found: Found::default() }
        })
    }

    fn count(&mut self, process: &Process, walk: &Walk, number: u32, is_cut: bool) {
        let (report, last) = (Report::new(process, walk), walk.frames.len().saturating_sub(1));
        self.view.samples += 1;
        let has_ended = matches!(walk.stop, Stop::Outermost(_) | Stop::NeverCalled(_));
        // A wrong rule can find a zero, which also marks the end.
        let is_sure = has_ended && walk.stop != Stop::Outermost(End::ZeroReturnAddress);
        let mut frames = (0..walk.frames.len()).filter(|_| !is_sure);
        let fault = frames.find_map(|index| Some((index, self.fault(&report, index)?)));
        if has_ended && fault.is_none() || walk.frames.is_empty() {
            self.view.complete += u32::from(has_ended);
            return;
        }

        let lacks_memory = matches!(
            walk.stop,
            Stop::Cfa(Fault::Memory(_))
                | Stop::ReturnAddress(Reason::Failed { fault: Fault::Memory(_), .. })
        );
        let (culprit, index) = match (&fault, &walk.stop) {
            (Some((index, _)), _) => (Culprit::WrongTable, *index),
            (_, Stop::MissingModule) => (Culprit::MissingFile, last.saturating_sub(1)),
            (_, Stop::NoEntry | Stop::CannotUnwind(_)) => (Culprit::NoTable, last),
            (_, Stop::OutsideCode) => (Culprit::Other, last.saturating_sub(1)),
            _ if lacks_memory && is_cut => (Culprit::StackCopy, last),
            _ => (Culprit::Other, last),
        };
        let module = report
            .module_name(if culprit == Culprit::MissingFile { last } else { index })
            .map(str::to_owned);
        let code = self.code(&report, index);
        let start = code.and_then(|(file, pc)| Some(self.programs[file].function_at(pc)?.start));

        let copy_size = self.samples.copy_size;
        let tally = self.tallies.entry((culprit, module.clone(), start)).or_insert_with(|| {
            let (message, cure) =
                words(culprit, &report, fault.map(|(_, message)| message), copy_size);
            let function = report.function(index);
            let cause = Cause {
                function,
                module,
                culprit,
                reason: String::new(),
                samples: 0,
                message,
                cure,
                example: number,
                frame: index,
            };
            Tally { cause, reasons: HashMap::new() }
        });
        tally.cause.samples += 1;
        tally
            .reasons
            .entry(std::mem::discriminant(&walk.stop))
            .or_insert_with(|| (0, report.stop().reason))
            .0 += 1;
    }

    /// The position of a frame's file, and its address there.
    fn code(&self, report: &Report, index: usize) -> Option<(usize, Address)> {
        let module = report.module(index)?;
        Some((module.file?, module.to_file(report.walk.frames[index].lookup_pc())))
    }

    /// The checker's finding, if the frame's row is wrong.
    fn fault(&mut self, report: &Report, index: usize) -> Option<Text> {
        let (file, pc) = self.code(report, index)?;
        let program = &self.programs[file];
        let function = program.function_at(pc)?;
        let outcome = self
            .checked
            .entry((file, function.start))
            .or_insert_with(|| Checker::new(program).check(function));
        let is_calling = !report.walk.frames[index].is_interrupted;
        Some(outcome.as_ref()?.fault_at(pc, is_calling)?.message.clone())
    }
}

/// What is wrong, and its cure.
fn words(culprit: Culprit, report: &Report, fault: Option<Text>, copy_size: u32) -> (Text, Text) {
    let stop = report.stop();
    let last = report.walk.frames.len() - 1;
    match culprit {
        Culprit::WrongTable => (
            Text::from("its table is wrong: ").then(fault.unwrap_or_default()),
            Text::from("Mend its directives; ").code("unwindx check").plain(" gives the fix."),
        ),
        Culprit::NoTable if report.module(last).is_none() => (
            "the code is in no file, so it was generated at run time".into(),
            Text::from("Have it keep frame pointers, and record with ")
                .code("--call-graph fp")
                .plain("."),
        ),
        Culprit::NoTable => ("it has no unwind table".into(), report.how_to_get_a_table()),
        Culprit::StackCopy => (
            format!(
                "the stack goes on past the {} bytes that were copied",
                grouped(copy_size.into())
            )
            .into(),
            match copy_size {
                LARGEST_COPY.. => "perf copies no more. Use less stack, or frame pointers.".into(),
                _ => {
                    let more = copy_size.saturating_mul(4).min(LARGEST_COPY);
                    Text::from("Record with ").code(format!("--call-graph dwarf,{more}")).plain(".")
                }
            },
        ),
        Culprit::MissingFile => {
            let name = report.module_name(last).unwrap_or_default();
            (
                Text::from("the walk comes to ").code(name).plain(", which has not been added"),
                stop.advice,
            )
        }
        Culprit::Other => (stop.message, stop.advice),
    }
}
