//! What debug info says about a frame: its source line, its parameters and its locals.
//!
//! One machine frame is several scopes when functions were inlined into it.

mod activation;
mod die;
mod evaluate;
mod file;
mod number;
mod object;
mod paged;
mod print;
mod types;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use unwind_core::Program;
use unwind_protocol::stack::{Inspection, VariableView};

use crate::{Frame, Process, Walk, watch};
use activation::Activation;
use die::Die;
use file::DebugFile;
use object::{Object, Storage};
use print::Printer;

/// Of blocks and inlined calls in one function.
const MAX_NESTING: usize = 256;
/// How many programs' debug info is kept at once.
const MAX_FILES: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub file: String,
    pub line: u64,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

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

/// Why a value cannot be given.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
enum Unknown {
    #[error("the compiler kept no copy of it here")]
    OptimizedOut,
    #[error("it points to something that the compiler kept out of memory")]
    SyntheticPointer,
    #[error("{0}")]
    Because(String),
}

impl Unknown {
    fn because(reason: impl Into<String>) -> Self {
        Self::Because(reason.into())
    }

    fn placeholder(&self) -> &'static str {
        match self {
            Self::OptimizedOut => "<optimized out>",
            Self::SyntheticPointer => "<synthetic pointer>",
            Self::Because(_) => "<unknown>",
        }
    }
}

/// Keeps what it has read of each program's debug info.
#[derive(Default)]
pub struct Inspector {
    files: RefCell<Vec<Rc<DebugFile>>>,
}

impl Inspector {
    fn file(&self, program: &Arc<Program>) -> Rc<DebugFile> {
        let mut files = self.files.borrow_mut();
        if let Some(file) = files.iter().find(|file| Arc::ptr_eq(&file.program, program)) {
            return file.clone();
        }
        if files.len() == MAX_FILES {
            files.remove(0);
        }
        files.push_mut(Rc::new(DebugFile::new(program))).clone()
    }

    pub fn source(&self, process: &Process, frame: &Frame) -> Option<SourceLine> {
        let module = process.layout.module_at(frame.lookup_pc())?;
        self.file(module.program.as_ref()?).line_at(module.to_file(frame.lookup_pc()))
    }

    /// The frame's functions, the most deeply inlined first. Empty without debug info.
    pub fn scopes(&self, process: &Process, walk: &Walk, index: usize) -> Vec<Scope> {
        let frames = walk.frames.get(index..).unwrap_or_default();
        let Some(frame) = Activation::new(self, process, frames) else { return Vec::new() };
        let blocks = std::iter::successors(Some(frame.function.clone()), |block| {
            inner_block(block, frame.pc.0)
        });
        let blocks: Vec<_> = blocks.take(MAX_NESTING).collect();
        let mut source = self.source(process, &frames[0]);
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
                    source: std::mem::replace(&mut source, call_site(block)),
                    variables: std::mem::take(&mut variables),
                });
            }
        }
        scopes
    }

    /// All that the page shows inside a frame.
    pub fn inspect(
        &self,
        process: &Process,
        walk: &Walk,
        index: usize,
        watches: &[String],
    ) -> Inspection {
        let Some(frame) = walk.frames.get(index) else { return Inspection::default() };
        let scopes = self.scopes(process, walk, index);
        let places: Vec<_> = scopes.iter().map(Scope::title).collect();
        let heading = match self.source(process, frame) {
            _ if !scopes.is_empty() => places.join(", inlined in "),
            Some(source) => format!("{source}; the debug info describes no variables here"),
            None => {
                "No debug info covers this frame. Build with -g, or add the debug file.".to_owned()
            }
        };
        let is_shared = scopes.len() > 1;
        let views = scopes.iter().flat_map(|scope| {
            scope.variables.iter().map(move |variable| VariableView {
                name: if is_shared {
                    format!("{}::{}", scope.function, variable.name)
                } else {
                    variable.name.clone()
                },
                type_name: variable.type_name.clone(),
                value: variable.value.clone(),
                location: variable.remark(),
                slot: variable.address,
            })
        });
        let watches = watch::values(process, frame, watches).into_iter();
        Inspection {
            heading,
            variables: views.collect(),
            watches: watches.map(|value| value.map(|value| format!("{value:#x}"))).collect(),
        }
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

fn call_site(inlined: &Die) -> Option<SourceLine> {
    let (file, line) =
        (inlined.number(gimli::DW_AT_call_file)?, inlined.number(gimli::DW_AT_call_line)?);
    inlined.file.source_line(&inlined.unit, file, line)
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
