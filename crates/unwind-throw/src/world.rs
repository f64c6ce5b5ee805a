//! The process as the run-time sees it: the capture's memory, and the files once they are loaded.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;

use unwind_core::{Filling, Referent};
use unwind_isa::Endian;
use unwind_stack::{Module, Pointee};
use unwind_walk::Process;

use crate::facts::Facts;
use crate::runtime::Role;

/// The longest name of a type.
const MAX_NAME: u64 = 16 << 10;

pub(crate) struct World<'a> {
    pub process: &'a Process,
    pub facts: Facts,
    /// Bytes in a pointer.
    pub word: u64,
    /// The run-time's functions that have no symbol, by their starts.
    pub deduced: RefCell<BTreeMap<u64, Role>>,
    /// The address and size of all that a link must carry.
    pub reads: RefCell<BTreeSet<(u64, u64)>>,
}

/// What is known of the thing that a pointer leads to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pointed {
    pub address: Option<u64>,
    pub symbol: Option<String>,
}

impl<'a> World<'a> {
    pub fn new(process: &'a Process, carried: &str) -> Self {
        Self {
            process,
            facts: Facts::carried(carried, &process.layout.modules),
            word: process.target().address_size.into(),
            deduced: RefCell::default(),
            reads: RefCell::default(),
        }
    }

    pub fn module_at(&self, address: u64) -> Option<&'a Module> {
        self.process.layout.module_at(address)
    }

    /// `count` words on from `address`, or back.
    pub fn words_on(&self, address: u64, count: i64) -> u64 {
        address.wrapping_add_signed(count.wrapping_mul(self.word as i64))
    }

    /// Looks for something, and forgets what was read unless it is found.
    pub fn attempt<T>(&self, look: impl FnOnce() -> Option<T>) -> Option<T> {
        let before = self.reads.take();
        let found = look();
        let read = self.reads.replace(before);
        if found.is_some() {
            self.reads.borrow_mut().extend(read);
        }
        found
    }

    /// Bytes that only the capture can hold, such as those of the heap.
    pub fn captured(&self, address: u64, size: u64) -> Option<Vec<u8>> {
        let bytes = self.process.capture.memory.bytes(address, size)?;
        self.reads.borrow_mut().insert((address, size));
        Some(bytes)
    }

    pub fn word_at(&self, address: u64) -> Option<u64> {
        let target = self.process.target();
        self.reads.borrow_mut().insert((address, self.word));

        let memory = &self.process.capture.memory;
        memory.integer(address, target.address_size, target.endian).or_else(|| {
            self.note_original(address);
            match self.process.layout.pointer(address) {
                Pointee::Address(value) => Some(value & target.address_mask()),
                Pointee::Missing { .. } | Pointee::Unknown => None,
            }
        })
    }

    /// A program may hold a copy of a library's object, and a link then needs the original.
    fn note_original(&self, address: u64) -> Option<()> {
        let module = self.module_at(address)?;
        let at = module.to_file(address);
        let fixup = module.image()?.fixups(at..at.saturating_add(1)).pop()?;
        let Filling::Copied(name) = fixup.filling else { return None };

        let mut others = self.process.layout.modules.iter().filter(|it| !std::ptr::eq(*it, module));
        let original =
            others.find_map(|other| Some(other.to_runtime(other.image()?.export(&name)?)))?;
        let word = original.wrapping_add(at - fixup.at);
        self.reads.borrow_mut().extend([(original, 0), (word, self.word)]);
        Some(())
    }

    /// Item `index` of the 32-bit integers that start at an aligned address.
    pub fn int_at(&self, address: u64, index: u64) -> Option<u32> {
        let (offset, spare) = (4 * index, self.word - 4);
        let word = self.word_at(address.wrapping_add(offset - offset % self.word))?;
        let shift = match self.process.target().endian {
            Endian::Little => offset % self.word,
            Endian::Big => spare - offset % self.word,
        };
        Some((word >> (8 * shift)) as u32)
    }

    /// The pointer at `slot`. A relocation may name what it leads to, though that file is missing.
    pub fn pointer_at(&self, slot: u64) -> Pointed {
        let address = self.word_at(slot);
        let bound = || {
            let module = self.module_at(slot)?;
            let (image, at) = (module.image()?, module.to_file(slot));
            match image.fixups(at..at.saturating_add(1)).pop().map(|fixup| fixup.filling) {
                Some(Filling::Symbol { name, .. }) => Some(name),
                None if image.is_excerpt && address.is_none() => image.pointee_name(at),
                _ => None,
            }
        };
        Pointed { address, symbol: bound().or_else(|| self.symbol_at(address?)) }
    }

    pub fn follow(&self, module: &Module, referent: Referent) -> Pointed {
        match referent {
            Referent::At(address) => self.pointed(module.to_runtime(address)),
            Referent::Through(slot) => self.pointer_at(module.to_runtime(slot)),
        }
    }

    pub fn pointed(&self, address: u64) -> Pointed {
        Pointed { address: Some(address), symbol: self.symbol_at(address) }
    }

    /// Without any version.
    pub fn symbol_at(&self, address: u64) -> Option<String> {
        let (program, at) = self.process.program_at(address)?;
        let symbols = &program.image.symbols;
        let name = symbols.name(symbols.at(at).first()?);
        name.split('@').next().map(str::to_owned)
    }

    pub fn string_at(&self, address: u64) -> Option<String> {
        let in_file = || {
            let (program, at) = self.process.program_at(address)?;
            let read = |size| program.image.read(at, size).ok().filter(|bytes| bytes.contains(&0));
            read(128).or_else(|| read(MAX_NAME)).filter(|bytes| bytes[0] != 0)
        };
        let in_memory = || {
            let memory = &self.process.capture.memory;
            let known = memory.range_around(address)?.end - address;
            memory.bytes(address, known.min(MAX_NAME))
        };

        let bytes = in_file().or_else(in_memory)?;
        let text = CStr::from_bytes_until_nul(&bytes).ok()?.to_str().ok()?;
        self.reads.borrow_mut().insert((address, text.len() as u64 + 1));
        Some(text.to_owned())
    }
}
