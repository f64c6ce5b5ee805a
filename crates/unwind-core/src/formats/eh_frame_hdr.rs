//! `.eh_frame_hdr`: the sorted index by which run-time unwinders find an FDE.
//!
//! Source: Linux Standard Base, "The .eh_frame_hdr section".
//!
//! It is something to check, never to trust: rows here come from scanning `.eh_frame` itself.
//! It holds starts only, so an unwinder tests the range of the one FDE that it is led to.

use unwind_protocol::{Address, Place};

use super::pointer::{Bases, Encoding};
use super::reader::{self, DecodeError, Reader};
use super::record::{Record, RecordKind};
use super::table::{EntryId, Table};
use crate::image::Image;
use crate::problem::{Problem, ProblemKind};

pub struct Index<'a> {
    image: &'a Image,
    pub header: Record,
    /// Where it says that `.eh_frame` starts.
    pub eh_frame: Option<Address>,
    /// The pairs that it claims. With none, unwinders scan `.eh_frame` instead.
    claimed: u64,
    count: u64,
    encoding: Encoding,
    pair_size: u64,
    first_pair: Place,
}

/// A function's start and the address of its FDE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair {
    pub place: Place,
    pub start: Address,
    pub fde: Address,
}

impl<'a> Index<'a> {
    /// Gives `None` if the image has no such section.
    pub fn read(image: &'a Image) -> Option<Result<Self, Problem>> {
        let section = image.section_named(".eh_frame_hdr").filter(|section| section.size > 0)?;
        Some(Self::read_at(image, section.place(0)).map_err(Problem::from))
    }

    /// The index at the address that a program header gives, whatever the sections say.
    pub fn at(image: &'a Image, address: Address) -> Option<Result<Self, Problem>> {
        Some(Self::read_at(image, image.place_of(address)?).map_err(Problem::from))
    }

    fn read_at(image: &'a Image, place: Place) -> reader::Result<Self> {
        let mut reader = Reader::annotating(image, place);
        let (size, bases) = (image.target.address_size, bases(image, place));
        let version = reader.number("version", 1)?;
        if version != 1 {
            return Err(DecodeError::new(place, format!("the index has version {version}, not 1")));
        }
        let pointer_encoding = Encoding::read(&mut reader, "pointer encoding")?;
        let count_encoding = Encoding::read(&mut reader, "count encoding")?;
        let encoding = Encoding::read(&mut reader, "table encoding")?;
        let mut eh_frame = None;
        if pointer_encoding != Encoding::OMITTED {
            let pointer = pointer_encoding.pointer(&mut reader, size, bases)?;
            reader.note(".eh_frame pointer", || pointer.meaning(image));
            eh_frame = pointer.resolve(image);
        }
        let mut claimed = 0;
        if count_encoding != Encoding::OMITTED {
            claimed = count_encoding.value(&mut reader, size)?;
            reader.note("FDE count", || claimed.to_string());
        }
        let pair_size = encoding.width(size).map_or(0, |width| 2 * u64::from(width));
        let claimed = if pair_size == 0 { 0 } else { claimed };
        let count = claimed.min(reader.left().checked_div(pair_size).unwrap_or(0));
        let (first_pair, header) =
            (reader.place(), reader.record(RecordKind::Shared, "index header"));
        Ok(Self { image, header, eh_frame, claimed, count, encoding, pair_size, first_pair })
    }

    /// Whether libgcc searches it. If not, it scans `.eh_frame`.
    pub fn is_searched(&self) -> bool {
        const FOUR_BYTES_FROM_START: Encoding = Encoding(0x3b);
        let has_count = self.header.fields.iter().any(|field| field.name == "FDE count");
        has_count && self.encoding == FOUR_BYTES_FROM_START
    }

    /// The number of pairs.
    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn pair(&self, index: u64) -> Option<Pair> {
        self.read_pair(&mut Reader::new(self.image, self.place_of(index)?))
    }

    pub fn pair_record(&self, index: u64) -> Option<Record> {
        let mut reader = Reader::annotating(self.image, self.place_of(index)?);
        self.read_pair(&mut reader)?;
        Some(reader.record(RecordKind::Entry, "index entry"))
    }

    fn place_of(&self, index: u64) -> Option<Place> {
        let offset = || self.first_pair.offset + index * self.pair_size;
        (index < self.count).then(|| Place { offset: offset(), ..self.first_pair })
    }

    fn read_pair(&self, reader: &mut Reader) -> Option<Pair> {
        let place = reader.place();
        let mut read = |name| {
            let bases = bases(self.image, place);
            let pointer =
                self.encoding.pointer(reader, self.image.target.address_size, bases).ok()?;
            reader.note(name, || pointer.meaning(self.image));
            Some(pointer.address)
        };
        Some(Pair { place, start: read("start")?, fde: read("FDE address")? })
    }

    pub fn pairs(&self) -> impl Iterator<Item = Pair> {
        let mut reader = Reader::new(self.image, self.first_pair);
        (0..self.count).map_while(move |_| self.read_pair(&mut reader))
    }

    /// The position of the pair that libgcc's binary search ends at, sorted or not.
    pub fn search(&self, pc: Address) -> Option<u64> {
        let start = |index| self.pair(index).map(|pair| pair.start);
        let (mut low, mut high) = (0, self.count.checked_sub(1)?);
        if pc < start(0)? {
            return None;
        } else if pc >= start(high)? {
            return Some(high);
        }
        while low < high {
            let middle = low.midpoint(high);
            if pc < start(middle)? {
                high = middle;
            } else if pc >= start(middle + 1)? {
                low = middle + 1;
            } else {
                return Some(middle);
            }
        }
        None
    }

    /// How an unwinder that uses the index goes wrong at `pc`, which the FDE `id` covers.
    pub fn check(&self, table: &Table, id: EntryId, pc: Address) -> Option<Problem> {
        let entry = table.entry(id);
        let pair = self.search(pc).and_then(|index| self.pair(index));
        if self.count == 0
            || pair.is_some_and(|pair| pair.fde == self.image.address_of(entry.place))
        {
            return None;
        }
        let entries = table.entries();
        let led_to = pair.and_then(|pair| {
            let at = entries.binary_search_by_key(&pair.fde, |e| self.image.address_of(e.place));
            at.ok().map(|at| &entries[at])
        });
        let describe = |place| self.image.describe_place(place);
        let outcome = match (pair, led_to) {
            (None, _) => "finds no FDE".to_owned(),
            (Some(pair), None) => format!("is led to {}, where no FDE starts", pair.fde),
            (_, Some(other)) if other.contains(pc) => {
                format!("picks the wrong FDE, at {}", describe(other.place))
            }
            (_, Some(other)) => {
                let empty = if other.size() == 0 { "empty " } else { "" };
                format!("is led to the {empty}FDE at {} and finds nothing", describe(other.place))
            }
        };
        let message = format!(
            "at {pc} a run-time unwinder that uses this index {outcome}; the FDE that covers it is at {}",
            describe(entry.place)
        );
        let place = pair.map_or(self.first_pair, |pair| pair.place);
        Some(Problem::new(ProblemKind::StaleIndex, message).at(place).for_pc(pc))
    }

    /// Every way in which the index disagrees with `.eh_frame`.
    pub fn audit(&self, table: &Table) -> Vec<Problem> {
        let header = Place { offset: 0, ..self.first_pair };
        let stale =
            |message: String, place| Problem::new(ProblemKind::StaleIndex, message).at(place);
        let mut problems = Vec::new();
        let actual = table.sections.first().map(|&id| self.image.section(id).address);
        if let Some((stated, actual)) =
            self.eh_frame.zip(actual).filter(|(stated, actual)| stated != actual)
        {
            problems.push(stale(
                format!("it says that .eh_frame is at {stated}, but that is at {actual}"),
                header,
            ));
        }
        if self.count < self.claimed {
            let message =
                format!("it claims {} entries, but has room for {}", self.claimed, self.count);
            problems.push(stale(message, header));
        }
        let pairs: Vec<_> = self.pairs().collect();
        let unsorted = pairs.windows(2).find(|two| two[0].start > two[1].start);
        if let Some([before, after]) = unsorted {
            let message = format!("it is not sorted: {} comes after {}", after.start, before.start);
            problems.push(stale(message, after.place));
        }
        // In a sorted index, an FDE is found if its own pair is the last to start before its end.
        let mut before_end = 0;
        for &id in table.by_address() {
            let entry = table.entry(id);
            before_end +=
                pairs[before_end..].iter().take_while(|pair| pair.start < entry.end).count();
            let own = (entry.start, self.image.address_of(entry.place));
            if unsorted.is_some()
                || pairs[..before_end].last().map(|pair| (pair.start, pair.fde)) != Some(own)
            {
                problems.extend(self.first_miss(table, id, &pairs));
            }
        }
        problems
    }

    /// A search can only change its answer at an FDE's start, or where a later pair starts inside it.
    fn first_miss(&self, table: &Table, id: EntryId, pairs: &[Pair]) -> Option<Problem> {
        let entry = table.entry(id);
        let next = self.search(entry.start).and_then(|index| pairs.get(index as usize + 1));
        let probes =
            [Some(entry.start), next.map(|pair| pair.start), Some(Address(entry.end.0 - 1))];
        let own = probes.into_iter().flatten().filter(|&pc| table.find(pc) == Some(id));
        own.into_iter().find_map(|pc| self.check(table, id, pc))
    }
}

/// In this section, "relative to the data" means relative to the section's own start.
fn bases(image: &Image, place: Place) -> Bases {
    Bases { data: Some(image.section(place.section).address), function: None }
}
