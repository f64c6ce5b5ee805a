//! A stack in the making, and a small solver that fills in its free registers and words.
//!
//! A goal is any computation over the draft, such as a rule's expression. The solver runs it with
//! trial values in the free cells that it reads, then moves one of them so that the goal is met.
//! That covers every expression that is linear, or an exclusive or, in one of its inputs.

use std::cell::Cell as Counter;
use std::collections::BTreeMap;
use std::sync::Arc;

use unwind_core::Rule;
use unwind_isa::{Abi, Target};
use unwind_protocol::Register;
use unwind_stack::Capture;

use crate::Rules;
use crate::expression::Machine;
use crate::step::{Location, locate};

/// The trial value of a cell that is not a pointer: an index, or a vector length.
const SMALL: u64 = 2;
/// The most cells of one goal that are tried as pointers, or moved.
const CELL_LIMIT: usize = 4;
/// The most rules and operations that one example may run.
const FUEL: usize = 500_000;

/// Whether `address` could be one, unlike a small number plus or minus an offset.
pub(super) fn is_plausible(address: u64) -> bool {
    address >= 0x1_0000 && !(0xffff_0000..=0xffff_ffff).contains(&address) && !address >= 0x1_0000
}

/// A register of the innermost frame, or some bytes of memory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cell {
    Register(Register),
    Memory(u64, u8),
}

pub(super) struct Planned {
    pub pc: u64,
    pub sp: u64,
    pub cfa: u64,
    pub rules: Arc<Rules>,
}

pub(super) struct Draft {
    pub frames: Vec<Planned>,
    target: Target,
    abi: &'static Abi,
    registers: BTreeMap<Register, u64>,
    bytes: BTreeMap<u64, u8>,
    fuel: Counter<usize>,
}

type Trials = Vec<(Cell, u64)>;

impl Draft {
    pub(super) fn new(target: Target, abi: &'static Abi, sp: u64) -> Self {
        let registers = BTreeMap::from([(abi.stack_pointer, sp)]);
        let (frames, bytes, fuel) = (Vec::new(), BTreeMap::new(), Counter::new(FUEL));
        Self { frames, target, abi, registers, bytes, fuel }
    }

    /// What `goal` gives with trial values, and the addresses that it reads.
    pub(super) fn try_out(&self, pointer: u64, goal: impl Goal) -> (Option<u64>, Vec<u64>) {
        let (result, probe) = self.first_trial(pointer, false, &goal);
        (result, probe.loads)
    }

    /// Keeps the trial values, and returns what `goal` gives with them.
    pub(super) fn settle(&mut self, pointer: u64, goal: impl Goal) -> Option<u64> {
        let (result, Probe { trials, .. }) = self.first_trial(pointer, false, &goal);
        self.keep(trials);
        result
    }

    /// Like [`Self::settle`], for a goal that gives an address.
    pub(super) fn settle_address(&mut self, pointer: u64, goal: impl Goal) -> Option<u64> {
        let (result, Probe { trials, .. }) = self.first_trial(pointer, true, &goal);
        self.keep(trials);
        result
    }

    /// Fills free cells so that `goal` gives `wanted`. If that fails, nothing changes.
    pub(super) fn solve(&mut self, pointer: u64, wanted: u64, goal: impl Goal) -> bool {
        let solution = self.solution(pointer, wanted, &goal);
        solution.map(|trials| self.keep(trials)).is_some()
    }

    fn solution(&self, pointer: u64, wanted: u64, goal: &impl Goal) -> Option<Trials> {
        let (first, Probe { trials, .. }) = self.first_trial(pointer, false, goal);
        let first = first?;
        if first == wanted {
            return Some(trials);
        }
        let with = |index: usize, value: u64| {
            let mut probe = Probe { trials: trials.clone(), ..self.probe(pointer, 0) };
            probe.trials[index].1 = value;
            (goal(&mut probe), probe.trials)
        };
        (0..trials.len()).rev().take(CELL_LIMIT).find_map(|index| {
            let value = trials[index].1;
            let slope = with(index, value.wrapping_add(1)).0.unwrap_or(first).wrapping_sub(first);
            let distance = wanted.wrapping_sub(first);
            let scaled = (distance as i64).checked_div(slope as i64).unwrap_or(0);
            let moves = [distance, distance.wrapping_neg(), scaled as u64];
            let candidates = moves.map(|distance| value.wrapping_add(distance));
            candidates.into_iter().chain([value ^ first ^ wanted]).find_map(|candidate| {
                let (result, trials) = with(index, candidate & self.mask_of(trials[index].0));
                (result == Some(wanted)).then_some(trials)
            })
        })
    }

    fn mask_of(&self, cell: Cell) -> u64 {
        let size = match cell {
            Cell::Register(register) => self.abi.slot_size(register),
            Cell::Memory(_, size) => size,
        };
        u64::MAX >> (64 - 8 * u32::from(size))
    }

    /// Runs `goal` with the fewest pointers that make every address that it uses plausible.
    fn first_trial(
        &self,
        pointer: u64,
        gives_address: bool,
        goal: &impl Goal,
    ) -> (Option<u64>, Probe<'_>) {
        let sp = self.registers.get(&self.abi.stack_pointer).copied().unwrap_or_default();
        let pointer = if pointer == 0 { sp.wrapping_sub(0x1000) } else { pointer };
        let run = |pointers| {
            let mut probe = self.probe(pointer, pointers);
            (goal(&mut probe), probe)
        };
        let is_sound = |(result, probe): &(Option<u64>, Probe)| {
            let addresses = probe.loads.iter().chain(result.iter().filter(|_| gives_address));
            addresses.copied().all(is_plausible)
        };
        (0..=CELL_LIMIT).map(run).find(is_sound).unwrap_or_else(|| run(1))
    }

    fn probe(&self, pointer: u64, pointers: usize) -> Probe<'_> {
        Probe { draft: self, trials: Vec::new(), loads: Vec::new(), pointer, pointers }
    }

    fn keep(&mut self, trials: Trials) {
        for (cell, value) in trials {
            match cell {
                Cell::Register(register) => drop(self.registers.insert(register, value)),
                Cell::Memory(address, size) => {
                    let bytes = &mut [0; 8][..usize::from(size)];
                    self.target.endian.write(value, bytes);
                    self.bytes.extend((address..=u64::MAX).zip(bytes.iter().copied()));
                }
            }
        }
    }

    /// A cell's value, unless it is free. Memory that is partly decided is not free.
    fn decided(&self, cell: Cell) -> Option<u64> {
        let (address, size) = match cell {
            Cell::Register(register) => return self.registers.get(&register).copied(),
            Cell::Memory(address, size) => (address, size),
        };
        let bytes = &mut [0; 8][..usize::from(size)];
        let mut known = self.bytes.range(address..address.saturating_add(size.into())).peekable();
        known.peek()?;
        known.for_each(|(at, &byte)| bytes[(at - address) as usize] = byte);
        Some(self.target.endian.read(bytes))
    }

    pub(super) fn write_into(&self, capture: &mut Capture) {
        capture.registers.values = self.registers.clone();
        let bytes: Vec<_> = self.bytes.iter().map(|(&address, &byte)| (address, byte)).collect();
        for run in bytes.chunk_by(|low, high| high.0 - low.0 == 1) {
            capture.memory.insert(run[0].0, run.iter().map(|&(_, byte)| byte).collect());
        }
    }

    fn burn(&self) -> Option<()> {
        self.fuel.set(self.fuel.get().checked_sub(1)?);
        Some(())
    }
}

pub(super) trait Goal: Fn(&mut Probe) -> Option<u64> {}

impl<F: Fn(&mut Probe) -> Option<u64>> Goal for F {}

/// One run of a goal.
pub(super) struct Probe<'a> {
    draft: &'a Draft,
    trials: Trials,
    loads: Vec<u64>,
    /// The first `pointers` free cells get addresses from `pointer` on.
    pointer: u64,
    pointers: usize,
}

impl<'a> Probe<'a> {
    /// A register as a frame's rules read it.
    pub(super) fn value(&mut self, frame: usize, register: Register) -> Option<u64> {
        if self.draft.abi.program_counter == Some(register) {
            return Some(self.draft.frames.get(frame)?.pc);
        }
        self.recovered(frame, register)
    }

    /// A register as the rules of the frames further in recover it.
    pub(super) fn recovered(&mut self, frame: usize, register: Register) -> Option<u64> {
        let draft = self.draft;
        draft.burn()?;
        let Some(callee) = frame.checked_sub(1) else {
            return Some(self.cell(Cell::Register(register)));
        };
        let Planned { rules, cfa, .. } = &draft.frames[callee];
        let of_sp = Rule::ValOffset(draft.abi.caller_sp_offset);
        let unmentioned =
            if register == draft.abi.stack_pointer { &of_sp } else { &Rule::SameValue };
        let rule = rules.row.rule(register).unwrap_or(unmentioned);
        match locate(register, rule, *cfa, &mut self.at(callee)).ok()? {
            Location::Nowhere => None,
            Location::Register(source) => self.value(callee, source),
            Location::Memory(address) => self.load(address, draft.abi.slot_size(register)),
            Location::Value(value) => Some(value),
        }
    }

    pub(super) fn locate(
        &mut self,
        frame: usize,
        register: Register,
        rule: &Rule,
    ) -> Option<Location> {
        locate(register, rule, self.draft.frames[frame].cfa, &mut self.at(frame)).ok()
    }

    pub(super) fn load(&mut self, address: u64, size: u8) -> Option<u64> {
        self.draft.burn()?;
        self.loads.push(address);
        Some(self.cell(Cell::Memory(address, size)))
    }

    pub(super) fn at(&mut self, frame: usize) -> InFrame<'_, 'a> {
        InFrame { probe: self, frame }
    }

    fn cell(&mut self, cell: Cell) -> u64 {
        let tried = || self.trials.iter().find(|(tried, _)| *tried == cell).map(|trial| trial.1);
        self.draft.decided(cell).or_else(tried).unwrap_or_else(|| {
            let count = self.trials.len();
            let pointer = self.pointer.wrapping_sub(0x1000 * count as u64);
            let value = if count < self.pointers { pointer } else { SMALL };
            let value = value & self.draft.mask_of(cell);
            self.trials.push((cell, value));
            value
        })
    }
}

/// A probe as one frame's rules see it.
pub(super) struct InFrame<'p, 'a> {
    probe: &'p mut Probe<'a>,
    frame: usize,
}

impl Machine for InFrame<'_, '_> {
    fn target(&self) -> Target {
        self.probe.draft.target
    }

    fn register(&mut self, register: Register) -> Option<u64> {
        self.probe.value(self.frame, register)
    }

    fn load(&mut self, address: u64, size: u8) -> Option<u64> {
        self.probe.load(address, size)
    }

    fn bias(&self) -> u64 {
        self.probe.draft.frames[self.frame].rules.bias()
    }

    fn ran(&mut self, _: usize, _: &[u64]) {
        self.probe.draft.burn();
    }
}
