//! Faults in a file that leave the rest of it readable.

use unwind_protocol::{Address, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProblemKind {
    /// Bytes that could not be read or decoded.
    Damage,
    /// A zero length word with entries after it.
    EarlyTerminator,
    /// An opcode where the standard forbids it.
    IllegalSequence,
    EmptyEntry,
    /// An entry for code that the linker discarded.
    LeftoverEntry,
    OverlappingEntries,
    /// An EHABI entry that runs on over a function with none of its own.
    CoversNeighbour,
    /// `.eh_frame_hdr` does not lead to the right FDE.
    StaleIndex,
    /// Nothing leads the run-time unwinder to `.eh_frame`.
    MissingIndex,
    /// Something was worked out rather than stated by the file.
    Guess,
    /// Another file is needed, or the one given does not match.
    NeedsFile,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub kind: ProblemKind,
    /// The bytes at fault.
    pub place: Option<Place>,
    /// The first instruction that is affected.
    pub pc: Option<Address>,
    /// The cause. `Image::explain` puts the place in front.
    pub message: String,
}

impl Problem {
    pub(crate) fn new(kind: ProblemKind, message: impl Into<String>) -> Self {
        Self { kind, place: None, pc: None, message: message.into() }
    }

    pub(crate) fn damage(message: impl Into<String>) -> Self {
        Self::new(ProblemKind::Damage, message)
    }

    pub(crate) fn at(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }

    pub(crate) fn for_pc(self, pc: Address) -> Self {
        Self { pc: Some(pc), ..self }
    }
}
