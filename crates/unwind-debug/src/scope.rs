//! A frame's functions and their variables.
//!
//! One machine frame is several scopes when functions were inlined into it.

use std::collections::BTreeSet;

use crate::activation::Activation;
use crate::die::Die;
use crate::inspector::Inspector;
use crate::lines::{Call, SourceLine};
use crate::object::{self, Object, Storage};
use crate::print::Printer;
use crate::thread::Thread;
use crate::types;

/// Of blocks and inlined calls in one function.
const MAX_NESTING: usize = 256;

/// One function's part of a frame.
pub struct Scope {
    pub function: String,
    pub source: Option<SourceLine>,
    /// The parameters, then the locals from the innermost block outwards.
    pub variables: Vec<Variable>,
}

pub struct Variable {
    pub name: String,
    pub is_parameter: bool,
    pub type_name: String,
    /// In gdb's notation. A part that is unknown reads `<optimized out>` or `<unknown>`.
    pub value: String,
    /// Why the value, or the first such part of it, is unknown.
    pub unknown: Option<String>,
    pub location: String,
    /// Its address, if all of it lies in memory.
    pub address: Option<u64>,
}

impl Inspector {
    pub fn source(&self, thread: &dyn Thread, index: usize) -> Option<SourceLine> {
        let (program, pc) = thread.program_at(thread.standing(index)?.lookup_pc)?;
        self.line_at(program, pc)
    }

    pub fn inlined(&self, thread: &dyn Thread, index: usize) -> Vec<Call> {
        let place = thread.standing(index).and_then(|frame| thread.program_at(frame.lookup_pc));
        place.map(|(program, pc)| self.inlined_at(program, pc)).unwrap_or_default()
    }

    /// The frame's functions, the most deeply inlined first. Empty without debug info.
    pub fn scopes(&self, thread: &dyn Thread, index: usize) -> Vec<Scope> {
        let Some(frame) = Activation::new(self, thread, index) else { return Vec::new() };
        let blocks = std::iter::successors(Some(frame.function.clone()), |block| {
            inner_block(block, frame.pc.0)
        });
        let blocks: Vec<_> = blocks.take(MAX_NESTING).collect();
        let mut source = self.source(thread, index);
        let (mut scopes, mut variables) = (Vec::new(), Vec::new());
        for block in blocks.iter().rev() {
            variables.extend(
                declared_in(block).iter().filter_map(|declared| variable(&frame, declared)),
            );
            if block.tag() != gimli::DW_TAG_lexical_block {
                // gcc can describe one variable in two nested copies of its block.
                let mut seen = BTreeSet::new();
                variables.retain(|variable: &Variable| {
                    seen.insert(variable.name.clone()) || variable.location != object::NOWHERE
                });
                variables.sort_by_key(|variable| !variable.is_parameter);
                scopes.push(Scope {
                    function: block.name().unwrap_or_else(|| "?".to_owned()),
                    source: std::mem::replace(&mut source, block.call_site()),
                    variables: std::mem::take(&mut variables),
                });
            }
        }
        scopes
    }
}

impl Scope {
    /// As in `main at demo.c:7`.
    pub fn title(&self) -> String {
        let place = self.source.as_ref().map(|source| format!(" at {source}"));
        format!("{}{}", self.function, place.unwrap_or_default())
    }
}

impl Variable {
    /// Where it is, and why any of it is unknown.
    pub fn remark(&self) -> String {
        match &self.unknown {
            Some(why) if self.location == object::NOWHERE => why.clone(),
            Some(why) => format!("{}; {why}", self.location),
            None => self.location.clone(),
        }
    }
}

/// A block's children. A block with no addresses of its own only groups them.
fn contents(block: &Die) -> Vec<Die> {
    let mut pending: Vec<_> = block.children().into_iter().rev().collect();
    let mut found = Vec::new();
    while let Some(die) = pending.pop() {
        let is_placed = die.has(gimli::DW_AT_low_pc) || die.has(gimli::DW_AT_ranges);
        let is_group = die.tag() == gimli::DW_TAG_GNU_formal_parameter_pack
            || die.tag() == gimli::DW_TAG_lexical_block && !is_placed;
        if is_group {
            pending.extend(die.children().into_iter().rev());
        } else {
            found.push(die);
        }
    }
    found
}

fn inner_block(block: &Die, pc: u64) -> Option<Die> {
    contents(block).into_iter().find(|die| {
        matches!(die.tag(), gimli::DW_TAG_lexical_block | gimli::DW_TAG_inlined_subroutine)
            && die.ranges().any(|range| range.contains(&pc))
    })
}

/// A copy of a block lists only the variables that it has something to add to.
fn declared_in(block: &Die) -> Vec<Die> {
    let original = block.follow(gimli::DW_AT_abstract_origin).map(|origin| origin.children());
    let mut own = contents(block);
    let mut declared = Vec::new();
    for die in original.unwrap_or_default() {
        let copy = own.iter().position(|copy| copy.origin().as_ref() == Some(&die));
        declared.push(copy.map_or(die, |position| own.remove(position)));
    }
    declared.extend(own);
    declared.retain(|die| {
        matches!(
            die.tag(),
            gimli::DW_TAG_formal_parameter | gimli::DW_TAG_variable | gimli::DW_TAG_constant
        ) && !die.has(gimli::DW_AT_declaration)
    });
    declared
}

fn variable(frame: &Activation<'_>, declared: &Die) -> Option<Variable> {
    let name = declared.name()?;
    frame.refuel();
    let object = frame.object(declared);
    let (value, unknown) = Printer::print(frame, &object, declared.type_());
    Some(Variable {
        name,
        is_parameter: declared.tag() == gimli::DW_TAG_formal_parameter,
        type_name: types::name(declared.type_()),
        value,
        unknown: unknown.map(|why| why.to_string()),
        location: frame.describe(&object),
        address: if let Object::Whole(Storage::Memory(address)) = object {
            Some(address)
        } else {
            None
        },
    })
}
