//! The rules at one address of code that has no table, as its instructions give them.

use std::ops::Range;

use unwind_core::code::call_targets;
use unwind_core::{Row, Rule, Symbol, SymbolKind};
use unwind_isa::FrameRecord;
use unwind_isa::code::Decoder;
use unwind_isa::effects::Flow;
use unwind_protocol::Address;

use crate::checker::Checker;
use crate::code::{Instruction, Listing};
use crate::machine::{FrameState, Machine, Value};

/// How far past an address in the PLT a jump to it is looked for.
const STUB_REACH: u64 = 64;

/// How far from an address in stripped code its function may start or end.
const STRIPPED_REACH: u64 = 32 << 10;
/// How many of the called addresses before it are tried as that start.
const STARTS_TRIED: usize = 4;

/// What a function's instructions show about one address in it.
pub struct Derived {
    /// `None` if no path is known to lead there, or the return address cannot be found from there.
    pub row: Option<Row>,
    /// The frame pointer has been pointed at a frame record, and the CFA is based on it.
    pub is_on_chain: bool,
    /// The frame record that the function makes, there or elsewhere.
    pub record: Option<FrameRecord>,
    /// What was followed. The function is entered at the first part.
    pub code: Vec<Range<Address>>,
    /// No symbol says that a function starts there, only what looks like a call.
    pub is_stripped: bool,
}

impl Checker<'_> {
    /// With `is_calling`, the instruction that holds `pc` is a call in progress.
    pub fn derive_at(&mut self, pc: Address, is_calling: bool) -> Option<Derived> {
        let program = self.program;
        self.analyser.as_ref()?;
        if let Some((symbol, end)) = program.image.symbols.function_at(pc) {
            let parts =
                self.owner_of_cold_part(symbol)?.into_iter().chain(Some(symbol.address..end));
            let derived = self.derive_in(parts.collect(), pc, is_calling)?;
            // A symbol with no size takes in whatever was stripped after it.
            if derived.row.is_some() || symbol.size != 0 {
                return Some(derived);
            }
        }
        let (functions, section) = (program.functions(), program.image.code_section_at(pc)?);
        let (before, after) = functions.split_at(functions.partition_point(|it| it.start <= pc));
        let floor = before.last().map_or(section.address, |function| function.start + 1);
        let floor = floor.max(Address(pc.0.saturating_sub(STRIPPED_REACH)));
        let end = after.first().map_or(section.end(), |function| function.start);
        let end = end.min(section.end()).min(pc.saturating_add(STRIPPED_REACH));
        let called = call_targets(&program.image, floor..pc + 1).into_iter().take(STARTS_TRIED);
        // A link holds just the function, and seldom a call of it.
        let carried = program.image.piece_around(pc);
        called.map(|start| start..end).chain(carried).find_map(|code| {
            let derived = self.derive_in(vec![code], pc, is_calling)?;
            derived.row.is_some().then_some(Derived { is_stripped: true, ..derived })
        })
    }

    /// A cold part starts inside its function's frame, so it is `None` if that is not found.
    fn owner_of_cold_part(&self, symbol: &Symbol) -> Option<Option<Range<Address>>> {
        let symbols = &self.program.image.symbols;
        let name = symbols.name(symbol);
        let Some((owner, _)) = name.split_once(".cold") else { return Some(None) };
        let mut namesakes = symbols.named(owner).filter_map(|it| symbols.function_at(it.address));
        let (owner, end) = namesakes.next()?;
        namesakes.next().is_none().then_some(Some(owner.address..end))
    }

    fn derive_in(
        &mut self,
        code: Vec<Range<Address>>,
        pc: Address,
        is_calling: bool,
    ) -> Option<Derived> {
        let analyser = self.analyser.as_mut()?;
        let (analysis, machine) = (analyser.bare_parts(&code).ok()?, &analyser.machine);
        let found = analysis.states().find(|(instruction, _)| instruction.contains(&pc));
        let mut state = found.and_then(|(_, state)| state.cloned());
        state.iter_mut().filter(|_| is_calling).for_each(|state| state.call(machine, 0));
        Some(Derived {
            row: state.as_ref().and_then(|state| row_of(machine, state)),
            is_on_chain: state.is_some_and(|state| record_of(machine, &state).is_some()),
            record: analysis.states().find_map(|(_, state)| record_of(machine, state?)),
            code,
            is_stripped: false,
        })
    }

    /// The rules in a linker's stub, and the code that was read. Without its effects, they are
    /// known only at its start.
    pub fn derive_stub_row(&self, pc: Address) -> Option<(Row, Range<Address>)> {
        let image = &self.program.image;
        let section = image.code_section_at(pc).filter(|section| section.is_plt())?;
        let stub =
            image.symbols.function_at(pc).filter(|(symbol, _)| symbol.kind == SymbolKind::Plt);
        let stub = stub.map(|(symbol, _)| symbol.address);
        let Some(machine) = self.analyser.as_ref().map(|analyser| &analyser.machine) else {
            return image
                .target
                .abi()
                .filter(|_| stub == Some(pc))
                .map(|abi| (Row::at_entry(abi), pc..pc));
        };
        let range =
            stub.unwrap_or(section.address)..section.end().min(pc.saturating_add(STUB_REACH));
        let listing = Listing::of(image, Decoder::new(image.target)?, range.clone()).ok()?;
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
        let mut row = row_of(machine, &state)?;
        // A stub's copy of a register is no better than the register.
        let is_kept = |reg| state.get(reg) == Value::entry(reg);
        machine
            .registers()
            .filter(|&reg| is_kept(reg))
            .for_each(|reg| row.unset(machine.dwarf(reg)));
        Some((row, range))
    }
}

pub(crate) fn row_of(machine: &Machine, state: &FrameState) -> Option<Row> {
    let from_fp = state.cfa_from(machine, machine.fp).filter(|_| state.has_frame_pointer(machine));
    state.true_row(machine, from_fp.or_else(|| state.true_cfa(machine)))
}

fn record_of(machine: &Machine, state: &FrameState) -> Option<FrameRecord> {
    let cfa = Value::CFA.distance_from(state.get(machine.fp))?;
    let slot = |register| match state.true_rule(machine, register) {
        Rule::Offset(at) => Some(at + cfa),
        _ => None,
    };
    let link = slot(machine.fp).filter(|_| state.has_frame_pointer(machine))?;
    Some(FrameRecord::new(
        machine.abi.frame_pointer.0,
        link,
        slot(machine.return_address),
        Some(cfa),
    ))
}
