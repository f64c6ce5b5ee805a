//! The language-specific data area: which calls have landing pads, and what those catch.
//!
//! Source: the Itanium C++ ABI's exception handling, as GCC and clang lay it out.
//!
//! The layout belongs to the personality routine; C, C++, Rust, Objective-C and Ada share this
//! one. No total length is stored. On ARM, type entries are relative and indirect whatever the
//! encoding byte says.

use std::collections::BTreeMap;

use unwind_protocol::{Address, Place};

use super::decoder::Handler;
use super::pointer::{Bases, Encoding, Pointer};
use super::reader::{DecodeError, Reader, Result};
use super::record::{Meaning, Record, RecordKind, count};
use crate::image::{Image, demangle};
use crate::problem::Problem;

/// A chain of actions, or a list of allowed types, ends within this many.
const MAX_CHAIN: usize = 1024;
/// The actions of all the call sites together.
const MAX_ACTIONS: usize = 1 << 18;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lsda {
    /// The personality routine's name, or its address if it has none.
    pub personality: Option<String>,
    pub routine: Option<Referent>,
    /// `None` if the entry has a personality routine but no data for it.
    pub address: Option<Address>,
    /// Its landing pads have a base of their own, and may lie in another part of the function.
    pub is_split: bool,
    pub call_sites: Vec<CallSite>,
    pub records: Vec<Record>,
    pub problems: Vec<Problem>,
    /// Each pointer that was named, and its name as stored.
    pub(crate) names: Vec<(Pointer, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallSite {
    pub start: Address,
    pub end: Address,
    /// Without one, an exception passes through.
    pub landing_pad: Option<Address>,
    /// In the order in which they are tried.
    pub actions: Vec<Action>,
    /// How each action is stored. Empty for a bare cleanup, which has no record.
    pub clauses: Vec<Clause>,
    /// Its record's offset in the LSDA's section.
    pub record: u64,
}

/// One record of the action table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clause {
    /// What the landing pad is handed, to tell which clause was chosen.
    pub filter: i64,
    /// The type that it catches, or those that it allows. `catch (...)` has none.
    pub types: Vec<Referent>,
    /// The offsets of the records that are read for it, its own first.
    pub records: Vec<u64>,
}

/// Where a stored pointer leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Referent {
    At(Address),
    /// To a word that the linker or the loader fills with the address.
    Through(Address),
}

impl From<Pointer> for Referent {
    fn from(Pointer { address, indirect, .. }: Pointer) -> Self {
        if indirect { Self::Through(address) } else { Self::At(address) }
    }
}

/// A type's name, and its `type_info` object.
type NamedType = (String, Referent);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Runs destructors, and goes on unwinding.
    Cleanup,
    Catch(String),
    CatchAll,
    /// An exception specification: only these types may pass.
    Allow(Vec<String>),
}

impl std::fmt::Display for Action {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Cleanup => f.write_str("cleanup"),
            Self::Catch(name) => write!(f, "catch ({name})"),
            Self::CatchAll => f.write_str("catch (...)"),
            Self::Allow(names) => write!(f, "throw({})", names.join(", ")),
        }
    }
}

/// Unless it is read `in_full`, it has only the call sites' ranges and landing pads.
pub(super) fn read(image: &Image, function: Address, handler: Handler, in_full: bool) -> Lsda {
    let routine = handler.personality.map(Referent::from);
    let lsda = Lsda { address: handler.lsda, routine, ..Lsda::default() };
    let mut decoder = LsdaDecoder {
        image,
        is_ehabi: handler.is_ehabi,
        in_full,
        lsda,
        types: None,
        parts: BTreeMap::new(),
        type_names: BTreeMap::new(),
        budget: MAX_ACTIONS,
    };
    decoder.lsda.personality = handler.personality.filter(|_| in_full).map(|pointer| {
        let name = decoder.name(pointer).map(|name| name.trim_end_matches("@plt").to_owned());
        name.unwrap_or_else(|| pointer.meaning(image).value)
    });
    if let Some(address) = handler.lsda {
        let outcome = match image.place_of(address) {
            Some(place) => decoder.read_table(place, function).map_err(Problem::from),
            None => {
                Err(Problem::damage(format!("the LSDA pointer {address} leads outside the file")))
            }
        };
        decoder.lsda.problems.extend(outcome.err());
    }
    decoder.lsda.records.extend(decoder.parts.into_values());
    decoder.lsda.records.retain(|record| !record.fields.is_empty());
    decoder.lsda
}

struct LsdaDecoder<'a> {
    image: &'a Image,
    is_ehabi: bool,
    in_full: bool,
    lsda: Lsda,
    /// The type table's encoding and end. Its entries are counted backwards from there.
    types: Option<(Encoding, Place)>,
    /// The records that call sites share, by offset.
    parts: BTreeMap<u64, Record>,
    type_names: BTreeMap<u64, (u64, Option<NamedType>)>,
    budget: usize,
}

impl LsdaDecoder<'_> {
    fn name(&mut self, pointer: Pointer) -> Option<String> {
        let name = pointer.name(self.image)?;
        self.lsda.names.push((pointer, name.clone()));
        Some(name)
    }

    fn read_table(&mut self, place: Place, function: Address) -> Result<()> {
        let (image, size) = (self.image, self.image.target.address_size);
        let mut reader =
            if self.in_full { Reader::annotating(image, place) } else { Reader::new(image, place) };
        let mut pad_base = function;
        let base_encoding = Encoding::read(&mut reader, "landing pad base encoding")?;
        if base_encoding != Encoding::OMITTED {
            let bases = Bases { function: Some(function), data: None };
            let pointer = base_encoding.pointer(&mut reader, size, bases)?;
            pointer.note(&mut reader, "landing pad base");
            self.lsda.is_split = true;
            pad_base = pointer.resolve(image).unwrap_or(pointer.address);
        }
        let type_encoding = Encoding::read(&mut reader, "type encoding")?;
        if type_encoding != Encoding::OMITTED {
            let distance = reader.uleb()?;
            reader.note("type table offset", || {
                format!("it ends {} further on", count(distance, "byte"))
            });
            self.types = Some((type_encoding, ahead(reader.place(), distance)));
        }
        let encoding = Encoding::read(&mut reader, "call site encoding")?;
        let length = reader.uleb()?;
        reader.note("call site table length", || count(length, "byte"));
        self.lsda.records.push(reader.record(RecordKind::Handler, "LSDA header"));
        let is_part = base_encoding != Encoding::OMITTED;
        if length > reader.left() && !(is_part && image.is_excerpt) {
            return Err(reader.error(format!(
                "the call sites claim {length} bytes, but only {} remain",
                reader.left()
            )));
        }
        let actions = ahead(reader.place(), length);
        reader.limit(length);
        while reader.left() > 0 {
            if is_part && let Some(next) = next_part(&mut reader, base_encoding, actions) {
                self.lsda.records.push(next);
                break;
            }
            let record = reader.place().offset;
            let mut offset = |name, base: Address, is_optional: bool| {
                let distance = encoding.value(&mut reader, size)?;
                let (from, to) = (image.location(base), image.location(base + distance));
                reader.note(name, || match distance {
                    0 if is_optional => "none".into(),
                    _ => Meaning::worked(to.to_string(), format!("{from} + {distance:#x}")),
                });
                Ok::<_, DecodeError>((distance, base + distance))
            };
            let (_, start) = offset("call site start", function, false)?;
            let (_, end) = offset("call site length", start, false)?;
            let (pad_offset, pad) = offset("landing pad", pad_base, true)?;
            let first = reader.uleb()?;
            reader.note("action", || {
                first.checked_sub(1).map_or("none".into(), |at| format!("the chain at {at}"))
            });
            self.lsda.records.push(reader.record(RecordKind::Handler, "call site"));
            let landing_pad = (pad_offset != 0).then_some(pad);
            let (actions, clauses) = match first.checked_sub(1) {
                _ if !self.in_full => Default::default(),
                Some(offset) => self.read_chain(ahead(actions, offset))?,
                None => (Vec::from_iter(landing_pad.map(|_| Action::Cleanup)), Vec::new()),
            };
            self.lsda.call_sites.push(CallSite {
                start,
                end,
                landing_pad,
                actions,
                clauses,
                record,
            });
        }
        Ok(())
    }

    /// Counts one more item of a chain against the limits.
    fn spend(&mut self, so_far: usize, place: Place) -> Result<()> {
        self.budget = self.budget.saturating_sub(1);
        if so_far == MAX_CHAIN || self.budget == 0 {
            let cause = format!(
                "the actions loop, or pass the limits of {MAX_CHAIN} in a chain and {MAX_ACTIONS} in all"
            );
            return Err(DecodeError::new(place, cause));
        }
        Ok(())
    }

    fn read_chain(&mut self, mut place: Place) -> Result<(Vec<Action>, Vec<Clause>)> {
        let (mut actions, mut clauses) = (Vec::new(), Vec::new());
        loop {
            self.spend(actions.len(), place)?;
            let mut reader = Reader::annotating(self.image, place);
            let filter = reader.sleb()?;
            let mut clause = Clause { filter, types: Vec::new(), records: vec![place.offset] };
            let action = match filter {
                0 => Action::Cleanup,
                1.. => self
                    .type_name(filter as u64, place, &mut clause)?
                    .map_or(Action::CatchAll, Action::Catch),
                _ => Action::Allow(self.read_specification(!filter as u64, place, &mut clause)?),
            };
            clauses.push(clause);
            reader.note("type filter", || Meaning::worked(action.to_string(), filter.to_string()));
            actions.push(action);
            let link_field = reader.place();
            let link = reader.sleb()?;
            reader.note("next action", || {
                if link == 0 { "none".into() } else { format!("{link:+} bytes from here") }
            });
            self.parts.insert(place.offset, reader.record(RecordKind::Handler, "action"));
            if link == 0 {
                return Ok((actions, clauses));
            }
            place = ahead(link_field, link as u64);
        }
    }

    fn type_table(&self, user: Place) -> Result<(Encoding, Place)> {
        self.types.ok_or_else(|| {
            DecodeError::new(user, "an action names a type, but there is no type table")
        })
    }

    fn read_specification(
        &mut self,
        offset: u64,
        user: Place,
        clause: &mut Clause,
    ) -> Result<Vec<String>> {
        let (encoding, end) = self.type_table(user)?;
        let place = ahead(end, if self.is_ehabi { offset.wrapping_mul(4) } else { offset });
        let mut reader = Reader::annotating(self.image, place);
        let mut names = Vec::new();
        clause.records.push(place.offset);
        loop {
            self.spend(names.len(), place)?;
            // ARM lists the types themselves; the others list their numbers.
            let name = if self.is_ehabi {
                let (name, referent) = self.read_type(&mut reader, encoding)?.unzip();
                clause.types.extend(referent);
                name
            } else {
                let index = reader.uleb()?;
                let name = if index == 0 { None } else { self.type_name(index, place, clause)? };
                reader.note("allowed type", || {
                    name.clone().unwrap_or_else(|| "end of the list".into())
                });
                name
            };
            let Some(name) = name else { break };
            names.push(name);
        }
        self.parts
            .insert(place.offset, reader.record(RecordKind::Handler, "exception specification"));
        Ok(names)
    }

    /// The name of type `index`, counted from 1, or `None` for any type. It is added to `clause`.
    fn type_name(
        &mut self,
        index: u64,
        user: Place,
        clause: &mut Clause,
    ) -> Result<Option<String>> {
        let (record, named) = self.type_entry(index, user)?;
        let (name, referent) = named.unzip();
        clause.records.push(record);
        clause.types.extend(referent);
        Ok(name)
    }

    fn type_entry(&mut self, index: u64, user: Place) -> Result<(u64, Option<NamedType>)> {
        if let Some(known) = self.type_names.get(&index) {
            return Ok(known.clone());
        }
        let (encoding, end) = self.type_table(user)?;
        let width = encoding.width(self.image.target.address_size);
        let offset =
            width.and_then(|width| end.offset.checked_sub(index.checked_mul(width.into())?));
        let offset = offset.ok_or_else(|| {
            DecodeError::new(user, format!("type {index} is outside the type table"))
        })?;
        let mut reader = Reader::annotating(self.image, Place { offset, ..end });
        let name = self.read_type(&mut reader, encoding)?;
        self.parts.insert(offset, reader.record(RecordKind::Handler, "type"));
        self.type_names.insert(index, (offset, name.clone()));
        Ok((offset, name))
    }

    fn read_type(&mut self, reader: &mut Reader, stated: Encoding) -> Result<Option<NamedType>> {
        let image = self.image;
        let encoding = if self.is_ehabi { Encoding(0x1b) } else { stated };
        let mut pointer = encoding.pointer(reader, image.target.address_size, Bases::default())?;
        // Linux goes through the GOT; bare-metal linkers point at the type itself.
        let is_slot = || {
            image.section_at(pointer.address).is_some_and(|it| it.name.starts_with(".got"))
                || image.name_at(pointer.address).is_none()
        };
        pointer.indirect |= self.is_ehabi && !image.is_relocatable() && is_slot();
        let name = (!pointer.is_null()).then(|| match self.name(pointer) {
            Some(symbol) => {
                let name = demangle(symbol.split('@').next().unwrap_or_default());
                name.strip_prefix("typeinfo for ").unwrap_or(&name).to_owned()
            }
            None => format!("the type at {}", pointer.meaning(image).value),
        });
        let shown = || name.clone().unwrap_or_else(|| "any type".to_owned());
        reader.note("type", || Meaning { value: shown(), ..pointer.meaning(image) });
        Ok(name.map(|name| (name, pointer.into())))
    }
}

/// The parts of a split function share one action table, so each header's call sites seem to run
/// over the later headers. One of those is known by ending its own at the same place.
fn next_part(reader: &mut Reader, base: Encoding, actions: Place) -> Option<Record> {
    let padding = reader.address().0.wrapping_neg() % 4;
    let mut header = reader.beside(reader.place());
    let is_padded = header.take(padding).ok()?.iter().all(|&byte| byte == 0);
    (is_padded && header.u8().ok()? == base.0).then_some(())?;
    base.value(&mut header, reader.image.target.address_size).ok()?;
    if Encoding(header.u8().ok()?) != Encoding::OMITTED {
        header.uleb().ok()?;
    }
    let length = header.u8().and_then(|_| header.uleb()).ok()?;
    (ahead(header.place(), length) == actions).then_some(())?;
    reader.take(header.place().offset - reader.place().offset).ok()?;
    reader.note("next LSDA header", || "another part of the function, with call sites of its own");
    Some(reader.record(RecordKind::Handler, "end of the call sites"))
}

fn ahead(place: Place, distance: u64) -> Place {
    Place { offset: place.offset.wrapping_add(distance), ..place }
}
