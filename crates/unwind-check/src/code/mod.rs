//! Checks one entry against the machine code.

mod callee;
mod causes;
mod directives;
mod explain;
mod habits;
mod listing;
mod millicode;
mod paths;
mod region;
mod switch;
mod writer;

use std::ops::Range;

use unwind_core::{EntryId, Program, Table};
use unwind_isa::effects::{Destination, Flow};
use unwind_protocol::Address;

pub use callee::never_returns;
pub use directives::Adjustments;
pub(crate) use explain::Explainer;
pub(crate) use listing::{Instruction, Listing};
pub use paths::FrameFacts;

use crate::machine::{Convention, FrameState, Machine, Value};
use crate::toolchain::Conventions;
use callee::Callees;
use listing::NoCode;
use paths::{Doubt, Explorer, Paths, Reach};
use region::{Region, lies_apart, starts_in_frame};

/// The state before each instruction is kept only for regions of up to this many.
const MAX_KEPT_STATES: usize = 100_000;
/// How many of the functions that a fragment jumps into are tried as its owner.
const MAX_OWNERS_TRIED: usize = 2;
/// How many of the functions that start inside an entry are followed.
const MAX_INNER_FUNCTIONS: usize = 16;

/// A region, and what its paths showed.
pub(crate) struct Analysis {
    region: Region,
    paths: Paths,
    entry: FrameState,
    /// The entry state was made from the first row, which is therefore not checked.
    is_assumed: bool,
    /// The instructions that were asked about.
    own: Range<usize>,
}

impl Analysis {
    /// The instructions that were asked about, each with its state if a path is known to reach it.
    pub fn states(&self) -> impl Iterator<Item = (Range<Address>, Option<&FrameState>)> {
        self.own.clone().map(|index| {
            let instruction = self.region.instruction(index);
            (instruction.address..instruction.end(), self.state(index))
        })
    }

    /// `None` for a part of another function, which has no frame of its own.
    pub fn frame(&self) -> Option<FrameFacts> {
        (self.own.start == 0 && !self.is_assumed && !self.entry.guessed).then_some(self.paths.frame)
    }

    /// Where a walk goes astray, and whether that is only while a call runs.
    pub fn astray(&self, machine: &Machine) -> Vec<(Range<Address>, bool)> {
        let needed = machine.sp.bit() | machine.fp.bit() | machine.return_address.bit();
        let astray = |index: usize| {
            let instruction = self.region.instruction(index);
            let is_wrong = self.paths.wrong[index] & needed != 0 && !self.region.is_for_calls();
            let in_call =
                self.paths.wrong_calls.get(&index).is_some_and(|wrong| wrong & needed != 0);
            (is_wrong || in_call).then_some((instruction.address..instruction.end(), !is_wrong))
        };
        self.own.clone().filter_map(astray).collect()
    }

    /// Whether some rule is wrong before each instruction of `states`, and while it calls.
    pub fn faults(&self) -> impl Iterator<Item = [bool; 2]> {
        self.own.clone().map(|index| {
            let is_wrong = self.paths.wrong[index] != 0 && !self.region.is_for_calls();
            [is_wrong, is_wrong || self.paths.wrong_calls.get(&index).is_some_and(|&it| it != 0)]
        })
    }

    /// Whether its one row is right where the frame is at its largest. It needs the states.
    pub fn fits_finished_frame(&self, machine: &Machine) -> bool {
        let deepest = machine.add(Value::CFA, -i64::from(self.paths.frame.size));
        self.paths.has_calls
            || self.own.clone().any(|index| {
                let pc = self.region.instruction(index).address;
                self.state(index).zip(self.region.rules(index)).is_some_and(|(state, rules)| {
                    state.get(machine.sp) == deepest && rules.judge(machine, state, pc).wrong == 0
                })
            })
    }

    /// Where the last instruction that is surely reached ends.
    pub fn reached_end(&self) -> Option<Address> {
        let last = self.own.clone().rfind(|&index| self.paths.reach[index] == Reach::Yes)?;
        Some(self.region.instruction(last).end())
    }

    /// What the calls that are surely reached name, outside the region.
    pub fn callees(&self) -> impl Iterator<Item = Address> {
        self.own.clone().filter_map(|index| match self.region.instruction(index).flow {
            Flow::Call(Destination::Direct(callee))
                if self.paths.reach[index] == Reach::Yes && !self.region.contains(callee) =>
            {
                Some(callee)
            }
            _ => None,
        })
    }

    fn state(&self, index: usize) -> Option<&FrameState> {
        self.paths.states.get(index)?.as_ref().filter(|state| !state.guessed)
    }

    /// The state on the path that first makes the table wrong at `pc`, or else on every path.
    pub fn state_at(&self, pc: Address) -> Option<&FrameState> {
        let onset = self.paths.onsets.iter().find(|onset| onset.pc == pc);
        onset.map(|onset| &onset.state).or_else(|| self.state(self.region.find(pc)?))
    }

    /// The instructions that start in `addresses` and can be reached, and whether each is a call.
    pub fn reached_in(&self, addresses: Range<Address>) -> impl Iterator<Item = (Address, bool)> {
        let own = &self.region.listing.instructions[self.own.clone()];
        let [first, end] = [addresses.start, addresses.end]
            .map(|at| self.own.start + own.partition_point(|instruction| instruction.address < at));
        (first..end).filter(|&index| self.paths.reach[index] != Reach::No).map(|index| {
            let instruction = self.region.instruction(index);
            (instruction.address, matches!(instruction.flow, Flow::Call(_)))
        })
    }
}

/// Holds what is learnt about a program's callees from one function to the next.
pub(crate) struct Analyser<'p> {
    pub machine: Machine,
    callees: Callees<'p>,
    conventions: Conventions,
}

impl<'p> Analyser<'p> {
    /// `None` if the effects of the target's instructions are not known.
    pub fn new(program: &'p Program) -> Option<Self> {
        Some(Self {
            machine: Machine::new(program.image.target)?,
            callees: Callees::new(program)?,
            conventions: Conventions::of(&program.image),
        })
    }

    pub fn convention_at(&self, start: Address) -> Convention {
        self.conventions.at(self.callees.program, start)
    }

    fn start_at(&mut self, start: Address) {
        self.machine.adopt(
            self.convention_at(start),
            self.machine.target.arch.has_thumb
                && self.callees.image().is_thumb(start) == Some(true),
        );
    }

    /// Follows a function that has no table, keeping every state.
    pub fn bare(&mut self, addresses: Range<Address>) -> Result<Analysis, NoCode> {
        self.bare_parts(&[addresses])
    }

    /// What the start of a function shows of its frame. It is quick, as it judges no table.
    pub fn glance(&mut self, addresses: Range<Address>) -> Option<FrameFacts> {
        self.start_at(addresses.start);
        let region = Region::bare(&mut self.callees, &[addresses]).ok()?;
        self.explore(region, FrameState::at_entry(&self.machine), false).frame()
    }

    pub fn starts_in_frame(&mut self, table: &Table, id: EntryId) -> bool {
        self.start_at(table.entry(id).start);
        !table.traits.runs_on && starts_in_frame(&self.machine, table, id)
    }

    /// Follows the last of a function's parts, keeping every state. It is entered at the first.
    pub fn bare_parts(&mut self, parts: &[Range<Address>]) -> Result<Analysis, NoCode> {
        parts.first().inspect(|part| self.start_at(part.start));
        let region = Region::bare(&mut self.callees, parts)?;
        let own = region.parts.last().map_or(0..0, |part| part.instructions.clone());
        Ok(Analysis { own, ..self.explore(region, FrameState::at_entry(&self.machine), true) })
    }

    pub fn entry(&mut self, table: &Table, id: EntryId) -> Result<Analysis, NoCode> {
        self.start_at(table.entry(id).start);
        let is_fragment = starts_in_frame(&self.machine, table, id);
        let previous = id.0.checked_sub(1).map(EntryId);
        let previous = previous
            .filter(|&previous| is_fragment || lies_apart(&self.callees, table, previous, id));
        if let Some(analysis) = previous.and_then(|owner| self.as_part_of(table, owner, id)) {
            return Ok(analysis);
        }
        let region = Region::around(&self.machine, &mut self.callees, table, id)?;
        if !is_fragment {
            return Ok(self.with_inner_functions(region));
        }
        let own = &region.listing.instructions[region.parts[0].instructions.clone()];
        let mut owners: Vec<_> = own
            .iter()
            .filter_map(Instruction::jump_target)
            .filter_map(|at| table.find(at))
            .collect();
        owners.retain(|&owner| owner != id && Some(owner) != previous);
        owners.dedup();
        let owned = owners
            .into_iter()
            .take(MAX_OWNERS_TRIED)
            .find_map(|owner| self.as_part_of(table, owner, id));
        Ok(owned.unwrap_or_else(|| self.with_odd_first_row(region)))
    }

    pub fn at_calls(
        &mut self,
        table: &Table,
        id: EntryId,
        addresses: Range<Address>,
    ) -> Result<Analysis, NoCode> {
        self.start_at(addresses.start);
        let region = Region::at_calls(&mut self.callees, table, id, addresses)?;
        Ok(self.explore(region, FrameState::at_entry(&self.machine), false))
    }

    /// Follows the paths again, keeping the state before each instruction.
    pub fn keep_states(&mut self, analysis: &mut Analysis) {
        if analysis.paths.states.is_empty() {
            analysis.paths = self.paths(&analysis.region, &analysis.entry, true);
        }
    }

    fn paths(&mut self, region: &Region, entry: &FrameState, keeps_states: bool) -> Paths {
        let keeps_states = keeps_states && region.len() <= MAX_KEPT_STATES;
        let starts = [&[0], &region.other_starts[..]].concat();
        Explorer::new(&self.machine, region, &mut self.callees).explore(
            &starts,
            entry,
            keeps_states,
        )
    }

    /// A symbol may only mark a place in a frame, so it counts as a way in if a call to it returns.
    fn with_inner_functions(&mut self, mut region: Region) -> Analysis {
        let entry = FrameState::at_entry(&self.machine);
        let inner = region.inner_functions(self.callees.image());
        for &start in inner.iter().take(MAX_INNER_FUNCTIONS) {
            let explorer = Explorer::new(&self.machine, &region, &mut self.callees);
            let alone = explorer.explore(&[start], &entry, false);
            if alone.has_balanced_return && alone.unrestored == 0 {
                region.add_start(start);
            }
        }
        let mut analysis = self.explore(region, entry, false);
        for start in inner.into_iter().filter(|&start| analysis.paths.reach[start] != Reach::Yes) {
            analysis.paths.doubts.insert(start, Doubt::OddEntryPoint);
        }
        analysis
    }

    fn explore(&mut self, region: Region, entry: FrameState, keeps_states: bool) -> Analysis {
        let paths = self.paths(&region, &entry, keeps_states);
        Analysis {
            own: region.parts[0].instructions.clone(),
            region,
            paths,
            entry,
            is_assumed: false,
        }
    }

    /// `None` unless a path from the start of `owner` runs through the entry.
    fn as_part_of(&mut self, table: &Table, owner: EntryId, id: EntryId) -> Option<Analysis> {
        let is_live = table.find(table.entry(owner).start) == Some(owner);
        if !is_live || starts_in_frame(&self.machine, table, owner) {
            return None;
        }
        let region = Region::around(&self.machine, &mut self.callees, table, owner).ok()?;
        let own = region.parts.iter().find(|part| part.entry == Some(id))?.instructions.clone();
        let analysis = self.explore(region, FrameState::at_entry(&self.machine), false);
        // A guessed case could land in the middle of any function with a like frame, so it is no proof.
        let (region, is_reached) =
            (&analysis.region, |index: usize| analysis.paths.reach[index] == Reach::Yes);
        let first = own.clone().find(|&index| region.instruction(index).flow != Flow::Padding);
        let leads_in = |index: usize| {
            let target = || region.find(region.instruction(index).jump_target()?);
            let is_own = |to| own.contains(&to);
            !is_own(index)
                && is_reached(index)
                && target().or(region.landing_pad(index)).is_some_and(is_own)
        };
        let is_part = first.is_some_and(is_reached) || (0..region.len()).any(leads_in);
        is_part.then_some(Analysis { own, ..analysis })
    }

    /// Either the first row is wrong, or the code is entered with a frame already built, as the
    /// dynamic linker's resolver is. The way in that makes sense of the code wins.
    fn with_odd_first_row(&mut self, region: Region) -> Analysis {
        let assumed = region
            .rules(0)
            .and_then(|rules| rules.assume(&self.machine, region.instruction(0).address));
        let mut called = self.explore(region, FrameState::at_entry(&self.machine), false);
        if called.paths.has_balanced_return && called.paths.imbalance.is_none() {
            return called;
        }
        let Some(entry) = assumed else {
            called.entry.guessed = true;
            return self.explore(called.region, called.entry, false);
        };
        let paths = self.paths(&called.region, &entry, false);
        let is_soon_right = called.paths.onsets.len() == 1 && called.paths.wrong.last() == Some(&0);
        // The linker's stubs are known to be entered with words pushed.
        let section = self.callees.image().code_section_at(called.region.instruction(0).address);
        let is_assumed = !section.is_some_and(|section| section.is_plt());
        let makes_sense = called.paths.doubts.is_empty()
            && called.paths.unrestored == 0
            && called.paths.wrong[0] & self.machine.sp.bit() == 0;
        if is_assumed && is_soon_right && (makes_sense || !paths.onsets.is_empty()) {
            called
        } else {
            Analysis { paths, entry, is_assumed, ..called }
        }
    }
}
