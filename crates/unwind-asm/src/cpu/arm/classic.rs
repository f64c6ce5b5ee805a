//! ARM's integer instructions, without their condition.

use super::form::{DATA, Instruction, opposite};
use super::operand::Operand::{self, Immediate, List, Memory, Register, Shift, ShiftBy, Updated};
use super::operand::{self, Offset};
use crate::cpu::encoding::{bits, position, scaled};

pub(super) fn encode(instruction: &Instruction) -> Option<u32> {
    if let Some(single) = instruction.as_single_transfer() {
        return encode(&single);
    }
    let (name, flags) = (instruction.name, u32::from(instruction.sets_flags) << 20);
    Some(match (name, &instruction.operands[..]) {
        (_, []) => 0x0320_f000 | position("nop yield wfe wfi sev", name)?,
        ("svc", &[Immediate(number)]) => 0x0f00_0000 | scaled(number, 1, 0, 0xff_ffff)? as u32,
        ("bkpt" | "udf", &[Immediate(number @ 0..=0xffff)]) => {
            (if name == "udf" { 0x07f0_00f0 } else { 0x0120_0070 })
                | (bits(number, 15, 4, 8) | bits(number, 3, 0, 0)) as u32
        }
        ("bx" | "blx", &[Register(target)]) => 0x012f_ff10 | u32::from(name == "blx") << 5 | target,
        ("movw" | "movt", &[Register(to), Immediate(value)]) => {
            half_word(name == "movt", to, value)?
        }
        ("mul", &[Register(to), Register(left), Register(right)]) => {
            0x90 | flags | to << 16 | right << 8 | left
        }
        ("mla" | "mls", &[Register(to), Register(left), Register(right), Register(sum)]) => {
            0x0020_0090
                | u32::from(name == "mls") << 22
                | flags
                | to << 16
                | sum << 12
                | right << 8
                | left
        }
        (_, &[Register(low), Register(high), Register(left), Register(right)]) => {
            0x0080_0090
                | position("umull umlal smull smlal", name)? << 21
                | flags
                | high << 16
                | low << 12
                | right << 8
                | left
        }
        ("sxtb" | "sxth" | "uxtb" | "uxth", &[Register(to), Register(from)]) => {
            0x06af_0070 | position("sxtb sxth - - uxtb uxth", name)? << 20 | to << 12 | from
        }
        (
            "sxtab" | "sxtah" | "uxtab" | "uxtah",
            &[Register(to), Register(addend), Register(from)],
        ) => {
            let kind = position("sxtab sxtah - - uxtab uxtah", name)?;
            0x06a0_0070 | kind << 20 | addend << 16 | to << 12 | from
        }
        ("clz", &[Register(to), Register(from)]) => 0x016f_0f10 | to << 12 | from,
        ("rev", &[Register(to), Register(from)]) => 0x06bf_0f30 | to << 12 | from,
        (
            "ubfx" | "sbfx",
            &[Register(to), Register(from), Immediate(low @ 0..32), Immediate(width @ 1..=32)],
        ) => {
            0x07a0_0050
                | u32::from(name == "ubfx") << 22
                | (width as u32 - 1) << 16
                | to << 12
                | (low as u32) << 7
                | from
        }
        (_, &[Register(value), Memory(address)] | &[Register(value), _, Memory(address)]) => {
            transfer(name, value, address)?
        }
        (_, &[Register(base) | Updated(base), List(mask)]) => {
            let names = "stmda ldmda stm ldm stmdb ldmdb stmib ldmib";
            let kind = position(names, name).or(position("- - - pop push", name))?;
            let writes_back = u32::from(instruction.operands[0] == Updated(base));
            0x0800_0000 | kind >> 1 << 23 | writes_back << 21 | (kind & 1) << 20 | base << 16 | mask
        }
        ("mov" | "mvn", &[Register(to), ref second @ ..]) => data(name, flags, to, 0, second)?,
        ("tst" | "teq" | "cmp" | "cmn", &[Register(left), ref second @ ..]) => {
            data(name, 1 << 20, 0, left, second)?
        }
        (_, &[Register(to), Register(left), ref second @ ..]) => {
            data(name, flags, to, left, second)?
        }
        _ => return None,
    })
}

fn half_word(is_top: bool, to: u32, value: i64) -> Option<u32> {
    let value = scaled(value, 1, 0, 0xffff)?;
    Some(
        0x0300_0000
            | u32::from(is_top) << 22
            | (bits(value, 15, 12, 16) | bits(value, 11, 0, 0)) as u32
            | to << 12,
    )
}

/// A byte, rotated right by an even number of bits.
pub(super) fn rotated_constant(value: u32) -> Option<u32> {
    (0..16).find(|n| value.rotate_left(2 * n) < 0x100).map(|n| n << 8 | value.rotate_left(2 * n))
}

fn shifted(register: u32, shift: operand::Shift) -> u32 {
    shift.amount << 7 | shift.kind << 5 | register
}

fn data(name: &str, flags: u32, to: u32, left: u32, second: &[Operand]) -> Option<u32> {
    let opcode = |name| Some(position(DATA, name)? << 21 | flags | left << 16 | to << 12);
    let with_constant =
        |(name, value): (_, i64)| Some(1 << 25 | opcode(name)? | rotated_constant(value as u32)?);
    match *second {
        [Register(right)] => Some(opcode(name)? | right),
        [Register(right), Shift(shift)] => Some(opcode(name)? | shifted(right, shift)),
        [Register(right), ShiftBy(kind, by)] => {
            Some(opcode(name)? | by << 8 | kind << 5 | 0x10 | right)
        }
        [Immediate(value)] => with_constant((name, value))
            .or_else(|| with_constant(opposite(name, value)?))
            .or_else(|| half_word(false, to, value).filter(|_| name == "mov" && flags == 0)),
        _ => None,
    }
}

fn transfer(name: &str, value: u32, address: operand::Memory) -> Option<u32> {
    let adds = match address.offset {
        Offset::Immediate(offset) => offset >= 0,
        Offset::Register { subtracts, .. } => !subtracts,
    };
    let mode = u32::from(address.is_indexed_first) << 24
        | u32::from(adds) << 23
        | u32::from(address.is_indexed_first && address.writes_back) << 21;
    let rest = match (position("str ldr - - strb ldrb", name), address.offset) {
        (Some(kind), Offset::Immediate(offset)) => {
            0x0400_0000 | kind << 20 | scaled(offset.abs(), 1, 0, 0xfff)? as u32
        }
        (Some(kind), Offset::Register { index, shift, .. }) => {
            0x0600_0000 | kind << 20 | shifted(index, shift)
        }
        (None, offset) => {
            let kind = position("- - strh ldrh ldrd ldrsb strd ldrsh", name)?;
            let offset = match offset {
                Offset::Immediate(offset @ -255..=255) => {
                    1 << 22 | (bits(offset.abs(), 7, 4, 8) | bits(offset.abs(), 3, 0, 0)) as u32
                }
                Offset::Register { index, .. } => index,
                Offset::Immediate(_) => return None,
            };
            0x90 | (kind & 1) << 20 | kind >> 1 << 5 | offset
        }
    };
    Some(mode | rest | address.base << 16 | value << 12)
}
