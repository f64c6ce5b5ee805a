//! One function: its timeline, its lines of code and rules, and the rules at one PC.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::bytes::Part;
use super::source::SourceMark;
use super::timeline::{Height, Timeline};
use crate::problem::Problem;
use crate::selection::Subject;
use crate::{Address, Format, Place, Style, Text};

/// The user's choices about the table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// Show every format that covers the function.
    pub compare: bool,
    /// Write x86 instructions in AT&T syntax.
    pub att_syntax: bool,
    /// Leave out the source lines among the instructions.
    pub hides_source: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PointView {
    pub subject: Subject,
    pub pc: Address,
    /// The PC as the file's user would write it.
    pub label: String,
    /// The CFA rule, for the timeline's cursor.
    pub cfa: String,
    pub height: Height,
    pub sentence: Text,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionView {
    pub subject: Subject,
    pub name: String,
    /// Its addresses, and where its entry lies.
    pub summary: Text,
    /// What to subtract from an address to show it: its section's start, in a relocatable file.
    pub base: Address,
    /// Every format that covers it.
    pub formats: Vec<Format>,
    pub notes: Vec<Text>,
    pub problems: Vec<Problem>,
    pub timeline: Timeline,
    pub columns: Vec<Column>,
    /// The widest instruction, in characters, or 0 if the code is not here.
    pub code_width: u16,
    /// Where each line starts, as a distance from the subject's start.
    pub stops: Vec<u64>,
    /// The lines at which a row starts.
    pub row_lines: Vec<u32>,
    /// The lines before which a line of source stands.
    pub source_lines: Vec<u32>,
    /// Every line, unless there are so many that they have to be asked for by range.
    pub lines: Option<Vec<Rc<Line>>>,
    /// The records that can be shown as bytes, with their titles.
    pub parts: Vec<(Part, String)>,
}

impl FunctionView {
    /// The line that holds `pc`.
    pub fn line_at(&self, pc: Address) -> Option<usize> {
        let distance = self.subject.contains(pc).then(|| pc - self.subject.start)?;
        self.stops.partition_point(|&stop| stop <= distance).checked_sub(1)
    }

    pub fn line_start(&self, line: usize) -> Option<Address> {
        self.stops.get(line).map(|&stop| self.subject.start + stop)
    }

    /// Where the row that holds `pc` starts.
    pub fn row_start(&self, pc: Address) -> Option<Address> {
        self.line_start(self.row_lines[self.row_of(self.line_at(pc)?)?] as usize)
    }

    /// The position in `row_lines` of the row that `line` belongs to.
    pub fn row_of(&self, line: usize) -> Option<usize> {
        self.row_lines.partition_point(|&first| first as usize <= line).checked_sub(1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub format: Format,
    pub title: String,
    pub style: Style,
    /// The widest cell, in characters.
    pub width: u16,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinePage {
    pub subject: Subject,
    pub first: u32,
    pub lines: Vec<Rc<Line>>,
}

impl LinePage {
    pub fn get(&self, index: u32) -> Option<&Rc<Line>> {
        self.lines.get(index.checked_sub(self.first)? as usize)
    }
}

/// One instruction, or one row where there is no code to show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub pc: Address,
    /// The line of source that starts here.
    pub source: Option<SourceMark>,
    pub instruction: Option<Text>,
    /// The rules, if a row starts here.
    pub row: Option<RowView>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowView {
    /// One for each column, or none at all where the rows end before the code does.
    pub cells: Vec<Cell>,
    /// The opcodes that made it differ from the row before.
    pub set_by: Vec<(Place, String)>,
    /// The formats on show disagree here.
    pub differs: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cell {
    pub text: String,
    pub changed: bool,
    /// The field that set the rule.
    pub origin: Option<Place>,
    /// Where that field took effect.
    pub since: Option<Address>,
    /// The rule in words, and where it came from.
    pub explanation: String,
}
