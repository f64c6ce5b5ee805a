//! One program's debug sections: finds the unit and the function for an address.
//!
//! `.debug_aranges` is tried first, but clang leaves it out, so a miss falls back on each unit's
//! root entry. Code that the linker discarded keeps its entries, at address 0.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::iter::from_fn;
use std::ops::Range;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use gimli::{
    AttributeValue, DebugInfoOffset, Dwarf, RangeIter, Reader, SectionId, UnitHeader, UnitOffset,
};
use unwind_core::Program;
use unwind_protocol::{Address, hex_bytes};

use crate::companions::{Companions, load, split_sections, supplement_of};
use crate::node::Nodes;
use crate::paged::Paged;

pub(crate) struct DebugFile {
    /// Whose code it describes.
    pub program: Arc<Program>,
    pub dwarf: Dwarf<Paged>,
    /// What it shares with other programs' debug info.
    pub supplement: Option<Rc<DebugFile>>,
    /// The files that it has needed, and that are not at hand.
    pub missing: RefCell<BTreeSet<String>>,
    /// The program's own debug info, if this is a split part of it.
    whole: Weak<DebugFile>,
    companions: Option<Rc<dyn Companions>>,
    listed: OnceCell<Index<DebugInfoOffset>>,
    scanned: OnceCell<Index<DebugInfoOffset>>,
    starts: OnceCell<Vec<usize>>,
    units: RefCell<BTreeMap<usize, Rc<Unit>>>,
}

pub(crate) struct Unit {
    pub raw: gimli::Unit<Paged>,
    /// Each stretch of code's file and line.
    pub lines: OnceCell<Index<(u64, u64)>>,
    pub nodes: Nodes,
    functions: OnceCell<Index<UnitOffset>>,
    split: OnceCell<Option<(Rc<DebugFile>, Rc<Unit>)>>,
}

impl From<gimli::Unit<Paged>> for Unit {
    fn from(raw: gimli::Unit<Paged>) -> Self {
        let (lines, nodes, functions, split) = Default::default();
        Self { raw, lines, nodes, functions, split }
    }
}

/// Address ranges, in order of their starts.
pub(crate) struct Index<T>(pub Vec<(Range<u64>, T)>);

impl<T: Copy> Index<T> {
    pub fn new(mut entries: Vec<(Range<u64>, T)>) -> Self {
        entries.retain(|(range, _)| !range.is_empty());
        entries.sort_by_key(|(range, _)| range.start);
        Self(entries)
    }

    pub fn get(&self, address: Address) -> Option<T> {
        self.around(address).map(|&(_, value)| value)
    }

    pub fn around(&self, Address(address): Address) -> Option<&(Range<u64>, T)> {
        /// Ranges nest or overlap only where functions do, or code was folded.
        const REACH: usize = 256;
        let before = self.0.partition_point(|(range, _)| range.start <= address);
        self.0[..before].iter().rev().take(REACH).find(|(range, _)| range.contains(&address))
    }
}

pub(crate) fn ranges(found: gimli::Result<RangeIter<Paged>>) -> impl Iterator<Item = Range<u64>> {
    let mut found = found.ok();
    from_fn(move || found.as_mut()?.next().ok()?).map(|range| range.begin..range.end)
}

impl DebugFile {
    pub fn new(program: &Arc<Program>, companions: Option<Rc<dyn Companions>>) -> Self {
        let mut file = Self::of(program, load(program, SectionId::name));
        if let Some((path, id)) = supplement_of(program) {
            let found = companions.as_ref().and_then(|companions| match &id {
                Some(id) => companions.with_build_id(id),
                None => companions.named(&path).into_iter().next(),
            });
            match found {
                Some(shared) => {
                    file.dwarf.set_sup(load(&shared, SectionId::name));
                    file.supplement =
                        Some(Rc::new(Self::of(program, load(&shared, SectionId::name))));
                }
                None => {
                    let id = id.map(|id| format!(" (build id {})", hex_bytes(&id)));
                    file.missing.get_mut().insert(path + &id.unwrap_or_default());
                }
            }
        }
        Self { companions, ..file }
    }

    fn of(program: &Arc<Program>, dwarf: Dwarf<Paged>) -> Self {
        let (supplement, missing, whole, companions, listed, scanned, starts, units) =
            Default::default();
        let program = program.clone();
        Self {
            program,
            dwarf,
            supplement,
            missing,
            whole,
            companions,
            listed,
            scanned,
            starts,
            units,
        }
    }

    pub fn is_kept(&self, start: u64) -> bool {
        self.program.image.is_code(Address(start))
    }

    pub fn headers(&self) -> impl Iterator<Item = UnitHeader<Paged>> {
        self.dwarf.units().map_while(Result::ok)
    }

    pub fn unit_from(&self, header: UnitHeader<Paged>) -> Option<Rc<Unit>> {
        Some(Rc::new(self.dwarf.unit(header).ok()?.into()))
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

    /// Of the units that `.debug_aranges` leaves out.
    fn scanned_ranges(&self) -> Index<DebugInfoOffset> {
        let listed = self.listed.get().into_iter().flat_map(|index| &index.0);
        let listed = BTreeSet::from_iter(listed.map(|&(_, start)| start));
        let units = self.headers().filter_map(|header| {
            let start = header.debug_info_offset().filter(|start| !listed.contains(start))?;
            Some((start, self.dwarf.unit(header).ok()?))
        });
        let all = units.flat_map(|(start, unit)| {
            ranges(self.dwarf.unit_ranges(&unit)).map(move |range| (range, start))
        });
        Index::new(all.filter(|(range, _)| self.is_kept(range.start)).collect())
    }

    /// The unit that describes the code at `address` in full, and the file that it is in.
    pub fn full_unit_at(self: &Rc<Self>, address: Address) -> Option<(Rc<Self>, Rc<Unit>)> {
        let whole = self.whole.upgrade().unwrap_or_else(|| self.clone());
        let unit = whole.unit_at(address)?;
        let split = unit.split.get_or_init(|| whole.split_part(&unit)).clone();
        Some(split.unwrap_or((whole, unit)))
    }

    fn split_part(self: &Rc<Self>, skeleton: &Unit) -> Option<(Rc<Self>, Rc<Unit>)> {
        let id = skeleton.raw.dwo_id?;
        let path = self.string(skeleton, skeleton.raw.dwo_name().ok()??)?;
        let open = |mut dwarf: Dwarf<Paged>| {
            let mut units =
                dwarf.units().map_while(Result::ok).filter_map(|it| dwarf.unit(it).ok());
            let mut unit = units.find(|unit| unit.dwo_id == Some(id))?;
            drop(units);
            unit.copy_relocated_attributes(&skeleton.raw);
            // Files are numbered by the skeleton's line table.
            unit.line_program.clone_from(&skeleton.raw.line_program);
            unit.comp_dir.clone_from(&skeleton.raw.comp_dir);
            dwarf.debug_line_str = self.dwarf.debug_line_str.clone();
            let file = Self { whole: Rc::downgrade(self), ..Self::of(&self.program, dwarf) };
            Some((Rc::new(file), Rc::new(unit.into())))
        };
        let companions = self.companions.as_deref();
        let found =
            companions.and_then(|it| split_sections(it, &self.dwarf, id, &path).find_map(open));
        self.missing.borrow_mut().extend(found.is_none().then_some(path));
        found
    }

    pub fn function_in(&self, unit: &Unit, address: Address) -> Option<UnitOffset> {
        unit.functions
            .get_or_init(|| Index::new(self.functions(unit).unwrap_or_default()))
            .get(address)
    }

    /// Most entries are types and declarations, whose attributes need not be read.
    fn functions(&self, unit: &Unit) -> Option<Vec<(Range<u64>, UnitOffset)>> {
        let (mut found, mut entries) = (Vec::new(), unit.raw.entries_raw(None).ok()?);
        let is_place = |name| matches!(name, gimli::DW_AT_low_pc | gimli::DW_AT_ranges);
        while !entries.is_empty() {
            let offset = entries.next_offset();
            let Ok(shape) = entries.read_abbreviation() else { break };
            let Some(shape) = shape else { continue };
            if entries.skip_attributes(shape.attributes()).is_err() {
                break;
            }
            if shape.tag() == gimli::DW_TAG_subprogram
                && shape.attributes().iter().any(|it| is_place(it.name()))
                && let Ok(entry) = unit.raw.entry(offset)
            {
                let own = ranges(self.dwarf.die_ranges(&unit.raw, &entry));
                found.extend(own.filter(|it| self.is_kept(it.start)).map(|it| (it, offset)));
            }
        }
        Some(found)
    }

    pub fn string(&self, unit: &Unit, value: AttributeValue<Paged>) -> Option<String> {
        Some(self.dwarf.attr_string(&unit.raw, value).ok()?.to_string_lossy().ok()?.into_owned())
    }
}
