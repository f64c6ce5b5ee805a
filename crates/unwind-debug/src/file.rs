//! One program's debug sections: finds the unit, the function and the line for an address.
//!
//! `.debug_aranges` is tried first, but clang leaves it out, so a miss falls back on each unit's
//! root entry. Code that the linker discarded keeps its entries, at address 0.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fmt;
use std::iter::from_fn;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use gimli::{AttributeValue, DebugInfoOffset, Dwarf, RangeIter, Reader, UnitHeader, UnitOffset};
use unwind_core::Program;
use unwind_protocol::Address;

use crate::paged::Paged;

/// How many programs' debug info is kept at once.
const MAX_FILES: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// Without the folder in which the compiler ran.
    pub file: String,
    /// With it, as addr2line gives it.
    pub path: String,
    pub line: u64,
}

/// Who wrote a unit's instructions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Author {
    Person,
    /// As it names itself.
    Compiler(String),
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Keeps what it has read of each program's debug info.
#[derive(Default)]
pub struct Inspector {
    files: RefCell<Vec<Rc<DebugFile>>>,
}

impl Inspector {
    pub fn line_at(&self, program: &Arc<Program>, address: Address) -> Option<SourceLine> {
        self.file(program).line_at(address)
    }

    pub fn author_at(&self, program: &Arc<Program>, address: Address) -> Option<Author> {
        let file = self.file(program);
        let unit = file.unit_at(address)?;
        let root = unit.raw.entry(unit.raw.header.root_offset()).ok()?;
        if let AttributeValue::Language(gimli::DW_LANG_Mips_Assembler) =
            root.attr_value(gimli::DW_AT_language)?
        {
            return Some(Author::Person);
        }
        let producer = root.attr_value(gimli::DW_AT_producer);
        Some(Author::Compiler(producer.and_then(|it| file.string(&unit, it)).unwrap_or_default()))
    }

    pub(crate) fn file(&self, program: &Arc<Program>) -> Rc<DebugFile> {
        let mut files = self.files.borrow_mut();
        if let Some(file) = files.iter().find(|file| Arc::ptr_eq(&file.program, program)) {
            return file.clone();
        }
        if files.len() == MAX_FILES {
            files.remove(0);
        }
        files.push_mut(Rc::new(DebugFile::new(program))).clone()
    }
}

pub(crate) struct DebugFile {
    pub program: Arc<Program>,
    pub dwarf: Dwarf<Paged>,
    listed: OnceCell<Index<DebugInfoOffset>>,
    scanned: OnceCell<Index<DebugInfoOffset>>,
    starts: OnceCell<Vec<usize>>,
    units: RefCell<BTreeMap<usize, Rc<Unit>>>,
}

pub(crate) struct Unit {
    pub raw: gimli::Unit<Paged>,
    functions: OnceCell<Index<UnitOffset>>,
    lines: OnceCell<Index<(u64, u64)>>,
}

/// Address ranges, in order of their starts.
struct Index<T>(Vec<(Range<u64>, T)>);

impl<T: Copy> Index<T> {
    fn new(mut entries: Vec<(Range<u64>, T)>) -> Self {
        entries.retain(|(range, _)| !range.is_empty());
        entries.sort_by_key(|(range, _)| range.start);
        Self(entries)
    }

    fn get(&self, Address(address): Address) -> Option<T> {
        let before = self.0.partition_point(|(range, _)| range.start <= address);
        self.0[..before]
            .iter()
            .rev()
            .find(|(range, _)| range.contains(&address))
            .map(|&(_, value)| value)
    }
}

pub(crate) fn ranges(found: gimli::Result<RangeIter<Paged>>) -> impl Iterator<Item = Range<u64>> {
    let mut found = found.ok();
    from_fn(move || found.as_mut()?.next().ok()?).map(|range| range.begin..range.end)
}

impl DebugFile {
    pub fn new(program: &Arc<Program>) -> Self {
        let Ok(dwarf) = Dwarf::load(|id| Ok::<_, Infallible>(Paged::new(program, id.name())));
        let (listed, scanned, starts, units) = Default::default();
        Self { program: program.clone(), dwarf, listed, scanned, starts, units }
    }

    fn is_kept(&self, start: u64) -> bool {
        self.program.image.is_code(Address(start))
    }

    fn headers(&self) -> impl Iterator<Item = UnitHeader<Paged>> {
        self.dwarf.units().map_while(Result::ok)
    }

    pub fn unit_from(&self, header: UnitHeader<Paged>) -> Option<Rc<Unit>> {
        let raw = self.dwarf.unit(header).ok()?;
        Some(Rc::new(Unit { raw, functions: OnceCell::new(), lines: OnceCell::new() }))
    }

    fn unit(&self, start: DebugInfoOffset) -> Option<Rc<Unit>> {
        if let Some(unit) = self.units.borrow().get(&start.0) {
            return Some(unit.clone());
        }
        let unit = self.unit_from(self.dwarf.unit_header(start).ok()?)?;
        self.units.borrow_mut().insert(start.0, unit.clone());
        Some(unit)
    }

    pub fn unit_holding(&self, offset: DebugInfoOffset) -> Option<Rc<Unit>> {
        let starts =
            self.starts.get_or_init(|| self.headers().map(|header| header.offset().0).collect());
        let before = starts.partition_point(|&start| start <= offset.0);
        self.unit(DebugInfoOffset(*starts[..before].last()?))
    }

    pub fn unit_at(&self, address: Address) -> Option<Rc<Unit>> {
        let listed = self.listed.get_or_init(|| self.listed_ranges()).get(address);
        self.unit(
            listed.or_else(|| self.scanned.get_or_init(|| self.scanned_ranges()).get(address))?,
        )
    }

    fn listed_ranges(&self) -> Index<DebugInfoOffset> {
        let mut headers = self.dwarf.debug_aranges.headers();
        let ranges = from_fn(|| headers.next().ok()?).flat_map(|header| {
            let (unit, mut entries) = (header.debug_info_offset(), header.entries());
            from_fn(move || entries.next().ok()?)
                .map(move |entry| (entry.range().begin..entry.range().end, unit))
        });
        Index::new(ranges.filter(|(range, _)| self.is_kept(range.start)).collect())
    }

    fn scanned_ranges(&self) -> Index<DebugInfoOffset> {
        let units = self.headers().filter_map(|header| {
            Some((header.debug_info_offset()?, self.dwarf.unit(header).ok()?))
        });
        let all = units.flat_map(|(start, unit)| {
            ranges(self.dwarf.unit_ranges(&unit)).map(move |range| (range, start))
        });
        Index::new(all.filter(|(range, _)| self.is_kept(range.start)).collect())
    }

    pub fn function_at(&self, address: Address) -> Option<(Rc<Unit>, UnitOffset)> {
        let unit = self.unit_at(address)?;
        let functions = unit.functions.get_or_init(|| {
            let (mut found, mut entries) = (Vec::new(), unit.raw.entries());
            while let Ok(Some(entry)) = entries.next_dfs() {
                if entry.tag == gimli::DW_TAG_subprogram {
                    let own = ranges(self.dwarf.die_ranges(&unit.raw, entry));
                    found.extend(
                        own.filter(|range| self.is_kept(range.start))
                            .map(|range| (range, entry.offset)),
                    );
                }
            }
            Index::new(found)
        });
        functions.get(address).map(|offset| (unit.clone(), offset))
    }

    pub fn line_at(&self, address: Address) -> Option<SourceLine> {
        let unit = self.unit_at(address)?;
        let (file, line) = unit.lines.get_or_init(|| self.lines(&unit)).get(address)?;
        self.source_line(&unit, file, line)
    }

    /// As in gdb, line 0 continues the line before, and of rows at one address the last that
    /// begins a statement wins.
    fn lines(&self, unit: &Unit) -> Index<(u64, u64)> {
        let mut found = Vec::new();
        let mut open: Option<gimli::LineRow> = None;
        let mut sequence_start = None;
        let mut rows = unit.raw.line_program.clone().map(|program| program.rows());
        while let Some(Ok(Some((_, &row)))) = rows.as_mut().map(|rows| rows.next_row()) {
            let is_kept = self.is_kept(*sequence_start.get_or_insert(row.address()));
            let is_weaker = open.is_some_and(|open| {
                open.address() == row.address() && open.is_stmt() && !row.is_stmt()
            });
            if row.end_sequence() {
                sequence_start = None;
            } else if is_weaker || row.line().is_none() || !is_kept {
                continue;
            }
            found.extend(open.map(|open| {
                (
                    open.address()..row.address(),
                    (open.file_index(), open.line().map_or(0, u64::from)),
                )
            }));
            open = Some(row).filter(|row| !row.end_sequence());
        }
        Index::new(found)
    }

    pub fn source_line(&self, unit: &Unit, file: u64, line: u64) -> Option<SourceLine> {
        let header = unit.raw.line_program.as_ref()?.header();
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

    pub fn string(&self, unit: &Unit, value: AttributeValue<Paged>) -> Option<String> {
        Some(self.dwarf.attr_string(&unit.raw, value).ok()?.to_string_lossy().ok()?.into_owned())
    }
}
