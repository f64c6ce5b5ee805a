//! The playground and the frame designer.
//!
//! The assembler has a worker of its own, which takes a [`Job`] and gives an [`Outcome`]. The
//! engine knows of its output only as one more ELF file.

mod design;
mod source;

use serde::{Deserialize, Serialize};

pub use design::{Design, Designed, PlacedSlot, Slot, SlotKind};
pub use source::Source;

use crate::explore::Subject;
use crate::id::ProgramId;
use crate::question::queries;
use crate::{Address, TargetName};

queries! {
    /// The address that each section was given, in the order of the section headers.
    LocateSections { program: ProgramId } -> Vec<Address>;
    ListCode { subject: Subject, att_syntax: bool } -> Code;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Job {
    Assemble(Source),
    Transcribe(Code),
    Design(Design),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Assembled(Assembled),
    Transcribed(Source),
    /// The frame, or what is wrong with the design.
    Designed(Result<Designed, String>),
}

/// A function of a file, to be written as source. Offsets count from its start.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    pub target: TargetName,
    pub name: String,
    pub att_syntax: bool,
    pub is_thumb: bool,
    /// They follow one another with no gap.
    pub lines: Vec<CodeLine>,
    /// Each goes before the line at its offset.
    pub directives: Vec<(u64, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CodeLine {
    pub bytes: Vec<u8>,
    /// As the disassembler spells it, up to the destination if there is one.
    pub text: String,
    pub destination: Option<Destination>,
    /// Whether it names data elsewhere in the file, whose distance the source cannot keep.
    pub refers_outside: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Destination {
    Inside(u64),
    Named(String),
}

/// What the assembler made of a source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assembled {
    /// A relocatable ELF file, unless there is an error.
    pub elf: Option<Vec<u8>>,
    /// In the order of assembly.
    pub placements: Vec<Placement>,
    /// In the order of their lines, after any hint that the target is wrong.
    pub diagnostics: Vec<Diagnostic>,
    /// The target that such a hint names.
    pub likely_target: Option<TargetName>,
}

/// Where one statement ended up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    /// From 1. What a macro expands to counts as the line that calls it.
    pub line: u32,
    /// From 1, in characters, and past any label.
    pub column: u32,
    /// An index into the file's section headers.
    pub section: u32,
    pub offset: u64,
    pub size: u64,
    pub kind: StatementKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StatementKind {
    Instruction,
    /// An instruction that was not encoded. Filler that no CPU runs stands in for it.
    Opaque {
        size_is_assumed: bool,
    },
    /// An unwind directive. It takes effect at its place, and has no size there.
    Directive,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub is_error: bool,
    /// From 1.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
    /// In characters.
    pub length: u32,
    pub message: String,
}
