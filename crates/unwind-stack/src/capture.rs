//! A stopped program: its threads, the memory that is known, and what was loaded where.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use unwind_core::Input;
use unwind_isa::Target;
use unwind_protocol::Register;
use unwind_protocol::scenario::{Edits, MachineState, MappedModule};

use crate::listed::Listed;
use crate::mappings::Mapping;
use crate::text::clean::Line;
use crate::{Memory, StackError};

pub(crate) type BinaryReader = fn(&Input) -> Result<Capture, StackError>;

/// A kind of dump: how to know one, and how to fill in a capture from it.
pub(crate) enum Dump {
    /// It is known by its first bytes.
    Binary { recognises: fn(&[u8]) -> bool, read: BinaryReader },
    /// It is read for the target of an open program, if there is one.
    Text {
        recognises: fn(&[Line]) -> bool,
        read: fn(&[Line], Option<Target>) -> Result<Capture, StackError>,
    },
}

/// What is absent is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    /// Kept apart from `values`, because not every CPU has a DWARF number for it.
    pub pc: Option<u64>,
    /// A vector register is present as its low 64 bits.
    pub values: BTreeMap<Register, u64>,
    /// Bits 64 to 127 of the vector registers.
    pub upper_halves: BTreeMap<Register, u64>,
    /// Whether an ARM CPU was running Thumb code.
    pub thumb: Option<bool>,
    /// The PC is that after the instruction which raised a signal.
    pub is_late: bool,
}

impl Registers {
    pub(crate) fn set_thumb_status(&mut self, status: u64) {
        self.thumb = Some(status & 0x20 != 0);
    }
}

/// What a source says about the address space, besides its list of modules.
#[derive(Clone, Default)]
pub(crate) struct Hints {
    /// In order of address.
    pub regions: Vec<Region>,
    pub mappings: Vec<Mapping>,
    pub modules_from: ModulesFrom,
    /// The frames that another unwinder found, innermost first.
    pub listed: Vec<Listed>,
    /// The path of the executable, where only that is known of it.
    pub program: Option<String>,
    /// It is one of many processes, so a file that it lacks may be another's.
    pub has_siblings: bool,
    pub auxv: Auxv,
    pub annotations: Vec<Annotation>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum ModulesFrom {
    /// The mappings if there are any, and else a scenario.
    #[default]
    Mappings,
    ImageList,
    Dump,
}

#[derive(Clone)]
pub(crate) struct Region {
    pub range: Range<u64>,
    pub is_executable: bool,
}

/// The addresses in the auxiliary vector.
#[derive(Clone, Default)]
pub(crate) struct Auxv {
    pub program_headers: Option<u64>,
    pub interpreter: Option<u64>,
    pub entry: Option<u64>,
    pub program_path: Option<u64>,
    pub vdso: Option<u64>,
}

/// A debugger's remark that an address lies in a symbol, as in `0x401138 <main+18>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Annotation {
    pub address: u64,
    pub symbol: String,
    /// A backtrace names the function but gives no offset.
    pub offset: Option<u64>,
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thread {
    pub id: u32,
    /// The signal that stopped it, such as `SIGSEGV`.
    pub signal: Option<String>,
    pub registers: Registers,
}

/// Something to tell the user about how a source was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// Whether something was left out or looks wrong. Other notes say what was understood.
    pub is_warning: bool,
    /// The line of pasted text that it is about, from 1. The message names it too.
    pub line: Option<usize>,
    pub message: String,
}

impl Note {
    pub fn understood(message: impl Into<String>) -> Self {
        Self { is_warning: false, line: None, message: message.into() }
    }

    pub(crate) fn at_line(line: usize, message: impl std::fmt::Display) -> Self {
        Self { is_warning: true, line: Some(line), message: format!("line {line}: {message}") }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { is_warning: true, line: None, message: message.into() }
    }
}

#[derive(Clone)]
pub struct Capture {
    pub target: Target,
    /// The chosen thread's, with any edits applied.
    pub registers: Registers,
    pub memory: Memory,
    /// The ELF files that the source says were loaded.
    pub modules: Vec<MappedModule>,
    /// The bits of a signed return address that hold its authentication code.
    pub pac_mask: Option<u64>,
    /// A dump's threads, the one that stopped the program first. Otherwise empty.
    pub threads: Vec<Thread>,
    /// The id of the chosen one of `threads`.
    pub thread: Option<u32>,
    /// The edits that have been applied.
    pub edits: Edits,
    pub notes: Vec<Note>,
    pub(crate) hints: Arc<Hints>,
}

impl Capture {
    /// A capture in which everything is unknown.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            registers: Registers::default(),
            memory: Memory::default(),
            modules: Vec::new(),
            pac_mask: None,
            threads: Vec::new(),
            thread: None,
            edits: Edits::default(),
            notes: Vec::new(),
            hints: Arc::default(),
        }
    }

    pub(crate) fn from_state(state: &MachineState, target: Target) -> Self {
        let mut capture = Self::new(target);
        for (&register, &value) in &state.registers {
            capture.set_register(register, value);
        }
        capture.registers.pc = state.pc.or(capture.registers.pc);
        for block in &state.memory {
            capture.memory.insert(block.address, block.bytes.clone());
        }
        capture.modules = state.modules.clone();
        capture.pac_mask = state.pac_mask;
        capture
    }

    /// A copy with the registers of that thread, or else of the first.
    pub fn with_thread(&self, id: Option<u32>) -> Result<Self, StackError> {
        let chosen = self.threads.iter().find(|thread| id.is_none_or(|id| id == thread.id));
        match (chosen, id) {
            (Some(thread), _) => {
                let registers = thread.registers.clone();
                Ok(Self { registers, thread: Some(thread.id), ..self.clone() })
            }
            (None, None) => Ok(self.clone()),
            (None, Some(wanted)) => {
                let ids: Vec<_> = self.threads.iter().map(|thread| thread.id.to_string()).collect();
                Err(StackError::NoSuchThread { wanted, present: ids.join(", ") })
            }
        }
    }

    /// Takes a list of what was mapped where, and finds the modules in it.
    pub(crate) fn set_mappings(&mut self, mut mappings: Vec<Mapping>) {
        mappings.sort_by_key(|mapping| mapping.range.start);
        self.modules = crate::mappings::modules(&mappings);
        let region = |it: &Mapping| {
            Some(Region { range: it.range.clone(), is_executable: it.is_executable? })
        };
        let hints = self.hints_mut();
        hints.regions = mappings.iter().filter_map(region).collect();
        hints.mappings = mappings;
    }

    pub(crate) fn hints_mut(&mut self) -> &mut Hints {
        Arc::make_mut(&mut self.hints)
    }

    pub(crate) fn region_at(&self, address: u64) -> Option<&Region> {
        let regions = &self.hints.regions;
        let before = regions.partition_point(|region| region.range.start <= address);
        regions[..before].last().filter(|region| region.range.contains(&address))
    }

    /// Whether the program could run code at `address`, if the source says.
    pub fn is_executable(&self, address: u64) -> Option<bool> {
        self.region_at(address).map(|region| region.is_executable)
    }

    /// A copy with the user's edits laid over it.
    #[must_use]
    pub fn edited(&self, edits: &Edits) -> Self {
        let mut capture = self.clone();
        for (&register, &value) in &edits.registers {
            capture.set_register(register, value);
        }
        capture.registers.pc = edits.pc.or(capture.registers.pc);
        capture.registers.is_late &= capture.registers.pc == self.registers.pc;
        for (&address, &value) in &edits.words {
            let mut bytes = vec![0; usize::from(self.target.address_size)];
            self.target.endian.write(value, &mut bytes);
            capture.memory.edit(address, bytes);
        }
        capture.edits = edits.clone();
        capture
    }

    /// A register's value. The DWARF number of the program counter, if any, reads as the PC.
    pub fn register(&self, register: Register) -> Option<u64> {
        if self.is_pc(register) {
            return self.registers.pc;
        }
        self.registers.values.get(&register).copied()
    }

    pub fn set_register(&mut self, register: Register, value: u64) {
        if self.is_pc(register) {
            self.registers.pc = Some(value);
        } else {
            self.registers.values.insert(register, value);
        }
    }

    fn is_pc(&self, register: Register) -> bool {
        self.target.abi().is_some_and(|abi| abi.program_counter == Some(register))
    }

    /// The word of the target's address size at `address`.
    pub fn word(&self, address: u64) -> Option<u64> {
        self.memory.integer(address, self.target.address_size, self.target.endian)
    }
}
