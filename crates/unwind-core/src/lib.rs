//! Reads ELF files and decodes their unwind tables into records and rows.
//!
//! Data goes one way: [`Source`] → [`Image`] → a [`Table`]'s records → [`Row`]s. A [`Program`]
//! is an image with its tables; [`Input::open`] makes one.
#![doc(hidden)]

mod formats;
mod glossary;
mod image;
mod load;
mod open;
mod problem;
mod program;
mod rules;
mod source;

pub mod code;

pub use formats::Seed;
pub use formats::eh_frame_hdr::{Index as FrameIndex, Pair as FrameIndexPair};
pub use formats::lsda::{Action, CallSite, Clause, Lsda, Referent};
pub use formats::{
    Entry, EntryId, Field, FieldRole, Progress, Record, RecordKind, Rows, Table, traits,
};
pub use glossary::glossary;
pub use image::elf::{HeaderError, Headers, build_id, notes};
pub use image::excerpt::{
    ExcerptError, ImageExcerpt, LINES_SECTION, SectionExcerpt, SymbolExcerpt,
};
pub use image::{
    Absent, DebugLink, FileKind, Filling, Fixup, Image, Linked, Mapping, Relocation, Section,
    SectionData, Segment, Symbol, SymbolKind, Symbols, demangle, own_identifier,
};
pub use open::{Archive, Elf, Identity, Input, Member, OpenError, Opened, Refusal};
pub use problem::{Problem, ProblemKind};
pub use program::{Cutter, Excerpt};
pub use program::{Function, Named, Program, ResolveError};
pub use rules::algebra::Algebra;
pub use rules::compare::{Agreement, Disputed, compare_rules};
pub use rules::term::{Term, Terms};
pub use rules::{
    Cfa, EntryInfo, Expression, Origin, Precision, RegisterRule, Row, RowKind, Rule, Wording,
    signed,
};
pub use source::{Source, Stream, decode_text};

pub use program::typed_name::{NameMatch, TypedName};
