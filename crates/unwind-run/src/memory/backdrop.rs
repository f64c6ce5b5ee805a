//! What memory holds before a run writes to it: the stack's own, and the files as they are loaded.
//!
//! A symbol that no open file defines gets a made-up address, at which nothing is known.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use object::elf;
use unwind_core::{Filling, Fixup, Image, SymbolKind};
use unwind_isa::Target;
use unwind_protocol::Address;
use unwind_stack::{Layout, Module, Pointee};

use super::page::{Access, PAGE, Page};
use crate::cause::{Cause, Causes};
use crate::signal::TRAMPOLINE;

/// Near enough to any file's own addresses for a 32-bit distance.
const MADE_UP: Range<u64> = 0x7000_0000..0x7800_0000;
const GUARD: &str = "__stack_chk_guard";
const NULL_PAGE: u64 = 4096;
/// The stack protector's word in a made-up thread.
pub(crate) const CANARY: u64 = 0x5afe_c0de_ca9a_7100;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum MadeUp {
    Import(String),
    /// A slot of the GOT that a linker would make, with what it holds.
    Slot(u64),
}

#[derive(Default)]
struct Notes {
    causes: Causes,
    made_up: BTreeMap<u64, MadeUp>,
    read: BTreeSet<u64>,
}

pub(crate) struct Backdrop {
    pub target: Target,
    pub layout: Layout,
    given: unwind_stack::Memory,
    /// No code has run yet, so variables are as their files have them.
    pub is_fresh: bool,
    /// A pointer near 0 is a mistake, and not one of an example's made-up numbers.
    guards_null: bool,
    notes: Mutex<Notes>,
}

impl Backdrop {
    pub fn new(process: &unwind_walk::Process, is_fresh: bool, guards_null: bool) -> Self {
        let (layout, given) = (process.layout.clone(), process.capture.memory.clone());
        Self {
            target: process.target(),
            layout,
            given,
            is_fresh,
            guards_null,
            notes: Mutex::default(),
        }
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn blame(&self, cause: Cause) -> u32 {
        self.notes().causes.number(cause)
    }

    pub fn cause(&self, why: u32) -> Option<Cause> {
        self.notes().causes.get(why).cloned()
    }

    pub fn pages_read(&self) -> Vec<u64> {
        self.notes().read.iter().copied().collect()
    }

    /// The same thing gets the same address in every run, so that links can hold it.
    pub(super) fn make_up(&self, thing: MadeUp) -> u64 {
        let name = match &thing {
            MadeUp::Import(name) => name.clone(),
            MadeUp::Slot(value) => value.to_string(),
        };
        let count = (MADE_UP.end - MADE_UP.start) / PAGE;
        let first = name.bytes().fold(0, |hash: u64, byte| (hash * 131 + u64::from(byte)) % count);
        let made_up = &mut self.notes().made_up;
        let mut addresses = (first..).map(|number| MADE_UP.start + number % count * PAGE);
        let address = addresses.find(|it| made_up.get(it).is_none_or(|old| *old == thing));
        let address = address.unwrap_or(MADE_UP.start);
        made_up.insert(address, thing);
        address
    }

    pub fn import(&self, name: &str) -> u64 {
        self.make_up(MadeUp::Import(name.to_owned()))
    }

    /// Whether `page` may be part of a variable that no open file defines.
    pub fn is_imported_variable(&self, page: u64) -> bool {
        let is_constant = |it: &MadeUp| match it {
            MadeUp::Import(name) => name == GUARD || name == TRAMPOLINE,
            MadeUp::Slot(_) => true,
        };
        MADE_UP.contains(&page)
            && self.layout.module_at(page).is_none()
            && !self.notes().made_up.get(&page).is_some_and(is_constant)
    }

    /// An object's data points at its undefined symbols too close together for them to hold values.
    fn is_among_undefined(&self, page: u64) -> bool {
        let objects = self.layout.modules.iter().filter_map(Module::image);
        objects.filter(|image| image.is_relocatable()).any(|image| {
            let loaded = image.sections().iter().filter(|it| it.is_loaded());
            loaded.map(|it| it.address.0).min().is_some_and(|first| page + PAGE <= first)
        })
    }

    /// Whether the stack is an example's, whose outermost function returns to 0.
    pub fn is_example(&self) -> bool {
        !self.guards_null
    }

    /// The name of the function at `address`, if no open file has its code.
    pub fn import_at(&self, address: u64) -> Option<String> {
        if let Some(MadeUp::Import(name)) = self.notes().made_up.get(&address) {
            return Some(name.clone());
        }
        if let Some(module) = self.layout.module_at(address) {
            return module.program.is_none().then(|| format!("a function of {}", module.name));
        }
        let objects = self.layout.modules.iter().filter_map(Module::image);
        objects.filter(|image| image.is_relocatable()).find_map(|image| {
            let symbol = image.symbols.at(Address(address)).first()?;
            (symbol.kind == SymbolKind::External).then(|| image.symbols.name(symbol).into_owned())
        })
    }

    pub(super) fn bytes_of(&self, value: u64) -> Vec<u8> {
        let mut bytes = vec![0; self.target.address_size.into()];
        self.target.endian.write(value, &mut bytes);
        bytes
    }

    pub(super) fn page(&self, start: u64) -> Page {
        self.notes().read.insert(start);
        let made_up = self.notes().made_up.get(&start).cloned();
        let mut page = Page::unknown(self.blame(match &made_up {
            Some(MadeUp::Import(name)) => Cause::Linked(name.clone()),
            _ => Cause::Unwritten(start),
        }));
        match made_up {
            Some(MadeUp::Slot(value)) => page.fill(start, start, &self.bytes_of(value)),
            Some(MadeUp::Import(name)) if self.is_fresh && name == GUARD => {
                page.fill(start, start, &self.bytes_of(CANARY));
            }
            _ => {}
        }
        if start < NULL_PAGE && self.guards_null {
            page.access = Access::None;
        } else if start < MADE_UP.start && self.is_among_undefined(start) {
            page.access = Access::Forgetful;
        }

        let addresses = start..start.saturating_add(PAGE);
        let overlaps = |it: &&Module| it.range.start < addresses.end && start < it.range.end;
        let modules = self.layout.modules.iter().filter(overlaps);
        let modules = Vec::from_iter(modules.filter_map(|module| Some((module, module.image()?))));
        modules.iter().for_each(|(module, image)| self.fill_from(module, image, start, &mut page));
        for known in self.given.ranges_within(addresses) {
            let bytes = self.given.bytes(known.start, known.end - known.start);
            page.fill(start, known.start, &bytes.unwrap_or_default());
        }
        modules.iter().for_each(|(module, image)| self.bind(module, image, start, &mut page));
        page
    }

    fn fill_from(&self, module: &Module, image: &Image, start: u64, page: &mut Page) {
        let own = module.to_file(start)..module.to_file(start).saturating_add(PAGE);
        let is_template = |flags| flags & elf::SHF_TLS.0 != 0;
        let sections =
            image.sections().iter().filter(|it| it.is_loaded() && !is_template(it.flags));
        let sections =
            Vec::from_iter(sections.filter(|it| it.address < own.end && own.start < it.end()));
        if sections.is_empty() {
            return;
        }
        let is_writable = sections.iter().any(|it| it.flags & elf::SHF_WRITE.0 != 0);
        page.access = if is_writable { Access::Any } else { Access::ReadOnly };

        for section in sections.into_iter().filter(|it| self.is_fresh || !it.is_variable()) {
            let (first, end) = (own.start.max(section.address), own.end.min(section.end()));
            let (address, size) = (module.to_runtime(first), end - first);
            if section.is_code() {
                let code = self.code(module, first, size);
                page.fill(start, address, &code.bytes);
                for at in code.unlinked.into_iter().map(|at| module.to_runtime(at)) {
                    page.forget(
                        start,
                        at..at.saturating_add(4),
                        self.blame(Cause::Instruction(at)),
                    );
                }
            } else if section.kind == elf::SHT_NOBITS.0 && !image.is_debug_file() {
                page.fill(start, address, &vec![0; size as usize]);
            } else if !image.is_relocatable() || image.data(section).faults.is_empty() {
                page.fill(start, address, &image.read(first, size).unwrap_or_default());
            }
        }
    }

    /// A core knows best what a slot holds, unless that still leads to the lazy resolver.
    fn bind(&self, module: &Module, image: &Image, start: u64, page: &mut Page) {
        let own = module.to_file(start)..module.to_file(start).saturating_add(PAGE);
        let (word, endian) = (self.target.address_size, self.target.endian);
        let is_lazy = |to: u64| image.section_at(module.to_file(to)).is_some_and(|it| it.is_plt());
        for Fixup { at, size, filling } in image.fixups(own) {
            let address = module.to_runtime(at);
            let is_stale =
                !self.is_fresh && image.section_at(at).is_some_and(|it| it.is_variable());
            if is_stale || self.given.integer(address, word, endian).is_some_and(|to| !is_lazy(to))
            {
                continue;
            }
            let name = match &filling {
                Filling::Symbol { name, .. } | Filling::Copied(name) => name.clone(),
                &Filling::Picked(picker) => {
                    image.name_at(picker).unwrap_or("an indirect function".into())
                }
                Filling::Own(_) | Filling::Unknown => String::new(),
            };
            let is_picked = matches!(filling, Filling::Picked(_));
            let words = match self.layout.bind(module, filling) {
                Pointee::Address(to) if size > word.into() => {
                    let parts = [to, to.wrapping_add(8)];
                    self.notes().read.extend(parts.map(|part| part - part % PAGE));
                    parts.map(|part| self.layout.pointer(part)).to_vec()
                }
                Pointee::Missing { name, addend } => {
                    vec![Pointee::Address(self.import(&name).wrapping_add_signed(addend))]
                }
                Pointee::Unknown if is_picked => vec![Pointee::Address(self.import(&name))],
                other => vec![other],
            };
            page.forget(
                start,
                address..address.saturating_add(size),
                self.blame(Cause::Linked(name.clone())),
            );
            if name == GUARD && words == [Pointee::Unknown] {
                page.fill(start, address, &self.bytes_of(CANARY));
            }
            for (pointee, offset) in words.into_iter().zip([0, 8]) {
                if let Pointee::Address(value) = pointee {
                    page.fill(start, address.wrapping_add(offset), &self.bytes_of(value));
                }
            }
        }
    }
}
