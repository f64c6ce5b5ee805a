//! What an instruction runs on: cells for the registers and flags, and a bus to memory.

use super::value::{Value, ones};
use crate::Endian;
use crate::effects::{Effect, Reg, Sum};

/// Cells below this have the numbers of [`Reg`]. From here on come flags and special registers.
pub const FLAGS: u32 = 96;
/// The thread pointer, where it is no general register.
pub(crate) const THREAD: u32 = 111;
/// Thirty-two vectors that effects do not name.
pub(crate) const VECTORS: u32 = 112;
/// Added to a vector's cell, it gives the cell of its other 64 bits.
pub(crate) const UPPER: u32 = 144;
const CELL_COUNT: usize = 2 * UPPER as usize;

pub type Cells = [Value; CELL_COUNT];

/// Sizes are in bytes, and at most eight.
pub trait Bus {
    fn load(&mut self, address: u64, size: u8) -> Value;
    fn store(&mut self, address: u64, size: u8, value: Value);
}

/// Why an instruction could not be finished. A number says why a value is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Branch(u32),
    Destination(u32),
    /// Where it stores, or how much.
    Store(u32),
    Trap,
    Division,
    SystemCall,
    /// What it writes to memory, or where it leads, is not modelled.
    Unsupported,
}

#[derive(Clone, Copy)]
pub(crate) enum Mode {
    Plain,
    /// The instruction runs only if this unknown truth holds.
    Guarded(Value),
    /// One of its operands is left to the linker.
    Blind,
}

/// After a halt the cells and the memory are in no defined state.
pub struct Core<'a> {
    pub(crate) cells: &'a mut Cells,
    pub(crate) bus: &'a mut dyn Bus,
    pub(crate) effects: &'a [Effect],
    pub(crate) endian: Endian,
    pub(crate) address_mask: u64,
    pub(crate) mode: Mode,
    /// The reason given to what this instruction makes unknown.
    pub(crate) blame: u32,
    /// Which way a branch on an unknown goes.
    pub(crate) choice: Option<bool>,
    pub(crate) jump: Option<u64>,
    pub(crate) halt: Option<Halt>,
}

impl Core<'_> {
    #[inline]
    pub(crate) fn get(&self, cell: u32) -> Value {
        self.cells[cell as usize]
    }

    #[inline]
    fn blamed(&self, value: Value) -> Value {
        if value.unknown != 0 && value.why == 0 {
            Value { why: self.blame, ..value }
        } else {
            value
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, cell: u32, value: Value) {
        let value = match self.mode {
            Mode::Plain => value,
            Mode::Guarded(runs) => runs.select(value, self.get(cell)),
            Mode::Blind => Value::UNKNOWN,
        };
        self.cells[cell as usize] = self.blamed(value);
    }

    /// From here on, what the instruction writes depends on an unknown truth.
    pub(crate) fn guard(&mut self, runs: Value) {
        if matches!(self.mode, Mode::Plain) {
            self.mode = Mode::Guarded(runs);
        }
    }

    /// Flags hold one bit each.
    #[inline]
    pub(crate) fn flag(&self, cell: u32) -> Value {
        self.get(cell).low(1)
    }

    pub(crate) fn forget(&mut self, cells: impl IntoIterator<Item = u32>) {
        cells.into_iter().for_each(|cell| self.set(cell, Value::UNKNOWN));
    }

    pub(crate) fn vector(&self, cell: u32) -> [Value; 2] {
        [self.get(cell), self.get(cell + UPPER)]
    }

    pub(crate) fn set_vector(&mut self, cell: u32, [own, upper]: [Value; 2]) {
        self.set(cell, own);
        self.set(cell + UPPER, upper);
    }

    #[inline]
    pub(crate) fn load(&mut self, address: Value, size: u32) -> Value {
        match (self.mode, (address & self.address_mask).get()) {
            (Mode::Plain, Some(address)) => self.bus.load(address, size as u8),
            // A load that may not happen must not fault.
            (Mode::Guarded(runs), _) => Value::because(runs.why).low(8 * size),
            _ => Value::because(address.why).low(8 * size),
        }
    }

    #[inline]
    pub(crate) fn store(&mut self, address: Value, size: u32, value: Value) {
        let (address, value) = match self.mode {
            Mode::Plain => (address, value),
            Mode::Guarded(runs) => (address, Value::because(runs.why)),
            Mode::Blind => (Value::UNKNOWN, value),
        };
        if let Some(address) = self.needed(address & self.address_mask, Halt::Store) {
            self.bus.store(address, size as u8, self.blamed(value));
        }
    }

    /// The eight bytes at `address`, and the eight after them.
    pub(crate) fn load_pair(&mut self, address: Value) -> [Value; 2] {
        [0, 8].map(|offset| self.load(address + offset, 8))
    }

    pub(crate) fn store_pair(&mut self, address: Value, [first, second]: [Value; 2]) {
        self.store(address, 8, first);
        self.store(address + 8, 8, second);
    }

    /// Overwrites memory with what is not known.
    pub(crate) fn smear(&mut self, address: Value, size: u32) {
        for offset in (0..size).step_by(8) {
            self.store(address + u64::from(offset), (size - offset).min(8), Value::UNKNOWN);
        }
    }

    pub(crate) fn stop(&mut self, halt: Halt) {
        self.halt.get_or_insert(halt);
    }

    /// A value without which the instruction cannot go on.
    #[inline]
    pub(crate) fn needed(&mut self, value: Value, halt: fn(u32) -> Halt) -> Option<u64> {
        if value.unknown != 0 {
            self.stop(halt(self.blamed(value).why));
        }
        value.get()
    }

    #[inline]
    pub(crate) fn decide(&mut self, truth: Value) -> bool {
        match self.choice.filter(|_| truth.unknown != 0) {
            Some(choice) => choice,
            None => self.needed(truth, Halt::Branch).is_some_and(|truth| truth != 0),
        }
    }

    #[inline]
    pub(crate) fn go(&mut self, to: Value) {
        self.jump = self.needed(to & self.address_mask, Halt::Destination);
    }

    #[inline]
    pub(crate) fn branch(&mut self, truth: Value, to: impl Into<Value>) {
        if self.decide(truth) {
            self.go(to.into());
        }
    }

    pub(crate) fn trap_if(&mut self, truth: Value) {
        if self.decide(truth) {
            self.stop(Halt::Trap);
        }
    }

    pub(crate) fn sum(&self, sum: Sum) -> Value {
        let part = |reg: Option<Reg>| reg.map_or(Value::ZERO, |reg| self.get(reg.0.into()));
        part(sum.base) + part(sum.index) * i64::from(sum.scale) as u64 + sum.offset as u64
    }

    /// For an instruction whose effects, as the checker reads them, are all that it does.
    pub(crate) fn follow_effects(&mut self) {
        let word = self.address_mask;
        for &effect in self.effects {
            match effect {
                Effect::Set { to, sum } => self.set(to.0.into(), self.sum(sum) & word),
                Effect::Align { to, from, bits } => {
                    self.set(to.0.into(), self.get(from.0.into()) & !ones(bits.into()));
                }
                Effect::Load { to, address, size, signed } => {
                    let loaded = self.load(self.sum(address), size.into());
                    let extended = loaded.signed(8 * u32::from(size)) & word;
                    self.set(to.0.into(), if signed { extended } else { loaded });
                }
                Effect::Store { from, address, size } => {
                    let value = from.map_or(Value::UNKNOWN, |from| self.get(from.0.into()));
                    self.store(self.sum(address), size.into(), value);
                }
                other => self.forget_written(other),
            }
        }
    }

    /// For an instruction that is not modelled. Only a base register's step is still followed.
    pub(crate) fn blur_effects(&mut self) {
        for &effect in self.effects {
            match effect {
                Effect::Set { to, sum } if sum.base == Some(to) => {
                    self.set(to.0.into(), self.sum(sum) & self.address_mask);
                }
                other => self.forget_written(other),
            }
        }
    }

    fn forget_written(&mut self, effect: Effect) {
        for reg in effect.written() {
            self.set_vector(reg.0.into(), [Value::UNKNOWN; 2]);
        }
    }
}
