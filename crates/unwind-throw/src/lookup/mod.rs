//! Finds a frame's entry as the run-time does, which is not as a debugger does.
//!
//! Source: libgcc's `_Unwind_Find_FDE` and `get_eit_entry`.
//!
//! libgcc first tries the tables that start-up code registered, and then the one that a program
//! header leads to. It trusts that index: where its search fails, the function has no FDE.

mod wording;

use object::elf;
use serde::{Deserialize, Serialize};
use unwind_core::{EntryId, FrameIndex, Image, ProblemKind, Program, RowKind, Segment, Table};
use unwind_protocol::{Address, Format};

use crate::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Lookup {
    /// With the entry's offset in its section.
    Found(Way, u64),
    Failed(Failure),
    Unsure(Unsure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Unsure {
    /// The index gives the FDE another start than its own, so its rules are applied askew.
    Misled,
    /// An empty FDE has the same start, and which is found depends on how libgcc sorts them.
    Chancy,
    /// An EHABI entry whose handlers are in ARM's own layout.
    Descriptors,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Way {
    Index,
    Scan,
    Registered,
    /// The file is an object, and the linker has yet to make the index.
    Unlinked,
    ExceptionIndex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Failure {
    NoEntry,
    OnlyDebugFrame,
    CannotUnwind,
    NoIndex,
    StaleIndex,
    EmptyEntry,
    PastTerminator,
}

impl World<'_> {
    /// The one format that the target's run-time reads.
    pub fn format(&self) -> Format {
        self.process
            .target()
            .arch
            .own_format
            .filter(|&it| it == Format::Ehabi)
            .unwrap_or(Format::EhFrame)
    }

    /// `None` if the file at `address` is missing, or is from a link that does not say.
    pub fn look_up(&self, address: u64) -> Option<Lookup> {
        let module = self.module_at(address)?;
        let pc = module.to_file(address);
        self.facts.lookups.recall(module, pc, |program| {
            let Some(table) = program.table(self.format()) else {
                return Lookup::Failed(why_no_entry(program, pc));
            };
            match table.format {
                Format::Ehabi => in_exception_index(program, table, pc),
                _ => in_eh_frame(program, table, pc, self.has_llvm_unwinder()),
            }
        })
    }

    pub fn entry_at(&self, address: u64) -> Option<(&Table, EntryId)> {
        let Lookup::Found(_, offset) = self.look_up(address)? else { return None };
        let (program, pc) = self.process.program_at(address)?;
        let table = program.table(self.format())?;

        let is_it =
            |&id: &EntryId| table.entry(id).place.offset == offset && table.entry(id).contains(pc);
        Some((table, table.find(pc).filter(is_it).or_else(|| table.ids().find(is_it))?))
    }

    /// Whether LLVM's libunwind is the process's unwinder.
    fn has_llvm_unwinder(&self) -> bool {
        let modules = &self.process.layout.modules;
        let has = |name: &str| modules.iter().any(|module| module.name.starts_with(name));
        let is_linked_in = || {
            let mut images = modules.iter().filter_map(|module| module.image());
            images.any(|image| image.symbols.named("__unw_step").next().is_some())
        };
        !has("libgcc_s.so") && (has("libunwind.so.1") || is_linked_in())
    }
}

/// objcopy leaves the segment of a section that it removes, with no size.
fn segment(image: &Image, kind: elf::ProgramType) -> Option<&Segment> {
    image.segments.iter().find(|segment| segment.kind == kind.0 && segment.memory_size > 0)
}

fn found(way: Way, table: &Table, id: EntryId) -> Lookup {
    Lookup::Found(way, table.entry(id).place.offset)
}

fn why_no_entry(program: &Program, pc: Address) -> Failure {
    match program.find(Some(Format::DebugFrame), pc) {
        Some(_) => Failure::OnlyDebugFrame,
        None => Failure::NoEntry,
    }
}

fn in_exception_index(program: &Program, table: &Table, pc: Address) -> Lookup {
    let image = &program.image;
    let Some(id) = table.find(pc) else { return Lookup::Failed(why_no_entry(program, pc)) };
    if table.row_at(id, pc).is_ok_and(|row| row.kind == RowKind::CannotUnwind) {
        return Lookup::Failed(Failure::CannotUnwind);
    } else if segment(image, elf::PT_DYNAMIC).is_some()
        && segment(image, elf::PT_ARM_EXIDX).is_none()
    {
        return Lookup::Failed(Failure::NoIndex);
    }

    // After a compact entry's opcodes come its descriptors, which GCC and clang leave empty.
    let records = table.records(id);
    let is_compact = table.routine(id).is_none();
    let descriptor = records.get(1).filter(|_| is_compact).and_then(|record| {
        let last = record.fields.iter().flat_map(|field| &field.offsets).max()?;
        let section = image.section(record.fields.first()?.place.section);
        image.read_uint(section.address + (last + 1), 4)
    });
    if descriptor.is_some_and(|word| word != 0) {
        return Lookup::Unsure(Unsure::Descriptors);
    }
    found(Way::ExceptionIndex, table, id)
}

fn in_eh_frame(program: &Program, table: &Table, pc: Address, falls_back: bool) -> Lookup {
    let image = &program.image;
    let Some(own) = table.find(pc) else { return Lookup::Failed(why_no_entry(program, pc)) };
    if image.is_relocatable() {
        return found(Way::Unlinked, table, own);
    }

    let registered = registered_from(image, table);
    match registered.map(|start| search_registered(image, table, start, pc)) {
        Some([Some(id), Some(_)]) => return found(Way::Registered, table, id),
        Some([Some(_), None] | [None, Some(_)]) => return Lookup::Unsure(Unsure::Chancy),
        _ => {}
    }

    let Some(header) = segment(image, elf::PT_GNU_EH_FRAME) else {
        return Lookup::Failed(match registered.map(|start| scan(image, table, start, pc)) {
            Some(Some(_)) => Failure::EmptyEntry,
            Some(None) => Failure::PastTerminator,
            None => Failure::NoIndex,
        });
    };
    let Some(Ok(index)) = FrameIndex::at(image, header.address) else {
        return Lookup::Failed(Failure::StaleIndex);
    };

    let scanned = || Some(found(Way::Scan, table, scan(image, table, index.eh_frame?, pc)?));
    if !index.is_searched() {
        return scanned().unwrap_or(Lookup::Failed(Failure::PastTerminator));
    }
    match search(image, table, &index, pc) {
        failure @ Lookup::Failed(_) if falls_back => scanned().unwrap_or(failure),
        lookup => lookup,
    }
}

/// libgcc takes the start from the index, and only the length from the FDE.
fn search(image: &Image, table: &Table, index: &FrameIndex, pc: Address) -> Lookup {
    let Some(pair) = index.search(pc).and_then(|position| index.pair(position)) else {
        return Lookup::Failed(Failure::StaleIndex);
    };
    let entries = table.entries();
    let Ok(position) = entries.binary_search_by_key(&pair.fde, |it| image.address_of(it.place))
    else {
        return Lookup::Unsure(Unsure::Misled);
    };

    let entry = &entries[position];
    if entry.size() == 0 {
        Lookup::Failed(Failure::EmptyEntry)
    } else if pc - pair.start >= entry.size() {
        Lookup::Failed(Failure::StaleIndex)
    } else if pair.start != entry.start {
        Lookup::Unsure(Unsure::Misled)
    } else {
        found(Way::Index, table, EntryId(position as u32))
    }
}

/// Where the table starts that a static program's `frame_dummy` hands to `__register_frame_info`.
fn registered_from(image: &Image, table: &Table) -> Option<Address> {
    let is_static = segment(image, elf::PT_DYNAMIC).is_none();
    let symbol = |name| image.symbols.named(name).next().filter(|_| is_static);
    let whole = image.section(*table.sections.first()?).address;

    match symbol("__EH_FRAME_BEGIN__").or_else(|| symbol("__EH_FRAME_LIST__")) {
        Some(start) => Some(start.address),
        // Without symbols, this is what GCC's start-up code does in every static link.
        None => {
            let has_constructors =
                [".init_array", ".ctors"].iter().any(|it| image.section_named(it).is_some());
            let may_register = has_constructors || image.is_headerless;
            (is_static && may_register && symbol("frame_dummy").is_none()).then_some(whole)
        }
    }
}

/// libgcc sorts a registered table and searches that, so an empty FDE can turn it the wrong way.
/// Its sort leaves FDEs with one start in either order, so both are tried.
fn search_registered(
    image: &Image,
    table: &Table,
    start: Address,
    pc: Address,
) -> [Option<EntryId>; 2] {
    let mut sorted = Vec::from_iter(reached(image, table, start));
    [false, true].map(|is_empty_last| {
        sorted.sort_by_key(|&id| {
            (table.entry(id).start, (table.entry(id).size() == 0) == is_empty_last)
        });
        bisect(table, &sorted, pc)
    })
}

fn bisect(table: &Table, sorted: &[EntryId], pc: Address) -> Option<EntryId> {
    let (mut low, mut high) = (0, sorted.len());
    while low < high {
        let middle = low.midpoint(high);
        match table.entry(sorted[middle]) {
            entry if pc < entry.start => high = middle,
            entry if pc >= entry.end => low = middle + 1,
            _ => return Some(sorted[middle]),
        }
    }
    None
}

fn scan(image: &Image, table: &Table, start: Address, pc: Address) -> Option<EntryId> {
    reached(image, table, start).find(|&id| table.entry(id).contains(pc))
}

/// The FDEs between `start` and the next zero length.
fn reached(image: &Image, table: &Table, start: Address) -> impl Iterator<Item = EntryId> {
    let zeros = table.problems.iter().filter(|it| it.kind == ProblemKind::EarlyTerminator);
    let zeros = zeros.filter_map(|problem| Some(image.address_of(problem.place?)));
    let end = zeros.filter(|&zero| zero >= start).min().unwrap_or(Address(u64::MAX));

    table.ids().filter(move |&id| {
        let entry = table.entry(id);
        !entry.leftover && (start..end).contains(&image.address_of(entry.place))
    })
}
