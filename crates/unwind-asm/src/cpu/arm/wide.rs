//! Thumb-2's four-byte integer instructions, with the first halfword in the high bits.

use super::form::{Instruction, PC, opposite};
use super::operand::Operand::{self, Immediate, List, Memory, Register, Shift, ShiftBy, Updated};
use super::operand::{self, Offset};
use crate::cpu::encoding::{bits, position, scaled};

pub(super) fn encode(instruction: &Instruction) -> Option<u32> {
    if let Some(single) = instruction.as_single_transfer() {
        return encode(&single);
    }
    let (name, flags) = (instruction.name, u32::from(instruction.sets_flags) << 20);
    Some(match (name, &instruction.operands[..]) {
        ("nop", []) => 0xf3af_8000,
        ("movw" | "movt", &[Register(to), Immediate(value)]) => {
            half_word(name == "movt", to, value)?
        }
        ("addw" | "subw", &[Register(to), Register(from), Immediate(value)]) => {
            plain_sum(name == "subw", to, from, value)?
        }
        ("mov", &[Register(to), Register(from), ShiftBy(kind, by)]) => {
            0xfa00_f000 | kind << 21 | flags | from << 16 | to << 8 | by
        }
        ("mul", &[Register(to), Register(left), Register(right)]) => {
            0xfb00_f000 | left << 16 | to << 8 | right
        }
        ("mla" | "mls", &[Register(to), Register(left), Register(right), Register(sum)]) => {
            0xfb00_0000 | left << 16 | sum << 12 | to << 8 | u32::from(name == "mls") << 4 | right
        }
        (_, &[Register(low), Register(high), Register(left), Register(right)]) => {
            0xfb80_0000
                | position("smull umull smlal umlal", name)? << 21
                | left << 16
                | low << 12
                | high << 8
                | right
        }
        ("sxth" | "uxth" | "sxtb" | "uxtb", &[Register(to), Register(from)]) => {
            0xfa0f_f080 | position("sxth uxth - - sxtb uxtb", name)? << 20 | to << 8 | from
        }
        (
            "sxtah" | "uxtah" | "sxtab" | "uxtab",
            &[Register(to), Register(addend), Register(from)],
        ) => {
            let kind = position("sxtah uxtah - - sxtab uxtab", name)?;
            0xfa00_f080 | kind << 20 | addend << 16 | to << 8 | from
        }
        ("clz", &[Register(to), Register(from)]) => 0xfab0_f080 | from << 16 | to << 8 | from,
        (
            "ubfx" | "sbfx" | "bfi",
            &[Register(to), Register(from), Immediate(low @ 0..32), Immediate(width @ 1..=32)],
        ) => {
            let last = (if name == "bfi" { low + width } else { width } - 1) as u32 & 31;
            0xf340_0000
                | position("sbfx bfi - - ubfx", name)? << 21
                | from << 16
                | amount(low as u32)
                | to << 8
                | last
        }
        (
            "tbb" | "tbh",
            &[Memory(operand::Memory { base, offset: Offset::Register { index, .. }, .. })],
        ) => 0xe8d0_f000 | base << 16 | u32::from(name == "tbh") << 4 | index,
        ("ldrd" | "strd", &[Register(first), Register(second), Memory(address)]) => {
            let Offset::Immediate(offset) = address.offset else { return None };
            let mode = u32::from(address.is_indexed_first) << 24
                | u32::from(offset >= 0) << 23
                | u32::from(address.writes_back) << 21;
            let registers = address.base << 16 | first << 12 | second << 8;
            0xe840_0000
                | mode
                | u32::from(name == "ldrd") << 20
                | registers
                | scaled(offset.abs(), 4, 0, 255)? as u32
        }
        (_, &[Register(value), Memory(address)]) => transfer(name, value, address)?,
        (_, &[Register(base) | Updated(base), List(mask)]) => {
            let opcode = [0xe880, 0xe890, 0xe900, 0xe910, 0xe900, 0xe890]
                [position("stm ldm stmdb ldmdb push pop", name)? as usize];
            (opcode | base) << 16 | u32::from(instruction.operands[0] == Updated(base)) << 21 | mask
        }
        ("mov" | "mvn", &[Register(to), ref second @ ..]) => data(name, flags, to, PC, second)?,
        ("tst" | "teq" | "cmp" | "cmn", &[Register(left), ref second @ ..]) => {
            data(name, 1 << 20, PC, left, second)?
        }
        (_, &[Register(to), Register(left), ref second @ ..]) => {
            data(name, flags, to, left, second)?
        }
        _ => return None,
    })
}

fn amount(count: u32) -> u32 {
    count >> 2 << 12 | (count & 3) << 6
}

/// The twelve bits of a constant, in their three places.
pub(super) fn spread(value: i64) -> u32 {
    (bits(value, 11, 11, 26) | bits(value, 10, 8, 12) | bits(value, 7, 0, 0)) as u32
}

fn half_word(is_top: bool, to: u32, value: i64) -> Option<u32> {
    let value = scaled(value, 1, 0, 0xffff)?;
    Some(
        0xf240_0000
            | u32::from(is_top) << 23
            | bits(value, 15, 12, 16) as u32
            | spread(value)
            | to << 8,
    )
}

fn plain_sum(subtracts: bool, to: u32, from: u32, value: i64) -> Option<u32> {
    let opcode = if subtracts == (value < 0) { 0xf200_0000 } else { 0xf2a0_0000 };
    Some(opcode | from << 16 | to << 8 | spread(scaled(value.abs(), 1, 0, 0xfff)?))
}

/// A byte that is repeated, or rotated.
fn modified_constant(value: u32) -> Option<i64> {
    let repeated =
        (0..).zip([1, 0x0001_0001, 0x0100_0100, 0x0101_0101]).find_map(|(kind, pattern)| {
            (value.is_multiple_of(pattern) && value / pattern < 0x100)
                .then(|| kind << 8 | (value / pattern))
        });
    let rotated = || {
        (8..32)
            .find(|&n| value.rotate_left(n) >> 7 == 1)
            .map(|n| n << 7 | value.rotate_left(n) & 0x7f)
    };
    repeated.or_else(rotated).map(i64::from)
}

fn data(name: &str, flags: u32, to: u32, left: u32, second: &[Operand]) -> Option<u32> {
    let opcode = |name| {
        let opcode = position("and bic orr orn eor - - - add - adc sbc - sub rsb", name)
            .or(position("tst - mov mvn teq - - - cmn - - - - cmp", name))?;
        Some(opcode << 21 | flags | left << 16 | to << 8)
    };
    let with_constant = |(name, value): (_, i64)| {
        Some(0xf000_0000 | opcode(name)? | spread(modified_constant(value as u32)?))
    };
    match *second {
        [Register(right)] => Some(0xea00_0000 | opcode(name)? | right),
        [Register(right), Shift(shift)] => {
            Some(0xea00_0000 | opcode(name)? | amount(shift.amount) | shift.kind << 4 | right)
        }
        [Immediate(value)] => with_constant((name, value))
            .or_else(|| {
                with_constant(if name == "orr" { ("orn", !value) } else { opposite(name, value)? })
            })
            .or_else(|| match name {
                "add" | "sub" if flags == 0 => plain_sum(name == "sub", to, left, value),
                "mov" if flags == 0 => half_word(false, to, value),
                _ => None,
            }),
        _ => None,
    }
}

fn transfer(name: &str, value: u32, address: operand::Memory) -> Option<u32> {
    let kind =
        position("strb ldrb strh ldrh str ldr", name)
            .or(position("- ldrsb - ldrsh", name).map(|kind| kind | 16))?;
    let addressing = match address.offset {
        Offset::Immediate(offset @ 0..0x1000) if !address.writes_back => 1 << 23 | offset as u32,
        Offset::Immediate(offset @ -255..=255) => {
            let mode = u32::from(address.is_indexed_first) << 2
                | u32::from(offset >= 0) << 1
                | u32::from(address.writes_back);
            0x800 | mode << 8 | offset.unsigned_abs() as u32
        }
        Offset::Register { index, subtracts: false, shift } if shift.amount < 4 => {
            shift.amount << 4 | index
        }
        _ => return None,
    };
    Some(0xf800_0000 | kind << 20 | address.base << 16 | value << 12 | addressing)
}
