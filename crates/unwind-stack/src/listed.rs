//! A frame that another unwinder found, as it printed it.

use std::collections::BTreeSet;

use unwind_isa::Target;
use unwind_protocol::file_name;

use crate::capture::Annotation;
use crate::text::clean::{counted, line_span};
use crate::{Capture, Note, StackError};

/// Real lists have a few hundred at most, unless they show runaway recursion.
pub(crate) const MAX_LISTED: usize = 10_000;
/// What the kernel's own file is taken to be called.
pub(crate) const KERNEL: &str = "vmlinux";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listed {
    /// Of the text, from 1.
    pub line: usize,
    /// In the running program.
    pub pc: Option<u64>,
    /// The path of its file.
    pub module: Option<String>,
    pub build_id: Option<Vec<u8>>,
    /// Its address as that file was linked.
    pub offset: Option<u64>,
    pub function: Option<String>,
    /// How far into `function` it is, and the most that that function's size can be.
    pub distance: Option<u64>,
    pub size: Option<u64>,
    /// Its source file and line.
    pub source: Option<(String, u64)>,
    /// The address is that after a call. Otherwise it lies in the instruction that is meant.
    pub is_return: bool,
}

impl Capture {
    /// A capture that is nothing but a list of frames.
    pub(crate) fn of_list(
        frames: Vec<Listed>,
        kind: &str,
        target: Option<Target>,
    ) -> Result<Self, StackError> {
        let unknown = || {
            let paths = frames.iter().filter_map(|frame| frame.module.as_deref());
            match Vec::from_iter(BTreeSet::from_iter(paths.map(file_name))) {
                names if names.is_empty() => StackError::TargetUnknown,
                names => StackError::ListWithoutFiles(names.join(", ")),
            }
        };
        let mut capture = Self::new(target.ok_or_else(unknown)?);
        capture.set_list(frames, kind);
        Ok(capture)
    }

    pub(crate) fn set_list(&mut self, mut frames: Vec<Listed>, kind: &str) {
        if let Some(first_left) = frames.get(MAX_LISTED) {
            let message = format!("the list was read only up to its limit of {MAX_LISTED} frames");
            self.notes.push(Note::at_line(first_left.line, message));
            frames.truncate(MAX_LISTED);
        }
        let Some((first, last)) = frames.first().zip(frames.last()) else { return };
        let (count, place) = (counted(frames.len(), "frame"), line_span(first.line, last.line));
        self.notes.push(Note::understood(format!("{count} of {kind} ({place})")));

        let annotation = |frame: &Listed| {
            let (address, symbol) = (frame.pc?, frame.function.clone()?);
            Some(Annotation { address, symbol, offset: frame.distance, line: frame.line })
        };
        let hints = self.hints_mut();
        hints.annotations.extend(frames.iter().filter_map(annotation));
        hints.listed = frames;
    }
}
