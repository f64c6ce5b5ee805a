//! One stopped thread: its registers, the memory that is known, and what was loaded where.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use unwind_core::Source;
use unwind_isa::Target;
use unwind_protocol::Register;
use unwind_protocol::scenario::{Edits, MachineState, MappedModule};

use crate::mappings::Mapping;
use crate::{Memory, StackError};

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
}

impl Registers {
    pub(crate) fn set_arm_status(&mut self, cpsr: u64) {
        self.thumb = Some(cpsr & 0x20 != 0);
    }
}

/// What a source says about the address space, besides its list of modules.
#[derive(Clone, Default)]
pub(crate) struct Hints {
    /// In order of address.
    pub regions: Vec<Region>,
    pub mappings: Vec<Mapping>,
    pub auxv: Auxv,
    pub annotations: Vec<Annotation>,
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
pub struct Snapshot {
    pub target: Target,
    /// The chosen thread's, with any edits applied.
    pub registers: Registers,
    pub memory: Memory,
    /// The ELF files that the source says were loaded.
    pub modules: Vec<MappedModule>,
    /// The bits of a signed return address that hold its authentication code.
    pub pac_mask: Option<u64>,
    /// A core file's threads, the one that stopped the program first. Otherwise empty.
    pub threads: Vec<Thread>,
    /// The id of the chosen one of `threads`.
    pub thread: Option<u32>,
    /// The edits that have been applied.
    pub edits: Edits,
    pub notes: Vec<Note>,
    pub(crate) hints: Arc<Hints>,
}

/// The target of a spelled-out state. The program's own also knows its byte order and ABI.
pub fn target_of(state: &MachineState, program: Option<Target>) -> Result<Target, StackError> {
    match (state.target, program) {
        (Some(name), Some(program)) if program.name() == Some(name) => Ok(program),
        (name, _) => name.map(Target::from).or(program).ok_or(StackError::TargetUnknown),
    }
}

/// A file whose bytes are the memory from `base` on.
pub fn read_raw(source: Arc<dyn Source>, base: u64, target: Target) -> Snapshot {
    let mut snapshot = Snapshot::new(target);
    let size = source.len();
    snapshot.memory.map(base, source, 0, size);
    snapshot.notes.push(Note::understood(format!("{size} bytes of memory at {base:#x}")));
    snapshot
}

impl Snapshot {
    /// A snapshot in which everything is unknown.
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

    pub fn from_state(state: &MachineState, target: Target) -> Self {
        let mut snapshot = Self::new(target);
        for (&register, &value) in &state.registers {
            snapshot.set_register(register, value);
        }
        snapshot.registers.pc = state.pc.or(snapshot.registers.pc);
        for block in &state.memory {
            snapshot.memory.insert(block.address, block.bytes.clone());
        }
        snapshot.modules = state.modules.clone();
        snapshot.pac_mask = state.pac_mask;
        snapshot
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
        let mut snapshot = self.clone();
        for (&register, &value) in &edits.registers {
            snapshot.set_register(register, value);
        }
        snapshot.registers.pc = edits.pc.or(snapshot.registers.pc);
        for (&address, &value) in &edits.words {
            let mut bytes = vec![0; usize::from(self.target.address_size)];
            self.target.endian.write(value, &mut bytes);
            snapshot.memory.edit(address, bytes);
        }
        snapshot.edits = edits.clone();
        snapshot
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
