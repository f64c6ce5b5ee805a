//! A debugging information entry that can follow its own references.
//!
//! An inlined or out-of-line copy holds little more than locations. Its name and type are on the
//! entry that `DW_AT_abstract_origin` or `DW_AT_specification` leads to.

use std::iter::successors;
use std::ops::Range;
use std::rc::Rc;

use gimli::{AttributeValue, DebugInfoOffset, DwAt, DwTag, UnitOffset, UnitType};
use unwind_protocol::Address;

use crate::file::{DebugFile, Unit, ranges};
use crate::lines::SourceLine;
use crate::node::Node;
use crate::paged::Paged;

/// The longest chain of references that is followed. A damaged file can hold a cycle.
pub(crate) const MAX_CHAIN: usize = 32;

#[derive(Clone)]
pub(crate) struct Die {
    pub file: Rc<DebugFile>,
    pub unit: Rc<Unit>,
    node: Rc<Node>,
}

impl PartialEq for Die {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.unit, &other.unit) && self.node.entry.offset == other.node.entry.offset
    }
}

impl Die {
    pub fn at(file: &Rc<DebugFile>, unit: &Rc<Unit>, offset: UnitOffset) -> Option<Self> {
        Some(Self {
            file: file.clone(),
            unit: unit.clone(),
            node: unit.nodes.get(&unit.raw, offset)?,
        })
    }

    pub fn function_at(file: &Rc<DebugFile>, address: Address) -> Option<Self> {
        let (file, unit) = file.full_unit_at(address)?;
        Self::at(&file, &unit, file.function_in(&unit, address)?)
    }

    /// The calls inlined in this function at `address`, the outermost first.
    pub fn inlined_at(&self, Address(address): Address) -> Vec<Self> {
        let is_inlined = |_, tag| tag == gimli::DW_TAG_inlined_subroutine;
        let mut calls = self.beside(&self.node.below(&self.unit.raw, is_inlined));
        calls.retain(|call| call.ranges().any(|range| range.contains(&address)));
        calls
    }

    pub fn call_site(&self) -> Option<SourceLine> {
        let (file, line) =
            (self.number(gimli::DW_AT_call_file)?, self.number(gimli::DW_AT_call_line)?);
        self.file.source_line(&self.unit, file, line)
    }

    pub fn linkage_name(&self) -> Option<String> {
        let names = [gimli::DW_AT_linkage_name, gimli::DW_AT_MIPS_linkage_name, gimli::DW_AT_name];
        names.into_iter().find_map(|name| self.string(name))
    }

    pub fn in_same_unit(&self, offset: UnitOffset) -> Option<Self> {
        Self::at(&self.file, &self.unit, offset)
    }

    pub fn in_same_file(&self, offset: DebugInfoOffset) -> Option<Self> {
        Self::in_file(&self.file, offset)
    }

    fn in_file(file: &Rc<DebugFile>, offset: DebugInfoOffset) -> Option<Self> {
        let unit = file.unit_holding(offset)?;
        Self::at(file, &unit, offset.to_unit_offset(&unit.raw.header)?)
    }

    pub fn tag(&self) -> DwTag {
        self.node.entry.tag
    }

    /// An attribute of this very entry.
    pub fn own(&self, name: DwAt) -> Option<AttributeValue<Paged>> {
        self.node.entry.attr_value(name)
    }

    pub fn has(&self, name: DwAt) -> bool {
        self.node.entry.has_attr(name)
    }

    /// The entry, this one or one that it is a copy of, that has the attribute.
    pub fn owner_of(&self, name: DwAt) -> Option<Self> {
        successors(Some(self.clone()), Self::origin).take(MAX_CHAIN).find(|die| die.has(name))
    }

    pub fn origin(&self) -> Option<Self> {
        let names =
            [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification, gimli::DW_AT_signature];
        names.into_iter().find_map(|name| self.follow(name))
    }

    pub fn follow(&self, name: DwAt) -> Option<Self> {
        match self.own(name)? {
            AttributeValue::UnitRef(offset) => self.in_same_unit(offset),
            AttributeValue::DebugInfoRef(offset) => self.in_same_file(offset),
            AttributeValue::DebugInfoRefSup(offset) => {
                Self::in_file(self.file.supplement.as_ref()?, offset)
            }
            AttributeValue::DebugTypesRef(wanted) => {
                let dwarf = &self.file.dwarf;
                let mut headers = dwarf.type_units().chain(dwarf.units()).map_while(Result::ok);
                headers.find_map(|header| match header.type_() {
                    UnitType::Type { type_signature, type_offset } if type_signature == wanted => {
                        Self::at(&self.file, &self.file.unit_from(header)?, type_offset)
                    }
                    _ => None,
                })
            }
            _ => None,
        }
    }

    pub fn type_(&self) -> Option<Self> {
        self.owner_of(gimli::DW_AT_type)?.follow(gimli::DW_AT_type)
    }

    pub fn number(&self, name: DwAt) -> Option<u64> {
        self.node.entry.attr_value_raw(name)?.udata_value()
    }

    pub fn string(&self, name: DwAt) -> Option<String> {
        let owner = self.owner_of(name)?;
        owner.file.string(&owner.unit, owner.own(name)?)
    }

    pub fn name(&self) -> Option<String> {
        self.string(gimli::DW_AT_name)
    }

    pub fn address(&self, name: DwAt) -> Option<Address> {
        self.file.dwarf.attr_address(&self.unit.raw, self.own(name)?).ok()?.map(Address)
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        ranges(self.file.dwarf.die_ranges(&self.unit.raw, &self.node.entry))
    }

    /// The expression that an attribute of this entry gives at `pc`.
    pub fn expression(&self, name: DwAt, Address(pc): Address) -> Option<Paged> {
        let value = self.own(name)?;
        if let Some(expression) = value.exprloc_value() {
            return Some(expression.0);
        }
        let mut list = self.file.dwarf.attr_locations(&self.unit.raw, value).ok()??;
        let mut entries = std::iter::from_fn(|| list.next().ok()?);
        entries
            .find(|entry| (entry.range.begin..entry.range.end).contains(&pc))
            .map(|entry| entry.data.0)
    }

    pub fn children(&self) -> Vec<Self> {
        let read = || self.node.below(&self.unit.raw, |depth, _| depth == 1);
        self.beside(self.node.children.get_or_init(read))
    }

    pub fn children_of_kind(&self, tag: DwTag) -> Vec<Self> {
        self.children().into_iter().filter(|child| child.tag() == tag).collect()
    }

    /// The calls that this function makes, at any depth of blocks.
    pub fn call_sites(&self) -> Vec<Self> {
        let is_site = |_, tag| matches!(tag, gimli::DW_TAG_call_site | gimli::DW_TAG_GNU_call_site);
        self.beside(self.node.call_sites.get_or_init(|| self.node.below(&self.unit.raw, is_site)))
    }

    fn beside(&self, nodes: &[Rc<Node>]) -> Vec<Self> {
        let die = |node| Self { file: self.file.clone(), unit: self.unit.clone(), node };
        nodes.iter().cloned().map(die).collect()
    }
}
