//! Where in its source an address of a program comes from.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use gimli::AttributeValue;
use unwind_core::{Program, SectionExcerpt, decode_text};
use unwind_protocol::{Address, file_name};

use crate::carried::{Carried, Stretch};
use crate::companions::Companions;
use crate::die::Die;
use crate::file::DebugFile;
use crate::lines::{Call, LineError, SourceLine, is_called};

/// How many programs' debug info is kept at once, and how many source files.
const MAX_FILES: usize = 32;
/// Of a line of source, no more characters are shown.
const MAX_TEXT: usize = 400;
const MAX_ATTACHED: u64 = 1 << 20;

/// Who wrote a unit's instructions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Author {
    Person,
    /// As it names itself.
    Compiler(String),
}

/// Keeps what it has read of each program's debug info.
#[derive(Default)]
pub struct Inspector {
    companions: Option<Rc<dyn Companions>>,
    read: RefCell<Vec<Rc<Read>>>,
    texts: RefCell<HashMap<String, Vec<String>>>,
}

struct Read {
    file: Rc<DebugFile>,
    carried: Carried,
    /// Threads and recursion come to the same addresses again and again.
    inlined: RefCell<HashMap<Address, Vec<Call>>>,
}

impl Inspector {
    pub fn new(companions: Rc<dyn Companions>) -> Self {
        Self { companions: Some(companions), ..Self::default() }
    }

    /// For when the companions have changed.
    pub fn forget(&self) {
        self.read.take();
        self.texts.take();
    }

    pub fn line_at(&self, program: &Arc<Program>, address: Address) -> Option<SourceLine> {
        self.stretch_at(program, address)?.1
    }

    fn stretch_at(
        &self,
        program: &Arc<Program>,
        at: Address,
    ) -> Option<(Range<u64>, Option<SourceLine>)> {
        let read = self.read(program);
        let carried = read.carried.at(at).map(|it| (it.addresses.clone(), Some(it.source.clone())));
        carried.or_else(|| read.file.line_at(at))
    }

    /// Each stretch of the code that has a line.
    fn stretches(
        &self,
        program: &Arc<Program>,
        code: Range<Address>,
    ) -> Vec<(Range<u64>, SourceLine)> {
        let next = |(range, _): &(Range<u64>, _)| {
            self.stretch_at(program, Some(Address(range.end)).filter(|at| code.contains(at))?)
        };
        let all = std::iter::successors(self.stretch_at(program, code.start), next);
        all.filter_map(|(range, line)| Some((range.start.max(code.start.0)..range.end, line?)))
            .collect()
    }

    /// Where the line changes in `code`.
    pub fn lines_in(
        &self,
        program: &Arc<Program>,
        code: Range<Address>,
    ) -> Vec<(Address, SourceLine)> {
        let stretches = self.stretches(program, code).into_iter();
        let mut lines = Vec::from_iter(stretches.map(|(range, line)| (Address(range.start), line)));
        lines.dedup_by(|(_, later), (_, earlier)| later == earlier);
        lines
    }

    /// The text of the line at `address`, if its file is at hand.
    pub fn text_at(&self, program: &Arc<Program>, address: Address) -> Option<String> {
        let read = self.read(program);
        if let Some(stretch) = read.carried.at(address) {
            return stretch.text.clone();
        }
        let SourceLine { path, line, .. } = self.line_at(program, address)?;
        let mut texts = self.texts.borrow_mut();
        if texts.len() >= MAX_FILES && !texts.contains_key(&path) {
            texts.clear();
        }
        let lines = texts.entry(path).or_insert_with_key(|path| {
            let text = read.file.embedded_text(address).or_else(|| attached_text(program, path));
            let text = text.or_else(|| self.companions.as_ref()?.text(path));
            let shown = |line: &str| {
                line.trim_end().chars().take(MAX_TEXT).collect::<String>().replace('\t', "    ")
            };
            text.unwrap_or_default().lines().map(shown).collect()
        });
        lines.get(usize::try_from(line - 1).ok()?).cloned()
    }

    /// The calls that were inlined at `address`, the innermost first.
    pub fn inlined_at(&self, program: &Arc<Program>, address: Address) -> Vec<Call> {
        let read = self.read(program);
        if let Some(stretch) = read.carried.at(address) {
            return stretch.inlined.clone();
        }
        let find = || {
            let function = Die::function_at(&read.file, address);
            let calls = function.map(|it| it.inlined_at(address)).unwrap_or_default();
            let mut source = self.line_at(program, address);
            let call = |die: &Die| Call {
                function: die.linkage_name(),
                source: std::mem::replace(&mut source, die.call_site()),
                site: die.call_site(),
            };
            calls.iter().rev().map(call).collect()
        };
        read.inlined.borrow_mut().entry(address).or_insert_with(find).clone()
    }

    /// The first address of a line's code.
    pub fn address_of(
        &self,
        program: &Arc<Program>,
        file: &str,
        line: u64,
    ) -> Result<Address, LineError> {
        let read = self.read(program);
        let carried = read.carried.0.iter().filter(|it| is_called(file, &it.source.file));
        let mut code = read.file.code_of(file);
        code.extend(carried.map(|it| (it.source.line, false, Address(it.addresses.start))));
        match code
            .into_iter()
            .min_by_key(|&(own, is_part, at)| (own.abs_diff(line), own < line, is_part, at))
        {
            Some((own, _, address)) if own == line => Ok(address),
            Some((nearest, ..)) => Err(LineError::NoCode { file: file.to_owned(), line, nearest }),
            None if read.file.headers().next().is_none() && read.carried.0.is_empty() => {
                Err(LineError::NoLines)
            }
            None => Err(LineError::NoFile(file.to_owned())),
        }
    }

    pub fn author_at(&self, program: &Arc<Program>, address: Address) -> Option<Author> {
        let (file, unit) = self.file(program).full_unit_at(address)?;
        let root = Die::at(&file, &unit, unit.raw.header.root_offset())?;
        Some(match root.own(gimli::DW_AT_language)? {
            AttributeValue::Language(gimli::DW_LANG_Mips_Assembler) => Author::Person,
            _ => Author::Compiler(root.string(gimli::DW_AT_producer).unwrap_or_default()),
        })
    }

    /// The files that the questions so far have needed, and that are not at hand.
    pub fn missing(&self, program: &Arc<Program>) -> Vec<String> {
        self.file(program).missing.borrow().iter().cloned().collect()
    }

    /// What a link needs to give the same answers about `code`. `None` if there are none.
    pub fn carry(&self, program: &Arc<Program>, code: &[Range<Address>]) -> Option<SectionExcerpt> {
        let stretches = code.iter().flat_map(|range| self.stretches(program, range.clone()));
        let stretch = |(addresses, source): (Range<u64>, SourceLine)| {
            let at = Address(addresses.start);
            Stretch {
                addresses,
                source,
                text: self.text_at(program, at),
                inlined: self.inlined_at(program, at),
            }
        };
        Carried(stretches.map(stretch).collect()).into_section()
    }

    pub(crate) fn file(&self, program: &Arc<Program>) -> Rc<DebugFile> {
        self.read(program).file.clone()
    }

    fn read(&self, program: &Arc<Program>) -> Rc<Read> {
        let mut all = self.read.borrow_mut();
        if let Some(read) = all.iter().find(|it| Arc::ptr_eq(&it.file.program, program)) {
            return read.clone();
        }
        if all.len() == MAX_FILES {
            all.remove(0);
        }
        let file = Rc::new(DebugFile::new(program, self.companions.clone()));
        let carried = Carried::of(program).unwrap_or_default();
        all.push_mut(Rc::new(Read { file, carried, inlined: RefCell::default() })).clone()
    }
}

/// The bundled programs hold each source file in a section, as gas cannot embed text in DWARF.
fn attached_text(program: &Program, path: &str) -> Option<String> {
    let name = format!(".unwindx.source.{}", file_name(path));
    let section = program.image.section_named(&name)?;
    Some(decode_text(&program.image.read_section(section, 0, MAX_ATTACHED).ok()?))
}
