//! Finds where each instruction starts, and which bytes are data.
//!
//! Mapping symbols say what is ARM, Thumb or data. A stripped file has none, so there a function's
//! symbol or its first words give the instruction set, and data is what the code itself loads.

use std::collections::BTreeMap;

use unwind_isa::Target;
use unwind_isa::code::{Decoder, DecoderState, Reference};
use unwind_protocol::Address;

use crate::image::{Image, Mapping, SymbolKind};

/// How long a branch table can be when no comparison gives its length.
const MAX_CASES: usize = 4096;

/// One line of a listing. It ends where the next starts.
#[derive(Clone, Copy)]
pub(super) struct Item {
    pub offset: u32,
    /// `None` for data.
    pub state: Option<DecoderState>,
}

/// Offsets at which a line must start, each with what follows it if that changes.
type Anchors = BTreeMap<usize, Option<Mapping>>;

pub(super) fn scan(
    image: &Image,
    decoder: Decoder,
    start: Address,
    bytes: &[u8],
    row_starts: impl IntoIterator<Item = Address>,
) -> Vec<Item> {
    let mapping = image.mapping_at(start);
    let mut scanner = Scanner {
        target: image.target,
        decoder,
        start,
        bytes,
        finds_data: mapping.is_none(),
        anchors: anchors(image, decoder, start, bytes, row_starts, mapping.is_some()),
        data: BTreeMap::new(),
        passed_data: false,
    };
    let first = mapping.unwrap_or_else(|| instruction_set(image, decoder, start, bytes));
    let items = scanner.run(first);
    if scanner.passed_data { scanner.run(first) } else { items }
}

fn instruction_set(image: &Image, decoder: Decoder, address: Address, bytes: &[u8]) -> Mapping {
    let is_thumb =
        image.is_thumb(address).unwrap_or_else(|| decoder.looks_like_thumb(address, bytes));
    if is_thumb { Mapping::Thumb } else { Mapping::Code }
}

fn anchors(
    image: &Image,
    decoder: Decoder,
    start: Address,
    bytes: &[u8],
    row_starts: impl IntoIterator<Item = Address>,
    is_mapped: bool,
) -> Anchors {
    let range = start..start.saturating_add(bytes.len() as u64);
    let offset = |address: Address| (address - start) as usize;
    let unit = decoder.alignment(true);
    let rows = row_starts.into_iter().filter(|at| range.contains(at) && at.0.is_multiple_of(unit));
    let mut anchors: Anchors = rows.map(|address| (offset(address), None)).collect();
    let symbols = image.symbols.within(range.clone()).iter();
    for symbol in symbols.filter(|s| matches!(s.kind, SymbolKind::Function | SymbolKind::Plt)) {
        let at = offset(symbol.address);
        anchors.insert(
            at,
            (!is_mapped).then(|| instruction_set(image, decoder, symbol.address, &bytes[at..])),
        );
    }
    // A signal trampoline's FDE starts a byte early, in the padding before it.
    let mut trampolines = image.target.arch.kernel.trampolines.iter();
    let rest = bytes.get(1..).filter(|_| unit == 1).unwrap_or_default();
    if trampolines.any(|trampoline| trampoline.starts(rest, image.target.code_endian())) {
        anchors.insert(1, None);
    }
    let mappings = image.symbols.mappings();
    let later = &mappings[mappings.partition_point(|&(at, _)| at < start)..];
    let within = later.iter().take_while(|(at, _)| range.contains(at));
    anchors.extend(within.map(|&(at, mapping)| (offset(at), Some(mapping))));
    anchors
}

struct Scanner<'a> {
    target: Target,
    decoder: Decoder,
    start: Address,
    bytes: &'a [u8],
    finds_data: bool,
    anchors: Anchors,
    /// The start and end of each literal and branch table that the code has referred to.
    data: BTreeMap<usize, usize>,
    /// A literal lay before its load, so it has been taken for code.
    passed_data: bool,
}

impl Scanner<'_> {
    fn run(&mut self, mut mapping: Mapping) -> Vec<Item> {
        let mut items = Vec::new();
        let mut state = initial_state(mapping);
        let (mut at, mut next_anchor, mut data_end) = (0, 0, 0);
        while at < self.bytes.len() {
            if at == next_anchor {
                if let Some(&Some(changed)) = self.anchors.get(&at) {
                    (mapping, state) = (changed, initial_state(changed));
                }
                next_anchor = key_after(&self.anchors, at).unwrap_or(self.bytes.len());
            }
            data_end = self.data.get(&at).map_or(data_end, |&end| end.max(data_end));
            let room = key_after(&self.data, at).map_or(next_anchor, |it| it.min(next_anchor)) - at;
            let (length, decoded_in) = if mapping == Mapping::Data {
                (self.data_length(at, room), None)
            } else if at < data_end {
                state = initial_state(mapping);
                (self.data_length(at, room.min(data_end - at)), None)
            } else {
                self.instruction(at, room, &mut state)
            };
            items.push(Item { offset: at as u32, state: decoded_in });
            at += length;
        }
        items
    }

    /// The length and state of the instruction at `at`. One that overruns `room` is data.
    fn instruction(
        &mut self,
        at: usize,
        room: usize,
        state: &mut DecoderState,
    ) -> (usize, Option<DecoderState>) {
        let before = *state;
        let decoded = self.decoder.decode(self.start + at as u64, &self.bytes[at..], before, None);
        if usize::from(decoded.length) > room {
            *state = DecoderState::start(before.is_thumb);
            return (room, None);
        }
        *state = decoded.next;
        if let Some(reference) = decoded.reference.filter(|_| self.finds_data) {
            self.note_data(at, reference);
        }
        (decoded.length.into(), Some(before))
    }

    /// The largest of 4, 2 and 1 bytes that is aligned and fits.
    fn data_length(&self, at: usize, room: usize) -> usize {
        let address = self.start + at as u64;
        let fits = |&size: &usize| size <= room && address.0.is_multiple_of(size as u64);
        [4, 2].into_iter().find(fits).unwrap_or(1)
    }

    fn note_data(&mut self, from: usize, reference: Reference) {
        let offset = usize::try_from(reference.address() - self.start).ok();
        let Some(at) = offset.filter(|&at| at < self.bytes.len()) else { return };
        let size = match reference {
            Reference::Literal(_, size) => usize::from(size),
            Reference::BranchTable { entry_size, last_index, .. } => {
                let count = last_index.map_or(MAX_CASES, |last| usize::from(last) + 1);
                self.table_size(at, entry_size.into(), count)
            }
            Reference::Address(_) | Reference::Page(_) => return,
        };
        self.passed_data |= at <= from;
        let end = self.data.entry(at).or_default();
        *end = (at + size).max(*end);
    }

    /// A branch table ends after `count` entries, or sooner where one of its cases starts.
    /// Its entries count halfwords.
    fn table_size(&self, at: usize, entry_size: usize, count: usize) -> usize {
        let mut nearest = usize::MAX;
        let mut size = 0;
        for entry in self.bytes[at..].chunks_exact(entry_size).take(count) {
            let case = 2 * self.target.endian.read(entry) as usize;
            if size >= nearest || case <= size {
                break;
            }
            nearest = nearest.min(case);
            size += entry_size;
        }
        size.next_multiple_of(2)
    }
}

fn initial_state(mapping: Mapping) -> DecoderState {
    DecoderState::start(mapping == Mapping::Thumb)
}

fn key_after<V>(map: &BTreeMap<usize, V>, key: usize) -> Option<usize> {
    map.range(key + 1..).next().map(|(&next, _)| next)
}
