//! The two-byte form of a RISC-V instruction, where there is one.
//!
//! Source: the RISC-V unprivileged specification, "C" extension.

use crate::cpu::encoding::{bits, scaled};

const SP: u32 = 2;

pub(super) fn compress(word: u32, is_wide: bool) -> Option<u16> {
    let field = |low: u32, width: u32| word >> low & ((1 << width) - 1);
    let (rd, rs1, rs2, kind) = (field(7, 5), field(15, 5), field(20, 5), field(12, 3));
    let immediate = i64::from(word as i32 >> 20);
    let half = match (word & 0x7f, kind) {
        _ if word == 0x0010_0073 => Some(0x9002),
        (0x13, 0) => add_immediate(rd, rs1, immediate),
        (0x1b, 0) if rd == rs1 && rd != 0 => small(0x2001, rd, immediate),
        (0x37, _) if rd != 0 && rd != SP && word >> 12 != 0 => {
            small(0x6001, rd, i64::from(word as i32 >> 12))
        }
        (0x13, 1) if rd == rs1 && rd != 0 && (1..64).contains(&immediate) => {
            small(0x0002, rd, immediate << 58 >> 58)
        }
        (0x13, 5) if rd == rs1 && (1..64).contains(&(immediate & !0x400)) => {
            small(0x8001 | immediate as u32 & 0x400, common(rd)?, immediate << 58 >> 58)
        }
        (0x13, 7) if rd == rs1 => small(0x8801, common(rd)?, immediate),
        (0x33 | 0x3b, _) => arithmetic(word & 0xfe00_707f, rd, rs1, rs2),
        (0x07, 2) if !is_wide => transfer(true, kind, rd, rs1, immediate, false),
        (0x27, 2) if !is_wide => {
            transfer(true, kind, rs2, rs1, immediate & !31 | i64::from(rd), true)
        }
        (0x03, 2 | 3) | (0x07, 3) => transfer(word & 0x7f == 0x07, kind, rd, rs1, immediate, false),
        (0x23, 2 | 3) | (0x27, 3) => {
            transfer(word & 0x7f == 0x27, kind, rs2, rs1, immediate & !31 | i64::from(rd), true)
        }
        (0x67, 0) if immediate == 0 && rs1 != 0 && rd < 2 => Some(0x8002 | rd << 12 | rs1 << 7),
        _ => None,
    };
    half.map(|half| half as u16)
}

/// The three-bit number of x8 to x15.
fn common(register: u32) -> Option<u32> {
    (8..16).contains(&register).then(|| register - 8)
}

fn small(opcode: u32, register: u32, value: i64) -> Option<u32> {
    let value = scaled(value, 1, -32, 31)?;
    Some(opcode | register << 7 | (bits(value, 5, 5, 12) | bits(value, 4, 0, 2)) as u32)
}

fn add_immediate(rd: u32, rs1: u32, value: i64) -> Option<u32> {
    let scattered = |places: &[(u32, u32, u32)]| {
        places.iter().fold(0, |half, &(high, low, to)| half | bits(value, high, low, to) as u32)
    };
    match (rd, rs1, value) {
        (0, 0, 0) => Some(0x0001),
        (0, ..) => None,
        (_, 0, _) => small(0x4001, rd, value),
        (_, _, 0) => Some(0x8002 | rd << 7 | rs1 << 2),
        (_, _, -32..32) if rd == rs1 => small(0x0001, rd, value),
        (SP, SP, _) => scaled(value, 16, -32, 31)
            .map(|_| 0x6101 | scattered(&[(9, 9, 12), (4, 4, 6), (6, 6, 5), (8, 7, 3), (5, 5, 2)])),
        (_, SP, _) => scaled(value, 4, 1, 255)
            .and(common(rd))
            .map(|rd| rd << 2 | scattered(&[(5, 4, 11), (9, 6, 7), (2, 2, 6), (3, 3, 5)])),
        _ => None,
    }
}

fn arithmetic(operation: u32, rd: u32, rs1: u32, rs2: u32) -> Option<u32> {
    let subtracts = operation >> 30 == 1;
    let other = if rd == rs1 { Some(rs2) } else { (rd == rs2 && !subtracts).then_some(rs1) };
    let opcode = match operation {
        0x33 if rd != 0 && rs1 == 0 && rs2 != 0 => return Some(0x8002 | rd << 7 | rs2 << 2),
        0x33 if rd != 0 => {
            return other.filter(|&other| other != 0).map(|other| 0x9002 | rd << 7 | other << 2);
        }
        0x4000_0033 => 0x8c01,
        0x4033 => 0x8c21,
        0x6033 => 0x8c41,
        0x7033 => 0x8c61,
        0x4000_003b => 0x9c01,
        0x3b => 0x9c21,
        _ => return None,
    };
    Some(opcode | common(rd)? << 7 | common(other?)? << 2)
}

fn transfer(
    is_float: bool,
    kind: u32,
    value: u32,
    base: u32,
    offset: i64,
    stores: bool,
) -> Option<u32> {
    let opcode = (if is_float { 7 - 2 * kind } else { kind }) << 13 | u32::from(stores) << 15;
    let at = |high, low, to| bits(offset, high, low, to) as u32;
    if base != SP {
        scaled(offset, 1 << kind, 0, 31)?;
        let low = if kind == 2 { at(2, 2, 6) | at(6, 6, 5) } else { at(7, 6, 5) };
        return Some(opcode | at(5, 3, 10) | common(base)? << 7 | low | common(value)? << 2);
    }
    scaled(offset, 1 << kind, 0, 63)?;
    if stores {
        return Some(opcode | 2 | at(5, kind, 7 + kind) | at(5 + kind, 6, 7) | value << 2);
    }
    (value != 0 || is_float).then(|| {
        opcode | 2 | at(5, 5, 12) | at(4, kind, 2 + kind) | at(5 + kind, 6, 2) | value << 7
    })
}
