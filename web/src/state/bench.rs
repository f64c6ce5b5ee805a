//! The playground or the designer: its drafts, and what the assembler made of the one on show.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use unwind_protocol::explore::Selection;
use unwind_protocol::message::{Problem, ProgramId};
use unwind_protocol::playground::{Design, Designed, Diagnostic};
use unwind_protocol::scenario::Scenario;
use unwind_protocol::stack::StackView;
use unwind_protocol::{TargetName, Text};

use super::design::name_words;
use super::drafts::{DraftId, Drafts};
use super::source_map::SourceMap;
use super::stack::Stack;

/// A draft, with its text at one time.
pub type DraftText = (DraftId, Rc<str>);

#[derive(Clone, Default)]
pub struct Bench {
    pub drafts: Drafts,
    /// The stored drafts have been read.
    pub(super) is_loaded: bool,
    /// What the assembler said about the last text that it was given.
    pub report: Rc<Report>,
    pub(super) reported: Option<DraftText>,
    /// Why the assembler itself failed.
    pub trouble: Option<Problem>,
    /// The program on show, which is of the last text that had no error.
    pub built: Option<Rc<Built>>,
    /// Where the next program is to be shown, as a link or Back asks.
    pub(super) arrival: Option<Arrival>,
    /// The stacks of the other drafts, each with the program that it was last used on.
    pub(super) parked: HashMap<DraftId, (Stack, ProgramId)>,
    /// The line that the PC is to go to, once the text has been assembled.
    pub(super) caret: Option<u32>,
    /// What came of a fix, and the text that this is true of.
    remark: Option<(Rc<str>, Text)>,
}

#[derive(Default)]
pub struct Report {
    pub diagnostics: Rc<Vec<Diagnostic>>,
    pub likely_target: Option<TargetName>,
    /// The designer's frame, or what is wrong with it.
    pub designed: Option<Result<Rc<Designed>, Problem>>,
}

impl Report {
    pub fn is_faulty(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.is_error)
    }
}

pub struct Built {
    pub of: DraftText,
    pub program: ProgramId,
    pub map: SourceMap,
    /// The lines whose instructions could not be encoded.
    pub opaque_lines: Rc<HashSet<u32>>,
}

#[derive(Clone)]
pub struct Arrival {
    pub draft: DraftId,
    pub selection: Option<Selection>,
    pub scenario: Option<Scenario>,
}

impl Bench {
    pub fn on_show(&self) -> Option<DraftText> {
        self.drafts.shown_id().map(|id| (id, self.drafts.get(id).text.clone()))
    }

    /// The designer's draft on show.
    pub fn design(&self) -> Option<Design> {
        Design::parse(&self.drafts.shown()?.text)
    }

    /// The same stack, with the names of the designer's slots on its words.
    pub fn with_slot_names(&self, view: &Rc<StackView>) -> Rc<StackView> {
        let mut view = view.clone();
        if let (Some(Ok(designed)), Some(design)) = (&self.report.designed, self.design()) {
            name_words(Rc::make_mut(&mut view), &design, &designed.slots);
        }
        view
    }

    /// The program on show, if it is of exactly the text on show.
    pub fn current(&self) -> Option<&Rc<Built>> {
        self.built.as_ref().filter(|built| self.shows(&built.of))
    }

    /// Whether the assembler has yet to say anything about the text on show.
    pub fn is_assembling(&self) -> bool {
        !self.reported.as_ref().is_some_and(|reported| self.shows(reported))
    }

    pub fn remark(&self) -> Option<&Text> {
        let (about, remark) = self.remark.as_ref()?;
        Rc::ptr_eq(about, &self.drafts.shown()?.text).then_some(remark)
    }

    pub(super) fn say(&mut self, remark: Text) {
        self.remark = self.on_show().map(|(_, text)| (text, remark));
    }

    /// Has the draft assembled again, to be shown as `arrival` says.
    pub(super) fn expect(&mut self, arrival: Arrival) {
        (self.arrival, self.reported, self.caret) = (Some(arrival), None, None);
    }

    fn shows(&self, (id, text): &DraftText) -> bool {
        self.drafts.shown_id() == Some(*id) && Rc::ptr_eq(&self.drafts.get(*id).text, text)
    }
}
