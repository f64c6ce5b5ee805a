//! The file being built: sections made of fragments, and symbols.
//!
//! A fragment is bytes of known size, then at most one tail whose size depends on addresses: a
//! branch, an alignment. A position is an offset into a fragment, so it survives layout.

mod elf;
mod fixup;
mod layout;
mod piece;
mod symbols;

use std::collections::{BTreeMap, HashMap};

use unwind_isa::Target;

pub(crate) use piece::{Field, Filler, Fixup, Piece, Tail, sleb128, uleb128};
pub(crate) use symbols::{Binding, Definition, Symbol, SymbolKind, Symbols};

use crate::dialect::{Dialect, repeated};
use crate::error::{Limit, Problem, Result};
use crate::expr::{Base, Value};
pub(crate) use crate::expr::{Position, SectionId, Stream, SymbolId};
use crate::limits;
use crate::statement::Statement;

/// A problem that shows only after the statement to blame has been run.
pub(crate) type LateProblem = (Statement, Problem);

#[derive(Debug, Default)]
pub(crate) struct Section {
    pub name: String,
    /// `sh_flags`.
    pub flags: u64,
    pub alignment: u64,
    /// For `.ARM.exidx`, the code that it describes.
    pub describes: Option<SectionId>,
    fragments: Vec<Fragment>,
    /// The last fragment of each subsection.
    open: BTreeMap<i64, usize>,
}

impl Section {
    pub const WRITE: u64 = 1;
    pub const ALLOC: u64 = 2;
    pub const CODE: u64 = 4;

    pub fn is_code(&self) -> bool {
        self.flags & Self::CODE != 0
    }

    /// Indices of fragments, in the order of their addresses.
    fn order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.fragments.len()).collect();
        order.sort_by_key(|&index| self.fragments[index].subsection);
        order
    }
}

#[derive(Debug, Default)]
struct Fragment {
    subsection: i64,
    bytes: Vec<u8>,
    fixups: Vec<(Fixup, Statement)>,
    tail: Option<(Tail, Statement)>,
    address: u64,
    tail_size: u64,
}

#[derive(Debug)]
pub(crate) struct Object {
    pub target: Target,
    pub dialect: &'static Dialect,
    pub symbols: Symbols,
    /// The statement being run, which is blamed for what is added now.
    pub statement: Statement,
    pub stream: Stream,
    sections: Vec<Section>,
    /// By name and group.
    section_ids: HashMap<(String, String), SectionId>,
    size: u64,
    is_laid_out: bool,
}

impl Object {
    pub fn new(target: Target, dialect: &'static Dialect) -> Self {
        let mut object = Self {
            target,
            dialect,
            symbols: Symbols::default(),
            statement: Statement::default(),
            stream: (SectionId(0), 0),
            sections: Vec::new(),
            section_ids: HashMap::new(),
            size: 0,
            is_laid_out: false,
        };
        object.section_named(".text", "", Section::ALLOC | Section::CODE);
        object
    }

    /// Finds a section, or makes it with these flags.
    pub fn section_named(&mut self, name: &str, group: &str, flags: u64) -> SectionId {
        *self.section_ids.entry((name.to_owned(), group.to_owned())).or_insert_with(|| {
            let section = Section { name: name.into(), flags, alignment: 1, ..Section::default() };
            self.sections.push(section);
            SectionId(self.sections.len() - 1)
        })
    }

    pub fn section(&self, id: SectionId) -> &Section {
        &self.sections[id.0]
    }

    pub fn current_section(&mut self) -> &mut Section {
        &mut self.sections[self.stream.0.0]
    }

    pub fn here(&mut self) -> Position {
        let (id, subsection) = self.stream;
        let Section { open, fragments, .. } = self.current_section();
        let fragment = *open.entry(subsection).or_insert_with(|| {
            fragments.push(Fragment { subsection, ..Fragment::default() });
            fragments.len() - 1
        });
        Position { section: id, fragment, offset: fragments[fragment].bytes.len() }
    }

    fn open_fragment(&mut self) -> &mut Fragment {
        let index = self.here().fragment;
        &mut self.current_section().fragments[index]
    }

    /// Fails if `size` more bytes would pass the limit.
    pub fn check_room(&self, size: u64) -> Result<()> {
        let fits = self.size.saturating_add(size) <= limits::OUTPUT_BYTES;
        if fits { Ok(()) } else { Err(Limit::Output.into()) }
    }

    pub fn append(&mut self, piece: Piece) -> Result<()> {
        self.check_room(piece.bytes.len() as u64)?;
        self.size += piece.bytes.len() as u64;
        let statement = self.statement.clone();
        let fragment = self.open_fragment();
        for mut fixup in piece.fixups {
            fixup.offset += fragment.bytes.len();
            fragment.fixups.push((fixup, statement.clone()));
        }
        fragment.bytes.extend(piece.bytes);
        Ok(())
    }

    pub fn padding(&self, filler: Filler, size: usize) -> Vec<u8> {
        match filler {
            Filler::Byte(byte) => vec![byte; size],
            Filler::Code => (self.dialect.nops)(self.target, size),
            Filler::Thumb => repeated(self.target, 0xbf00, 2, size),
        }
    }

    pub fn append_tail(&mut self, tail: Tail) {
        let statement = self.statement.clone();
        self.open_fragment().tail = Some((tail, statement));
        let subsection = self.stream.1;
        self.current_section().open.remove(&subsection);
    }

    /// The offset into its section. It holds once the object is laid out.
    pub fn address(&self, position: Position) -> u64 {
        self.section(position.section).fragments[position.fragment].address + position.offset as u64
    }

    pub fn value_at(&self, position: Position) -> Value {
        let (base, number) = if self.is_laid_out {
            (Base::Section(position.section), self.address(position) as i64)
        } else {
            (Base::Fragment(position.section, position.fragment), position.offset as i64)
        };
        Value { number, plus: Some(base), minus: None }
    }
}
