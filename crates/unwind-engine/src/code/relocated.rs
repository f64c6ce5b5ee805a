//! What an instruction of a relocatable file will refer to once it is linked.
//!
//! Source: each target's ELF psABI. An addend is not the offset from the symbol: it also makes up
//! for the distance between the patched field and the address that the CPU counts from.

use unwind_core::{Image, Relocation};
use unwind_isa::Cpu;
use unwind_isa::text::{Flow, State, Step};
use unwind_protocol::Address;

/// These name the `auipc` that they go with, not the symbol.
const RISCV_PCREL_LO12: [u32; 2] = [24, 25];

pub(super) struct Relocated {
    /// Empty for a section's symbol.
    pub symbol: String,
    /// The distance from the symbol.
    pub offset: i64,
    /// The symbol plus the offset, if this file defines the symbol.
    pub address: Option<Address>,
}

impl Relocated {
    pub fn find(image: &Image, address: Address, step: &Step, state: State) -> Option<Self> {
        if !image.is_relocatable() {
            return None;
        }
        let cpu = image.target.cpu;
        let names_something = |relocation: &Relocation| {
            let is_marker = relocation.symbol.is_empty() && relocation.value == Some(Address(0));
            !(is_marker || cpu == Cpu::Riscv64 && RISCV_PCREL_LO12.contains(&relocation.kind))
        };
        let first_in = |range| image.relocations_in(range).into_iter().find(names_something);
        let end = address + step.length as u64;
        let relocation = first_in(address..end).or_else(|| {
            let is_second_half = state.follows_auipc() && step.mentioned().is_some();
            first_in(Address(address.0.wrapping_sub(4))..address).filter(|_| is_second_half)
        })?;
        let offset = match (relocation.addend, step.mentioned(), cpu) {
            (Some(addend), Some(_), Cpu::X86_64) => {
                addend.wrapping_add((end - relocation.at) as i64)
            }
            (Some(addend), Some(_), Cpu::S390x) => {
                addend.wrapping_sub((relocation.at - address) as i64)
            }
            (Some(addend), ..) => addend,
            // The addend is in the instruction, so it is in the destination as decoded.
            (None, ..) => {
                step.flow.destination().map_or(0, |to| (to - relocation.at) as i32 as i64)
            }
        };
        let thumb_bit = u64::from(cpu == Cpu::Arm && step.flow != Flow::Next);
        let address = relocation.value.map(|value| Address(value.0 & !thumb_bit) + offset as u64);
        let is_call = image.target.has_function_descriptors() && step.flow != Flow::Next;
        let descriptor = address.filter(|&address| is_call && !image.is_code(address));
        let address = descriptor.and_then(|descriptor| image.pointer_at(descriptor)).or(address);
        Some(Self { symbol: relocation.symbol, offset, address })
    }
}

/// The step's flow, with the destination that the linker will give it.
pub(super) fn flow(step: &Step, relocated: Option<&Relocated>) -> Flow {
    match (step.flow, relocated) {
        (Flow::Call(Some(_)), Some(to)) => Flow::Call(to.address),
        (Flow::Jump(Some(_)), Some(to)) => Flow::Jump(to.address),
        (Flow::Branch(Some(_)), Some(to)) => Flow::Branch(to.address),
        (flow, _) => flow,
    }
}
