//! An open program, and the questions that the library answers about it.

use std::fmt;

use unwind_protocol::check::Totals;
use unwind_protocol::explore::FileKind;
use unwind_protocol::message::FileId;

use super::answers::{Backtrace, Checked};
use super::error::Error;
use super::input::Input;
use crate::binary::Binary;
use crate::check::report::SummaryReport;
use crate::entry::{Entry, Lookup};
use crate::error::Error as Cause;
use crate::files::Files;
use crate::place::Place;
use crate::print::job::{Job, Paper, Printing};
use crate::print::look::Look;
use crate::stack::report::Detail;
use crate::stack::unwinder::Unwinder;

/// An ELF file, an `ar` archive or a permalink, with the files that go with it.
///
/// It keeps what it has decoded, so ask one `Program` many questions. It stays on its thread: open
/// one for each from clones of an [`Input`].
pub struct Program {
    files: Files,
    /// Its own file, and then those that were added.
    ids: Vec<FileId>,
    /// An archive has one for each member.
    binaries: Vec<Binary>,
    /// The members that cannot be read.
    damage: Vec<String>,
}

impl Program {
    /// Reads the headers and the symbols. Damage that leaves anything readable is no error here:
    /// see [`warnings`](Self::warnings).
    pub fn open(input: Input) -> Result<Self, Error> {
        let mut program = Self {
            files: Files::default(),
            ids: Vec::new(),
            binaries: Vec::new(),
            damage: Vec::new(),
        };
        program.add(input)?;
        Ok(program)
    }

    /// Adds the program's debug file, or a library that its stacks pass through, or that library's
    /// debug file. They are matched by build id, in any order.
    pub fn add(&mut self, input: Input) -> Result<(), Error> {
        let id = self.files.free_id();
        self.files.add(id, input.name, input.source);
        self.ids.push(id);

        let outcome = self.join(id);
        if outcome.is_err() {
            self.ids.pop();
            self.files.remove(id);
        }
        outcome
    }

    fn join(&mut self, added: FileId) -> Result<(), Error> {
        let (files, name) = (&self.files, self.files.name(added)?);
        if files.kind(added).map_err(|error| error.in_file(&name))? == FileKind::Stack {
            if files.scenario(added, &[]).is_ok() {
                let advice = "this is a stack; open its program, and give this to `unwind`";
                return Err(Error::unusable(format!("{name}: {advice}")));
            }
            files.binary(added.into())?;
        }

        let catalog = files.identify(&self.ids);
        let (mut binaries, mut errors) = (Vec::new(), Vec::new());
        for id in catalog.programs_of(self.ids[0]) {
            files.binary(id).map_or_else(|error| errors.push(error), |it| binaries.push(it));
        }
        if binaries.is_empty() {
            return Err(errors.swap_remove(0).into());
        }

        let problems = catalog.problems.into_iter().map(|(_, problem)| problem.message);
        self.damage = errors.iter().map(Cause::to_string).chain(problems).collect();
        self.binaries = binaries;
        Ok(())
    }

    /// What is wrong with the file, and why it has no tables if it has none.
    pub fn warnings(&self) -> Vec<String> {
        let of_one = |binary: &Binary| {
            binary.lack().map(|why| why.to_string()).into_iter().chain(binary.warnings())
        };
        self.binaries.iter().flat_map(of_one).chain(self.damage.iter().cloned()).collect()
    }

    /// Every entry of every table, as stored. Each is decoded when the iterator reaches it.
    pub fn table(&self) -> Result<impl Iterator<Item = Entry>, Error> {
        if let Some(why) = self.binaries.iter().find_map(Binary::lack) {
            return Err(why.into());
        }
        self.files.ensure_unchanged()?;

        let jobs = self.binaries.iter().flat_map(|binary| {
            binary.program.tables().map(|table| Job::new(binary, table, Printing::default()))
        });
        Ok(jobs.flat_map(|job| {
            let mut paper = Paper::default();
            job.table.ids().map(move |id| job.entry(id, &mut paper))
        }))
    }

    /// The row at an address of the file, a name, a name and an offset, or a line: `0x401130`,
    /// `main`, `main+0x12`, `main.c:42`. In an archive, it is from the first member that has one.
    pub fn at(&self, place: &str) -> Result<Lookup, Error> {
        let ids = Vec::from_iter(self.binaries.iter().map(|binary| binary.id));
        let defining = if ids.len() > 1 { self.files.defining(&ids, place) } else { Vec::new() };
        let is_likely = |binary: &&Binary| defining.is_empty() || defining.contains(&binary.id);

        let mut miss = None;
        for binary in self.binaries.iter().filter(is_likely) {
            match binary.locate(Place { typed: Some(place), format: None }) {
                Ok(located) => return self.if_unchanged(located.lookup()),
                Err(error) => miss = miss.or(Some(error.in_file(binary.name()))),
            }
        }
        self.files.ensure_unchanged()?;
        Err(miss.unwrap_or(Cause::NoSuchProgram).into())
    }

    /// The row at an address of the file. Subtract the load address from one of a running program.
    pub fn at_address(&self, address: u64) -> Result<Lookup, Error> {
        self.at(&format!("{address:#x}"))
    }

    /// Checks the tables against the machine code and against each other, on every core.
    pub fn check(&self) -> Result<Checked, Error> {
        let (mut findings, mut totals) = (Vec::new(), Totals::default());
        for binary in &self.binaries {
            if let Some(why) = binary.lack().filter(|_| !binary.has_code()) {
                return Err(why.into());
            }
            let (own, counts) = binary.check().reports(Look::default(), |_| None);
            findings.extend(own);
            totals += counts;
        }

        findings.sort_by_key(|report| report.finding.rank());
        self.if_unchanged(Checked { totals: SummaryReport::new(totals, &findings), findings })
    }

    /// Walks the stack in a core file, a minidump, a crash report, a debugger's text or a scenario
    /// file. Of several threads, it takes the one that stopped the program.
    ///
    /// A walk that ends early is no error: its `stop` says why.
    pub fn unwind(&self, stack: Input) -> Result<Backtrace, Error> {
        self.unwind_chosen(stack, None)
    }

    /// The same for another thread, by an id that [`StackReport::threads`](crate::StackReport::threads) lists.
    pub fn unwind_thread(&self, stack: Input, thread: u32) -> Result<Backtrace, Error> {
        self.unwind_chosen(stack, Some(thread))
    }

    fn unwind_chosen(&self, stack: Input, thread: Option<u32>) -> Result<Backtrace, Error> {
        let Input { name, source } = stack;
        self.files.with_stack(unwind_core::Input { name: name.clone(), source }, |id| {
            Ok(self.if_unchanged(self.walk(id, thread))?.map_err(|error| error.in_file(&name))?)
        })
    }

    fn walk(&self, stack: FileId, thread: Option<u32>) -> Result<Backtrace, Cause> {
        let files = &self.files;
        let is_link = files.kind(stack)? == FileKind::Link;
        let ids = Vec::from_iter(is_link.then_some(stack).into_iter().chain(self.ids.clone()));

        let mut scenario = files.scenario(stack, &files.paired(&ids))?;
        if thread.is_some() {
            *scenario.source.thread_mut().ok_or(Cause::NoThreads)? = thread;
        }
        let setting = files.setting(stack, &ids, scenario);
        let unwound = Unwinder::default().unwind(files, &setting)?;

        let detail =
            Detail { look: Look::default(), registers: true, steps: false, variables: false };
        let frames = (0..unwound.frame_count()).map(|index| unwound.frame(index, detail));
        Ok(Backtrace { frames: frames.collect(), stack: unwound.summary() })
    }

    fn if_unchanged<T>(&self, answer: T) -> Result<T, Error> {
        Ok(self.files.ensure_unchanged().map(|()| answer)?)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Vec::from_iter(self.ids.iter().filter_map(|&id| self.files.name(id).ok()));
        f.debug_struct("Program").field("files", &names).finish_non_exhaustive()
    }
}
