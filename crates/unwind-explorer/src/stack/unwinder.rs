//! From a setting to a walk: reads the source, lays the edits over it, and places the modules.
//!
//! The last source and the last walk are kept, so an edit costs no second reading, and paging
//! through frames no second walk.

use std::rc::Rc;
use std::sync::Arc;

use unwind_core::{Input, Program, ResolveError};
use unwind_isa::Target;
use unwind_protocol::Address;
use unwind_protocol::message::{FileId, ProgramId};
use unwind_protocol::scenario::StackSource;
use unwind_protocol::stack::{FindAddress, Setting};
use unwind_stack::{Capture, Layout};
use unwind_walk::{CALLER_LIMIT, Example, Examples, Process, Walk};

use super::running::Running;
use super::unwound::Unwound;
use crate::error::Error;
use crate::files::{Content, Files};

/// Reads an address, with or without `0x`.
pub fn parse_hex(text: &str) -> Option<u64> {
    unwind_stack::parse_hex(text)
}

#[derive(Default)]
pub struct Unwinder {
    examples: Examples,
    source: Option<(Reading, Capture)>,
    last: Option<(Setting, Rc<Unwound>)>,
    pub(super) running: Option<Running>,
}

/// All that the reading of a source depends on.
type Reading = (StackSource, Vec<FileId>, Vec<Target>);

/// A process before the user's edits.
struct Loaded {
    process: Process,
    programs: Vec<ProgramId>,
    /// An example's callers, and the frames that it was made to have.
    callers: Vec<Address>,
    truth: Option<Walk>,
    is_from_code: bool,
}

impl Unwinder {
    pub fn forget(&mut self, file: FileId) {
        let is_used = |(setting, _): &(Setting, _)| {
            setting.files.contains(&file) || setting.programs.iter().any(|item| item.id.uses(file))
        };
        self.running = None;
        if self.last.as_ref().is_none_or(is_used) {
            *self = Self::default();
        }
    }

    pub fn unwind(&mut self, files: &Files, setting: &Setting) -> Result<Rc<Unwound>, Error> {
        if let Some((_, unwound)) = self.last.as_ref().filter(|(last, _)| last == setting) {
            return Ok(unwound.clone());
        }
        // A deep walk is large, so the old one goes first.
        self.last = None;
        let unwound = match &setting.scenario.run {
            Some(run) => self.unwind_run(files, setting, run)?,
            None => self.walk(files, setting)?.0,
        };
        Ok(self.last.insert((setting.clone(), Rc::new(unwound))).1.clone())
    }

    /// The stack before any of its code has run, and the frames that an example was made to have.
    pub(super) fn walk(
        &mut self,
        files: &Files,
        setting: &Setting,
    ) -> Result<(Unwound, Option<Walk>), Error> {
        let scenario = setting.scenario.clone();
        let Loaded { mut process, programs, callers, truth, is_from_code } =
            self.load(files, setting)?;
        let has_stand_in = scenario.source == StackSource::default()
            && setting.selection.zip(callers.first()).is_some_and(|(selection, &caller)| {
                self.examples.is_stand_in(selection.pc, caller)
            });
        let edited = process.capture.edited(&scenario.edits);
        let unedited = std::mem::replace(&mut process.capture, edited);
        let (walk, inspector) = (process.walk(scenario.method), files.inspector.clone());
        let unwound = Unwound {
            scenario,
            unedited,
            process,
            walk,
            programs,
            callers,
            has_stand_in,
            is_from_code,
            moment: None,
            inspector,
        };
        Ok((unwound, truth))
    }

    /// Adds an edit that is written `REGISTER=0xVALUE` or `0xADDRESS=0xVALUE`.
    pub fn edit(&mut self, files: &Files, setting: &mut Setting, edit: &str) -> Result<(), Error> {
        let target = self.load(files, setting)?.process.target();
        let number = |text: &str| {
            let is_plain = text.len() == 1 || text.to_ascii_lowercase().starts_with("0x");
            let value = parse_hex(text).filter(|&value| is_plain && value <= target.address_mask());
            value.ok_or_else(|| Error::NotAWord { text: text.to_owned(), target: target.title() })
        };
        let (place, value) = edit.split_once('=').ok_or(Error::NotAnEdit)?;
        let (place, value) = (place.trim(), number(value.trim())?);
        let edits = &mut Rc::make_mut(&mut setting.scenario).edits;
        match target.register(place) {
            _ if target.is_pc(place) => edits.pc = Some(value),
            Some(register) => drop(edits.registers.insert(register, value)),
            None if place.starts_with('0') => drop(edits.words.insert(number(place)?, value)),
            None => {
                return Err(Error::NoSuchRegister {
                    name: place.to_owned(),
                    target: target.title(),
                });
            }
        }
        Ok(())
    }

    /// The address in the running program that a name stands for.
    pub fn find_address(&mut self, files: &Files, query: &FindAddress) -> Result<u64, Error> {
        let process = &self.unwind(files, &query.setting)?.process;
        let mut first_error = None;
        for module in &process.layout.modules {
            let Some(program) = &module.program else { continue };
            match program.resolve(&query.text) {
                // A number is already an address of the running program.
                Ok(address) if query.text.starts_with(char::is_numeric) => return Ok(address.0),
                Ok(address) => {
                    let address = module.to_runtime(address);
                    let inside =
                        |callee| self.examples.return_address_in(process, program, address, callee);
                    return Ok(query.callee.and_then(inside).unwrap_or(address));
                }
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        let error = first_error.unwrap_or(ResolveError::NoSuchName(query.text.clone()));
        Err(Error::NoAddress(error))
    }

    fn load(&mut self, files: &Files, setting: &Setting) -> Result<Loaded, Error> {
        let scenario = &setting.scenario;
        if let StackSource::Example { callers } = &scenario.source {
            let run = scenario.run.as_ref();
            let selection = run.and_then(|run| run.origin).map(Into::into).or(setting.selection);
            let (id, selection) = setting.program.zip(selection).ok_or(Error::NoSelection)?;
            if callers.len() > CALLER_LIMIT {
                return Err(Error::TooManyCallers);
            }
            let program = &files.binary(id)?.program;
            let Example { process, callers, truth, is_from_code } = match run {
                Some(run) if run.arguments.is_some() => {
                    self.examples.make_call(program, selection.pc, callers)
                }
                _ => self.examples.make(program, selection, callers),
            };
            return Ok(Loaded {
                process,
                programs: vec![id],
                callers,
                truth: Some(truth),
                is_from_code,
            });
        }
        let program = |id| Some((id, files.binary(id).ok()?.program));
        let (ids, programs): (Vec<_>, Vec<Arc<Program>>) =
            setting.programs.iter().filter_map(|item| program(item.id)).unzip();
        let on_show = setting.program.and_then(program).map(|(_, program)| program);
        let mut targets: Vec<_> =
            on_show.iter().chain(&programs).map(|it| it.image.target).collect();
        targets.dedup();
        let capture = self.read(files, setting, targets)?;
        let layout =
            Layout::new(&capture.edited(&scenario.edits), &programs, &scenario.load_addresses);
        let process = Process::new(capture, layout);
        Ok(Loaded { process, programs: ids, callers: Vec::new(), truth: None, is_from_code: false })
    }

    fn read(
        &mut self,
        files: &Files,
        setting: &Setting,
        targets: Vec<Target>,
    ) -> Result<Capture, Error> {
        let mut source = setting.scenario.source.clone();
        let thread = source.thread_mut().and_then(Option::take);
        let key = (source, setting.files.clone(), targets);
        let read = match self.source.take().filter(|(old, _)| *old == key) {
            Some(read) => read,
            None => {
                let file = file_of(files, &key.0, &key.1);
                let capture =
                    unwind_stack::open(&key.0, file.as_ref(), &key.2).map_err(Error::from);
                let capture = capture.map_err(|error| {
                    file.iter().fold(error, |error, it| error.in_file(&it.name))
                })?;
                (key, capture)
            }
        };
        Ok(self.source.insert(read).1.with_thread(thread)?)
    }
}

/// The file that a source names. A core is decompressed, and a raw image is left as it is.
pub(crate) fn file_of(files: &Files, source: &StackSource, among: &[FileId]) -> Option<Input> {
    let name = source.file()?;
    let id = among.iter().copied().rfind(|&id| files.name(id).as_ref() == Ok(name))?;
    let content = files.content(id).ok().filter(|_| !matches!(source, StackSource::Raw { .. }));
    match content.as_deref() {
        Some(Content::Other(input, _)) => Some(input.clone()),
        _ => files.input(id).ok(),
    }
}
