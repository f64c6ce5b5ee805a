//! Names PLT entries, which have no symbols of their own.
//!
//! An entry jumps through a slot, and the slot's dynamic relocation names the function. Linkers
//! differ in the size and order of entries, so the slot is read from the entry's instructions.

use std::collections::BTreeMap;

use object::elf as consts;
use unwind_isa::code::{Decoder, DecoderState};
use unwind_isa::effects::{Destination, Effect, Flow, Reg, Sum};
use unwind_isa::jump::{self, JumpSource};
use unwind_isa::linking::Plt;
use unwind_protocol::Address;

use super::symbol_table::name_budget;
use crate::image::symbols::{Symbol, SymbolKind, Symbols};
use crate::image::{Image, Section, dynamic, elf};
use crate::problem::Problem;

/// The most that is read of a segment to find the PLT of a file with no section headers.
const HEADERLESS_REACH: u64 = 4 << 20;

/// The most instructions in an entry, up to its jump.
const LONGEST_STUB: usize = 5;

/// An entry and the slot that it jumps through.
struct Stub {
    start: Address,
    size: u64,
    slot: u64,
}

pub(super) fn add_symbols(image: &Image, symbols: &mut Symbols) -> Option<Problem> {
    if let Some(range) = &image.symbols_within {
        let is_near = |it: &&Section| it.address < range.end && range.start < it.end();
        let is_anywhere =
            image.is_headerless || matches!(image.target.arch.linking.plt, Plt::Listed { .. });
        image.sections.iter().filter(is_near).find(|it| is_anywhere || it.is_plt())?;
    }

    let tags = dynamic::tags(image);
    let is_plt_table = |table: &Section| table.name.ends_with("plt");
    let mut names = BTreeMap::new();
    for table in dynamic::relocation_tables(image) {
        if is_plt_table(table) {
            names.extend(slot_names(image, table, 0, true));
        } else if image.section_named(".plt.got").is_some() {
            // These entries share the slots of ordinary relocations, which follow the relative ones.
            let (count, words) = match consts::SectionType(table.kind) {
                consts::SHT_RELA => (consts::DT_RELACOUNT, 3),
                _ => (consts::DT_RELCOUNT, 2),
            };
            let relative = tags.get(&count.0).copied().unwrap_or(0);
            let skip = relative.saturating_mul(words * u64::from(image.target.address_size));
            names.extend(slot_names(image, table, skip, false));
        }
    }
    if names.is_empty() {
        return None;
    }
    let got = tags.get(&consts::DT_PLTGOT.0).copied().unwrap_or(0);
    let stubs = match image.target.arch.linking.plt {
        Plt::Unknown => Vec::new(),
        Plt::Listed { tag, offset, size } => {
            let (has_descriptors, mut next) =
                (image.target.has_function_descriptors(), Address(*tags.get(&tag.0)?) + offset);
            let listed = names.range(got..).enumerate().map(|(index, (&slot, _))| {
                let stub = Stub { start: next, size: size(has_descriptors, index), slot };
                next = next + stub.size;
                stub
            });
            listed.filter(|stub| image.is_code(stub.start)).collect()
        }
        Plt::Stubs { alignment, usual_size, got: register } => {
            let decoder = Decoder::new(image.target)?;
            let got = register.map(|register| (register, got));
            let mut reader =
                StubReader { image, decoder, got, alignment, usual_size, effects: Vec::new() };
            let holders =
                image.sections.iter().filter(|s| s.is_plt() || image.is_headerless && s.is_code());
            holders.flat_map(|section| reader.stubs_in(section)).collect()
        }
    };
    let named = stubs.iter().filter_map(|stub| {
        let name = names.get(&stub.slot)?;
        Some((Symbol::unnamed(stub.start, stub.size, SymbolKind::Plt), name()?))
    });
    let (budget, mut spent) = (name_budget(symbols.text_size() as u64), 0);
    symbols.add_named(named.take_while(|(_, name)| {
        spent += name.len() as u64;
        spent <= budget
    }));
    (spent > budget).then(|| {
        Problem::damage(format!(
            "the PLT entries' names add up to more than the limit of {budget} bytes; the later ones are left out"
        ))
    })
}

/// Each slot's address, with a way to get its entry's name.
fn slot_names<'a>(
    image: &'a Image,
    table: &'a Section,
    skip: u64,
    is_plt_table: bool,
) -> impl Iterator<Item = (u64, impl Fn() -> Option<String> + use<'a>)> + use<'a> {
    let bytes = image.read_section(table, skip, u64::MAX).unwrap_or_default();
    let relocations = elf::relocations(image.target, table.kind, &bytes).into_iter();
    relocations.filter(move |r| is_plt_table || r.symbol != 0).map(move |relocation| {
        let name = move || match (
            dynamic::symbol_name(image, table, relocation.symbol),
            relocation.addend,
        ) {
            (Some(name), _) => Some(format!("{name}@plt")),
            // An indirect function of this file, spelled as objdump spells it.
            (None, Some(resolver)) if relocation.symbol == 0 => {
                Some(format!("*ABS*+{resolver:#x}@plt"))
            }
            (None, _) => (relocation.symbol == 0).then(|| "*ABS*@plt".to_owned()),
        };
        (relocation.offset, name)
    })
}

struct StubReader<'a> {
    image: &'a Image,
    decoder: Decoder,
    /// The register that holds the address of the GOT, and that address.
    got: Option<(Reg, u64)>,
    alignment: usize,
    usual_size: u64,
    effects: Vec<Effect>,
}

impl StubReader<'_> {
    /// Tries every aligned place, as data among the entries would put a sweep out of step.
    fn stubs_in(&mut self, section: &Section) -> Vec<Stub> {
        let reach = if self.image.is_headerless { HEADERLESS_REACH } else { u64::MAX };
        let code = self.image.read_section(section, 0, reach).unwrap_or_default();
        let mut stubs: Vec<Stub> = Vec::new();
        let mut last_jump = None;
        // Backwards, so that an entry starts as late as it can.
        for offset in (0..code.len()).step_by(self.alignment).rev() {
            let (start, rest) = (section.address + offset as u64, &code[offset..]);
            let next = stubs.last().map_or(section.end(), |next| next.start);
            match (self.slot(start, rest), stubs.last_mut()) {
                (Some((jump, slot)), _) if last_jump.replace(jump) != Some(jump) => {
                    stubs.push(Stub { start, size: (next - start).min(self.usual_size), slot });
                }
                (_, Some(stub)) if self.leads_in(start, rest, next) => {
                    (stub.start, stub.size) =
                        (start, (stub.size + (next - start)).min(self.usual_size));
                }
                _ => {}
            }
        }
        stubs
    }

    /// Whether `code` is the landing pad, or the switch from Thumb, of the entry at `stub`.
    fn leads_in(&self, start: Address, code: &[u8], stub: Address) -> bool {
        let decode =
            |is_thumb| self.decoder.decode(start, code, DecoderState::start(is_thumb), None);
        let switch = Flow::Jump(Destination::Computed(Sum {
            base: None,
            index: None,
            scale: 0,
            offset: stub.0 as i64,
        }));
        stub - start == 4 && (decode(false).is_landing_pad || decode(true).flow == switch)
    }

    /// Where `code` jumps through a slot, and that slot, if it runs straight there.
    fn slot(&mut self, start: Address, code: &[u8]) -> Option<(Address, u64)> {
        let (target, mut state, mut offset) = (self.image.target, DecoderState::default(), 0);
        self.effects.clear();
        for _ in 0..LONGEST_STUB {
            let (address, rest) =
                (start + offset as u64, code.get(offset..).filter(|rest| !rest.is_empty())?);
            let decoded = self.decoder.decode(address, rest, state, Some(&mut self.effects));
            if let Flow::Jump(to) | Flow::Call(to) = decoded.flow {
                let known =
                    |register| self.got.filter(|got| got.0 == register).map(|got| got.1 as i64);
                let source = jump::trace(known, self.effects.drain(..), to, target.address_size)?;
                let JumpSource::Slot(slot) = source else { return None };
                return Some((address, slot & target.address_mask()));
            } else if decoded.flow != Flow::Next || !decoded.is_modelled {
                return None;
            }
            (offset, state) = (offset + usize::from(decoded.length), decoded.next);
        }
        None
    }
}
