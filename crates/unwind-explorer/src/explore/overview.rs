//! The summary of a whole program.

use std::cell::OnceCell;
use std::ops::Range;

use unwind_core::{FileKind, Image, ProblemKind, Program, Section, Table};
use unwind_isa::Endian;
use unwind_protocol::explore::{
    Count, CoverageMap, Filter, Overview, SearchTablePage, SearchTableSummary, TableSummary,
};
use unwind_protocol::{Address, Style, Text};

use super::census::{Census, TRAITS};
use super::fields::field_view;
use crate::binary::{Binary, file_problems};

const MAX_CELLS: u64 = 512;
const MAX_FAULTS: usize = 12;
const MAX_PAGE: usize = 512;

/// The part of an overview that stays the same while its census goes on.
#[derive(Default)]
pub(super) struct Summary {
    coverage: OnceCell<(CoverageMap, Vec<u64>)>,
}

impl Summary {
    pub fn overview(&self, program: &Program, census: &Census) -> Overview {
        let (map, covered) = self.coverage.get_or_init(|| coverage(program));
        let is_complete = census.is_complete(program);
        let audit = if is_complete { program.audit() } else { Vec::new() };
        let (stale, misfits): (Vec<_>, Vec<_>) =
            audit.into_iter().partition(|fault| fault.kind == ProblemKind::StaleIndex);
        let (shared, misfits): (Vec<_>, Vec<_>) =
            misfits.into_iter().partition(|fault| fault.kind == ProblemKind::CoversNeighbour);
        let faults = [program.problems(), census.faults.clone(), misfits].concat();
        let summarise = |(table, &covered): (&Table, &u64)| TableSummary {
            format: table.format,
            detail: table.detail.clone(),
            size: table.size(),
            entries: table.entries().len() as u32,
            rows: census.rows[table.format as usize],
            covered,
        };
        let stubs = census.stubs(program).count();
        Overview {
            is_complete,
            facts: facts(program),
            tables: program.tables().zip(covered).map(summarise).collect(),
            map: map.clone(),
            functions: program.functions().len() as u32 - stubs,
            stubs,
            counts: counts(program, census),
            search_table: is_complete.then(|| search_table(program, &stale)).flatten(),
            notes: notes(program, &shared),
            problems: file_problems(program, faults),
        }
    }
}

fn facts(program: &Program) -> Vec<(String, String)> {
    let image = &program.image;
    let kind = match image.kind {
        _ if image.is_excerpt => "part of a file, from a link",
        _ if image.is_debug_file() => "separate debug file",
        FileKind::Executable => "executable",
        FileKind::Shared => "shared object or position-independent executable",
        FileKind::Relocatable => "relocatable object",
        FileKind::Core => "core file",
    };
    let order = if image.target.endian == Endian::Big { "big" } else { "little" };
    let bits = image.target.address_size * 8;
    let facts = [
        ("Target", Some(format!("{}, {bits}-bit, {order}-endian", image.target.title()))),
        ("Kind", Some(kind.to_owned())),
        ("Compressed with", Some(program.wrappers.join(", ")).filter(|names| !names.is_empty())),
        ("Debug file", program.debug_file.clone()),
        ("Build id", image.build_id_hex()),
    ];
    facts.into_iter().filter_map(|(label, value)| Some((label.to_owned(), value?))).collect()
}

fn notes(program: &Program, shared_entries: &[unwind_core::Problem]) -> Vec<Text> {
    let image = &program.image;
    let mut notes: Vec<Text> = Vec::new();
    if image.is_excerpt {
        notes.push("Any other function is not in this link. Open the file to see them all.".into());
    }
    if image.is_headerless {
        notes.push("There are no section headers: the program headers led to the tables.".into());
    }
    if image.is_relocatable() {
        notes.push("Addresses are offsets into sections, as the file is not linked yet.".into());
    }
    if let Some(pc) = shared_entries.first().and_then(|first| first.pc) {
        let count = shared_entries.len();
        let (functions, first) = match count {
            1 => ("1 function has".to_owned(), "It is "),
            _ => (format!("{count} functions have"), "The first is "),
        };
        let text =
            format!("{functions} no EHABI entry but the one that runs on from before. {first}");
        notes.push(Text::from(text).styled(Style::Link(pc), program.describe(pc)).plain("."));
    }
    notes
}

fn counts(program: &Program, census: &Census) -> Vec<Count> {
    let functions = || census.stubs(program).others(program);
    let mut with_trait = [0; TRAITS.len()];
    for traits in functions().map(|function| census.traits(function)) {
        for (count, filter) in with_trait.iter_mut().zip(TRAITS) {
            *count += u32::from(traits.has(filter));
        }
    }
    let formats = program.tables().map(|table| Filter::CoveredBy(table.format));
    let passing = |filter| functions().filter(|each| census.passes(each, filter)).count() as u32;
    let by_coverage = formats.chain([Filter::NoUnwindData]).map(|filter| (filter, passing(filter)));
    let all = by_coverage.chain(TRAITS.into_iter().zip(with_trait));
    all.filter(|&(_, count)| count > 0)
        .map(|(filter, functions)| Count { filter, functions })
        .collect()
}

/// The code sections laid end to end, each with its distance from the start of the first.
struct Code<'a> {
    sections: Vec<(&'a Section, u64)>,
    size: u64,
}

impl<'a> Code<'a> {
    fn new(image: &'a Image) -> Self {
        let code = image.sections().iter().filter(|section| section.is_code() && section.size > 0);
        let mut sections: Vec<_> = code.map(|section| (section, 0)).collect();
        sections.sort_by_cached_key(|(section, _)| section.address.0);
        let mut size = 0_u64;
        for (section, position) in &mut sections {
            *position = size;
            size = size.saturating_add(section.size);
        }
        Self { sections, size }
    }

    /// How much code lies before an address.
    fn position(&self, address: Address) -> u64 {
        let count = self.sections.partition_point(|(section, _)| section.address <= address);
        self.sections[..count].last().map_or(0, |(section, position)| {
            position.saturating_add((address - section.address).min(section.size))
        })
    }

    fn address(&self, position: u64) -> Address {
        let count = self.sections.partition_point(|&(_, start)| start <= position);
        let (section, start) = self.sections[count - 1];
        section.address + (position - start)
    }
}

/// The map, and how many bytes of code each table covers.
fn coverage(program: &Program) -> (CoverageMap, Vec<u64>) {
    let code = Code::new(&program.image);
    let cell = code.size.div_ceil(MAX_CELLS).max(1);
    let starts: Vec<u64> = (0..code.size.div_ceil(cell)).map(|index| index * cell).collect();
    let (mut lanes, mut totals) = (Vec::new(), Vec::new());
    for table in program.tables() {
        let (mut covered, mut reached) = (vec![0; starts.len()], 0);
        for entry in table.by_address().iter().map(|&id| table.entry(id)) {
            reached = code.position(entry.start).max(reached);
            let end = code.position(entry.end);
            while reached < end {
                let step = (end - reached).min(cell - reached % cell);
                covered[(reached / cell) as usize] += step;
                reached += step;
            }
        }
        totals.push(covered.iter().sum());
        let percent =
            |(&bytes, start): (&u64, &u64)| (bytes * 100 / cell.min(code.size - start)) as u8;
        lanes.push((table.format, covered.iter().zip(&starts).map(percent).collect()));
    }
    let first_cell = |&(section, at): &(&Section, u64)| (section.name.clone(), (at / cell) as u32);
    let mut sections: Vec<_> = code.sections.iter().map(first_cell).collect();
    // Of the sections that start in one cell, the last reaches furthest.
    sections.reverse();
    sections.dedup_by_key(|(_, cell)| *cell);
    sections.reverse();
    let cells = starts.iter().map(|&position| code.address(position)).collect();
    (CoverageMap { code_size: code.size, cells, sections, lanes }, totals)
}

fn search_table(program: &Program, faults: &[unwind_core::Problem]) -> Option<SearchTableSummary> {
    let image = &program.image;
    let index = program.frame_index()?.ok()?;
    let fault = |fault: &unwind_core::Problem| {
        let text = Text::from(image.explain(fault));
        match fault.pc {
            Some(pc) => {
                text.plain(". See ").styled(Style::Link(pc), program.describe(pc)).plain(".")
            }
            None => text,
        }
    };
    let more = faults.len().checked_sub(MAX_FAULTS).filter(|&more| more > 0);
    let more = more.map(|more| Text::from(format!("There are {more} more such faults.")));
    Some(SearchTableSummary {
        size: image.section_named(".eh_frame_hdr")?.size,
        entries: index.count().try_into().unwrap_or(u32::MAX),
        fields: index.header.fields.iter().map(|field| field_view(image, field)).collect(),
        faults: faults.iter().take(MAX_FAULTS).map(fault).chain(more).collect(),
    })
}

impl Binary {
    pub fn search_table(&self, range: Range<u32>) -> SearchTablePage {
        let program = &*self.program;
        let (image, Some(Ok(index))) = (&program.image, program.frame_index()) else {
            return SearchTablePage::default();
        };
        let item = |position: u32| {
            let pair = index.pair(position.into())?;
            let fde = image.place_of(pair.fde).map(|place| image.describe_place(place));
            let fde = fde.unwrap_or_else(|| pair.fde.to_string());
            let text = Text::new().styled(Style::Link(pair.start), pair.start.to_string());
            let name = program.name_of(pair.start).map(|name| format!("  {name:#}"));
            Some(text.code(format!(" → {fde}")).styled(Style::Dim, name.unwrap_or_default()))
        };
        SearchTablePage {
            first: range.start,
            items: range.take(MAX_PAGE).map_while(item).collect(),
        }
    }
}
