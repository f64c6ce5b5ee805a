//! A program's source lines: those of an address, and the address of one.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;
use unwind_core::{LINES_SECTION, Program, ResolveError, demangle};
use unwind_debug::{Call, Inspector, SourceLine};
use unwind_protocol::explore::SourceMark;
use unwind_protocol::{Address, Text};

use crate::binary::Binary;
use crate::print::look::Look;

/// A line of source.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct SourceReport {
    /// The file, as the debug info names it.
    pub path: String,
    /// Counted from 1.
    pub line: u64,
}

/// A call that was inlined, and where in the callee the code is.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct InlinedReport {
    /// The callee's name.
    pub function: Option<String>,
    /// The callee's source file.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u64>,
    /// Where the call is written.
    pub called_from: Option<SourceReport>,
}

#[doc(hidden)]
impl From<SourceLine> for SourceReport {
    fn from(SourceLine { path, line, .. }: SourceLine) -> Self {
        Self { path, line }
    }
}

impl InlinedReport {
    pub(crate) fn new(Call { function, source, site }: Call, look: Look) -> Self {
        let (file, line) = source.map(|it| (it.file, it.line)).unzip();
        let function = function.map(|name| look.name(name.into()).into_owned());
        Self { function, file, line, called_from: site.map(Into::into) }
    }
}

/// The line in the function itself, and each call inlined there with its line, innermost first.
pub(crate) fn in_words(
    source: Option<SourceLine>,
    inlined: &[Call],
) -> (Option<String>, Vec<String>) {
    let own = inlined.last().map_or(source, |outermost| outermost.site.clone());
    let call = |call: &Call| {
        let place = call.source.as_ref().map(|source| format!(" at {source}"));
        format!(
            "{}{}",
            demangle(call.function.as_deref().unwrap_or("?")),
            place.unwrap_or_default()
        )
    };
    (own.map(|source| source.to_string()), inlined.iter().map(call).collect())
}

pub(crate) fn missing_companions(inspector: &Inspector, program: &Arc<Program>) -> Option<String> {
    let missing = Some(inspector.missing(program)).filter(|missing| !missing.is_empty())?;
    let (name, files) = (&program.name, missing.join(", "));
    Some(format!(
        "{name}: its inlined calls are not all known, as part of its debug info is in {files}; add that, or its folder"
    ))
}

impl Binary {
    pub fn has_lines(&self) -> bool {
        [".debug_line", LINES_SECTION]
            .iter()
            .any(|name| self.program.image.section_named(name).is_some())
    }

    /// The address that a name, a number or `file.c:42` stands for.
    pub(crate) fn resolve(&self, text: &str) -> Result<Address, ResolveError> {
        self.program.resolve(text).or_else(|error| {
            let (file, line) = file_and_line(text.trim()).ok_or(error)?;
            let found = self.inspector.address_of(&self.program, file, line);
            found.map_err(|why| ResolveError::NoLine(why.to_string()))
        })
    }

    /// A warning if the questions so far have needed files that are not at hand.
    pub(crate) fn missing_companions(&self) -> Vec<String> {
        missing_companions(&self.inspector, &self.program).into_iter().collect()
    }

    /// Each place in `code` at which another line starts.
    pub fn source_marks(&self, code: Range<Address>) -> Vec<SourceMark> {
        let mark = |(address, SourceLine { file, line, .. })| SourceMark {
            address,
            file,
            line,
            text: self.inspector.text_at(&self.program, address),
        };
        self.inspector.lines_in(&self.program, code).into_iter().map(mark).collect()
    }

    /// A sentence on where the code at `pc` comes from, after a space. Empty without debug info.
    pub(crate) fn provenance(&self, pc: Address) -> Text {
        let inlined = self.inspector.inlined_at(&self.program, pc);
        let (own, calls) = in_words(self.inspector.line_at(&self.program, pc), &inlined);
        let mut places = calls.into_iter().chain(own);
        let Some(innermost) = places.next() else { return Text::new() };
        let opening = Text::from(" The code is from ").code(innermost);
        places.fold(opening, |text, outer| text.plain(", inlined in ").code(outer)).plain(".")
    }
}

/// Compilers print a column too.
fn file_and_line(text: &str) -> Option<(&str, u64)> {
    fn split(text: &str) -> Option<(&str, u64)> {
        let (file, line) = text.rsplit_once(':')?;
        Some((file, line.trim().parse().ok()?)).filter(|_| !file.is_empty() && !file.ends_with(':'))
    }
    let (file, line) = split(text.trim_end_matches(':'))?;
    split(file).or(Some((file, line)))
}
