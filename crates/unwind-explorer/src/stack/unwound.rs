//! A stack that has been walked.

use std::collections::BTreeSet;
use std::rc::Rc;

use unwind_debug::Inspector;
use unwind_protocol::Address;
use unwind_protocol::explore::Palette;
use unwind_protocol::message::ProgramId;
use unwind_protocol::scenario::{Scenario, StackSource};
use unwind_protocol::stack::{Comparison, Inspection};
use unwind_stack::{Capture, Note, scenario_file};
use unwind_walk::{Process, Report, Walk};

use super::running::Moment;
use crate::binary::palette;
use crate::lines::missing_companions;

#[derive(Clone)]
pub struct Unwound {
    pub(crate) scenario: Rc<Scenario>,
    /// The source, without the user's edits.
    pub(crate) unedited: Capture,
    pub(crate) process: Process,
    pub(crate) walk: Walk,
    /// The programs, by their modules' `file`.
    pub(super) programs: Vec<ProgramId>,
    /// An example's return addresses, innermost first.
    pub(crate) callers: Vec<Address>,
    /// The first of them was chosen for want of a real call.
    pub(super) has_stand_in: bool,
    /// It is an example whose frames are as the code makes them.
    pub(crate) is_from_code: bool,
    pub(crate) moment: Option<Moment>,
    pub(super) inspector: Rc<Inspector>,
}

impl Unwound {
    pub(crate) fn report(&self) -> Report<'_> {
        Report::new(&self.process, &self.walk)
    }

    /// What was understood of the source, or else what was wrong with it.
    pub(super) fn notes(&self, is_warning: bool) -> Vec<String> {
        let notes = self.process.capture.notes.iter().chain(&self.process.layout.notes);
        notes
            .filter(|note: &&Note| note.is_warning == is_warning)
            .map(|note| note.message.clone())
            .collect()
    }

    /// Some of its frames come from another unwinder's list, which only its text can give.
    pub(crate) fn has_listed_frames(&self) -> bool {
        self.frame_count().checked_sub(1).is_some_and(|last| self.report().listed(last).is_some())
    }

    /// The files that the frames' debug info needs, and that are not at hand.
    pub(super) fn missing_companions(&self) -> Vec<String> {
        const FRAMES_TRIED: usize = 64;
        let (report, mut programs) = (self.report(), Vec::new());
        for index in 0..self.frame_count().min(FRAMES_TRIED) {
            self.inspector.inlined(&report, index);
            programs.extend(report.module(index).and_then(|module| module.program.as_ref()));
        }
        let warnings =
            programs.into_iter().filter_map(|it| missing_companions(&self.inspector, it));
        BTreeSet::from_iter(warnings).into_iter().collect()
    }

    pub fn frame_count(&self) -> usize {
        self.walk.frames.len()
    }

    /// The thread's id, and the signal that it took.
    pub fn thread(&self) -> Option<(u32, Option<&str>)> {
        let capture = &self.process.capture;
        let thread = capture.threads.iter().find(|thread| Some(thread.id) == capture.thread)?;
        Some((thread.id, thread.signal.as_deref()))
    }

    /// The code of the innermost frame that is in an open file.
    pub fn first_code(&self) -> Option<(ProgramId, Address)> {
        (0..self.frame_count()).find_map(|index| self.code(index))
    }

    pub(super) fn code(&self, index: usize) -> Option<(ProgramId, Address)> {
        let module = self.report().module(index)?;
        let address = module.to_file(self.walk.frames[index].lookup_pc());
        module.image().filter(|image| image.is_code(address))?;
        Some((*self.programs.get(module.file?)?, address))
    }

    pub fn palette(&self) -> Palette {
        palette(self.process.target())
    }

    pub fn compare(&self) -> Comparison {
        unwind_walk::compare(&self.process)
    }

    /// The variables and watches of a frame, or of the last if there are fewer.
    pub fn inspect(&self, frame: usize) -> Inspection {
        let frame = frame.min(self.frame_count().saturating_sub(1));
        self.report().inspect(&self.inspector, frame, &self.scenario.watches)
    }

    fn save_moment(&self) -> String {
        const MOST_SAVED: u64 = 1 << 20;
        let (capture, frames) = (&self.process.capture, &self.walk.frames);
        let size = u64::from(capture.target.address_size);
        let top = frames.iter().filter_map(|frame| frame.cfa).max().unwrap_or(0);
        let stack = frames
            .first()
            .and_then(|frame| frame.sp())
            .map(|sp| sp..top.min(sp.saturating_add(MOST_SAVED)));

        let mut known = capture.clone();
        known.memory = Default::default();
        let stack = stack
            .into_iter()
            .flatten()
            .step_by(size as usize)
            .map(|at| at..at.saturating_add(size));
        for range in stack.chain(self.report().words_read()) {
            let bytes = capture.memory.bytes(range.start, range.end - range.start);
            known.memory.insert(range.start, bytes.unwrap_or_default());
        }
        let scenario = Scenario { edits: Default::default(), ..Scenario::clone(&self.scenario) };
        scenario_file::write(&scenario, &known, &self.process.layout, &known.memory.ranges())
    }

    /// The text of a scenario file that needs no core. A list of frames is saved as it was given.
    ///
    /// Of a run, it is the stack as that now stands.
    pub fn save(&self) -> String {
        if self.moment.is_some() {
            return self.save_moment();
        }
        if let StackSource::Text(text) = &self.scenario.source
            && self.has_listed_frames()
        {
            return text.clone();
        }
        scenario_file::write(
            &self.scenario,
            &self.unedited,
            &self.process.layout,
            &self.report().words_read(),
        )
    }
}
