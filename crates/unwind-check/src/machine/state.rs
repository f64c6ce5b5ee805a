//! The registers and stack slots, and how effects change them.
//!
//! Only words that hold something of the frame are kept. Stores through pointers that are not
//! known to be stack addresses are taken to miss them, as they do in any program that works.

use unwind_isa::effects::{Effect, Reg, Sum};
use unwind_isa::{Endian, EntryReturnAddress};

use super::{Base, Machine, Subjects, VECTOR_LENGTH, Value, members};

/// Past this many slots, only the caller's values get one. Locals that point at locals do not.
const SLOTS_FOR_ADDRESSES: usize = 48;
const MAX_SLOTS: usize = 128;
/// The bytes in a copy of the condition register.
const FIELDS_SIZE: u8 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slot {
    pub address: Value,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub(crate) struct FrameState {
    registers: Box<[Value]>,
    pub(super) slots: Vec<Slot>,
    /// What the table already had wrong on the way here.
    pub wrong: Subjects,
    /// No path is known to lead here with this state, so a mismatch proves nothing.
    pub guessed: bool,
    /// The stack pointer was loaded with something that was not a stack address.
    pub switched: bool,
    /// Distances may hold multiples of the vector length.
    pub is_scaled: bool,
    /// Something of the frame has moved since this was last cleared.
    pub touched: bool,
}

impl FrameState {
    /// The state at a function's first instruction.
    pub fn at_entry(machine: &Machine) -> Self {
        let mut state = Self::blank(machine);
        members(machine.preserved).for_each(|reg| state.put(reg, Value::entry(reg)));
        state.put(machine.sp, machine.entry_sp());
        machine.vector_length.inspect(|&reg| state.put(reg, machine.number(VECTOR_LENGTH)));
        let value = Value::entry(machine.return_address);
        match machine.abi.entry_return_address {
            EntryReturnAddress::LinkRegister => state.put(machine.return_address, value),
            EntryReturnAddress::OnStack(offset) => {
                state.slots.push(Slot { address: machine.add(Value::CFA, offset), value });
            }
        }
        state
    }

    pub(super) fn blank(machine: &Machine) -> Self {
        Self {
            registers: machine.registers().map(|_| Value::OTHER).collect(),
            slots: Vec::new(),
            wrong: 0,
            guessed: false,
            switched: false,
            is_scaled: false,
            touched: true,
        }
    }

    pub fn get(&self, register: Reg) -> Value {
        self.registers[usize::from(register.0)]
    }

    pub fn put(&mut self, register: Reg, value: Value) {
        let old = std::mem::replace(&mut self.registers[usize::from(register.0)], value);
        self.touched |= old.is_of_frame() || value.is_of_frame() || old == Value::UNSURE;
    }

    /// Whether any register or slot holds `value`.
    pub fn has(&self, value: Value) -> bool {
        self.slots.iter().any(|slot| slot.value == value) || self.registers.contains(&value)
    }

    /// The address and the value of each word that is known.
    pub fn slots(&self) -> impl Iterator<Item = (Value, Value)> {
        self.slots.iter().map(|slot| (slot.address, slot.value))
    }

    pub fn load(&self, address: Value) -> Value {
        self.slots
            .iter()
            .find(|slot| slot.address == address)
            .map_or(Value::OTHER, |slot| slot.value)
    }

    fn load_sized(&self, machine: &Machine, address: Value, size: u8) -> Value {
        let fields = (!machine.fields.is_empty() && size >= FIELDS_SIZE)
            .then(|| self.load(fields_address(machine, address, size)));
        let whole = || (size >= machine.word).then(|| self.load(address));
        (fields.filter(|value| value.is_fields()))
            .or_else(|| whole().filter(|value| !value.is_fields()))
            .unwrap_or(Value::OTHER)
    }

    pub fn sum(&self, machine: &Machine, sum: Sum) -> Value {
        let base = sum.base.map_or(Value::new(Base::Zero), |base| self.get(base));
        let Some(index) = sum.index.map(|index| self.get(index)) else {
            return machine.add(base, sum.offset);
        };
        let scaled = |number: i64| (number * i64::from(sum.scale)).wrapping_add(sum.offset);
        match (base.as_number(), index.as_number()) {
            (_, Some(index)) => machine.add(base, scaled(index)),
            (Some(base), _) if sum.scale == 1 => machine.add(index, scaled(base)),
            _ => match base.distance_from(index) {
                Some(distance) if sum.scale == -1 => machine.number(scaled(-distance)),
                _ => Value::OTHER,
            },
        }
    }

    /// `site` tells this instruction from the others of its function.
    pub fn apply(&mut self, machine: &Machine, effect: Effect, site: u16) {
        let displaced = |from: Value| match from.is_stack_address() {
            true => Value::new(Base::Moved(site)),
            false => Value::OTHER,
        };
        self.is_scaled |= matches!(effect, Effect::Set { sum, .. } if sum.index.is_some() && sum.index == machine.vector_length);
        let (to, value) = match effect {
            Effect::Or { to, from, bits } => (
                to,
                self.get(from)
                    .as_number()
                    .map_or(Value::OTHER, |old| machine.number(old | i64::from(bits))),
            ),
            Effect::Set { to, sum } => match (self.sum(machine, sum), sum.base) {
                (Value::OTHER, Some(base)) => (to, displaced(self.get(base))),
                (value, _) => (to, value),
            },
            Effect::SetExtended { to, sum, size, signed } => {
                let fits = |number: i64| {
                    let limit = 1 << (8 * size - u8::from(signed));
                    (if signed { -limit } else { 0 }..limit).contains(&number)
                };
                match sum.index.map_or(Some(0), |index| self.get(index).as_number()) {
                    Some(index) if fits(index) => (to, self.sum(machine, sum)),
                    _ => (to, sum.base.map_or(Value::OTHER, |base| displaced(self.get(base)))),
                }
            }
            Effect::Insert { to, bits, shift } => {
                let insert = |old: i64| old & !(0xffff << shift) | i64::from(bits) << shift;
                (
                    to,
                    self.get(to)
                        .as_number()
                        .map_or(Value::OTHER, |old| machine.number(insert(old))),
                )
            }
            Effect::AddLoaded { to, .. } => (to, displaced(self.get(to))),
            Effect::Align { to, from, bits } => {
                let from = self.get(from);
                (to, machine.align(from, bits).unwrap_or(displaced(from)))
            }
            Effect::Displace { to, from } => (to, displaced(self.get(from))),
            Effect::Load { to, address, size, .. } => {
                (to, self.load_sized(machine, self.sum(machine, address), size))
            }
            Effect::Pack { to, fields } => {
                let intact =
                    (0..).zip(&machine.fields).filter(|&(_, &it)| self.get(it) == Value::entry(it));
                match fields & intact.map(|(at, _)| 1u8 << at).sum::<u8>() {
                    0 => (to, Value::OTHER),
                    held => (to, Value::new(Base::Fields(held))),
                }
            }
            Effect::Store { from, address, size } => {
                return self.store(machine, from, address, size);
            }
            Effect::Clobber(to) => (to, Value::OTHER),
            Effect::Swap(one, other) => {
                let value = self.get(one);
                self.assign(machine, one, self.get(other), site);
                (other, value)
            }
            Effect::CompareStack(_) => return,
            Effect::Sign(to, _) if to != machine.return_address => (to, Value::OTHER),
            Effect::Sign(link, signs) => match self.get(link) {
                value if signs && value == Value::entry(link) => (link, Value::SIGNED),
                value if !signs && value.is_callers() => (link, Value::entry(link)),
                _ => (link, Value::OTHER),
            },
        };
        self.assign(machine, to, value, site);
    }

    /// The stack pointer is always a stack address, so that pushes and pops can be followed.
    fn assign(&mut self, machine: &Machine, to: Reg, mut value: Value, site: u16) {
        if to == machine.sp && !value.is_stack_address() {
            value = Value::new(Base::Moved(site));
            self.switched = true;
        } else if machine.fields.contains(&to) {
            value = if machine.is_callers(to, value) { Value::entry(to) } else { Value::OTHER };
        }
        self.put(to, value);
    }

    fn store(&mut self, machine: &Machine, from: Option<Reg>, sum: Sum, size: u8) {
        let address = self.sum(machine, sum);
        if !address.is_stack_address() {
            return;
        }
        let width = |value: Value| if value.is_fields() { FIELDS_SIZE } else { machine.word };
        let value = from.map(|from| self.get(from)).filter(|&value| size >= width(value));
        let value = value.unwrap_or(Value::OTHER);
        // Any other pointer may have been advanced by a callee, out of our sight.
        let is_sure =
            sum.base == Some(machine.sp) || sum.base == Some(machine.fp) || value.is_callers();
        self.forget(|slot| {
            let overlap = 1 - i64::from(width(slot.value))..i64::from(size);
            slot.address.distance_from(address).is_some_and(|distance| overlap.contains(&distance))
                && (is_sure || !slot.value.is_callers())
        });
        let address =
            if value.is_fields() { fields_address(machine, address, size) } else { address };
        let room = if value.is_callers() { MAX_SLOTS } else { SLOTS_FOR_ADDRESSES };
        if value.is_of_frame() && self.slots.len() < room && self.load(address) == Value::OTHER {
            self.slots.push(Slot { address, value });
            self.touched = true;
        }
    }

    fn forget(&mut self, is_lost: impl Fn(&Slot) -> bool) {
        let before = self.slots.len();
        self.slots.retain(|slot| !is_lost(slot));
        self.touched |= self.slots.len() != before;
    }

    /// What the calling convention lets a callee do. `kept` are registers that this one preserves.
    pub fn call(&mut self, machine: &Machine, kept: Subjects) {
        let sp = self.get(machine.sp);
        self.forget(|slot| slot.address.distance_from(sp).is_some_and(|distance| distance < 0));
        let sizes = members(machine.constants).filter(|&reg| self.get(reg).as_number().is_some());
        let kept =
            kept | machine.preserved | machine.sp.bit() | sizes.map(Reg::bit).sum::<Subjects>();
        for (number, value) in self.registers.iter_mut().enumerate() {
            if value.is_known() && kept >> number & 1 == 0 {
                self.touched |= value.is_of_frame();
                // Code that has saved a value does not count on the callee to spare its copy.
                let is_saved = value.is_callers() && self.slots.iter().any(|it| it.value == *value);
                *value =
                    if value.is_of_frame() && !is_saved { Value::UNSURE } else { Value::OTHER };
            }
        }
        self.put(machine.return_address, Value::OTHER);
    }

    pub fn move_sp(&mut self, machine: &Machine, amount: i64) {
        if amount != 0 {
            self.assign(machine, machine.sp, machine.add(self.get(machine.sp), amount), 0);
        }
    }

    /// Pushes a constant, which is worth a slot as it is about to be popped.
    pub fn push(&mut self, machine: &Machine, value: Value) {
        self.move_sp(machine, -i64::from(machine.word));
        let address = self.get(machine.sp);
        self.forget(|slot| slot.address == address);
        if self.slots.len() < MAX_SLOTS {
            self.slots.push(Slot { address, value });
        }
    }

    /// Keeps what is true of both states. Returns whether anything was given up.
    pub fn join(&mut self, machine: &Machine, other: &Self, wrong: Subjects, site: u16) -> bool {
        let (our_sp, their_sp) = (self.get(machine.sp), other.get(machine.sp));
        let sp = if our_sp == their_sp { our_sp } else { Value::new(Base::Moved(site)) };
        // What lies as far from the stack pointer in both states still does when they are joined.
        let common = |ours: Value, theirs: Value| match ours.distance_from(our_sp) {
            _ if ours == theirs => ours,
            Some(distance) if theirs.distance_from(their_sp) == Some(distance) => {
                machine.add(sp, distance)
            }
            _ if ours == Value::UNSURE || theirs == Value::UNSURE => Value::UNSURE,
            _ => Value::OTHER,
        };
        let mut changed = wrong & !self.wrong != 0 || other.switched && !self.switched;
        self.wrong |= wrong;
        self.switched |= other.switched;
        self.is_scaled |= other.is_scaled;
        for (ours, &theirs) in self.registers.iter_mut().zip(&other.registers) {
            if *ours != theirs {
                let joined = common(*ours, theirs);
                // That a dead register is unsure is not worth another pass over the code.
                changed |= joined != *ours && ours.is_known();
                *ours = joined;
            }
        }
        if self.slots != other.slots {
            self.slots.retain_mut(|slot| {
                let alike = other.slots.iter().filter(|theirs| theirs.value == slot.value);
                let mut addresses = alike.map(|theirs| common(slot.address, theirs.address));
                let address = addresses.find(|address| address.is_known());
                changed |= address != Some(slot.address);
                address.inspect(|&address| slot.address = address).is_some()
            });
        }
        changed
    }

    /// What a return from here would not hand back as the caller left it.
    pub fn unrestored(&self, machine: &Machine) -> Subjects {
        let changed = members(machine.preserved).filter(|&reg| self.get(reg) != Value::entry(reg));
        let is_balanced = self.get(machine.sp) == machine.entry_sp();
        let return_address = match machine.abi.entry_return_address {
            EntryReturnAddress::LinkRegister => self.get(machine.return_address),
            EntryReturnAddress::OnStack(offset) => self.load(machine.add(Value::CFA, offset)),
        };
        let others =
            [(machine.sp, is_balanced), (machine.return_address, return_address.is_callers())];
        changed
            .chain(
                others.into_iter().filter_map(|(reg, is_restored)| (!is_restored).then_some(reg)),
            )
            .map(Reg::bit)
            .sum()
    }
}

/// Where the low bytes lie of the `size` at `address`, which are those that hold the fields.
fn fields_address(machine: &Machine, address: Value, size: u8) -> Value {
    let skipped = if machine.target.endian == Endian::Big { size - FIELDS_SIZE } else { 0 };
    machine.add(address, skipped.into())
}
