//! A stack to unwind, as the user gave and edited it.
//!
//! This is plain state: undo is an earlier copy of it. A bare `u64` address here is one of the
//! running program, with any load bias in it, unlike an [`Address`].

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use crate::format::Method;
use crate::run::Run;
use crate::{Address, Register, TargetName};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scenario {
    pub source: StackSource,
    pub edits: Edits,
    /// Load addresses that the user set, by module name. They win over what the source says.
    pub load_addresses: BTreeMap<String, u64>,
    pub method: Method,
    /// Watch expressions as typed. Each may use the names that earlier ones define.
    pub watches: Vec<String>,
    /// The code runs on from the stack that the rest describes.
    pub run: Option<Run>,
    pub throw: Throwing,
}

/// The exception that is thrown from a stack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Throwing {
    /// The user has asked to follow it.
    pub is_followed: bool,
    /// As typed. If it is empty, the stack's own exception is meant.
    pub type_name: String,
    /// What a link says of files that it holds only parts of.
    pub facts: String,
}

/// Where the registers and memory come from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StackSource {
    /// Built from the table for the selected PC.
    Example {
        /// The callers' return addresses, innermost first. If empty, the engine chooses.
        callers: Vec<Address>,
    },
    /// An open core file or minidump. With no thread id, the thread that stopped the program.
    Core {
        file: String,
        thread: Option<u32>,
    },
    /// What a debugger or a hex dumper printed, exactly as pasted.
    Text(String),
    /// An open file whose bytes are the memory from `base` on. Registers come from the edits.
    Raw {
        file: String,
        base: u64,
    },
    Explicit(MachineState),
    /// One sample of an open `perf.data`, counting from 0.
    Sample {
        file: String,
        number: u32,
    },
}

impl StackSource {
    /// The open file that it needs.
    pub fn file(&self) -> Option<&String> {
        match self {
            Self::Core { file, .. } | Self::Raw { file, .. } | Self::Sample { file, .. } => {
                Some(file)
            }
            Self::Example { .. } | Self::Text(_) | Self::Explicit(_) => None,
        }
    }

    /// The choice of thread, where there is one to make.
    pub fn thread_mut(&mut self) -> Option<&mut Option<u32>> {
        if let Self::Core { thread, .. } = self { Some(thread) } else { None }
    }
}

impl Default for StackSource {
    fn default() -> Self {
        Self::Example { callers: Vec::new() }
    }
}

/// Registers and memory spelled out, needing no other file. What is absent is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MachineState {
    /// If absent, the target of the open ELF file.
    pub target: Option<TargetName>,
    pub pc: Option<u64>,
    pub registers: BTreeMap<Register, u64>,
    /// Where blocks overlap, the later one wins.
    pub memory: Vec<MemoryBlock>,
    pub modules: Vec<MappedModule>,
    /// The bits of a signed return address that hold its authentication code.
    pub pac_mask: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemoryBlock {
    pub address: u64,
    pub bytes: Vec<u8>,
}

/// An ELF file that the program had loaded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MappedModule {
    /// As the source spells it: a path, a file name or `[vdso]`.
    pub path: String,
    /// The load address: where the file's first byte lay.
    pub start: u64,
    pub end: Option<u64>,
    pub build_id: Option<Vec<u8>>,
}

/// The user's changes, laid over the source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edits {
    pub pc: Option<u64>,
    pub registers: BTreeMap<Register, u64>,
    /// Words of the target's address size, by address.
    pub words: BTreeMap<u64, u64>,
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.pc.is_none() && self.registers.is_empty() && self.words.is_empty()
    }
}
