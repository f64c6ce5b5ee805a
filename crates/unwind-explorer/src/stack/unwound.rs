//! A stack that has been walked.

use std::rc::Rc;

use unwind_debug::Inspector;
use unwind_protocol::Address;
use unwind_protocol::explore::Palette;
use unwind_protocol::message::ProgramId;
use unwind_protocol::scenario::Scenario;
use unwind_protocol::stack::{Comparison, Inspection};
use unwind_stack::{Capture, Note, scenario_file};
use unwind_walk::{Process, Report, Walk};

use crate::binary::palette;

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

    pub fn frame_count(&self) -> usize {
        self.walk.frames.len()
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

    /// The text of a scenario file that needs no core.
    pub fn save(&self) -> String {
        scenario_file::write(
            &self.scenario,
            &self.unedited,
            &self.process.layout,
            &self.report().words_read(),
        )
    }
}
