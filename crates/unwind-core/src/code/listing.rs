//! Finds a range's instruction boundaries once, and spells only the lines that are asked for.

use std::fmt;
use std::ops::Range;

use unwind_isa::Target;
use unwind_isa::code::{Decoded, Decoder, DecoderState, Syntax, data};
use unwind_isa::effects::Flow;
use unwind_protocol::{Address, Text};

use super::names::Namer;
use super::scan::{Item, scan};
use crate::image::{Absent, Image, Linked};

/// The most code that one listing holds.
const MAX_BYTES: u64 = 4 << 20;

/// Why code cannot be shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoCode {
    Absent(Absent),
    UnknownMachine(Target),
    TooLong,
}

impl fmt::Display for NoCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent(Absent::NoBytes) => f.write_str(
                "This file holds no code here, as in a separate debug file. \
                 Open it together with its program to see the instructions.",
            ),
            Self::Absent(Absent::NotInLink) => {
                f.write_str("This code is not in the link. Open the file to see it.")
            }
            Self::Absent(cause) => write!(f, "The code cannot be shown: {cause}."),
            Self::UnknownMachine(target) => {
                write!(f, "There is no disassembler for {}.", target.title())
            }
            Self::TooLong => {
                write!(f, "Only the first {} MiB of code are listed.", MAX_BYTES >> 20)
            }
        }
    }
}

impl std::error::Error for NoCode {}

/// The reader's choices of spelling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spelling {
    pub syntax: Syntax,
    pub demangle: bool,
}

/// One instruction, or a few bytes of data among the instructions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub address: Address,
    pub bytes: Vec<u8>,
    pub text: Text,
    /// In a relocatable file, a destination is where the relocation leads, or else unknown.
    pub flow: Flow,
    pub is_data: bool,
}

/// The lines of a range of addresses. They follow one another with no gap.
pub struct Listing {
    decoder: Decoder,
    start: Address,
    bytes: Vec<u8>,
    items: Vec<Item>,
    /// Why the listing ends before its range does.
    pub shortfall: Option<NoCode>,
}

impl Listing {
    /// Lists `range`. An instruction is taken to start at each of `row_starts`.
    pub fn new(
        image: &Image,
        range: Range<Address>,
        row_starts: impl IntoIterator<Item = Address>,
    ) -> Result<Self, NoCode> {
        let decoder = Decoder::new(image.target).ok_or(NoCode::UnknownMachine(image.target))?;
        let start = range.start;
        let wanted = range.end.0.saturating_sub(start.0);
        let bytes = image.read(start, wanted.min(MAX_BYTES)).map_err(NoCode::Absent)?;
        let got = bytes.len() as u64;
        let shortfall = match got {
            _ if got == wanted => None,
            MAX_BYTES => Some(NoCode::TooLong),
            // Code that stops where another section starts lacks nothing.
            _ => image.read(start + got, 1).err().map(NoCode::Absent),
        };
        let items = scan(image, decoder, start, &bytes, row_starts);
        Ok(Self { decoder, start, bytes, items, shortfall })
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Each line's bytes, and the state that it is decoded in unless it is data.
    pub fn pieces(&self) -> impl Iterator<Item = (&[u8], Option<DecoderState>)> {
        self.items.iter().enumerate().map(|(index, item)| (self.bytes_of(index), item.state))
    }

    /// Where a line starts. Past the last line, this is where the listing ends.
    pub fn address(&self, index: usize) -> Address {
        self.start + self.offset(index) as u64
    }

    /// The line that holds the byte at `address`.
    pub fn index_at(&self, address: Address) -> Option<usize> {
        let is_inside = address - self.start < self.bytes.len() as u64;
        is_inside.then(|| self.count_before(address.saturating_add(1)).saturating_sub(1))
    }

    /// The lines that start in a range of addresses.
    pub fn indices(&self, range: Range<Address>) -> Range<usize> {
        self.count_before(range.start)..self.count_before(range.end)
    }

    /// Spells those lines of `window` that exist.
    pub fn lines(&self, image: &Image, window: Range<usize>, spelling: Spelling) -> Vec<Line> {
        let indices = window.start..window.end.min(self.len());
        indices.map(|index| self.line(image, index, spelling)).collect()
    }

    /// Every address that an instruction leads or refers to, and whether it jumps through it.
    pub fn mentions(&self, image: &Image) -> impl Iterator<Item = (Address, bool)> {
        (0..self.len()).filter_map(|index| {
            let (decoded, linked) = self.decode(image, index)?;
            Some((linked.map_or(decoded.mentioned(), |to| to.address)?, decoded.flow.is_indirect()))
        })
    }

    fn line(&self, image: &Image, index: usize, spelling: Spelling) -> Line {
        let (address, bytes) = (self.address(index), self.bytes_of(index));
        let state = self.items[index].state;
        let (text, flow) =
            match state.map(|state| self.decoder.spell(address, bytes, state, spelling.syntax)) {
                None => (data(image.target, bytes), Flow::Next),
                Some(spelled) if !spelled.is_known => (spelled.text, Flow::Next),
                Some(spelled) => {
                    let linked = linked(image, address, &spelled.decoded);
                    let flow = linked_flow(spelled.decoded.flow, linked.as_ref());
                    let namer = Namer { image, from: address, demangle: spelling.demangle };
                    (namer.name_operands(spelled, linked.as_ref()), flow)
                }
            };
        Line { address, bytes: bytes.to_vec(), text, flow, is_data: state.is_none() }
    }

    /// A line's flow, without the cost of spelling it.
    pub fn flow(&self, image: &Image, index: usize) -> Option<Flow> {
        self.decode(image, index)
            .map(|(decoded, linked)| linked_flow(decoded.flow, linked.as_ref()))
    }

    fn decode(&self, image: &Image, index: usize) -> Option<(Decoded, Option<Linked>)> {
        let (address, state) = (self.address(index), self.items.get(index)?.state?);
        let decoded = self.decoder.decode(address, self.bytes_of(index), state, None);
        Some((decoded, linked(image, address, &decoded)))
    }

    fn offset(&self, index: usize) -> usize {
        self.items.get(index).map_or(self.bytes.len(), |item| item.offset as usize)
    }

    fn bytes_of(&self, index: usize) -> &[u8] {
        &self.bytes[self.offset(index)..self.offset(index + 1)]
    }

    fn count_before(&self, address: Address) -> usize {
        self.items.partition_point(|item| self.start + u64::from(item.offset) < address)
    }
}

pub(super) fn linked(image: &Image, address: Address, decoded: &Decoded) -> Option<Linked> {
    let start = Address(address.0.saturating_sub(decoded.completes.into()));
    let relocations = image
        .is_relocatable()
        .then(|| image.relocations_in(start..address + decoded.length.into()))?;
    image.linked(&relocations, address, decoded)
}

pub(super) fn linked_flow(flow: Flow, linked: Option<&Linked>) -> Flow {
    linked.map_or(flow, |linked| flow.redirected(linked.address))
}
