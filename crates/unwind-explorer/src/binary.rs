//! One program among the open files, and the words for its faults.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use unwind_core::{Problem as Fault, Program};
use unwind_debug::Inspector;
use unwind_isa::Target;
use unwind_protocol::explore::{Palette, ProgramView, Selection};
use unwind_protocol::message::{FileId, Problem, ProgramId};
use unwind_protocol::{Address, Location, Register};

use crate::link::same_build;

/// A file with thousands of faults is no better understood for seeing them all.
const MAX_PROBLEMS: usize = 12;
/// More warnings of one kind than this about one file are only counted.
const MAX_WARNINGS: usize = 20;

/// An executable, a library, an object file, or the part of one that a link holds.
#[derive(Clone)]
pub struct Binary {
    pub id: ProgramId,
    /// Its name in its archive, or in a link that holds several.
    pub member: Option<String>,
    /// The row that its link leads to.
    pub(crate) selection: Option<Selection>,
    pub(crate) program: Arc<Program>,
    pub(crate) inspector: Rc<Inspector>,
}

impl From<Arc<Program>> for Binary {
    fn from(program: Arc<Program>) -> Self {
        Self {
            id: FileId(0).into(),
            member: None,
            selection: None,
            program,
            inspector: Rc::default(),
        }
    }
}

impl Binary {
    pub fn name(&self) -> &str {
        &self.program.name
    }

    pub fn view(&self) -> ProgramView {
        let (program, image) = (&self.program, &self.program.image);
        ProgramView {
            id: self.id,
            name: program.name.clone(),
            target: image.target.name(),
            target_title: image.target.title(),
            formats: program.tables().map(|table| table.format).collect(),
            build_id: image.build_id.clone(),
            sparse: image.is_excerpt,
            has_lines: self.has_lines(),
            palette: self.palette(),
            problems: file_problems(program, program.problems()),
        }
    }

    pub fn palette(&self) -> Palette {
        palette(self.program.image.target)
    }

    pub fn location(&self, address: Address) -> Location<'_> {
        self.program.image.location(address)
    }

    /// As in `main+0x12`, or else the address.
    pub fn describe(&self, address: Address) -> String {
        self.program.describe(address)
    }

    /// Whether this, from a link, was cut from that build.
    pub fn is_part_of(&self, file: &Self) -> bool {
        same_build(&self.program, &file.program)
    }

    /// What was wrong with the file as it was opened.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings_of(&self.program.problems())
    }

    pub(crate) fn warnings_of(&self, faults: &[Fault]) -> Vec<String> {
        let mut counts = HashMap::new();
        let is_listed = |fault: &&Fault| {
            *counts.entry(fault.kind).and_modify(|n| *n += 1).or_insert(1) <= MAX_WARNINGS
        };
        let mut warnings: Vec<_> =
            faults.iter().filter(is_listed).map(|it| self.program.image.explain(it)).collect();
        let left_out = faults.len() - warnings.len();
        warnings.extend(
            (left_out > 0)
                .then(|| format!("{left_out} more like these; `unwindx check` lists them")),
        );
        warnings.iter().map(|warning| format!("{}: {warning}", self.name())).collect()
    }
}

/// The first few of `faults` in words, after the reason why there are no tables.
pub(crate) fn file_problems(program: &Program, faults: Vec<Fault>) -> Vec<Problem> {
    let no_tables = program.why_no_tables().map(|why| format!("{}: {why}", program.name));
    let shown = faults.iter().take(MAX_PROBLEMS).map(|fault| program.image.explain(fault));
    let is_new = |message: &String| no_tables.as_ref().is_none_or(|why| !why.contains(message));
    let more = faults.len().checked_sub(MAX_PROBLEMS).filter(|&more| more > 0);
    let more = more.map(|more| format!("There are {more} more faults."));
    let warnings = shown.filter(is_new).chain(more).map(Problem::warning);
    no_tables.iter().map(Problem::error).chain(warnings).collect()
}

pub(crate) fn palette(target: Target) -> Palette {
    let Some(abi) = target.abi() else { return Palette::default() };
    let others = abi.callee_saved.iter().copied().map(Register);
    let others = others.filter(|&register| register != abi.frame_pointer);
    Palette {
        stack_pointer: Some(abi.stack_pointer),
        return_address: Some(abi.return_address),
        saved: [abi.frame_pointer].into_iter().chain(others).collect(),
    }
}
