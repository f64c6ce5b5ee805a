//! Thumb's two-byte instructions.
//!
//! Most set the flags outside an `it` block and leave them inside one, so they can stand for an
//! instruction only if it asks for just that.

use super::form::{Instruction, LR, PC, SP};
use super::operand::Operand::{Immediate, List, Memory, Register, Shift, ShiftBy, Updated};
use super::operand::{self, Offset};
use crate::cpu::encoding::{position, scaled};

/// In the order of their opcodes.
const TWO_REGISTERS: &str = "and eor - - - adc sbc - tst - cmp cmn orr mul bic mvn";

pub(super) fn it(pattern: &str, condition: u32) -> Option<u16> {
    let mask = pattern
        .chars()
        .fold(0, |mask, letter| mask << 1 | (condition & 1 ^ u32::from(letter == 'e')));
    u16::try_from(0xbf00 | condition << 4 | (mask << 1 | 1) << (3 - pattern.len())).ok()
}

pub(super) fn encode(instruction: &Instruction, flags_suit: bool) -> Option<u32> {
    let name = instruction.name;
    let flagged = if flags_suit { setting_flags(instruction) } else { None };
    flagged
        .or_else(|| if instruction.sets_flags { None } else { keeping_flags(instruction) })
        .or_else(|| match instruction.operands[..] {
            [Register(value @ ..8), Memory(address)] => transfer(name, value, address),
            [Register(base) | Updated(base), List(mask)] => {
                multiple(name, base, instruction.operands[0] == Updated(base), mask)
            }
            _ => None,
        })
}

fn unsigned(value: i64, step: i64, most: i64) -> Option<u32> {
    scaled(value, step, 0, most).map(|value| value as u32)
}

fn setting_flags(instruction: &Instruction) -> Option<u32> {
    let name = instruction.name;
    let subtracts = u32::from(name == "sub");
    Some(match (name, &instruction.operands[..]) {
        ("mov", &[Register(to @ ..8), Immediate(value)]) => {
            0x2000 | to << 8 | unsigned(value, 1, 255)?
        }
        ("mov", &[Register(to @ ..8), Register(from @ ..8)]) if instruction.sets_flags => {
            from << 3 | to
        }
        (
            "mov",
            &[
                Register(to @ ..8),
                Register(from @ ..8),
                Shift(operand::Shift { kind: kind @ ..3, amount }),
            ],
        ) => kind << 11 | amount << 6 | from << 3 | to,
        ("mov", &[Register(to @ ..8), Register(from), ShiftBy(kind, by @ ..8)]) if to == from => {
            0x4000 | [2, 3, 4, 7][kind as usize] << 6 | by << 3 | to
        }
        ("add" | "sub", &[Register(to @ ..8), Register(from), Immediate(value)]) if to == from => {
            0x3000 | subtracts << 11 | to << 8 | unsigned(value, 1, 255)?
        }
        ("add" | "sub", &[Register(to @ ..8), Register(from @ ..8), Immediate(value)]) => {
            0x1c00 | subtracts << 9 | unsigned(value, 1, 7)? << 6 | from << 3 | to
        }
        ("add" | "sub", &[Register(to @ ..8), Register(left @ ..8), Register(right @ ..8)]) => {
            0x1800 | subtracts << 9 | right << 6 | left << 3 | to
        }
        ("rsb", &[Register(to @ ..8), Register(from @ ..8), Immediate(0)]) => {
            0x4240 | from << 3 | to
        }
        ("mvn", &[Register(to @ ..8), Register(from @ ..8)]) => 0x43c0 | from << 3 | to,
        (_, &[Register(to @ ..8), Register(left @ ..8), Register(right @ ..8)]) => {
            let commutes = !matches!(name, "bic" | "sbc");
            let other =
                if to == left { right } else { (to == right && commutes).then_some(left)? };
            0x4000 | position(TWO_REGISTERS, name)? << 6 | other << 3 | to
        }
        _ => return None,
    })
}

fn keeping_flags(instruction: &Instruction) -> Option<u32> {
    let name = instruction.name;
    let any = |first: u32, second: u32| (first & 8) << 4 | second << 3 | first & 7;
    Some(match (name, &instruction.operands[..]) {
        ("mov", &[Register(to), Register(from)]) => 0x4600 | any(to, from),
        ("add" | "sub", &[Register(SP), Register(SP), Immediate(value)]) => {
            0xb000 | u32::from(name == "sub") << 7 | unsigned(value, 4, 127)?
        }
        ("add", &[Register(to @ ..8), Register(base @ (SP | PC)), Immediate(value)]) => {
            0xa000 | u32::from(base == SP) << 11 | to << 8 | unsigned(value, 4, 255)?
        }
        ("add", &[Register(to), Register(left), Register(right)]) if to == left || to == right => {
            0x4400 | any(to, if to == left { right } else { left })
        }
        ("cmp", &[Register(left @ ..8), Immediate(value)]) => {
            0x2800 | left << 8 | unsigned(value, 1, 255)?
        }
        ("cmp" | "cmn" | "tst", &[Register(left @ ..8), Register(right @ ..8)]) => {
            0x4000 | position(TWO_REGISTERS, name)? << 6 | right << 3 | left
        }
        ("cmp", &[Register(left), Register(right)]) => 0x4500 | any(left, right),
        ("bx" | "blx", &[Register(target)]) => 0x4700 | u32::from(name == "blx") << 7 | target << 3,
        ("sxth" | "sxtb" | "uxth" | "uxtb", &[Register(to @ ..8), Register(from @ ..8)]) => {
            0xb200 | position("sxth sxtb uxth uxtb", name)? << 6 | from << 3 | to
        }
        (_, &[Register(to @ ..8), Register(from @ ..8)]) => {
            0xba00 | position("rev rev16 - revsh", name)? << 6 | from << 3 | to
        }
        (_, &[Immediate(value)]) => {
            [0xbe00, 0xde00, 0xdf00][position("bkpt udf svc", name)? as usize]
                | unsigned(value, 1, 255)?
        }
        (_, []) => 0xbf00 | position("nop yield wfe wfi sev", name)? << 4,
        _ => return None,
    })
}

fn transfer(name: &str, value: u32, address: operand::Memory) -> Option<u32> {
    let loads = u32::from(name.starts_with('l')) << 11;
    let is_word = matches!(name, "ldr" | "str");
    Some(match (address.base, address.offset) {
        _ if address.writes_back => return None,
        (SP, Offset::Immediate(offset)) if is_word => {
            0x9000 | loads | value << 8 | unsigned(offset, 4, 255)?
        }
        (PC, Offset::Immediate(offset)) if name == "ldr" => {
            0x4800 | value << 8 | unsigned(offset, 4, 255)?
        }
        (base @ ..8, Offset::Immediate(offset)) => {
            let (opcode, step) = [(0x6000, 4), (0x7000, 1), (0x8000, 2)]
                [position("r rb rh", name.get(2..)?)? as usize];
            opcode | loads | unsigned(offset, step, 31)? << 6 | base << 3 | value
        }
        (base @ ..8, Offset::Register { index: index @ ..8, subtracts: false, shift })
            if shift.amount == 0 =>
        {
            0x5000
                | position("str strh strb ldrsb ldr ldrh ldrb ldrsh", name)? << 9
                | index << 6
                | base << 3
                | value
        }
        _ => return None,
    })
}

fn multiple(name: &str, base: u32, writes_back: bool, mask: u32) -> Option<u32> {
    let only = |extra: u32| mask & !(0xff | 1 << extra) == 0;
    let loads = u32::from(name == "ldm") << 11;
    Some(match (name, base) {
        ("push", _) if only(LR) => 0xb400 | mask >> LR << 8 | mask & 0xff,
        ("pop", _) if only(PC) => 0xbc00 | mask >> PC << 8 | mask & 0xff,
        ("ldm", SP) if writes_back && only(0) => 0xbc00 | mask,
        ("ldm" | "stm", ..8)
            if only(0) && writes_back == (name == "stm" || mask >> base & 1 == 0) =>
        {
            0xc000 | loads | base << 8 | mask
        }
        ("ldm" | "stm", ..8) if only(0) && mask.count_ones() == 1 => {
            0x6000 | loads | base << 3 | mask.trailing_zeros()
        }
        ("ldm" | "stm", SP) if only(0) && mask.count_ones() == 1 && !writes_back => {
            0x9000 | loads | mask.trailing_zeros() << 8
        }
        _ => return None,
    })
}
