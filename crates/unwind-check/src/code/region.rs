//! A function's code with its rows, together with the other entries that it runs through.
//!
//! A compiler moves unlikely code to a cold part that has an FDE of its own, and assembly functions
//! jump into each other. Such parts are joined to the function, so that a path can cross them.

use std::borrow::Cow;
use std::ops::Range;

use unwind_core::{EntryId, Image, Precision, Rows, SymbolKind, Table};
use unwind_isa::effects::{Destination, Flow};
use unwind_protocol::Address;

use super::callee::Callees;
use super::listing::{Instruction, Listing, NoCode};
use crate::machine::{FrameState, Machine, Rules};

const MAX_PARTS: usize = 12;
/// How many instructions before an indirect jump are searched for the load from its table.
const MAX_JUMP_SETUP: usize = 32;
/// Functions that are this close are neighbours; only alignment lies between them.
const MAX_PADDING: u64 = 64;

pub(crate) struct Part {
    pub entry: Option<EntryId>,
    pub addresses: Range<Address>,
    /// Positions in the region.
    pub instructions: Range<usize>,
    pub rows: Option<Rows>,
}

/// What is known of one instruction's surroundings.
#[derive(Clone, Copy, Default)]
struct Context {
    part: u8,
    /// One more than the position of its row, or 0 if it has none.
    row: u32,
    is_label: bool,
    /// It starts the run up to an indirect jump, so its state is needed to find the jump table.
    leads_to_jump: bool,
    landing_pad: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Region {
    pub listing: Listing,
    /// The first is where execution starts.
    pub parts: Vec<Part>,
    /// Where else the first part is called.
    pub other_starts: Vec<usize>,
    contexts: Vec<Context>,
}

impl Region {
    /// Code with no table, in one part or more.
    pub fn bare(callees: &mut Callees, parts: &[Range<Address>]) -> Result<Self, NoCode> {
        let mut region = Self::default();
        parts.iter().try_for_each(|part| region.add(callees, part.clone(), None))?;
        region.mark_labels();
        Ok(region)
    }

    /// One function under an entry that holds only at calls, and may run on over others.
    pub fn at_calls(
        callees: &mut Callees,
        table: &Table,
        id: EntryId,
        addresses: Range<Address>,
    ) -> Result<Self, NoCode> {
        let mut region = Self::default();
        region.add(callees, addresses, Some((table, id)))?;
        region.mark_labels();
        region.mark_landing_pads(table);
        Ok(region)
    }

    pub fn around(
        machine: &Machine,
        callees: &mut Callees,
        table: &Table,
        id: EntryId,
    ) -> Result<Self, NoCode> {
        let mut region = Self::default();
        region.add_entry(callees, table, id)?;
        let next = Some(EntryId(id.0 + 1)).filter(|next| (next.0 as usize) < table.entries().len());
        // A cold part that only a jump table leads to is known by its first row.
        let may_be_cold = |&next: &EntryId| {
            let symbols = &callees.image().symbols;
            let mut named = symbols.at(table.entry(next).start).iter();
            starts_in_frame(machine, table, next)
                && named
                    .all(|it| it.kind != SymbolKind::Function || symbols.name(it).contains(".cold"))
        };
        let mut wanted = Vec::from_iter(next.filter(may_be_cold));
        let (mut scanned, local_entry) = (0, machine.target.arch.linking.local_entry);
        while region.parts.len() < MAX_PARTS {
            for target in
                region.listing.instructions[scanned..].iter().filter_map(Instruction::jump_target)
            {
                if !region.contains(target)
                    && let Some(other) = table.find(target)
                    && (![0, local_entry].contains(&(target - table.entry(other).start))
                        || Some(other) == next && lies_apart(callees, table, id, other)
                        || starts_in_frame(machine, table, other))
                {
                    wanted.push(other);
                }
            }
            scanned = region.len();
            let Some(other) = wanted.pop() else { break };
            let (start, image) = (table.entry(other).start, callees.image());
            let is_stub = image.code_section_at(start).is_none_or(|section| section.is_plt());
            if !is_stub && table.find(start) == Some(other) && !region.contains(start) {
                // A jump to a part that cannot be read is taken to leave the function.
                region.add_entry(callees, table, other).ok();
            }
        }
        region.mark_labels();
        region.mark_landing_pads(table);
        Ok(region)
    }

    fn add_entry(
        &mut self,
        callees: &mut Callees,
        table: &Table,
        id: EntryId,
    ) -> Result<(), NoCode> {
        let entry = table.entry(id);
        self.add(callees, entry.start..entry.end, Some((table, id)))
    }

    fn add(
        &mut self,
        callees: &mut Callees,
        addresses: Range<Address>,
        entry: Option<(&Table, EntryId)>,
    ) -> Result<(), NoCode> {
        let instructions =
            self.listing.append(callees.image(), callees.decoder, addresses.clone())?;
        callees.millicode.inline(
            &callees.program.image,
            callees.decoder,
            &mut self.listing,
            instructions.start,
        );
        let rows = entry.map(|(table, id)| table.rows(id));
        let (part, repeat) =
            (self.parts.len() as u8, rows.as_ref().and_then(|rows| rows.info.repeat));
        let all = rows.as_ref().map_or(&[][..], |rows| &rows.rows);
        let mut row = 0;
        for instruction in &self.listing.instructions[instructions.clone()] {
            let distance = instruction.address - addresses.start;
            let pc = addresses.start
                + repeat.and_then(|block| distance.checked_rem(block)).unwrap_or(distance);
            if !all.get(row).is_some_and(|row| row.contains(pc)) {
                row = all.partition_point(|row| row.end <= pc);
            }
            let row = all.get(row).filter(|row| row.contains(pc)).map_or(0, |_| row as u32 + 1);
            self.contexts.push(Context { part, row, ..Context::default() });
        }
        self.parts.push(Part { entry: entry.map(|(_, id)| id), addresses, instructions, rows });
        Ok(())
    }

    fn mark_labels(&mut self) {
        for index in 0..self.len() {
            if let Some(label) =
                self.instruction(index).jump_target().and_then(|target| self.find(target))
            {
                self.contexts[label].is_label = true;
            }
            if let Flow::Jump(
                Destination::Computed(_) | Destination::Loaded(_) | Destination::Inline(_),
            ) = self.instruction(index).flow
            {
                let is_call =
                    |&before: &usize| matches!(self.instruction(before).flow, Flow::Call(_));
                if let Some(call) = (index.saturating_sub(MAX_JUMP_SETUP)..index).rfind(is_call) {
                    // i386 code learns its address by calling a `pop`.
                    let call_ends = self.instruction(call).end();
                    let pops =
                        self.instruction(call).flow == Flow::Call(Destination::Direct(call_ends));
                    self.contexts[index.min(call + 1 + usize::from(pops))].leads_to_jump = true;
                } else if index > MAX_JUMP_SETUP {
                    self.contexts[index - MAX_JUMP_SETUP].leads_to_jump = true;
                }
            }
        }
    }

    fn mark_landing_pads(&mut self, table: &Table) {
        for part in 0..self.parts.len() {
            let Part { entry, ref instructions, .. } = self.parts[part];
            let instructions = instructions.clone();
            let mut done = instructions.start;
            for site in entry
                .and_then(|id| table.lsda_outline(id))
                .map_or(Vec::new(), |lsda| lsda.call_sites)
            {
                let Some(pad) = site.landing_pad.and_then(|pad| self.find(pad)) else { continue };
                self.contexts[pad].is_label = true;
                // Call sites are in order, and the personality routine looks up a call's last byte.
                let rest = &self.listing.instructions[done..instructions.end];
                let [first, end] =
                    [site.start, site.end].map(|at| done + rest.partition_point(|i| i.end() <= at));
                (first..end).for_each(|index| self.contexts[index].landing_pad = Some(pad as u32));
                done = end;
            }
        }
    }

    /// Where global function symbols lie in the first part, past its start.
    pub fn inner_functions(&self, image: &Image) -> Vec<usize> {
        let symbols = image.symbols.within(self.parts[0].addresses.clone()).iter();
        let mut starts: Vec<_> = symbols
            .filter(|symbol| symbol.global && symbol.kind == SymbolKind::Function)
            .filter_map(|symbol| self.find(symbol.address).filter(|&index| index != 0))
            .collect();
        starts.dedup();
        starts
    }

    pub fn add_start(&mut self, index: usize) {
        self.other_starts.push(index);
        self.contexts[index].is_label = true;
    }

    pub fn len(&self) -> usize {
        self.contexts.len()
    }

    pub fn instruction(&self, index: usize) -> &Instruction {
        &self.listing.instructions[index]
    }

    pub fn contains(&self, address: Address) -> bool {
        self.parts.iter().any(|part| part.addresses.contains(&address))
    }

    pub fn ends_at(&self, address: Address) -> bool {
        self.parts.iter().any(|part| part.addresses.end == address)
    }

    /// The instruction at `address`.
    pub fn find(&self, address: Address) -> Option<usize> {
        let part = self.parts.iter().find(|part| part.addresses.contains(&address))?;
        let instructions = &self.listing.instructions[part.instructions.clone()];
        let position =
            instructions.partition_point(|instruction| instruction.address <= address) - 1;
        let found = &instructions[position];
        // x86 code skips a `lock` prefix when there is only one thread.
        (found.address == address || found.address + found.skippable.into() == address)
            .then_some(part.instructions.start + position)
    }

    /// The instruction that follows in memory.
    pub fn next(&self, index: usize) -> Option<usize> {
        let following = self.listing.instructions.get(index + 1)?;
        let is_same_part = self.contexts[index].part == self.contexts[index + 1].part;
        // A call that ends an entry does not return into the next one.
        let runs_on = || {
            let instruction = self.instruction(index);
            instruction.flow == Flow::Next && instruction.end() == following.address
        };
        (is_same_part || runs_on()).then_some(index + 1)
    }

    /// The first instruction after this one that is a label or does something.
    pub fn after_padding(&self, index: usize) -> Option<usize> {
        std::iter::successors(self.next(index), |&index| self.next(index))
            .find(|&index| self.is_label(index) || self.instruction(index).flow != Flow::Padding)
    }

    /// Whether a jump or a call site names the instruction.
    pub fn is_label(&self, index: usize) -> bool {
        self.contexts[index].is_label
    }

    /// Whether the state before the instruction must be kept.
    pub fn starts_block(&self, index: usize) -> bool {
        self.contexts[index].is_label || self.contexts[index].leads_to_jump
    }

    /// Whether the instruction may be reached other than from the one before.
    pub fn may_start_block(&self, index: usize) -> bool {
        self.is_label(index)
            || index == 0
            || self.next(index - 1).is_none()
            || !matches!(self.instruction(index - 1).flow, Flow::Next | Flow::Branch(..))
    }

    /// Whether the instruction before leads straight here, with no label between them.
    pub fn runs_into(&self, index: usize) -> bool {
        let goes_on = |flow| matches!(flow, Flow::Next | Flow::Branch(..) | Flow::Call(_));
        index > 0
            && !self.is_label(index)
            && self.next(index - 1).is_some()
            && goes_on(self.instruction(index - 1).flow)
    }

    pub fn landing_pad(&self, call: usize) -> Option<usize> {
        self.contexts[call].landing_pad.map(|pad| pad as usize)
    }

    pub fn rules(&self, index: usize) -> Option<Rules<'_>> {
        let Context { part, row, .. } = self.contexts[index];
        let rows = self.parts[usize::from(part)].rows.as_ref()?;
        Some(Rules { row: rows.rows.get(row.checked_sub(1)? as usize)?, info: &rows.info })
    }

    /// The state that the instruction's row describes. One that signs with its address is described
    /// as done already, except by older compilers, which change the row after it.
    pub fn described<'s>(
        &self,
        machine: &Machine,
        index: usize,
        state: &'s FrameState,
    ) -> Cow<'s, FrameState> {
        let mut state = Cow::Borrowed(state);
        let signed = |index| Some(self.rules(index)?.row.signed);
        if self.instruction(index).signs_with_pc
            && self.next(index).is_none_or(|next| signed(next) == signed(index))
        {
            self.listing
                .effects(index)
                .iter()
                .for_each(|&effect| state.to_mut().apply(machine, effect, 0));
        }
        state
    }

    pub fn is_for_calls(&self) -> bool {
        self.parts[0]
            .rows
            .as_ref()
            .is_some_and(|rows| rows.info.precision == Precision::FinishedFrame)
    }

    pub fn share_row(&self, a: usize, b: usize) -> bool {
        let (a, b) = (self.contexts[a], self.contexts[b]);
        a.part == b.part && a.row == b.row
    }
}

/// Whether the entry's first row is not that of a function that has just been called.
pub(super) fn starts_in_frame(machine: &Machine, table: &Table, id: EntryId) -> bool {
    let (start, info) = (table.entry(id).start, table.info(id));
    table.row_at(id, start).is_ok_and(|row| {
        Rules { row: &row, info: &info }.judge(machine, &FrameState::at_entry(machine), start).wrong
            != 0
    })
}

/// GCC writes a cold part's FDE right after its function's, but puts its code elsewhere.
pub(super) fn lies_apart(
    callees: &Callees,
    table: &Table,
    first: EntryId,
    second: EntryId,
) -> bool {
    let (first, second) = (table.entry(first), table.entry(second));
    let section = |address| callees.image().code_section_at(address).map(|section| section.id);
    second.start - first.end > MAX_PADDING || section(first.start) != section(second.start)
}
