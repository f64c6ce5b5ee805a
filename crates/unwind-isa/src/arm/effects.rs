//! The kinds of effect that ARM's two instruction sets share.
//!
//! A return that loads the PC is said to load `lr`, so that what it returns to can be seen.

use super::decode::from_pc;
use crate::effects::{Effect, Effects, Reg, Sum};
use crate::instruction::Code;

pub(super) const SP: u32 = 13;
pub(super) const PC: u32 = 15;
const LINK: Reg = Reg(14);

pub(super) fn general(number: u32) -> Option<Reg> {
    (number != PC).then_some(Reg(number as u8))
}

pub(super) fn clobber(number: u32) -> Option<Effect> {
    general(number).map(Effect::Clobber)
}

/// The second operand of arithmetic, or the offset of an address.
#[derive(Clone, Copy)]
pub(super) enum Operand {
    Constant(i64),
    /// A register, and how far it is shifted left.
    Shifted(u32, u32),
    Other,
}

impl Operand {
    /// `kind` is that of the shift.
    pub fn shifted(register: u32, kind: u32, amount: u32) -> Self {
        if kind == 0 && amount < 31 { Self::Shifted(register, amount) } else { Self::Other }
    }

    /// Register `base` plus or minus the operand.
    pub fn added(self, code: &Code, base: u32, sign: i32) -> Option<Sum> {
        let pc = code.relative(if code.state.is_thumb { 4 } else { 8 }).0 as i64;
        Some(match (general(base), self) {
            (None, Self::Constant(value)) => {
                Sum::constant(from_pc(code, value * i64::from(sign)).0 as i64)
            }
            (Some(base), Self::Constant(value)) => Sum::at(base, value * i64::from(sign)),
            (Some(base), Self::Shifted(PC, 0)) => Sum::at(base, pc),
            (None, Self::Shifted(index, shift)) => {
                Sum::indexed(None, Some(general(index)?), sign << shift).plus(pc)
            }
            (base, Self::Shifted(index, shift)) => {
                Sum::indexed(base, Some(general(index)?), sign << shift)
            }
            (_, Self::Other) => return None,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operation {
    Add,
    Subtract,
    Move,
    MoveNot,
    And,
    Clear,
    Compare,
    Other,
}

pub(super) fn arithmetic(
    code: &Code,
    operation: Operation,
    to: u32,
    from: u32,
    operand: Operand,
) -> Option<Effect> {
    use Operand::{Constant, Shifted};
    if operation == Operation::Compare {
        let Shifted(other, 0) = operand else { return None };
        let other = [(from, other), (other, from)].into_iter().find(|it| it.0 == SP)?.1;
        return general(other).map(Effect::CompareStack);
    }
    let to = general(to)?;
    let set = |sum: Option<Sum>| Some(Effect::Set { to, sum: sum? });
    let exact = match (operation, operand) {
        (Operation::Add, _) => set(operand.added(code, from, 1)),
        (Operation::Subtract, _) => set(operand.added(code, from, -1)),
        (Operation::Move, Constant(value)) => Some(Effect::constant(to, value)),
        (Operation::MoveNot, Constant(value)) => Some(Effect::constant(to, !value)),
        (Operation::Move, Shifted(source, 0)) => {
            general(source).map(|source| Effect::copy(to, source, 0))
        }
        (Operation::Move, Shifted(source, shift)) => {
            set(general(source).map(|it| Sum::indexed(None, Some(it), 1 << shift)))
        }
        (Operation::And, Constant(mask)) => {
            general(from).map(|from| Effect::masked(to, from, mask as i32 as u64))
        }
        (Operation::Clear, Constant(mask)) => {
            general(from).map(|from| Effect::masked(to, from, !mask as i32 as u64))
        }
        _ => None,
    };
    let moves = matches!(
        operation,
        Operation::Add | Operation::Subtract | Operation::And | Operation::Clear
    );
    let moved = || general(from).filter(|_| moves).map(|from| Effect::Displace { to, from });
    Some(exact.or_else(moved).unwrap_or(Effect::Clobber(to)))
}

/// A load or a store of one register or two.
pub(super) struct Access {
    pub base: u32,
    pub offset: Operand,
    pub adds: bool,
    /// The offset applies before the access.
    pub is_indexed: bool,
    pub updates: bool,
    pub is_load: bool,
    pub size: u8,
}

impl Access {
    pub fn at(base: u32, offset: Operand, size: u8, is_load: bool) -> Self {
        Self { base, offset, adds: true, is_indexed: true, updates: false, is_load, size }
    }

    pub fn of(self, code: &Code, data: &[u32], out: &mut Effects) {
        if self.is_load && data == [PC] && (self.base != SP || self.size != 4) {
            return;
        }
        let moved = self.offset.added(code, self.base, if self.adds { 1 } else { -1 });
        let address =
            if self.is_indexed { moved } else { general(self.base).map(|base| Sum::at(base, 0)) };
        match address {
            Some(address) => {
                move_words(data.iter().copied(), address, self.size, self.is_load, out)
            }
            None => out.extend(data.iter().filter(|_| self.is_load).filter_map(|&it| clobber(it))),
        }
        if let Some(to) = general(self.base).filter(|_| self.updates) {
            out.push(
                moved.map_or(Effect::Displace { to, from: to }, |sum| Effect::Set { to, sum }),
            );
        }
    }
}

/// The base is loaded last, as the others need it.
fn move_words(
    data: impl Iterator<Item = u32> + Clone,
    address: Sum,
    size: u8,
    is_load: bool,
    out: &mut Effects,
) {
    for is_base in [false, true] {
        let chosen = data
            .clone()
            .zip(0..)
            .filter(|&(number, _)| (general(number) == address.base) == is_base);
        out.extend(chosen.map(|(number, at)| match (general(number), address.plus(4 * at)) {
            (None, address) if !is_load => Effect::Store { from: None, address, size },
            (data, address) => Effect::transfer(data.unwrap_or(LINK), address, size, is_load),
        }));
    }
}

/// `ldm` and `stm`. With `is_before`, the base moves before each word.
pub(super) fn multiple(
    base: u32,
    list: u32,
    [adds, is_before, updates, is_load]: [bool; 4],
    out: &mut Effects,
) {
    let Some(register) = general(base) else { return };
    let size = 4 * i64::from(list.count_ones());
    let first = if adds { 0 } else { -size } + if adds == is_before { 4 } else { 0 };
    move_words(
        (0..16).filter(|number| list >> number & 1 == 1),
        Sum::at(register, first),
        4,
        is_load,
        out,
    );
    if updates && !(is_load && list >> base & 1 == 1) {
        out.push(Effect::copy(register, register, if adds { size } else { -size }));
    }
}
