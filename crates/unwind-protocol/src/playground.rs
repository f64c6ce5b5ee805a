//! The playground and the frame designer.

use serde::{Deserialize, Serialize};

use crate::TargetName;

/// GNU assembly, and the target that it is written for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub target: TargetName,
    pub text: String,
}

/// What the assembler made of a source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assembled {
    /// A relocatable ELF file, unless there is an error.
    pub elf: Option<Vec<u8>>,
    /// In the order of assembly.
    pub placements: Vec<Placement>,
    /// In the order of their lines.
    pub diagnostics: Vec<Diagnostic>,
}

/// Where one statement ended up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    /// From 1. What a macro expands to counts as the line that calls it.
    pub line: u32,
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
