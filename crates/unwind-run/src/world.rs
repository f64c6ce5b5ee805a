//! All that stays the same while code runs.

use std::sync::Arc;

use unwind_core::{Named, Program};
use unwind_isa::exact::Semantics;
use unwind_isa::{Abi, Target};
use unwind_protocol::scenario::Method;
use unwind_protocol::{Address, Register};
use unwind_walk::Process;

use crate::memory::Backdrop;

pub(crate) struct World {
    pub target: Target,
    pub abi: &'static Abi,
    pub semantics: &'static Semantics,
    pub backdrop: Arc<Backdrop>,
    /// The files and where they lie. Its registers and memory are those of the start.
    pub process: Process,
    /// How the tables are walked.
    pub method: Method,
    pub sp: usize,
    /// The cell of the link register, where calls use one.
    pub link: Option<usize>,
    /// The general registers that calls preserve, with their cells.
    pub kept: Vec<(Register, usize)>,
}

impl World {
    pub fn cell(&self, register: Register) -> Option<usize> {
        let other = || self.semantics.other_registers.iter().find(|it| it.0 == register);
        self.abi.reg(register).map(|reg| reg.0.into()).or_else(|| other().map(|it| it.1))
    }

    /// Every register that has a DWARF number and a cell.
    pub fn registers(&self) -> impl Iterator<Item = (Register, usize)> {
        self.abi.tracked().zip(0..).chain(self.semantics.other_registers.iter().copied())
    }

    pub fn word(&self) -> u8 {
        self.target.address_size
    }

    pub fn program_at(&self, address: u64) -> Option<(&Arc<Program>, Address)> {
        let module = self.process.layout.module_at(address)?;
        Some((module.program.as_ref()?, module.to_file(address)))
    }

    pub fn function_start(&self, address: u64) -> Option<u64> {
        let (program, at) = self.program_at(address)?;
        Some(address.wrapping_sub(at - program.function_at(at)?.start))
    }

    fn named(&self, address: u64) -> Option<Named<'_>> {
        self.program_at(address).and_then(|(program, at)| program.name_of(at))
    }

    /// As in `main+0x12`, or else the address.
    pub fn place(&self, address: u64) -> String {
        let named = self.named(address).map(|named| format!("{named:#}"));
        named
            .or_else(|| self.backdrop.import_at(address))
            .unwrap_or_else(|| format!("{address:#x}"))
    }

    /// A call can be a function's last instruction, so the byte before names its return address.
    pub fn return_place(&self, address: u64) -> String {
        match self.named(address.wrapping_sub(1)) {
            Some(named) => format!("{:#}", Named { offset: named.offset + 1, ..named }),
            None => self.place(address),
        }
    }

    pub fn function(&self, address: u64) -> String {
        let name = self.named(address).map(|named| unwind_core::demangle(&named.name).into_owned());
        name.unwrap_or_else(|| format!("the code at {address:#x}"))
    }
}
