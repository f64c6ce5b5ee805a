//! A stack and its edits, as version 1 stores them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use unwind_protocol::scenario::{
    Edits, MachineState, MappedModule, MemoryBlock, Method, Scenario, StackSource,
};
use unwind_protocol::{Address, Register, TargetName};

#[derive(Serialize, Deserialize)]
pub(super) struct Stack {
    source: Source,
    edited_pc: Option<u64>,
    edited_registers: Vec<(u16, u64)>,
    edited_words: Vec<(u64, u64)>,
    load_addresses: Vec<(String, u64)>,
    method: String,
    watches: Vec<String>,
}

#[derive(Serialize, Deserialize)]
enum Source {
    Example { callers: Vec<u64>, built: Option<Machine> },
    Text(String),
    Machine(Machine),
}

#[derive(Default, Serialize, Deserialize)]
struct Machine {
    target: Option<String>,
    pc: Option<u64>,
    registers: Vec<(u16, u64)>,
    memory: Vec<(u64, Vec<u8>)>,
    modules: Vec<Module>,
    pac_mask: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Module {
    name: String,
    start: u64,
    end: Option<u64>,
    build_id: Option<Vec<u8>>,
}

fn freeze_registers(registers: &BTreeMap<Register, u64>) -> Vec<(u16, u64)> {
    registers.iter().map(|(register, &value)| (register.0, value)).collect()
}

fn thaw_registers(registers: Vec<(u16, u64)>) -> BTreeMap<Register, u64> {
    registers.into_iter().map(|(number, value)| (Register(number), value)).collect()
}

impl Stack {
    pub fn freeze(stack: &crate::Stack) -> Self {
        let Scenario { source, edits, load_addresses, method, watches, .. } =
            stack.scenario.clone();
        let source = match source {
            StackSource::Example { callers } => Source::Example {
                callers: callers.iter().map(|caller| caller.0).collect(),
                built: stack.example.clone().map(Machine::freeze),
            },
            StackSource::Text(text) => Source::Text(text),
            StackSource::Explicit(state) => Source::Machine(Machine::freeze(state)),
            // Nothing is known of a file that the link does not hold.
            StackSource::Core { .. } | StackSource::Raw { .. } | StackSource::Sample { .. } => {
                Source::Machine(Machine::default())
            }
        };
        Self {
            source,
            edited_pc: edits.pc,
            edited_registers: freeze_registers(&edits.registers),
            edited_words: edits.words.into_iter().collect(),
            load_addresses: load_addresses.into_iter().collect(),
            method: method.key().to_owned(),
            watches,
        }
    }

    pub fn thaw(self) -> Option<crate::Stack> {
        let (source, example) = match self.source {
            Source::Example { callers, built } => {
                let built = built.map_or(Some(None), |state| state.thaw().map(Some))?;
                (
                    StackSource::Example { callers: callers.into_iter().map(Address).collect() },
                    built,
                )
            }
            Source::Text(text) => (StackSource::Text(text), None),
            Source::Machine(state) => (StackSource::Explicit(state.thaw()?), None),
        };
        let edits = Edits {
            pc: self.edited_pc,
            registers: thaw_registers(self.edited_registers),
            words: self.edited_words.into_iter().collect(),
        };
        let (load_addresses, method) =
            (self.load_addresses.into_iter().collect(), Method::from_key(&self.method)?);
        Some(crate::Stack {
            scenario: Scenario {
                source,
                edits,
                load_addresses,
                method,
                watches: self.watches,
                ..Scenario::default()
            },
            example,
        })
    }
}

impl Machine {
    fn freeze(state: MachineState) -> Self {
        let module = |MappedModule { path, start, end, build_id }| Module {
            name: path,
            start,
            end,
            build_id,
        };
        Self {
            target: state.target.map(|target| target.key().to_owned()),
            pc: state.pc,
            registers: freeze_registers(&state.registers),
            memory: state.memory.into_iter().map(|block| (block.address, block.bytes)).collect(),
            modules: state.modules.into_iter().map(module).collect(),
            pac_mask: state.pac_mask,
        }
    }

    fn thaw(self) -> Option<MachineState> {
        let module = |Module { name, start, end, build_id }| MappedModule {
            path: name,
            start,
            end,
            build_id,
        };
        Some(MachineState {
            target: self.target.map_or(Some(None), |key| TargetName::from_key(&key).map(Some))?,
            pc: self.pc,
            registers: thaw_registers(self.registers),
            memory: self
                .memory
                .into_iter()
                .map(|(address, bytes)| MemoryBlock { address, bytes })
                .collect(),
            modules: self.modules.into_iter().map(module).collect(),
            pac_mask: self.pac_mask,
        })
    }
}
