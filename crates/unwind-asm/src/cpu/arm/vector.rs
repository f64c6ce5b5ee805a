//! VFP's loads and stores, which ARM and Thumb encode alike but for the condition.

use super::form::{Instruction, SP};
use super::operand::Operand::{Memory, Register, Updated, Vector, VectorList};
use super::operand::{self, Offset};
use crate::cpu::encoding::scaled;

pub(super) fn encode(instruction: &Instruction) -> Option<u32> {
    let name = instruction.name;
    let loads = u32::from(name.starts_with("vld") || name == "vpop") << 20;
    let multiple = |base: u32, writes_back: bool, list: operand::VectorList| {
        let direction = if name == "vpush" || name.ends_with("db") { 1 << 24 } else { 1 << 23 };
        direction
            | u32::from(writes_back) << 21
            | base << 16
            | first(list)
            | list.count << u32::from(list.is_double)
    };
    let rest = match (name, &instruction.operands[..]) {
        ("vpush" | "vpop", &[VectorList(list)]) => multiple(SP, true, list),
        (_, &[Updated(base), VectorList(list)]) => multiple(base, true, list),
        (_, &[Register(base), VectorList(list)]) => multiple(base, false, list),
        ("vldr" | "vstr", &[Vector(value), Memory(address)]) => {
            let Offset::Immediate(offset) = address.offset else { return None };
            1 << 24
                | u32::from(offset >= 0) << 23
                | address.base << 16
                | first(value)
                | scaled(offset.abs(), 4, 0, 255)? as u32
        }
        _ => return None,
    };
    Some(0x0c00_0a00 | loads | rest)
}

fn first(list: operand::VectorList) -> u32 {
    let number = list.first;
    if list.is_double {
        0x100 | (number & 15) << 12 | number >> 4 << 22
    } else {
        number >> 1 << 12 | (number & 1) << 22
    }
}
