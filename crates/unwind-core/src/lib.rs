//! Reads ELF files and decodes their unwind tables into records and rows.
//!
//! Data goes one way: [`Source`] → [`Image`] → a [`Table`]'s records → [`Row`]s. A [`Program`]
//! is an image with its tables; [`Input::open`] makes one.
#![doc(hidden)]

mod formats;
mod image;
mod open;
mod problem;
mod program;
mod rules;
mod source;
mod terms;

pub use formats::Seed;
pub use formats::eh_frame_hdr::{Index as FrameIndex, Pair as FrameIndexPair};
pub use formats::lsda::{Action, CallSite, Lsda};
pub use formats::{Entry, EntryId, Field, FieldRole, Record, RecordKind, Rows, Step, Table};
pub use image::excerpt::{ImageExcerpt, SectionExcerpt, SymbolExcerpt};
pub use image::{
    Absent, DebugLink, FileKind, Image, Location, Mapping, Relocation, Section, SectionData,
    Segment, Symbol, SymbolKind, Symbols, demangle, own_identifier,
};
pub use open::{Archive, CORE_HAS_NO_TABLES, Input, Member, OpenError, Opened, open_all};
pub use problem::{Problem, ProblemKind};
pub use program::{Cutter, Excerpt};
pub use program::{Function, Named, Program, ResolveError};
pub use rules::directives::Directive;
pub use rules::{
    Cfa, EntryInfo, Expression, Origin, Precision, RegisterRule, Row, RowKind, Rule, Wording,
    signed,
};
pub use source::Source;
pub use terms::TERMS;
