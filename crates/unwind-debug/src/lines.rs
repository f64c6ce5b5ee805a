//! Line tables: from an address to its line, as addr2line reads them, and back.

use std::fmt;
use std::iter::from_fn;
use std::ops::Range;

use gimli::{LineRow, Reader};
use serde::{Deserialize, Serialize};
use unwind_protocol::Address;

use crate::file::{DebugFile, Index, Unit};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceLine {
    /// Without the folder in which the compiler ran.
    pub file: String,
    /// With it, as addr2line gives it.
    pub path: String,
    pub line: u64,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A call that was inlined.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// The callee's name as the linker would have it.
    pub function: Option<String>,
    /// Where in the callee the code is.
    pub source: Option<SourceLine>,
    pub site: Option<SourceLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LineError {
    #[error("there are no source lines; build with -g, or add the debug file")]
    NoLines,
    #[error("the debug info has no code from a file named {0}")]
    NoFile(String),
    #[error("no code comes from {file}:{line}; the nearest line that has any is {nearest}")]
    NoCode { file: String, line: u64, nearest: u64 },
}

/// Whether `typed` is the path, or its last parts.
pub(crate) fn is_called(path: &str, typed: &str) -> bool {
    parts(path).ends_with(&parts(typed))
}

/// Without `.`, and with each `..` carried out as far as the text allows.
fn parts(path: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            ".." => drop(parts.pop()),
            "." => {}
            _ => parts.push(part),
        }
    }
    parts
}

impl DebugFile {
    /// The line at `address`, and the code that it has there.
    pub fn line_at(&self, address: Address) -> Option<(Range<u64>, Option<SourceLine>)> {
        let unit = self.unit_at(address)?;
        let (range, (file, line)) = unit.lines.get_or_init(|| self.lines(&unit)).around(address)?;
        Some((range.clone(), self.source_line(&unit, *file, *line)))
    }

    /// Each row of live code, with where it ends.
    fn rows(&self, unit: &Unit) -> impl Iterator<Item = (LineRow, u64)> {
        let mut rows = unit.raw.line_program.clone().map(|program| program.rows());
        let (mut open, mut is_kept) = (None::<LineRow>, false);
        let pairs = from_fn(move || {
            let (_, &row) = rows.as_mut()?.next_row().ok()??;
            let before = std::mem::replace(&mut open, Some(row).filter(|row| !row.end_sequence()));
            is_kept = if before.is_some() { is_kept } else { self.is_kept(row.address()) };
            Some(before.filter(|_| is_kept).map(|before| (before, row.address())))
        });
        pairs.flatten()
    }

    fn lines(&self, unit: &Unit) -> Index<(u64, u64)> {
        let stretch = |(row, end): (LineRow, u64)| {
            (row.address()..end, (row.file_index(), row.line().map_or(0, u64::from)))
        };
        Index::new(self.rows(unit).map(stretch).collect())
    }

    /// `None` for line 0, which marks code that comes from no one line.
    pub fn source_line(&self, unit: &Unit, file: u64, line: u64) -> Option<SourceLine> {
        let header = unit.raw.line_program.as_ref().filter(|_| line != 0)?.header();
        let entry = header.file(file)?;
        let name = self.string(unit, entry.path_name())?;
        // Directory 0 is where the compiler ran, which a reader does not need.
        let directory = entry
            .directory(header)
            .filter(|_| entry.directory_index() != 0 && !name.starts_with('/'));
        let file = match directory.and_then(|directory| self.string(unit, directory)) {
            Some(directory) => format!("{directory}/{name}"),
            None => name,
        };
        let origin = unit.raw.comp_dir.as_ref().and_then(|origin| origin.to_string_lossy().ok());
        let path = match origin.filter(|_| !file.starts_with('/')) {
            Some(origin) => format!("{origin}/{file}"),
            None => file.clone(),
        };
        Some(SourceLine { file: file.trim_start_matches("./").to_owned(), path, line })
    }

    /// The text that DWARF 5 embeds for the file of the code at `address`.
    pub fn embedded_text(&self, address: Address) -> Option<String> {
        let unit = self.unit_at(address)?;
        let (file, _) = unit.lines.get_or_init(|| self.lines(&unit)).get(address)?;
        let source = unit.raw.line_program.as_ref()?.header().file(file)?.source()?;
        self.string(&unit, source).filter(|text| !text.is_empty())
    }

    /// Each line of the files so called that has code, whether it is only part of a statement
    /// there, and the address.
    pub fn code_of(&self, typed: &str) -> Vec<(u64, bool, Address)> {
        let of_unit = |unit: &Unit| {
            let count =
                unit.raw.line_program.as_ref().map_or(0, |it| it.header().file_names().len());
            let is_it = |&file: &u64| {
                self.source_line(unit, file, 1).is_some_and(|it| is_called(&it.path, typed))
            };
            let files = Vec::from_iter((0..=count as u64).filter(is_it));
            let rows = (!files.is_empty()).then(|| self.rows(unit)).into_iter().flatten();
            let own = rows.filter(|(row, _)| files.contains(&row.file_index()));
            // Of several rows at one address, the last is the one that is shown there.
            let place = |(row, end): (LineRow, u64)| {
                Some((
                    row.line()?.get(),
                    !row.is_stmt() || end == row.address(),
                    Address(row.address()),
                ))
            };
            Vec::from_iter(own.filter_map(place))
        };
        self.headers()
            .filter_map(|header| self.unit_from(header))
            .flat_map(|it| of_unit(&it))
            .collect()
    }
}

#[test]
fn a_path_is_called_by_its_last_parts_however_it_is_spelled() {
    for typed in ["q.cc", "./q.cc", "src/q.cc", "../src/q.cc", "/app/src/q.cc"] {
        assert!(is_called("/app/build/../src/q.cc", typed), "{typed}");
    }
    for typed in ["cc", "/src/q.cc", "build/q.cc"] {
        assert!(!is_called("/app/build/../src/q.cc", typed), "{typed}");
    }
}
