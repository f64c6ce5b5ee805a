//! The rules that lead from a frame to its caller, and where they come from.
//!
//! Frame pointer chains and signal contexts are written as rows too, so that one step serves
//! every method and every CPU.

use std::ops::Range;

use unwind_core::{Cfa, EntryInfo, Origin, Row, RowKind, Rule};
use unwind_isa::Abi;
use unwind_protocol::{Address, Format, Register};

/// Stands for the PC in a signal context, on CPUs that give it no DWARF number.
pub(crate) const INTERRUPTED_PC: Register = Register(u16::MAX);

#[derive(Clone, Debug)]
pub struct Rules {
    pub basis: Basis,
    pub row: Row,
    /// The column that gives the caller's PC.
    pub return_address: Register,
}

/// Where a frame's rules come from.
#[derive(Clone, Debug)]
pub enum Basis {
    Table(TableEntry),
    FramePointer {
        /// The register that points at the chain's next link.
        register: Register,
        /// The automatic method found no table, and saw that the function keeps the chain.
        is_fallback: bool,
    },
    /// No table describes the function, so its instructions were followed.
    Code {
        /// The parts of the function, as addresses in its file.
        parts: Vec<Range<Address>>,
        is_on_chain: bool,
    },
    /// The instructions in `code` return from a signal handler.
    Trampoline {
        code: Range<u64>,
    },
    /// The PC is where no code can be, so everything is as the call left it.
    FunctionEntry,
    /// The PC is in a PLT stub, for which the linker wrote no entry.
    PltStub {
        code: Range<Address>,
    },
}

#[derive(Clone, Debug)]
pub struct TableEntry {
    /// A position in the layout's list of modules.
    pub module: usize,
    pub bias: u64,
    pub format: Format,
    pub id: unwind_core::EntryId,
    pub range: Range<Address>,
    pub info: EntryInfo,
    /// The entry describes a frame that the function has yet to make, so its row is not used.
    pub is_premature: bool,
}

impl Rules {
    pub fn entry(&self) -> Option<&TableEntry> {
        match &self.basis {
            Basis::Table(entry) => Some(entry),
            _ => None,
        }
    }

    pub fn is_signal(&self) -> bool {
        self.row.kind == RowKind::Signal
    }

    pub(crate) fn is_outermost(&self) -> bool {
        self.row.kind == RowKind::Outermost
            || self.row.rule(self.return_address) == Some(&Rule::Undefined)
    }

    pub(crate) fn ends_at(&self, pc: u64) -> bool {
        self.entry().is_some_and(|entry| entry.range.end.0.wrapping_add(entry.bias) == pc)
    }

    /// Run-time systems mark a switch of stacks as a signal frame too. Only a real one restores
    /// registers that no call preserves.
    pub(crate) fn holds_context(&self, abi: &Abi) -> bool {
        let is_scratch = |&number: &u16| {
            let register = Register(number);
            !abi.is_callee_saved(register)
                && ![abi.stack_pointer, self.return_address].contains(&register)
        };
        let mut scratch = abi.general.iter().copied().filter(is_scratch);
        self.is_signal()
            && (self.entry().is_some_and(|entry| !entry.format.is_dwarf())
                || scratch.any(|number| {
                    self.row.rule(Register(number)).is_some_and(|it| *it != Rule::Undefined)
                }))
    }

    pub fn bias(&self) -> u64 {
        self.entry().map_or(0, |entry| entry.bias)
    }

    /// Whether silence about `register` means that the frame leaves it alone.
    pub fn tracks(&self, register: Register) -> bool {
        match &self.basis {
            Basis::Table(entry) => entry.info.tracks(register),
            Basis::FramePointer { .. } | Basis::Trampoline { .. } => false,
            Basis::Code { .. } | Basis::FunctionEntry | Basis::PltStub { .. } => true,
        }
    }

    /// Rules that follow from the code. They always say where the return address is.
    pub(crate) fn derived(basis: Basis, mut row: Row, abi: &Abi) -> Self {
        if row.get(abi.return_address).is_none() {
            row.set(abi.return_address, Rule::SameValue, Origin::Implied);
        }
        Self { basis, row, return_address: abi.return_address }
    }

    /// Rules that no table holds.
    pub(crate) fn implied(
        basis: Basis,
        cfa: Cfa,
        return_address: Register,
        rules: impl IntoIterator<Item = (Register, Rule)>,
    ) -> Self {
        let mut row = Row { cfa, ..Row::default() };
        rules.into_iter().for_each(|(register, rule)| row.set(register, rule, Origin::Implied));
        Self { basis, row, return_address }
    }
}
