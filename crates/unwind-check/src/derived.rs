//! The rules at one address of code that has no table, as its instructions give them.

use unwind_core::{Origin, Row, Rule, SymbolKind};
use unwind_isa::code::Decoder;
use unwind_isa::effects::Flow;
use unwind_protocol::Address;

use crate::checker::Checker;
use crate::code::{Instruction, Listing};
use crate::machine::{FrameState, Machine, Value, members};

/// How far past an address in the PLT a jump to it is looked for.
const STUB_REACH: u64 = 64;

pub struct DerivedRow {
    pub row: Row,
    /// The frame pointer has been pointed at a frame record, and the CFA is based on it.
    pub is_on_chain: bool,
}

impl Checker<'_> {
    /// With `is_calling`, the instruction that holds `pc` is a call in progress.
    pub fn derive_row(&mut self, pc: Address, is_calling: bool) -> Option<DerivedRow> {
        let function = self.program.function_at(pc)?;
        let analyser = self.analyser.as_mut()?;
        let analysis = analyser.bare(function.start..function.end).ok()?;
        let (_, state) = analysis.states().find(|(instruction, _)| instruction.contains(&pc))?;
        let mut state = state?.clone();
        if is_calling {
            state.call(&analyser.machine, 0);
        }
        row_of(&analyser.machine, &state)
    }

    /// The rules in a linker's stub. Without its effects, they are known only at its start.
    pub fn derive_stub_row(&self, pc: Address) -> Option<Row> {
        let image = &self.program.image;
        let section = image.code_section_at(pc).filter(|section| section.is_plt())?;
        let stub =
            image.symbols.function_at(pc).filter(|(symbol, _)| symbol.kind == SymbolKind::Plt);
        let stub = stub.map(|(symbol, _)| symbol.address);
        let Some(machine) = self.analyser.as_ref().map(|analyser| &analyser.machine) else {
            return image.target.abi().filter(|_| stub == Some(pc)).map(Row::at_entry);
        };
        let range =
            stub.unwrap_or(section.address)..section.end().min(pc.saturating_add(STUB_REACH));
        let listing = Listing::of(image, Decoder::new(image.target)?, range).ok()?;
        let code = &listing.instructions;

        // Each run of instructions is entered as a function is, unless another jumps to it.
        let leaves = |it: &Instruction| matches!(it.flow, Flow::Jump(_) | Flow::Unknown);
        let run_up_to =
            |end: usize| code[..end].iter().rposition(leaves).map_or(0, |at| at + 1)..end;
        let own = run_up_to(code.iter().position(|it| it.address == pc)?);
        let way_in = code.iter().position(|it| it.jump_target() == Some(code[own.start].address));
        let mut state = FrameState::at_entry(machine);
        for index in way_in.map_or(0..0, run_up_to).chain(own) {
            listing.effects(index).iter().for_each(|&effect| state.apply(machine, effect, 0));
        }
        let mut row = row_of(machine, &state)?.row;
        // A stub's copy of a register is no better than the register.
        let is_kept = |reg| state.get(reg) == Value::entry(reg);
        machine
            .registers()
            .filter(|&reg| is_kept(reg))
            .for_each(|reg| row.unset(machine.dwarf(reg)));
        Some(row)
    }
}

fn row_of(machine: &Machine, state: &FrameState) -> Option<DerivedRow> {
    let from_fp = state.cfa_from(machine, machine.fp).filter(|_| state.has_frame_pointer(machine));
    let is_on_chain = from_fp.is_some();
    let mut row = Row { cfa: from_fp.or_else(|| state.true_cfa(machine))?, ..Row::default() };
    for subject in members(machine.preserved | machine.return_address.bit()) {
        let rule = state.true_rule(machine, subject);
        if rule != Rule::SameValue {
            row.set(machine.dwarf(subject), rule, Origin::Implied);
        }
    }
    row.signed = state.has(Value::SIGNED);
    Some(DerivedRow { row, is_on_chain })
}
