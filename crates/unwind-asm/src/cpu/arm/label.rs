//! The ARM and Thumb instructions that name a label: branches, `adr`, and loads of literals.
//!
//! The PC reads 8 bytes ahead in ARM and 4 in Thumb, where literals also round it down to a word.

use super::classic::rotated_constant;
use super::form::{ALWAYS, Instruction, Width};
use super::operand::Operand::{Immediate, Register};
use super::operand::register;
use super::wide;
use crate::cpu::context::Context;
use crate::cpu::encoding::{Encoding, bits, position};
use crate::expr::Expr;
use crate::object::{Field, Piece};
use object::elf;

const BRANCH: Field = Field::distance(4, 26, 4, |v| bits(v, 25, 2, 0)).from(8);
const LITERAL: Field = Field::distance(4, 13, 1, signed_magnitude).from(8).within(-4095, 4095);
/// `add` or `sub` of the PC. Every multiple of 4 in this range is a rotated byte.
const ADDRESS: Field = Field::distance(4, 11, 1, |v| {
    u64::from(
        rotated_constant(v.unsigned_abs() as u32).unwrap_or(0)
            | if v < 0 { 1 << 22 } else { 1 << 23 },
    )
})
.from(8)
.within(i32::MIN as i64, i32::MAX as i64);

const NARROW_IF: Field = Field::distance(2, 9, 2, |v| bits(v, 8, 1, 0)).from(4);
const NARROW_BRANCH: Field = Field::distance(2, 12, 2, |v| bits(v, 11, 1, 0)).from(4);
const IF_ZERO: Field =
    Field::distance(2, 8, 2, |v| bits(v, 6, 6, 9) | bits(v, 5, 1, 3)).from(4).within(0, 126);
const NARROW_LITERAL: Field =
    word_aligned(Field::distance(2, 11, 4, |v| bits(v, 9, 2, 0)).within(0, 1020));
const WIDE_IF: Field = Field::distance(4, 21, 2, |v| {
    halves(
        bits(v, 20, 20, 26)
            | bits(v, 17, 12, 16)
            | bits(v, 18, 18, 13)
            | bits(v, 19, 19, 11)
            | bits(v, 11, 1, 0),
    )
})
.from(4)
.relocated_by(elf::R_ARM_THM_JUMP19);
const WIDE_BRANCH: Field = Field::distance(4, 25, 2, |v| {
    let folded = if v < 0 { v } else { !v };
    halves(
        bits(v, 24, 24, 26)
            | bits(v, 21, 12, 16)
            | bits(folded, 23, 23, 13)
            | bits(folded, 22, 22, 11)
            | bits(v, 11, 1, 0),
    )
})
.from(4);
const WIDE_LITERAL: Field =
    word_aligned(Field::distance(4, 13, 1, |v| halves(signed_magnitude(v))).within(-4095, 4095));
const WIDE_ADDRESS: Field = word_aligned(
    Field::distance(4, 13, 1, |v| {
        halves(u64::from(wide::spread(v.wrapping_abs()) | if v < 0 { 0x00a0_0000 } else { 0 }))
    })
    .within(-4095, 4095),
);

const fn word_aligned(field: Field) -> Field {
    Field { rounds_origin: true, ..field.from(4) }
}

fn halves(word: u64) -> u64 {
    (word as u32).rotate_left(16).into()
}

fn signed_magnitude(value: i64) -> u64 {
    u64::from(value >= 0) << 23 | value.unsigned_abs() & 0xfff
}

/// A two-byte form, if there is one, and a four-byte form.
type Forms = (Option<(u32, Field)>, (u32, Field));

pub(super) fn encode(
    instruction: &Instruction,
    operands: &[&str],
    width: Width,
    context: &mut Context,
) -> Option<Encoding> {
    let (label, registers) = operands.split_last()?;
    let name = instruction.name;
    let first = match registers {
        _ if label.starts_with('[') || register(label).is_some() => return None,
        [] => None,
        [first] => Some(register(first)?),
        _ => return None,
    };
    if let (Some(nonzero), Some(tested @ ..8)) = (position("cbz cbnz", name), first) {
        let half = (0xb100 | nonzero << 11 | tested) as u16;
        return Some(Piece::from(half.to_le_bytes()).with(IF_ZERO, context.operand(label)?).into());
    }
    let (narrow, (word, field)) = if width.is_thumb {
        thumb(instruction, first, width)?
    } else {
        classic(instruction, first)?
    };
    let target = match label.strip_prefix('=').zip(first) {
        Some((value, to)) => {
            let value = context.operand(value)?;
            if let Some(piece) = as_move(instruction, to, &value, width, context) {
                return Some(piece.into());
            }
            context.literal(value, 4)
        }
        None => context.operand(label)?,
    };
    let full = width.piece(word).with(field, target.clone());
    Some(match narrow.filter(|_| width.may_narrow) {
        Some((half, field)) => Encoding::Choice(vec![
            Piece::from((half as u16).to_le_bytes()).with(field, target),
            full,
        ]),
        None => full.into(),
    })
}

/// `ldr r0, =1` needs no pool.
fn as_move(
    load: &Instruction,
    to: u32,
    value: &Expr,
    width: Width,
    context: &Context,
) -> Option<Piece> {
    let value = value.constant(&context.object)? as i32;
    let is_rotated = rotated_constant(value as u32).or(rotated_constant(!value as u32)).is_some();
    let operands = vec![Register(to), Immediate(value.into())];
    let piece = Instruction { name: "mov", operands, ..*load }
        .piece(Width { may_narrow: false, ..width }, false);
    piece.filter(|_| width.is_thumb || is_rotated)
}

fn classic(instruction: &Instruction, register: Option<u32>) -> Option<Forms> {
    let (word, field) = match (instruction.name, register) {
        ("b", None) => (0x0a00_0000, BRANCH.relocated_by(elf::R_ARM_JUMP24)),
        ("bl", None) => (0x0b00_0000, BRANCH.relocated_by(elf::R_ARM_CALL)),
        ("ldr", Some(to)) => (0x051f_0000 | to << 12, LITERAL),
        ("adr", Some(to)) => (0x020f_0000 | to << 12, ADDRESS),
        _ => return None,
    };
    Some((None, (instruction.condition << 28 | word, field)))
}

fn thumb(instruction: &Instruction, register: Option<u32>, width: Width) -> Option<Forms> {
    let condition = if width.in_it_block { ALWAYS } else { instruction.condition };
    let low = |opcode: u32, to: u32| (to < 8).then_some((opcode | to << 8, NARROW_LITERAL));
    Some(match (instruction.name, register) {
        ("b", None) if condition == ALWAYS => (
            Some((0xe000, NARROW_BRANCH)),
            (0xf000_9000, WIDE_BRANCH.relocated_by(elf::R_ARM_THM_JUMP24)),
        ),
        ("b", None) => {
            (Some((0xd000 | condition << 8, NARROW_IF)), (0xf000_8000 | condition << 22, WIDE_IF))
        }
        ("bl", None) => (None, (0xf000_d000, WIDE_BRANCH.relocated_by(elf::R_ARM_THM_PC22))),
        ("ldr", Some(to)) => (low(0x4800, to), (0xf85f_0000 | to << 12, WIDE_LITERAL)),
        ("adr", Some(to)) => (low(0xa000, to), (0xf20f_0000 | to << 8, WIDE_ADDRESS)),
        _ => return None,
    })
}
