//! Code that no table describes, but where the stack is still as the call left it.

use unwind_core::{Cfa, Precision, Rule, SymbolKind};
use unwind_isa::{Abi, Cpu, EntryReturnAddress};

use super::{Basis, Rules, TableEntry};
use crate::{Frame, Process};

/// The rules of a function's first instruction, after `pushed` more bytes.
pub(super) fn rules(basis: Basis, abi: &Abi, pushed: i64) -> Rules {
    let cfa = Cfa::Register { register: abi.stack_pointer, offset: abi.entry_cfa_offset + pushed };
    let rule = match abi.entry_return_address {
        EntryReturnAddress::OnStack(offset) => Rule::Offset(offset),
        EntryReturnAddress::LinkRegister => Rule::SameValue,
    };
    Rules::implied(basis, cfa, abi.return_address, [(abi.return_address, rule)])
}

/// Sets EHABI's row aside at a function's first instruction, unless it is the table on show.
pub(super) fn before_prologue(process: &Process, frame: &Frame, listed: Rules) -> Rules {
    match &listed.basis {
        Basis::Table(entry)
            if entry.info.precision == Precision::FinishedFrame
                && frame.is_interrupted
                && !listed.is_signal()
                && process.preferred.is_none()
                && process.function_start(frame.pc) == Some(frame.pc) =>
        {
            rules(Basis::Table(TableEntry { is_premature: true, ..entry.clone() }), frame.abi, 0)
        }
        _ => listed,
    }
}

/// On AArch64 and RISC-V these hold throughout the PLT, and elsewhere where a stub starts.
pub(super) fn in_plt_stub(process: &Process, abi: &Abi, frame: &Frame) -> Option<Rules> {
    /// `stp x16, x30, [sp, #-16]!`, in the 32 bytes that the lazy stubs share.
    const AARCH64_PUSH: u64 = 0xa9bf_7bf0;
    let (program, pc) = process.program_at(frame.pc).filter(|_| frame.is_interrupted)?;
    let image = &program.image;
    let plt = image.code_section_at(pc).filter(|section| section.is_plt())?;
    let pushed = match image.target.cpu {
        Cpu::Aarch64 => {
            let offset = pc - plt.address;
            let is_push = |at| image.read_uint(plt.address + at, 4) == Some(AARCH64_PUSH);
            if offset < 32 && (0..offset).step_by(4).any(is_push) { 16 } else { 0 }
        }
        Cpu::Riscv64 => 0,
        _ if image.symbols.at(pc).iter().any(|symbol| symbol.kind == SymbolKind::Plt) => 0,
        _ => return None,
    };
    Some(rules(Basis::PltStub, abi, pushed))
}
